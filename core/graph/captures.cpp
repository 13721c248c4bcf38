#include "core/graph/captures.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <polykern/error.hpp>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

namespace polykern {
namespace core {
namespace {

thread_local Captures::Collector* current_collector = nullptr;
/// Every copy of a handle asks for its thread's collector, and a shared library reads this sooner than that.
std::atomic<unsigned> collectors = 0;

std::span<const std::byte> own_stack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* start = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  return {static_cast<const std::byte*>(start), size};
}

bool is_static(const void* object) {
  Dl_info library{};
  return dladdr(object, &library) != 0;
}

}  // namespace

bool Captures::unchanged() const {
  bool same = true;
  for (const auto& [state, use] : uses_) {
    if (use.origin == Origin::variable && state->destroyed) {
      throw InvalidError(
          "a tensor, kernel or pipeline that the pipeline's function captured by reference has been destroyed; "
          "capture it by value");
    }
    same = same && use.origin != Origin::indirect && state->assignments == use.assignments &&
           (use.origin == Origin::made || !state->moved_from);
  }
  return same;
}

Captures::Collector::Collector() {
  made_->is_common = true;
  current_collector = this;
  ++collectors;
}

Captures::Collector::~Collector() {
  current_collector = nullptr;
  --collectors;
}

Captures::Collector* Captures::Collector::current() {
  return collectors.load(std::memory_order_relaxed) > 0 ? current_collector : nullptr;
}

std::shared_ptr<HandleState> Captures::Collector::state_of(const detail::HandleWatch& handle) const {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  // An earlier function that made it can no longer watch it, and so must run again.
  if (handle.state_ && handle.state_->is_common && handle.state_ != made_)
    ++std::exchange(handle.state_, nullptr)->assignments;
  if (!handle.state_) handle.state_ = std::make_shared<HandleState>();
  return handle.state_;
}

Captures::Origin Captures::Collector::origin_of(const detail::HandleWatch& handle) const {
  const auto holds = [&](std::span<const std::byte> memory) {
    return reinterpret_cast<std::uintptr_t>(&handle) - reinterpret_cast<std::uintptr_t>(memory.data()) < memory.size();
  };
  thread_local const std::span<const std::byte> kStack = own_stack();
  return holds(kStack) || std::ranges::any_of(closures_, holds) || is_static(&handle) ? Origin::variable
                                                                                      : Origin::indirect;
}

void Captures::Collector::add_use(const detail::HandleWatch& handle) {
  const std::shared_ptr<HandleState> state = state_of(handle);
  if (state == made_) return;
  if (state->moved_from) throw InvalidError("a pipeline's function uses a handle that has been moved from");
  if (!captures_.uses_.contains(state)) captures_.uses_.emplace(state, Use{origin_of(handle), state->assignments});
}

Captures Captures::Collector::finish() && {
  std::erase_if(captures_.uses_, [](const auto& entry) { return entry.first->destroyed.load(); });
  captures_.uses_.emplace(made_, Use{Origin::made, made_->assignments});
  return std::move(captures_);
}

}  // namespace core

namespace detail {

HandleWatch::HandleWatch() noexcept {
  if (auto* collector = core::Captures::Collector::current()) state_ = collector->state_of_made();
}

HandleWatch::HandleWatch(const HandleWatch& other) : HandleWatch() { other.note_use(); }

HandleWatch::HandleWatch(HandleWatch&& other) noexcept : HandleWatch() {
  if (other.state_) other.state_->moved_from = true;
}

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment,cert-oop54-cpp): it takes nothing from the other.
HandleWatch& HandleWatch::operator=(const HandleWatch& other) {
  other.note_use();
  return *this = HandleWatch();
}

HandleWatch& HandleWatch::operator=(HandleWatch&& other) noexcept {
  if (other.state_) other.state_->moved_from = true;
  if (state_) {
    state_->moved_from = false;
    ++state_->assignments;
  }
  return *this;
}

HandleWatch::~HandleWatch() {
  if (state_) state_->destroyed = true;
}

void HandleWatch::note_use() const {
  if (auto* collector = core::Captures::Collector::current()) collector->add_use(*this);
}

}  // namespace detail
}  // namespace polykern
