#include <polykern/pipeline.hpp>

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <mutex>
#include <optional>

#include "core/access.hpp"
#include "core/graph/recorder.hpp"
#include "core/graph/recording.hpp"
#include "core/graph/replay.hpp"
#include "core/graph/views.hpp"
#include "core/memory/lent_ranges.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core {
namespace {

/// Before a pipeline's function runs, which may keep a range or change it.
void copy_ranges(std::span<const Argument> arguments) {
  const ApiScope scope;
  keep_ranges(arguments);
}

ArgumentsWithBases with_bases(std::span<const Argument> arguments) {
  const ApiScope scope;
  return ArgumentsWithBases(arguments);
}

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
    if (Recorder::current() != nullptr) {
      copy_ranges(arguments);
      return call_function(arguments);
    }
    const ArgumentsWithBases given = with_bases(arguments);
    arguments = given.all();
    // An outdated recording is destroyed last, so that the device works meanwhile.
    std::shared_ptr<const Recording> earlier;
    const std::shared_ptr<const Recording> recording = recording_for(given, earlier);
    const ApiScope scope;
    const SubjectScope subject(recording->device ? recording->device->subject(recording->name) : Subject());
    if (recording->has_live_values) keep_ranges(arguments);
    if (recording->graph.changes_tensors) keep_aliased_ranges(arguments);
    std::optional<Route> route;
    if (recording->device)
      route.emplace(recording->device->placement, &recording->planned->slowdown,
                    [&] { return recording->demand(arguments); });
    Route* const way = route ? &*route : nullptr;
    std::size_t count = 0;
    std::vector<Tensor> results = replay(
        recording->graph, arguments, given.shifts, way, [&]() -> const Block& { return block_for(*recording, way); },
        count);
    launches = count;
    for (const Tensor& result : results) detail::Access::storage(result).keep_range();  // It may be an argument.
    return results;
  }

  std::atomic<std::size_t> launches = 0;

 private:
  const Block& block_for(const Recording& recording, const Route* route) {
    Candidate* best = route != nullptr ? route->first_usable() : nullptr;
    const std::size_t side = best != nullptr && best->is_host() ? 1 : 0;
    const std::scoped_lock lock(mutex_);
    std::optional<Block>& block = recording.planned->blocks.at(side);
    return block ? *block : block.emplace(planners_.at(side).plan(recording.graph, recording.device, best));
  }

  /// The function is the program's own, so it runs in the program's floating-point mode.
  std::shared_ptr<const Recording> recording_for(const ArgumentsWithBases& given,
                                                 std::shared_ptr<const Recording>& earlier) {
    const std::span<const Argument> arguments = given.all();
    for (const Argument& argument : arguments) {
      if (detail::Access::unusable(argument) != nullptr)
        require_usable(argument, "argument", fmt::format("#{}", &argument - arguments.data() + 1));
    }
    std::vector<std::int64_t> key = key_of(arguments);
    given.add_to_key(key);
    const ForkGuard guard;
    const std::scoped_lock lock(mutex_);
    const auto known = recordings_.find(key);
    if (known != recordings_.end()) earlier = known->second;
    if (earlier && earlier->is_current()) return earlier;
    if (!earlier && recordings_.size() == kCapacity) recordings_.clear();
    copy_ranges(arguments);
    auto [graph, captures] = record(arguments);
    find_views(graph, given.views);
    return recordings_[key] = std::make_shared<const Recording>(std::move(graph), std::move(captures), earlier.get());
  }

  [[nodiscard]] std::pair<Graph, Captures> record(std::span<const Argument> arguments) const {
    Captures::Collector collector;
    Recorder recorder;
    std::vector<Argument> placeholders;
    for (const Argument& argument : arguments) placeholders.push_back(recorder.add_argument(argument));
    collector.forget_uses();  // The arguments are no captures.
    Graph graph = std::move(recorder).finish(call_function(std::span(placeholders).first(parameters_)));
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
  std::array<Planner, 2> planners_;  ///< As the blocks of a recording are.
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
