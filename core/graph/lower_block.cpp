// Lowers a graph to a block.
#include "core/graph/block.hpp"

#include <algorithm>
#include <functional>

#include "core/access.hpp"
#include "core/element.hpp"
#include "core/graph/block_numbers.hpp"
#include "core/graph/block_views.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/fusion/fuse.hpp"
#include "ir/term.hpp"
#include "ir/transform/simplify/simplify.hpp"

namespace polykern::core {
namespace {

using detail::Access;

/// An iteration beyond the last may meet numbers that the loop was never meant for, so it must be known to be short.
constexpr double kMostIterationsAhead = 0x1p32;

using UseCounts = std::map<std::size_t, std::size_t>;

UseCounts count_uses(const Graph& graph, std::span<const GraphStep> steps) {
  UseCounts uses;
  walk(steps, [&](const GraphStep& step) {
    for (const std::size_t value : step.arguments) {
      ++uses[value];
      if (const auto view = graph.views.find(value); view != graph.views.end()) ++uses[view->second.base];
    }
    for (const std::size_t value : step.next) ++uses[value];
  });
  return uses;
}

ir::Kernel tally_kernel(ir::Element condition) {
  ir::Builder builder({.inputs = {{ir::Element::i32}, {condition}}, .outputs = {{ir::Element::i32}}});
  const ir::Term tally = term(builder, builder.read(0, {}));
  const ir::Term holds = unequal(term(builder, builder.read(1, {})), 0);
  builder.emit(0, 0, select(tally < 0, tally, select(holds, tally + 1, -1 - tally)).value);
  return std::move(builder).finish();
}

class BlockLowering {
 public:
  BlockLowering(const Graph& graph, const UseCounts& uses, LoweringContext& context, std::span<const GraphStep> steps)
      : graph_(graph), uses_(uses), context_(context), steps_(steps) {}

  /// For the body of a loop, the last of the results is its condition.
  Block run(const std::vector<std::size_t>& results, bool is_body) && {
    for (std::uint32_t origin = 0; origin < steps_.size(); ++origin) add_step(origin);
    for (const std::size_t value : results) program_.outputs.push_back(own_tensor(value));
    numbers_.choose(context_.generalizer, may_need_slabs());
    for (ir::Stage& stage : program_.stages) {
      if (stage.kind == ir::StageKind::cells) specialize(stage);
      if (stage.kind == ir::StageKind::cells) views_.read_bases(stage, context_.kernels);
    }
    if (is_body && can_run_ahead()) add_tally();
    return std::move(block_);
  }

 private:
  [[nodiscard]] const Tensor& likeness(Block::Source source) const {
    return *Access::tensor_in(graph_.values[source.value], source.doubles);
  }

  ir::TensorId add_tensor(Block::Source source) {
    ir::Tensor tensor{element_of(likeness(source).dtype())};
    for (const std::int64_t size : likeness(source).shape()) tensor.shape.push_back(numbers_.add_size(size));
    block_.sources.push_back(source);
    return program_.add_tensor(std::move(tensor));
  }

  /// A value that no earlier step has made is an input.
  ir::TensorId tensor(std::size_t value, bool doubles = false) {
    const Block::Source source{value, doubles && Access::unrounded(graph_.values[value]) != nullptr};
    const auto [entry, fresh] = tensors_.try_emplace(source);
    if (fresh) program_.inputs.push_back(entry->second = add_tensor(source));
    return entry->second;
  }

  /// A captured one is cloned, so that nothing done to it can show in the next replay.
  ir::TensorId own_tensor(std::size_t value) {
    const ir::TensorId given = tensor(value);
    if (value < graph_.parameters || graph_.made[value]) return given;
    const ir::TensorId clone = add_tensor({value});
    program_.stages.push_back({.kind = ir::StageKind::snapshot, .inputs = {given}, .outputs = {clone}});
    return clone;
  }

