#include "core/device/candidates.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <map>
#include <sstream>

#include "core/device/plugin_files.hpp"
#include "core/process/api_scope.hpp"

namespace polykern::core {
namespace {

/// The project's own backends are known even if their files are missing. Others' rank in the middle, by name, and so
/// `cpu` is loaded only if no hardware takes a kernel.
std::vector<std::string> backend_names(const std::map<std::string, std::filesystem::path>& files) {
  std::vector<std::string> names{"vulkan", "gl", "gles2", "cpu", std::string(Backend::kReference)};
  for (const auto& [name, file] : files) {
    if (std::ranges::find(names, name) == names.end()) names.insert(std::ranges::find(names, "cpu"), name);
  }
  return names;
}

std::string allowed_backends(const DeviceOptions& options) {
  const char* variable = std::getenv("POLYKERN_BACKEND");
  return options.backend.empty() && variable != nullptr ? variable : options.backend;
}

DeviceInfo describe(Candidate& candidate) {
  DeviceInfo device = candidate.info().value_or(DeviceInfo());
  if (const Reason reason = candidate.why_unusable()) {
    device.reason = *reason;
    return device;
  }
  try {
    device.capabilities = candidate.device()->capabilities();
    device.usable = true;
  } catch (const BackendError& error) {
    device.reason = error.what();
  }
  return device;
}

BackendInfo describe(Backend& backend) {
  BackendInfo info{.name = backend.name()};
  for (Candidate* candidate : backend.candidates()) {
    const DeviceInfo device = describe(*candidate);
    info.usable = info.usable || device.usable;
    if (info.reason.empty()) info.reason = device.reason;
    if (candidate->info()) info.devices.push_back(device);
  }
  if (info.usable) info.reason.clear();
  return info;
}

}  // namespace

Candidates::Candidates(const DeviceOptions& options) {
  const ApiScope scope;
  find_backends(options);
  for (const auto& [name, unused] : options.backend_options) backend_named(name);

  std::string allowed = allowed_backends(options);
  std::erase(allowed, ' ');
  std::istringstream list(allowed);
  for (std::string item; std::getline(list, item, ',');) {
    const Selector selector = parse_selector(item);
    if (!selector.index) selectors_.push_back({.backend = selector.backend, .tier = Tier::hardware});
    selectors_.push_back(selector);
  }
  if (!selectors_.empty()) return;
  is_default_ = options.egl.context == nullptr;
  for (const char* name : kGlBackends) {
    if (!is_default_) selectors_.push_back({.backend = &backend_named(name), .index = 0});
  }
  for (const Tier tier : {Tier::hardware, Tier::cpu, Tier::software, Tier::interpreter}) {
    for (Backend& backend : backends_) selectors_.push_back({.backend = &backend, .tier = tier});
  }
}

void Candidates::find_backends(const DeviceOptions& options) {
  const std::vector<std::filesystem::path> directories = plugin_directories(options.plugin_directories);
  const std::vector<std::string> searched(directories.begin(), directories.end());
  auto files = find_plugins(directories);
  auto backend_options = options.backend_options;
  if (options.egl.context != nullptr) {
    const auto number = [](void* handle) { return std::to_string(reinterpret_cast<std::uintptr_t>(handle)); };
    for (const char* name : kGlBackends) {
      backend_options[name]["egl_display"] = number(options.egl.display);
      backend_options[name]["egl_context"] = number(options.egl.context);
    }
  }
  for (const std::string& name : backend_names(files)) {
    backends_.emplace_back(name, files[name], fmt::to_string(fmt::join(searched, " or ")), backend_options[name]);
  }
}

Backend& Candidates::backend_named(std::string_view name) {
  std::vector<std::string_view> known;
  for (Backend& backend : backends_) {
    if (backend.name() == name) return backend;
    known.emplace_back(backend.name());
  }
  throw InvalidError(fmt::format("unknown backend '{}'; the known ones are {}", name, fmt::join(known, ", ")));
}

Candidates::Selector Candidates::parse_selector(std::string_view text) {
  const std::size_t colon = text.find(':');
  Backend& backend = backend_named(text.substr(0, colon));
  if (colon == std::string_view::npos) return {.backend = &backend};
  std::size_t index = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data() + colon + 1, last, index);
  if (error != std::errc() || end != last) {
    throw InvalidError(
        fmt::format("in the backend '{}', a device's index must follow the colon, as in {}:0", text, backend.name()));
  }
  return {.backend = &backend, .index = index};
}

