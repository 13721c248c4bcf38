#include "core/device/placement.hpp"

#include <algorithm>
#include <utility>

#include "core/process/log.hpp"

namespace polykern::core {
namespace {

/// A call is seldom the only one of its kind. So one that a GPU would shorten by a few milliseconds moves at once, and
/// a heavy job never runs at the host's speed.
constexpr double kExpectedCalls = 100;
/// The most that one launch is taken to lose by chance: to page faults, to code that is compiled late, to other
/// programs.
constexpr double kLongestHiccup = 0.1;

thread_local const Route* current_route = nullptr;

bool interprets(const Candidate& host) { return host.name() == Backend::kReference; }

}  // namespace

// A slow launch is believed when it is the third in a row, or as far as no hiccup explains it.
void Slowdown::add_sample(double estimated, double measured) {
  if (estimated <= 0) return;
  const double sample = measured / estimated;
  const double second = latest_.exchange(sample);
  const double repeated = std::min({sample, second, before_latest_.exchange(second)});
  factor_.store(std::max({1.0, repeated, (measured - kLongestHiccup) / estimated}), std::memory_order_relaxed);
}

Placement::Placement(Candidates& candidates)
    : candidates_(candidates), phase_(candidates.is_default() ? Phase::on_host : Phase::ranked) {}

Candidate& Placement::host() {
  if (host_ == nullptr) host_ = &candidates_.host();
  return *host_;
}

const std::shared_ptr<OpenDevice>& Placement::home_for(std::size_t bytes) {
  // If any pass over the tensor would move, it is not worth loading `cpu` for.
  const Demand pass = Demand::of_passes(bytes / sizeof(float), bytes, 1);
  const bool stays = phase_ == Phase::on_host && !leaves_host(pass, pass.on_cpu());
  if (stays) credit(-upload_time(bytes));
  const Candidate* first = stays ? &host() : candidates_.first_usable();
  return first != nullptr && first->device() && first->info()->kind == DeviceKind::cpu ? first->device()
                                                                                       : host_device();
}

void Placement::note_read(std::size_t bytes) {
  if (phase_ != Phase::on_host || saved_since_read_ == 0) return;
  saved_ += std::max(saved_since_read_.exchange(0) - download_time(bytes), 0.0);
}

void Placement::credit(double gain) { saved_since_read_ += gain; }

void Placement::move(std::string_view why) {
  if (Phase before = Phase::on_host; !phase_.compare_exchange_strong(before, Phase::moved)) return;
  const Candidate* best = candidates_.first_usable();
  if (best == nullptr) return;
  log_info("calls now go to {}:{}, since {}", best->name(), best->index(), why);
  if (best->is_host()) phase_ = Phase::ranked;
}

bool Placement::pays_to_move(double expected_gain) {
  const double saved = saved_ + std::max<double>(saved_since_read_, 0);
  if (expected_gain <= 0 || saved + expected_gain < kGpuStartUp) return false;
  move(fmt::format(
      "the work is heavy: a GPU would have saved {:.0f} ms so far, should save {:.0f} ms on work like this, "
      "and starts in about {:.0f} ms",
      1e3 * saved, 1e3 * expected_gain, 1e3 * kGpuStartUp));
  return true;
}

bool Placement::leaves_host(const Demand& demand, double on_host) {
  if (phase_ != Phase::on_host) return on_host > demand.gpu_latency();
  return pays_to_move(kExpectedCalls * demand.gpu_gain(on_host));
}

Candidate* Placement::choose(const Demand& demand, double slowdown) {
  if (demand.needs_gpu) {
    move("a call has a tensor on a GPU, or a native function");
    return nullptr;
  }
  // A heavy call is known before `cpu` is loaded.
  if (leaves_host(demand, slowdown * demand.on_cpu())) return nullptr;
  Candidate& near = host();
  if (interprets(near) && demand.has_open_loop) {
    move("a loop's length depends on the data, which could keep the interpreter for hours");
    return nullptr;
  }
  if (interprets(near) && leaves_host(demand, slowdown * demand.on_interpreter())) return nullptr;
  if (!explained_ && !explained_.exchange(true))
    log_info("small calls run on {}, which is quicker than starting a GPU, sending it the data and launching",
             near.name());
  return &near;
}

bool Route::follow_outer() {
  if (current_route == nullptr || &current_route->placement_ != &placement_) return false;
  host_ = current_route->host_;
  return true;
}

void Route::begin(const Demand& demand, Slowdown* slowdown) {
  const bool is_timed = slowdown != nullptr && !demand.is_trivial();
  host_ = placement_.choose(demand, is_timed ? slowdown->factor() : 1);
  demand_ = demand;
  outer_ = std::exchange(current_route, this);
  if (host_ == nullptr || !is_timed) return;
  slowdown_ = slowdown;
  clock_.emplace();
}

Route::~Route() {
  if (!demand_) return;
  current_route = outer_;
  if (host_ == nullptr) return;
  double on_host = interprets(*host_) ? demand_->on_interpreter() : demand_->on_cpu();
  if (clock_) {
    slowdown_->add_sample(on_host, clock_->seconds);
    on_host *= slowdown_->factor();
  }
  // A call that would stay on the host anyway neither gains nor loses by a move.
  if (on_host > demand_->gpu_latency()) placement_.credit(demand_->gpu_gain(on_host));
}

bool Route::outgrows_host() {
  if (host_ == nullptr || !clock_ || !demand_) return false;
  Demand so_far = *demand_;
  so_far.launches = clock_->launches;
  if (!placement_.pays_to_move(so_far.gpu_gain(clock_->seconds - kLongestHiccup))) return false;
  slowdown_->add_sample(demand_->on_cpu(), clock_->seconds);
  host_ = nullptr;
  return true;
}

}  // namespace polykern::core
