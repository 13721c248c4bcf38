#include "core/profile/collector.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <tuple>

#include "core/process/fork.hpp"

namespace polykern::core {

/// `profiles_mutex` guards it.
class GrowingProfile {
 public:
  explicit GrowingProfile(const LogicalDevice* device) : device_(device) {}

  [[nodiscard]] bool wants(const Subject& subject) const {
    return device_ == nullptr || subject.device == nullptr || subject.device == device_;
  }

  /// Gives the entry's place in the list for its kind.
  std::size_t add(Profile::Entry entry, ProfileClock::time_point start) {
    forget_parent();
    entry.start = std::max(std::chrono::duration<double>(start - start_).count(), 0.0);
    std::vector<Profile::Entry>& list = list_for(entry.kind);
    if (list.size() >= Profile::kMostSingleEntries) {
      if (sums_.size() >= kMostNames && !sums_.contains({entry.name, entry.backend, entry.kind})) entry.name = "others";
      const auto [sum, fresh] = sums_.try_emplace({entry.name, entry.backend, entry.kind}, list.size());
      if (!fresh) {
        ++list[sum->second].count;
        list[sum->second].bytes += entry.bytes;
        return sum->second;
      }
    }
    list.push_back(std::move(entry));
    return list.size() - 1;
  }

  void add_time(Profile::Kind kind, std::size_t place, Profile::Timer timer, double seconds) {
    std::vector<Profile::Entry>& list = list_for(kind);
    if (place >= list.size()) return;  // The profile has been taken.
    list[place].timer = timer;
    list[place].seconds += seconds;
  }

  Profile take() {
    forget_parent();
    profile_.seconds = seconds_since(start_);
    return std::exchange(profile_, {});
  }

 private:
  /// Of the entries that are sums. A program may give every kernel a new name.
  static constexpr std::size_t kMostNames = 4096;

  std::vector<Profile::Entry>& list_for(Profile::Kind kind) {
    if (kind == Profile::Kind::launch) return profile_.entries;
    return kind == Profile::Kind::compilation ? profile_.compilations : profile_.transfers;
  }

  void forget_parent() {
    if (std::exchange(process_, fork_salt()) == fork_salt()) return;
    profile_ = {};
    sums_.clear();
  }

  const LogicalDevice* device_;
  ProfileClock::time_point start_ = ProfileClock::now();
  std::uint64_t process_ = fork_salt();
  Profile profile_;
  std::map<std::tuple<std::string, std::string, Profile::Kind>, std::size_t> sums_;  ///< Their places.
};

namespace {

std::mutex profiles_mutex;
constinit std::vector<std::shared_ptr<GrowingProfile>> growing_profiles;
std::atomic<bool> any_profile = false;
thread_local unsigned copy_scopes = 0;

struct ProfilesLock {
  ForkGuard guard;
  std::scoped_lock<std::mutex> lock{profiles_mutex};
};

Subject named_at_least(Subject subject, std::string_view name) {
  if (subject.name.empty()) subject.name = name;
  return subject;
}

std::uint32_t thread_number() {
  static std::atomic<std::uint32_t> last = 0;
  thread_local const std::uint32_t kNumber = ++last;
  return kNumber;
}

}  // namespace

Collector::Collector(const LogicalDevice* device) : profile_(std::make_shared<GrowingProfile>(device)) {
  const ProfilesLock lock;
  growing_profiles.push_back(profile_);
  any_profile = true;
}

Collector::~Collector() { stop(); }

void Collector::stop() {
  const ProfilesLock lock;
  std::erase(growing_profiles, profile_);
  any_profile = !growing_profiles.empty();
}

Profile Collector::take() && {
  stop();
  const ProfilesLock lock;
  return profile_->take();
}

CopyScope::CopyScope(std::string_view name) noexcept : subject_(named_at_least(current_subject(), name)) {
  ++copy_scopes;
}

CopyScope::~CopyScope() { --copy_scopes; }

bool is_profiled() {
  if (!any_profile.load(std::memory_order_relaxed)) return false;
  const ProfilesLock lock;
  return std::ranges::any_of(growing_profiles, [](const auto& profile) { return profile->wants(current_subject()); });
}

ProfileEntry::ProfileEntry(Profile::Kind kind, std::string_view backend, std::size_t bytes,
                           ProfileClock::time_point start)
    : kind_(kind == Profile::Kind::launch && copy_scopes > 0 ? Profile::Kind::copy : kind) {
  const Subject& subject = current_subject();
  const Profile::Entry entry{.name = std::string(subject.name),
                             .backend = std::string(backend),
                             .kind = kind_,
                             .thread = thread_number(),
                             .bytes = bytes};
  const ProfilesLock lock;
  for (const std::shared_ptr<GrowingProfile>& profile : growing_profiles) {
    if (profile->wants(subject)) places_.emplace_back(profile, profile->add(entry, start));
  }
}

void ProfileEntry::set_time(Profile::Timer timer, double seconds) const {
  const ProfilesLock lock;
  for (const auto& [profile, place] : places_) {
    if (const std::shared_ptr<GrowingProfile> alive = profile.lock()) alive->add_time(kind_, place, timer, seconds);
  }
}

}  // namespace polykern::core
