#include <polykern/pipeline.hpp>

#include <fmt/core.h>

#include <atomic>
#include <mutex>

#include "core/access.hpp"
#include "core/log.hpp"
#include "core/pipeline/recorder.hpp"
#include "core/pipeline/recording.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core {
namespace {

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

}  // namespace

/// What is behind a `Pipeline`.
class Recordings {
 public:
  static constexpr std::size_t kCapacity = 64;

  Recordings(std::size_t parameters, std::function<std::vector<Tensor>(std::span<const Argument>)> function,
             std::span<const std::byte> closure)
      : parameters_(parameters), function_(std::move(function)), closure_(closure) {}

  std::vector<Tensor> run(std::span<const Argument> arguments) {
    if (arguments.size() != parameters_) {
      throw InvalidError(
          fmt::format("the pipeline takes {} arguments, and was given {}", parameters_, arguments.size()));
    }
    // Inside another pipeline, it is part of that one.
    if (Recorder::current() != nullptr) return call_function(arguments);
    const std::shared_ptr<const Recording> recording = recording_for(arguments);
    const ApiScope scope;
    const Gathering gathering(recording->any_kernel());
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
  /// The function is the program's own, so it runs in the program's floating-point mode.
  std::shared_ptr<const Recording> recording_for(std::span<const Argument> arguments) {
    const std::vector<std::int64_t> key = key_of(arguments);
    const ForkGuard guard;
    const std::scoped_lock lock(mutex_);
    const auto known = recordings_.find(key);
    std::shared_ptr<const Recording> earlier = known != recordings_.end() ? known->second : nullptr;
    if (earlier && earlier->is_current()) return earlier;
    if (!earlier && recordings_.size() == kCapacity) recordings_.clear();
    auto [plan, captures] = record(arguments);
    return recordings_[key] =
               std::make_shared<const Recording>(std::move(plan), std::move(captures), earlier.get(), fused_kernels_);
  }

  [[nodiscard]] std::pair<Plan, Captures> record(std::span<const Argument> arguments) const {
    Captures::Collector collector;
    Recorder recorder;
    std::vector<Argument> stand_ins;
    for (const Argument& argument : arguments) stand_ins.push_back(recorder.add_argument(argument));
    collector.forget_uses();  // The arguments are no captures.
    Plan plan = std::move(recorder).finish(call_function(stand_ins));
    return {std::move(plan), std::move(collector).finish()};
  }

  [[nodiscard]] std::vector<Tensor> call_function(std::span<const Argument> arguments) const {
    Captures::Collector::current()->add_closure(closure_);
    return function_(arguments);
  }

  std::size_t parameters_;
  std::function<std::vector<Tensor>(std::span<const Argument>)> function_;
  std::span<const std::byte> closure_;
  std::mutex mutex_;
  std::map<std::vector<std::int64_t>, std::shared_ptr<const Recording>> recordings_;
  FusedKernels fused_kernels_;
};

}  // namespace core

Pipeline::Pipeline(Body body)
    : recordings_(std::make_shared<core::Recordings>(body.parameters, std::move(body.call), body.closure)) {}

std::vector<Tensor> Pipeline::apply(std::span<const Argument> arguments) const {
  watch_.note_use();
  return recordings_->run(arguments);
}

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
