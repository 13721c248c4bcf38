#include "backends/egl/queue.hpp"

#include <exception>
#include <utility>

namespace polykern::egl {
namespace {

constexpr std::uint64_t kLaunchesPerBatch = 64;
/// A few times what NVIDIA's driver takes to switch contexts, so a caller spends little of its time on that.
constexpr std::chrono::microseconds kBetweenBatches{250};

}  // namespace

void Queue::wait(std::uint64_t ticket, const Command& confirm) {
  const std::scoped_lock lock(context_.mutex_);
  // The library asks about every ticket.
  if (ticket <= finished_) return context_.require_alive();
  const Current gl(context_);
  gl->Finish();
  timers_.collect(gl);
  gl.check("waiting for a kernel");
  confirm(gl);
  finished_ = sent_ = issued_;
}

void Queue::gather(bool on) noexcept {
  const std::scoped_lock lock(context_.mutex_);
  gathering_ += on ? 1 : -1;
  if (on || context_.recorded_.empty()) return;
  try {
    const Current gl(context_);
    sent_ = issued_;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next use of the context meets the same error.
  }
}

bool Queue::is_due() const {
  if (issued_ - sent_ >= kLaunchesPerBatch) return true;
  const bool device_is_idle = finished_ + 1 == issued_;
  return gathering_ == 0 && (device_is_idle || Clock::now() - last_sent_ >= kBetweenBatches);
}

Commands::Commands(Queue& queue) : queue_(queue), lock_(queue.context_.mutex_) {
  queue.context_.require_alive();
  // Whoever has the context current may go on to use the results.
  if (queue.context_.scopes_ > 0) hurry();
}

void Commands::add(Command command) {
  if (current_) return command(*current_);
  queue_.context_.recorded_.push_back(std::move(command));
}

void Commands::add_work(const backend::Launch& launch, Command command) {
  if (!launch.timer()) return add(std::move(command));
  add([&timers = queue_.timers_, timer = launch.timer(), work = std::move(command)](const Current& gl) {
    timers.measure(gl, timer, work);
  });
}

const Current& Commands::current() { return current_ ? *current_ : current_.emplace(queue_.context_); }

polykern_ticket Commands::end() {
  const polykern_ticket ticket{.id = ++queue_.issued_, .must_wait = 0};
  if (!current_ && !queue_.is_due()) return ticket;
  current().check("running a kernel");
  current_.reset();
  queue_.sent_ = queue_.issued_;
  queue_.last_sent_ = Queue::Clock::now();
  return ticket;
}

void Commands::finish() {
  current()->Finish();
  current().check("running a kernel");
}

}  // namespace polykern::egl