  void add_step(std::uint32_t origin) {
    const GraphStep& step = steps_[origin];
    ir::Stage stage{.kind = ir::StageKind::opaque, .key = step.operation.key, .origin = origin};
    if (!step.name.empty()) stage.names = {step.name};
    std::vector<std::size_t> results = step.results;
    if (step.kind == GraphStep::Kind::call) {
      describe_call(step, stage);
    } else if (step.kind == GraphStep::Kind::loop) {
      results = describe_loop(step, stage);
    } else if (step.kind == GraphStep::Kind::write) {
      for (const std::size_t value : step.arguments) {
        if (Access::tensor_in(graph_.values[value]) != nullptr) stage.inputs.push_back(tensor(value));
      }
      stage.changed = {stage.inputs.front()};
    } else {
      stage.inputs = {tensor(step.arguments.front())};
      if (step.kind == GraphStep::Kind::reshape) stage.kind = ir::StageKind::reshape;
      if (step.kind == GraphStep::Kind::clone) stage.kind = ir::StageKind::snapshot;
    }
    for (const std::size_t value : results) stage.outputs.push_back(tensors_[{value}] = add_tensor({value}));
    program_.stages.push_back(std::move(stage));
  }

  /// Gives the values that it makes.
  std::vector<std::size_t> describe_loop(const GraphStep& loop, ir::Stage& stage) {
    std::vector<std::size_t> made = loop.results;
    std::vector<std::size_t> results(loop.next.begin(), loop.next.end() - 1);
    UseCounts inside = count_uses(graph_, {&loop, 1});
    walk(loop.body, [&](const GraphStep& step) {
      for (const std::size_t value : step.results) {
        if (!uses_.contains(value) || uses_.at(value) == inside[value]) continue;
        made.push_back(value);
        results.push_back(value);
      }
    });
    results.push_back(loop.next.back());
    const Block& body = block_.loops[*stage.origin] =
        BlockLowering(graph_, uses_, context_, loop.body).run(results, true);

    for (const std::size_t value : loop.arguments) stage.inputs.push_back(own_tensor(value));
    for (const ir::TensorId input :
         std::span(body.program.inputs).first(body.program.inputs.size() - (body.runs_ahead ? 1 : 0))) {
      const auto [value, doubles] = body.sources[input];
      if (std::ranges::count(loop.results, value) == 0) stage.inputs.push_back(tensor(value, doubles));
    }
    // Its state may be any of its inputs, so a write to one may be a write to another.
    if (graph_.changes_tensors) stage.changed = stage.inputs;
    return made;
  }

  /// Calls `visit` with the place and the value of each argument that is no tensor.
  void for_each_scalar(const GraphStep& step,
                       const std::function<void(std::size_t, std::size_t, std::size_t)>& visit) const {
    for (std::size_t place = 0, scalar = 0; place < step.arguments.size(); ++place) {
      if (Access::tensor_in(graph_.values[step.arguments[place]]) == nullptr)
        visit(scalar++, place, step.arguments[place]);
    }
  }

  /// Whether the call's kernel says all that the call does, for any arguments that this recording serves.
  [[nodiscard]] bool is_transparent(const GraphStep& step) const {
    const RecordedCall& call = step.call;
    const Variant& variant = *call.variant;
    bool is_too_tight = false;
    for_each_scalar(step, [&](std::size_t scalar, std::size_t, std::size_t value) {
      is_too_tight = is_too_tight ||
                     (value < graph_.parameters && variant.is_tight() && is_integer(call.scalars[scalar].first.type));
    });
    return call.kernel->device().get() == context_.device && !is_too_tight && !variant.has_natives() &&
           variant.scalars().has_only_arguments() && !call.setup->definition.settings.debug && !call.converts &&
           call.cells.count() > 0 && !variant.kernel().outputs.empty() && variant.changed_inputs().empty();
  }

