#include "core/graph/replay.hpp"

#include <algorithm>
#include <chrono>
#include <optional>

#include "core/access.hpp"
#include "core/graph/plan.hpp"
#include "core/graph/stage_launch.hpp"

namespace polykern::core {
namespace {

using detail::Access;

/// A loop runs further ahead while its waits come this close together, since each leaves the device idle for a while.
constexpr std::chrono::milliseconds kTimeBetweenWaits{2};
/// At most one in this many of the iterations so far is run ahead, which bounds those that are run in vain.
constexpr std::int32_t kIterationsPerOneAhead = 4;
constexpr std::int32_t kMostIterationsPerWait = 256;

/// Lets the device that a route tries first submit all that is launched meanwhile at once.
class LaunchBatch {
 public:
  explicit LaunchBatch(const Route* route) {
    const Candidate* first = route != nullptr ? route->first_usable() : nullptr;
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

class Replay {
 public:
  Replay(const Graph& graph, std::span<const Argument> arguments, const Shifts& shifts, Route* route,
         const BlockForRoute& block_for_route)
      : graph_(graph), arguments_(arguments), shifts_(shifts), route_(route), block_for_route_(block_for_route) {
    batch_.emplace(route);
  }

  [[nodiscard]] const Argument& given(std::size_t value) const {
    return value < arguments_.size() ? arguments_[value] : graph_.values[value];
  }

  [[nodiscard]] std::shared_ptr<Storage> storage_of(Block::Source source) const {
    return Access::shared_storage(*Access::tensor_in(given(source.value), source.doubles));
  }

  [[nodiscard]] Tensor as_value(std::size_t value, std::shared_ptr<Storage> storage) const {
    return Access::tensor_like(*Access::tensor_in(given(value)), std::move(storage));
  }

  Storages run(std::span<const GraphStep> steps, const Block& block, Storages inputs) {
    Frame frame;
    const Plan* plan = block.fused.get();
    frame.storages.resize(plan->program.tensors.size());
    for (std::size_t index = 0; const ir::TensorId input : plan->program.inputs)
      frame.storages[input] = std::move(inputs[index++]);
    if (writes_to_an_alias(*plan, frame.storages)) plan = block.unfused.get();

    frame.scalars = block.scalars;
    frame.scalars.resize(plan->program.scalars.size());
    for (const auto& [scalar, value] : plan->program.constants)
      frame.scalars[scalar] = static_cast<std::uint32_t>(value);
    for (const Block::Passed& passed : block.passed) {
      const auto converted = [&] {
        return scalar_for(given(passed.source.value), *passed.parameter, passed.source.doubles);
      };
      frame.scalars[passed.scalar] = on_behalf_of({passed.kernel}, converted).second;
    }
    for (const auto& [scalar, argument, offset, stride, size] : block.starts)
      frame.scalars[scalar] = static_cast<std::uint64_t>((offset + shifts_.at(argument)) / stride % size);

    run({steps, block, *plan}, plan->stages, frame);
    Storages outputs;
    outputs.reserve(plan->program.outputs.size());
    for (const ir::TensorId output : plan->program.outputs) outputs.push_back(frame.storages[output]);
    return outputs;
  }

  std::size_t launches = 0;

 private:
  /// A block that is being run.
  struct Running {
    std::span<const GraphStep> steps;
    const Block& block;
    const Plan& plan;
  };

  /// Fusing has moved reads past a write to another input, which is right only if the two are different tensors.
  static bool writes_to_an_alias(const Plan& plan, const Storages& storages) {
    return std::ranges::any_of(plan.changed_inputs, [&](ir::TensorId changed) {
      return std::ranges::any_of(plan.program.inputs, [&](ir::TensorId other) {
        return other != changed && storages[changed]->aliases(*storages[other]);
      });
    });
  }

  void run(const Running& running, const std::vector<PlannedStage>& stages, Frame& frame) {
    for (const PlannedStage& planned : stages) {
      const ir::Stage& stage = planned.stage;
      if (stage.is_view()) {
        frame.storages[stage.outputs.front()] = view_of(frame.storages[stage.inputs.front()], stage.kind);
      } else if (!planned.code) {
        run_step(running, stage, frame.storages);
      } else if (launch(*route_, running.plan, planned, frame)) {
        ++launches;
      } else {
        run(running, planned.parts, frame);
      }
      for (const ir::TensorId dead : planned.dead_after) frame.storages[dead].reset();
    }
  }

  static std::shared_ptr<Storage> view_of(const std::shared_ptr<Storage>& storage, ir::StageKind kind) {
    if (kind == ir::StageKind::reshape) return storage;
    auto snapshot = std::make_shared<Storage>(nullptr);
    snapshot->write(*storage);
    return snapshot;
  }

  void run_step(const Running& running, const ir::Stage& stage, Storages& storages) {
    const GraphStep& step = running.steps[*stage.origin];
    Storages results;
    if (step.kind == GraphStep::Kind::loop) {
      results = repeat(step, running, stage, storages);
    } else if (step.operation.run) {
      const Tensor argument = as_value(step.arguments.front(), storages[stage.inputs.front()]);
      results = {Access::shared_storage(on_behalf_of({step.name}, [&] { return step.operation.run(argument); }))};
      if (step.kind != GraphStep::Kind::view) ++launches;
    } else if (step.kind == GraphStep::Kind::write) {
      on_behalf_of({step.name}, [&] { step.write(arguments_of(step, stage, storages)); });
      ++launches;
    } else {
      const SubjectScope operation({step.name});
      results = step.call.kernel->named([&] { return call(step, stage, storages); });
      ++launches;
    }
    for (std::size_t index = 0; const ir::TensorId output : stage.outputs)
      storages[output] = std::move(results[index++]);
  }

  [[nodiscard]] std::vector<Argument> arguments_of(const GraphStep& step, const ir::Stage& stage,
                                                   const Storages& storages) const {
    std::vector<Argument> arguments;
    arguments.reserve(step.arguments.size());
    for (auto input = stage.inputs.begin(); const std::size_t value : step.arguments) {
      arguments.push_back(graph_.made[value] ? as_value(value, storages[*input]) : given(value));
      if (Access::tensor_in(arguments.back()) != nullptr) ++input;
    }
    return arguments;
  }

  [[nodiscard]] Storages call(const GraphStep& step, const ir::Stage& stage, const Storages& storages) const {
    const std::vector<Argument> arguments = arguments_of(step, stage, storages);
    Call call(step.call.setup->definition, arguments, &step.call.cells);
    const Results results = step.call.kernel->run(*step.call.setup, call);
    Storages made{Access::shared_storage(results.result)};
    for (const std::string& name : step.call.setup->definition.source->map_names)
      made.push_back(Access::shared_storage(results.map.at(name)));
    return made;
  }

  using Bindings = std::map<Block::Source, std::shared_ptr<Storage>>;

  /// Runs the body once, and gives its outputs. `state` starts with the loop's, and ends with a tally if it has one.
  Storages iterate(const GraphStep& loop, const Block& body, const Bindings& outside, Storages state) {
    Storages inputs;
    for (const ir::TensorId input : body.program.inputs) {
      if (input >= body.sources.size()) {
        inputs.push_back(state.back());
      } else if (const auto own = std::ranges::find(loop.results, body.sources[input].value);
                 own != loop.results.end()) {
        inputs.push_back(state[static_cast<std::size_t>(own - loop.results.begin())]);
      } else {
        inputs.push_back(outside.at(body.sources[input]));
      }
    }
    state.clear();
    return run(loop.body, body, std::move(inputs));
  }

  Storages repeat(const GraphStep& loop, const Running& running, const ir::Stage& stage, const Storages& storages) {
    const Block& block = running.block;
    const Block* body = &block.loops.at(*stage.origin);
    Storages state;
    Bindings outside;
    for (const ir::TensorId input : stage.inputs) {
      if (state.size() < loop.results.size()) {
        state.push_back(storages[input]);
      } else {
        outside.emplace(block.sources[input], storages[input]);
      }
    }
    const auto once = [&](Storages given) { return iterate(loop, *body, outside, std::move(given)); };
    // Only the clock can tell that a loop is long. An inner one is part of the plan of the loop around it.
    const bool may_move = route_ != nullptr && running.steps.data() == graph_.steps.data();
    for (;;) {
      if (may_move && route_->outgrows_host()) {
        moved_ = &block_for_route_();
        batch_.emplace(route_);
      }
      if (may_move && moved_ != nullptr) body = &moved_->loops.at(*stage.origin);
      if (body->runs_ahead) return repeat_ahead(std::move(state), once);
      state = once(std::move(state));
      if (!is_true(as_value(loop.next.back(), state.back()))) return state;
    }
  }

  using Iterate = std::function<Storages(Storages)>;

  /// Runs some iterations, and gives their tally. An iteration beyond the last may meet numbers that no device takes,
  /// so a decline counts as a stop at the first.
  static std::int32_t run_batch(Storages& state, std::int32_t iterations, const Iterate& once) try {
    for (std::int32_t iteration = 0; iteration < iterations; ++iteration) state = once(std::move(state));
    std::int32_t tally = 0;
    state.back()->read(&tally);
    return tally;
  } catch (const DeclinedError&) {
    if (iterations == 1) throw;
    return -1;
  }

  /// Runs a batch of iterations for each wait. A batch that went too far is run again, as far as its tally says.
  Storages repeat_ahead(Storages state, const Iterate& once) {
    const auto zero = std::make_shared<Storage>(DType::i32, 1);
    state.push_back(zero);
    std::int64_t done = 0;
    for (std::int32_t batch = 1;;) {
      const auto start = std::chrono::steady_clock::now();
      const std::size_t launched = launches;
      state.back() = zero;
      Storages earlier = batch > 1 ? state : Storages();
      const std::int32_t tally = run_batch(state, batch, once);
      if (-tally == batch) return state;
      if (tally < 0) {
        state = std::move(earlier);
        launches = launched;
        batch = -tally;
        continue;
      }
      done += batch;
      if (std::chrono::steady_clock::now() - start >= kTimeBetweenWaits) continue;
      const std::int32_t most = std::min(2 * batch, kMostIterationsPerWait);
      batch = static_cast<std::int32_t>(std::clamp<std::int64_t>(done / kIterationsPerOneAhead, 1, most));
    }
  }

  const Graph& graph_;
  std::span<const Argument> arguments_;
  const Shifts& shifts_;
  Route* route_;
  const BlockForRoute& block_for_route_;
  const Block* moved_ = nullptr;  ///< The block for the GPU, once the replay has left the host.
  std::optional<LaunchBatch> batch_;
};

}  // namespace

std::vector<Tensor> replay(const Graph& graph, std::span<const Argument> arguments, const Shifts& shifts, Route* route,
                           const BlockForRoute& block_for_route, std::size_t& launches) {
  const Block& block = block_for_route();
  Replay state(graph, arguments, shifts, route, block_for_route);
  Storages inputs;
  inputs.reserve(block.program.inputs.size());
  for (const ir::TensorId input : block.program.inputs) inputs.push_back(state.storage_of(block.sources[input]));
  const Storages outputs = state.run(graph.steps, block, std::move(inputs));
  launches += state.launches;
  std::vector<Tensor> results;
  results.reserve(outputs.size());
  for (std::size_t index = 0; const std::size_t value : graph.results)
    results.push_back(state.as_value(value, outputs[index++]));
  return results;
}

bool is_true(const Tensor& condition) { return condition.item<double>() != 0; }

}  // namespace polykern::core
