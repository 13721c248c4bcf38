#include <polykern/pipeline.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "core/access.hpp"
#include "core/buckets.hpp"
#include "core/log.hpp"
#include "core/pipeline/fusion.hpp"
#include "core/pipeline/recorder.hpp"

namespace polykern {
namespace core {
namespace {

using detail::Access;

/// All about the arguments that a kernel's variant might depend on.
std::vector<std::int64_t> key_of(std::span<const Argument> arguments) {
  std::vector<std::int64_t> key;
  for (const Argument& argument : arguments) {
    require_usable(argument, "argument", fmt::format("#{}", &argument - arguments.data() + 1));
    const auto& value = Access::value(argument);
    key.push_back(-1 - static_cast<std::int64_t>(value.index()));
    const auto* fraction = std::get_if<double>(&value);
    if (const auto* tensor = std::get_if<Tensor>(&value)) {
      key.insert(key.end(), {static_cast<std::int64_t>(tensor->dtype()), tensor->is_image() ? 1 : 0,
                             Access::unrounded(argument) != nullptr ? 1 : 0});
      key.insert(key.end(), tensor->shape().begin(), tensor->shape().end());
    } else if (const auto* whole = std::get_if<std::int64_t>(&value)) {
      key.push_back(&bucket_of(*whole) - kBuckets.data());
    } else if (fraction != nullptr && is_whole(*fraction)) {
      key.push_back(&bucket_of(static_cast<std::int64_t>(*fraction)) - kBuckets.data());
    }
  }
  return key;
}

/// Lets the device that a kernel tries first submit all that is launched meanwhile at once.
class Gathering {
 public:
  explicit Gathering(const Dispatcher* kernel) {
    const Candidate* first = kernel != nullptr ? kernel->candidates()->first_usable() : nullptr;
    if (first != nullptr) (backend_ = first->backend())->gather(true);
  }
  Gathering(const Gathering&) = delete;
  Gathering& operator=(const Gathering&) = delete;
  ~Gathering() {
    if (backend_) backend_->gather(false);
  }

 private:
  std::shared_ptr<Backend> backend_;
};

struct Recording {
  explicit Recording(Plan plan) : plain(std::move(plan)), fast(fused(plain)) {
    mark_spent(plain);
    mark_spent(fast);
    for (const Step& outer : plain.steps) {
      walk(outer, [&](const Step& step) {
        if (step.kernel) setups.emplace(step.kernel, step.kernel->setup());
      });
    }
  }

  [[nodiscard]] bool is_current() const {
    return std::ranges::all_of(setups, [](const auto& entry) { return entry.first->setup() == entry.second; });
  }

  Plan plain;
  Plan fast;
  /// Each kernel as the function left it.
  std::map<std::shared_ptr<Dispatcher>, std::shared_ptr<const Setup>> setups;
};

}  // namespace

/// What is behind a `Pipeline`.
class Recordings {
 public:
  static constexpr std::size_t kCapacity = 64;

  Recordings(std::size_t parameters, std::function<std::vector<Tensor>(std::span<const Argument>)> function)
      : parameters_(parameters), function_(std::move(function)) {}

  std::vector<Tensor> run(std::span<const Argument> arguments) {
    if (arguments.size() != parameters_) {
      throw InvalidError(
          fmt::format("the pipeline takes {} arguments, and was given {}", parameters_, arguments.size()));
    }
    // Inside another pipeline, it is part of that one.
    if (Recorder::current() != nullptr) return function_(arguments);
    const std::shared_ptr<const Recording> recording = recording_for(arguments);
    const Gathering gathering(recording->setups.empty() ? nullptr : recording->setups.begin()->first.get());
    std::size_t count = 0;
    std::vector<Tensor> results;
    try {
      results = replay(recording->fast, arguments, count);
    } catch (const DeclinedError& error) {
      if (recording->plain.changes_tensors) throw;
      log_info("a pipeline runs without fusing: {}", error.what());
      results = replay(recording->plain, arguments, count);
    }
    launches = count;
    return results;
  }

  std::atomic<std::size_t> launches = 0;

 private:
  std::shared_ptr<const Recording> recording_for(std::span<const Argument> arguments) {
    const std::vector<std::int64_t> key = key_of(arguments);
    const std::scoped_lock lock(mutex_);
    if (const auto known = recordings_.find(key); known != recordings_.end() && known->second->is_current()) {
      return known->second;
    }
    if (recordings_.size() == kCapacity) recordings_.clear();
    return recordings_[key] = std::make_shared<const Recording>(record(arguments));
  }

  [[nodiscard]] Plan record(std::span<const Argument> arguments) const {
    Recorder recorder;
    std::vector<Argument> stand_ins;
    for (const Argument& argument : arguments) stand_ins.push_back(recorder.add_argument(argument));
    const std::vector<Tensor> results = function_(stand_ins);
    return std::move(recorder).finish(results);
  }

  std::size_t parameters_;
  std::function<std::vector<Tensor>(std::span<const Argument>)> function_;
  std::mutex mutex_;
  std::map<std::vector<std::int64_t>, std::shared_ptr<const Recording>> recordings_;
};

}  // namespace core

Pipeline::Pipeline(Body body)
    : recordings_(std::make_shared<core::Recordings>(body.parameters, std::move(body.call))) {}

std::vector<Tensor> Pipeline::apply(std::span<const Argument> arguments) const { return recordings_->run(arguments); }

std::size_t Pipeline::launches() const { return recordings_->launches; }

Tensor Pipeline::tensor_in(const Argument& argument, std::size_t index) {
  if (const auto* tensor = std::get_if<Tensor>(&detail::Access::value(argument))) return *tensor;
  throw InvalidError(fmt::format("argument '#{}': the pipeline takes a tensor there", index + 1));
}

std::vector<Tensor> repeat(std::vector<Tensor> state, const std::function<Tensor(std::vector<Tensor>&)>& turn) {
  if (core::Recorder* recorder = core::Recorder::current()) return recorder->add_loop(std::move(state), turn);
  while (core::goes_on(turn(state))) {
  }
  return state;
}

}  // namespace polykern