  void describe_call(const GraphStep& step, ir::Stage& stage) {
    const RecordedCall& call = step.call;
    const ir::Kernel& kernel = call.variant->kernel();
    for (const std::size_t value : step.arguments) {
      if (Access::tensor_in(graph_.values[value]) != nullptr) stage.inputs.push_back(tensor(value, call.doubles));
    }
    for (const std::size_t value : call.constants) stage.inputs.push_back(tensor(value));
    for (const std::uint32_t input : call.variant->changed_inputs()) stage.changed.push_back(stage.inputs[input]);
    if (!is_transparent(step)) return;

    stage.kind = ir::StageKind::cells;
    stage.softens = call.setup->definition.softens(call.doubles);
    const Shape grid = grid_of(call.cells);
    const std::size_t rank = grid.rank();
    for (std::size_t axis = 0; axis < stage.grid.size(); ++axis)
      stage.grid.at(axis) = numbers_.add_size(axis < rank ? grid[rank - 1 - axis] : 1, kernel.grid.at(axis));
    for (std::size_t scalar = call.scalars.size(); const std::int64_t size : folded_sizes(call.cells))
      numbers_.add_size(size, kernel.scalars[scalar++].bounds);
    for (std::size_t input = 0; input < stage.inputs.size(); ++input) {
      for (std::size_t axis = 0; const std::int64_t size : likeness(block_.sources[stage.inputs[input]]).shape())
        numbers_.add_size(size, kernel.inputs[input].shape[axis++]);
    }
    for (const ir::Output& output : kernel.outputs) {
      for (const std::uint32_t size : output.cell_shape) numbers_.fix_size(size);
    }
    for_each_scalar(step, [&](std::size_t scalar, std::size_t, std::size_t value) {
      const auto& [type, bits] = call.scalars[scalar];
      if (value < graph_.parameters || type.type != ir::Type::i32) return;
      numbers_.add_whole(ir::Constant{type.type, bits}.integer(), wholes_[{call.variant.get(), scalar}]);
    });
    for (std::uint32_t input = 0; input < stage.inputs.size(); ++input) {
      if (const auto view = graph_.views.find(block_.sources[stage.inputs[input]].value); view != graph_.views.end())
        views_.add(stage, *call.variant, input, view->second, tensor(view->second.base));
    }
  }

  /// Slabs are cut for exact sizes.
  [[nodiscard]] bool may_need_slabs() const {
    const auto bytes = [&](Block::Source source) {
      return static_cast<double>(likeness(source).shape().count() * size_of(likeness(source).dtype()));
    };
    double largest = 0;
    double largest_result = 0;
    for (const Block::Source source : block_.sources)
      largest = std::max(largest, graph_.made[source.value] ? bytes(source) : 0);
    for (const ir::TensorId output : program_.outputs)
      largest_result = std::max(largest_result, bytes(block_.sources[output]));
    return largest > std::max(ir::kMostSlabsUncut * ir::kSlabBytes, 2 * largest_result);
  }

  ir::ScalarId scalar_id(const GraphStep& step, std::size_t scalar, std::size_t place, std::size_t value) {
    const RecordedCall& call = step.call;
    const SourceParameter& parameter = call.setup->definition.source->parameters[place];
    ir::Scalar type = call.variant->kernel().scalars[scalar];
    const std::uint64_t bits = call.scalars[scalar].second;
    const bool passed = value < graph_.parameters;
    if (!passed && type.type == ir::Type::i32 &&
        !numbers_.are_given_at_launch(wholes_.at({call.variant.get(), scalar})))
      type.bounds = ir::Bounds::exactly(ir::Constant{type.type, bits}.integer());
    // One parameter may refuse a number that another rounds.
    const std::uint64_t identity =
        passed ? (value * 4) + (parameter.rounds ? 2U : 0U) + (parameter.scalar != ir::Type::none ? 1U : 0U) : bits;
    const auto [entry, fresh] =
        arguments_.try_emplace({passed, identity, type.type, type.bounds.low, type.bounds.high});
    if (fresh) entry->second = numbers_.add_scalar(type, bits);
    if (fresh && passed) block_.passed.push_back({entry->second, {value, call.doubles}, &parameter, step.name});
    return entry->second;
  }

