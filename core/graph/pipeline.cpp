#include <polykern/pipeline.hpp>

#include <fmt/format.h>

#include <atomic>
#include <mutex>

#include "core/access.hpp"
#include "core/graph/recorder.hpp"
#include "core/graph/recording.hpp"
#include "core/graph/replay.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core {
namespace {

/// Lets the device that a kernel tries first submit all that is launched meanwhile at once.
class LaunchBatch {
 public:
  explicit LaunchBatch(const Dispatcher* kernel) {
    const Candidate* first = kernel != nullptr ? kernel->device()->candidates.first_usable() : nullptr;
    if (first != nullptr) (device_ = first->device())->gather(true);
  }
  LaunchBatch(const LaunchBatch&) = delete;
  LaunchBatch& operator=(const LaunchBatch&) = delete;
  ~LaunchBatch() {
    if (device_) device_->gather(false);
  }

 private:
  std::shared_ptr<OpenDevice> device_;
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
    // An outdated recording is destroyed last, so that the device works meanwhile.
    std::shared_ptr<const Recording> earlier;
    const std::shared_ptr<const Recording> recording = recording_for(arguments, earlier);
    const ApiScope scope;
    const LaunchBatch batch(recording->any_kernel());
    std::size_t count = 0;
    std::vector<Tensor> results = replay(recording->graph, *recording->block, arguments, count);
    launches = count;
    return results;
  }

  std::atomic<std::size_t> launches = 0;

 private:
  /// The function is the program's own, so it runs in the program's floating-point mode.
  std::shared_ptr<const Recording> recording_for(std::span<const Argument> arguments,
                                                 std::shared_ptr<const Recording>& earlier) {
    for (const Argument& argument : arguments) {
      if (detail::Access::unusable(argument) != nullptr)
        require_usable(argument, "argument", fmt::format("#{}", &argument - arguments.data() + 1));
    }
    const std::vector<std::int64_t> key = key_of(arguments);
    const ForkGuard guard;
    const std::scoped_lock lock(mutex_);
    const auto known = recordings_.find(key);
    if (known != recordings_.end()) earlier = known->second;
    if (earlier && earlier->is_current()) return earlier;
    if (!earlier && recordings_.size() == kCapacity) recordings_.clear();
    auto [graph, captures] = record(arguments);
    return recordings_[key] =
               std::make_shared<const Recording>(std::move(graph), std::move(captures), earlier.get(), planner_);
  }

  [[nodiscard]] std::pair<Graph, Captures> record(std::span<const Argument> arguments) const {
    Captures::Collector collector;
    Recorder recorder;
    std::vector<Argument> placeholders;
    for (const Argument& argument : arguments) placeholders.push_back(recorder.add_argument(argument));
    collector.forget_uses();  // The arguments are no captures.
    Graph graph = std::move(recorder).finish(call_function(placeholders));
    return {std::move(graph), std::move(collector).finish()};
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
  Planner planner_;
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
  if (const auto* tensor = detail::Access::tensor_in(argument)) return *tensor;
  throw InvalidError(fmt::format("argument '#{}': the pipeline takes a tensor there", index + 1));
}

std::vector<Tensor> repeat(std::vector<Tensor> state, const std::function<Tensor(std::vector<Tensor>&)>& body) {
  if (core::Recorder* recorder = core::Recorder::current()) return recorder->add_loop(std::move(state), body);
  while (core::is_true(body(state))) {
  }
  return state;
}

}  // namespace polykern