Candidates::Tier Candidates::tier_of(const Candidate& candidate) {
  // A backend without devices stands where it would have stood at best, so that a fallback shows its reason.
  if (!candidate.info()) return candidate.name() == Backend::kCpu ? Tier::cpu : Tier::hardware;
  switch (candidate.info()->kind) {
    case DeviceKind::cpu: return Tier::cpu;
    case DeviceKind::software_gpu: return Tier::software;
    case DeviceKind::interpreter: return Tier::interpreter;
    default: return Tier::hardware;
  }
}

void Candidates::take(const Selector& selector) {
  const Backend::Listing listing =
      selector.tier && *selector.tier < Tier::software ? Backend::Listing::hardware : Backend::Listing::all;
  std::vector<Candidate*> found = selector.index ? std::vector{&selector.backend->candidate(*selector.index)}
                                                 : selector.backend->candidates(listing);
  std::ranges::sort(found, {}, [](const Candidate* candidate) {
    return std::pair(candidate->info() ? candidate->info()->kind : DeviceKind::interpreter, candidate->index());
  });
  for (Candidate* candidate : found) {
    const bool wanted = !selector.tier || tier_of(*candidate) <= *selector.tier;
    if (wanted && std::ranges::find(ranked_, candidate) == ranked_.end()) ranked_.push_back(candidate);
  }
}

Candidate* Candidates::at(std::size_t rank, Candidate* first) {
  if (first != nullptr && rank-- == 0) return first;
  const std::scoped_lock lock(mutex_);
  for (std::size_t place = 0;; ++place) {
    for (; place >= ranked_.size() && !selectors_.empty(); selectors_.pop_front()) take(selectors_.front());
    if (place >= ranked_.size()) return nullptr;
    if (ranked_[place] != first && rank-- == 0) return ranked_[place];
  }
}

Candidate* Candidates::first_usable(Candidate* first) {
  for (std::size_t rank = 0;; ++rank) {
    Candidate* candidate = at(rank, first);
    if (candidate == nullptr || !candidate->why_unusable()) return candidate;
  }
}

Candidate& Candidates::host() {
  const std::scoped_lock lock(mutex_);
  // A mistake in its options is for the call to report.
  Candidate& cpu = backend_named(Backend::kCpu).candidate(0);
  return !cpu.why_unusable() || cpu.misconfigured() ? cpu : backend_named(Backend::kReference).candidate(0);
}

std::vector<Candidate*> Candidates::reached() {
  const std::scoped_lock lock(mutex_);
  return ranked_;
}

Info Candidates::info() {
  Info info;
  if (const Candidate* first = first_usable()) {
    info.selected = first->name();
    info.selected_device = first->index();
  }
  const std::scoped_lock lock(mutex_);
  std::multimap<std::pair<bool, Tier>, BackendInfo> sorted;
  for (Backend& backend : backends_) {
    Tier best = Tier::interpreter;
    for (const Candidate* candidate : backend.candidates()) best = std::min(best, tier_of(*candidate));
    BackendInfo described = describe(backend);
    const bool last = !described.usable;
    sorted.emplace(std::pair(last, best), std::move(described));
  }
  for (auto& [rank, described] : sorted) info.backends.push_back(std::move(described));
  return info;
}

void decline(const std::vector<Fallback>& reasons, std::string_view work) {
  std::string message = fmt::format("no allowed backend can {}", work);
  for (const Fallback& fallback : reasons) message += fmt::format("\n  {}: {}", fallback.backend, fallback.reason);
  throw DeclinedError(message, reasons);
}

bool worth_retrying(const DeclinedError& error) { return !std::ranges::all_of(error.reasons(), &Fallback::is_fault); }

}  // namespace polykern::core