  /// Gives a stage its scalars, and its kernel for the bounds that the program has.
  void specialize(ir::Stage& stage) {
    const GraphStep& step = steps_[*stage.origin];
    for_each_scalar(step, [&](std::size_t scalar, std::size_t place, std::size_t value) {
      stage.scalars.push_back(scalar_id(step, scalar, place, value));
    });
    for (const std::int64_t size : folded_sizes(step.call.cells)) stage.scalars.push_back(numbers_.id_of(size));
    std::vector<std::int64_t> bounds;
    const auto note = [&](ir::ScalarId id) {
      bounds.insert(bounds.end(), {program_.size(id).low, program_.size(id).high});
    };
    std::ranges::for_each(stage.grid, note);
    std::ranges::for_each(stage.scalars, note);
    for (const ir::TensorId input : stage.inputs) std::ranges::for_each(program_.tensors[input].shape, note);

    ir::SharedKernel& general = written_[step.call.variant.get()];
    if (!general) general = context_.kernels.add(step.call.variant->kernel());
    stage.kernel = context_.kernels.derive(general, "specialize", std::move(bounds), [&] {
      ir::Kernel kernel = *general;
      std::ranges::transform(stage.grid, kernel.grid.begin(), [&](ir::ScalarId id) { return program_.size(id); });
      std::ranges::transform(stage.inputs, kernel.inputs.begin(),
                             [&](ir::TensorId id) { return program_.as_input(id); });
      std::ranges::transform(stage.scalars, kernel.scalars.begin(),
                             [&](ir::ScalarId id) { return program_.scalars[id]; });
      return ir::simplify(std::move(kernel));
    });
    if (!context_.kernels.facts(stage).features.may_fail) return;
    stage.problem = step.call.setup->definition.source->problem;
    // A kernel's mistake fails the call, even in a cell that nobody reads.
    if (stage.problem.empty())
      stage = {.kind = ir::StageKind::opaque,
               .inputs = stage.inputs,
               .outputs = stage.outputs,
               .origin = stage.origin,
               .names = stage.names};
  }

  [[nodiscard]] bool can_run_ahead() const {
    const auto is_harmless = [](const ir::Stage& stage) {
      if (stage.kind == ir::StageKind::opaque) return !stage.key.empty();
      return stage.is_view() || (stage.problem.empty() && ir::most_iterations(*stage.kernel) <= kMostIterationsAhead);
    };
    return context_.is_asynchronous && likeness(block_.sources[program_.outputs.back()]).shape().count() == 1 &&
           std::ranges::all_of(program_.stages, is_harmless);
  }

  void add_tally() {
    const ir::TensorId shaped = program_.outputs.back();
    const ir::Element element = program_.tensors[shaped].element;
    const ir::TensorId condition = program_.add_tensor({element});
    program_.inputs.push_back(program_.add_tensor({ir::Element::i32}));
    program_.outputs.back() = program_.add_tensor({ir::Element::i32});
    const ir::ScalarId one = numbers_.id_of(1);
    program_.stages.push_back({.kind = ir::StageKind::reshape, .inputs = {shaped}, .outputs = {condition}});
    program_.stages.push_back({.kernel = context_.kernels.add(tally_kernel(element)),
                               .grid = {one, one, one},
                               .inputs = {program_.inputs.back(), condition},
                               .outputs = {program_.outputs.back()},
                               .softens = !Access::is_double(likeness(block_.sources[shaped])),
                               .names = {"repeat"}});
    block_.runs_ahead = true;
  }

  const Graph& graph_;
  const UseCounts& uses_;  ///< In the whole graph, its results included.
  LoweringContext& context_;
  std::span<const GraphStep> steps_;
  Block block_;
  ir::Program& program_ = block_.program;
  BlockNumbers numbers_{block_};
  BlockViews views_{block_, numbers_};

  std::map<Block::Source, ir::TensorId> tensors_;
  std::map<std::tuple<bool, std::uint64_t, ir::Type, std::int64_t, std::int64_t>, ir::ScalarId> arguments_;
  std::map<const Variant*, ir::SharedKernel> written_;
  std::map<std::pair<const Variant*, std::size_t>, BlockNumbers::Rivals> wholes_;  ///< By parameter.
};

}  // namespace

Block lower(const Graph& graph, LoweringContext& context) {
  UseCounts uses = count_uses(graph, graph.steps);
  for (const std::size_t value : graph.results) ++uses[value];
  return BlockLowering(graph, uses, context, graph.steps).run(graph.results, false);
}

}  // namespace polykern::core
