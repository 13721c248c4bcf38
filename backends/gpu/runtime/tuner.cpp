#include "backends/gpu/runtime/tuner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <mutex>

namespace polykern::gpu {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr double kNever = std::numeric_limits<double>::infinity();

class Tuner : public backend::Program {
 public:
  Tuner(backend::Device& device, std::vector<Schedule> schedules, BuildSchedule build,
        std::function<void(const Schedule&)> found_best)
      : device_(device),
        schedules_(std::move(schedules)),
        build_(std::move(build)),
        found_best_(std::move(found_best)),
        first_(build_(schedules_.front())) {}

  polykern_ticket launch(const backend::Launch& launch) override {
    {
      const std::scoped_lock lock(mutex_);
      if (!tuned_) tune(launch);
    }
    return (better_ ? better_ : first_)->launch(launch);
  }

  const char* generated_code() override { return first_->generated_code(); }
  std::string summary() override {
    return fmt::format("{}; {} schedules are timed in the first call", first_->summary(), schedules_.size());
  }

 private:
  /// A launch writes only its outputs, so it can be repeated.
  void tune(const backend::Launch& launch) {
    std::size_t best = 0;
    double least = seconds_for(*first_, launch);
    for (std::size_t index = 1; index < schedules_.size() && least != kNever; ++index) {
      std::unique_ptr<backend::Program> rival = build_(schedules_[index]);
      const double seconds = seconds_for(*rival, launch);
      // The estimate stands against a gain that is within the noise.
      if (seconds >= 0.98 * least) continue;
      least = seconds;
      best = index;
      better_ = std::move(rival);
    }
    found_best_(schedules_[best]);
    tuned_ = true;
  }

  double seconds_for(backend::Program& program, const backend::Launch& launch) {
    constexpr double kSampleSeconds = 2e-3;
    double least = kNever;
    for (int sample = 0, launches = 1; sample < 4; ++sample) {
      const Clock::time_point start = Clock::now();
      polykern_ticket ticket = program.launch(launch);
      if (ticket.must_wait != 0) return forget(ticket);
      for (int made = 1; made < launches; ++made) ticket = program.launch(launch);
      device_.wait(ticket.id);
      least = std::min(least, Seconds(Clock::now() - start).count() / launches);
      launches = static_cast<int>(std::clamp(kSampleSeconds / least, 1.0, 32.0));
    }
    return least;
  }

  double forget(polykern_ticket ticket) {
    try {
      device_.wait(ticket.id);
    } catch (const backend::Error& error) {
      // The launch that counts reports a cell's failure again.
      if (error.status == POLYKERN_DEVICE_LOST) throw;
    }
    return kNever;
  }

  backend::Device& device_;
  std::vector<Schedule> schedules_;
  BuildSchedule build_;
  std::function<void(const Schedule&)> found_best_;
  std::unique_ptr<backend::Program> first_;
  std::unique_ptr<backend::Program> better_;
  std::mutex mutex_;
  bool tuned_ = false;
};

}  // namespace

std::unique_ptr<backend::Program> make_tuner(backend::Device& device, std::vector<Schedule> schedules,
                                             BuildSchedule build, std::function<void(const Schedule&)> found_best) {
  return std::make_unique<Tuner>(device, std::move(schedules), std::move(build), std::move(found_best));
}

}  // namespace polykern::gpu
