#include "core/graph/fusion.hpp"

#include <algorithm>
#include <map>

#include "core/access.hpp"
#include "core/kernel/fixed_source.hpp"
#include "ir/bytes.hpp"
#include "ir/features.hpp"
#include "ir/transform/fuse.hpp"
#include "ir/transform/simplify/simplify.hpp"

namespace polykern::core {
namespace {

/// What the weakest GL device binds at once.
constexpr std::size_t kMaxInputs = 8;
constexpr std::size_t kMaxScalars = 16;
constexpr std::size_t kMaxKeptKernels = 256;

/// A call as simplified IR for its exact shapes, and the graph's values that it takes.
struct LoweredCall {
  ir::Kernel kernel{};
  std::vector<std::size_t> inputs{};
  std::vector<std::size_t> scalars{};
  std::size_t rank = 0;  ///< Of its cells.
  bool joined = false;
  /// What it has f64 for: fractions, or only large whole numbers.
  bool doubles = false;
  bool wholes = false;
};

/// Makes one input of those that take the same value, and drops those that nothing reads.
void deduplicate_inputs(LoweredCall& lowered) {
  const std::vector<std::size_t> values = std::exchange(lowered.inputs, {});
  const std::vector<ir::Input> inputs = std::exchange(lowered.kernel.inputs, {});
  ir::walk(lowered.kernel.body, [&](ir::Instruction& read) {
    if (read.op != ir::Op::read) return;
    const auto place = std::ranges::find(lowered.inputs, values[read.input()]) - lowered.inputs.begin();
    if (place == std::ssize(lowered.inputs)) {
      lowered.inputs.push_back(values[read.input()]);
      lowered.kernel.inputs.push_back(inputs[read.input()]);
    }
    read.set_input(static_cast<std::uint32_t>(place));
  });
}

class Fusion {
 public:
  Fusion(Graph& graph, FusedKernels& kernels) : graph_(graph), uses_(count_uses(graph)), kernels_(kernels) {}

  void run(std::vector<GraphStep>& steps) {
    std::vector<std::optional<LoweredCall>> calls(steps.size());
    std::map<std::size_t, std::size_t> producers;
    for (std::size_t index = 0; index < steps.size(); ++index) {
      GraphStep& step = steps[index];
      run(step.body);
      if (step.kernel) calls[index] = lower(step);
      if (!calls[index]) continue;
      for (const std::size_t value : step.arguments) {
        const auto producer = producers.find(value);
        if (producer == producers.end() || std::cmp_not_equal(std::ranges::count(step.arguments, value), uses_[value]))
          continue;
        if (steps[producer->second].kernel->device() == step.kernel->device() &&
            join(*calls[index], value, *calls[producer->second])) {
          steps[producer->second].results.clear();
          producers.erase(producer);
        }
      }
      if (step.results.size() == 1) producers.emplace(step.results.front(), index);
    }
    for (std::size_t index = 0; index < steps.size(); ++index) {
      if (calls[index] && calls[index]->joined && !steps[index].results.empty()) rebuild(steps[index], *calls[index]);
    }
    std::erase_if(steps, [](const GraphStep& step) { return step.kernel && step.results.empty(); });
  }

 private:
  /// Empty for a call that must stay as it is.
  std::optional<LoweredCall> lower(const GraphStep& step) {
    const Definition& definition = step.setup->definition;
    std::vector<Argument> arguments;
    LoweredCall lowered;
    for (const std::size_t value : step.arguments) {
      const Argument& argument = arguments.emplace_back(graph_.values[value]);
      (detail::Access::tensor_in(argument) != nullptr ? lowered.inputs : lowered.scalars).push_back(value);
    }
    const Call call(definition, arguments);
    const std::shared_ptr<Variant> variant = step.setup->variants->for_call(definition, call);
    if (variant->has_natives() || variant->is_tight() || !variant->scalars().has_only_arguments() ||
        definition.settings.debug || call.cells.count() == 0 || !call.converted_inputs.empty()) {
      return std::nullopt;
    }
    const auto [known, fresh] = simplified_.try_emplace({variant, {call.sizes.begin(), call.sizes.end()}});
    if (fresh) {
      known->second =
          ir::simplify(definition.source->forms(signature_of(definition, call, exact_bounds(call))).front());
    }
    for (const Tensor& constant : definition.common(call.doubles).tensor_constants) {
      lowered.inputs.push_back(graph_.values.size());
      graph_.values.emplace_back(constant);
    }
    lowered.kernel = known->second;
    lowered.rank = call.cells.rank();
    (definition.softens(call.doubles) ? lowered.wholes : lowered.doubles) = ir::features_of(lowered.kernel).f64;
    deduplicate_inputs(lowered);
    return lowered;
  }

  bool join(LoweredCall& consumer, std::size_t value, const LoweredCall& producer) const {
    const auto input = static_cast<std::uint32_t>(std::ranges::find(consumer.inputs, value) - consumer.inputs.begin());
    if (input == consumer.inputs.size() || !ir::fusing_pays(consumer.kernel, input, producer.kernel)) return false;
    LoweredCall both = consumer;
    both.doubles |= producer.doubles;
    both.wholes |= producer.wholes;
    if (both.doubles && both.wholes) return false;
    both.kernel = ir::simplify(ir::fuse(consumer.kernel, input, producer.kernel));
    both.inputs.insert(both.inputs.end(), producer.inputs.begin(), producer.inputs.end());
    both.scalars.insert(both.scalars.end(), producer.scalars.begin(), producer.scalars.end());
    both.joined = true;
    deduplicate_inputs(both);
    if (both.inputs.size() > kMaxInputs || both.scalars.size() > kMaxScalars) return false;
    // A range of `double` is f64 to one kernel and f32 to another, and a joined one could take it only one way.
    const auto is_range = [&](std::size_t taken) { return detail::Access::unrounded(graph_.values[taken]) != nullptr; };
    if (ir::features_of(both.kernel).f64 && std::ranges::any_of(both.inputs, is_range)) return false;
    consumer = std::move(both);
    return true;
  }

  void rebuild(GraphStep& step, const LoweredCall& lowered) {
    const bool graphical = step.setup->definition.source->graphical;
    std::shared_ptr<Dispatcher>& kernel =
        kernels_[{step.kernel->device().get(), ir::to_bytes(lowered.kernel), lowered.rank, graphical, lowered.wholes}];
    if (!kernel) {
      const auto source = std::make_shared<FixedSource>();
      source->kernels.push_back(lowered.kernel);
      source->graphical = graphical;
      source->keeps_wholes_in_f64 = lowered.wholes;
      for (const ir::Input& input : lowered.kernel.inputs) source->add_parameter({}, ir::TensorType{input});
      for (const ir::Scalar& scalar : lowered.kernel.scalars) source->add_parameter({}, scalar);
      for (std::size_t output = 1; output < step.results.size(); ++output)
        source->map_names.push_back(std::to_string(output));
      const auto size = [&](std::size_t axis) {
        return axis < lowered.rank ? std::optional(lowered.kernel.grid.at(axis).low) : std::nullopt;
      };
      kernel =
          std::make_shared<Dispatcher>(step.kernel->device(), source, Settings{.output = {size(0), size(1), size(2)}});
    }
    step.kernel = kernel;
    step.setup = kernel->setup();
    step.arguments = lowered.inputs;
    step.arguments.insert(step.arguments.end(), lowered.scalars.begin(), lowered.scalars.end());
  }

  Graph& graph_;
  std::vector<std::size_t> uses_;
  // A recorded loop makes the same call, and the same fused one, many times.
  std::map<std::pair<std::shared_ptr<Variant>, std::vector<std::int64_t>>, ir::Kernel> simplified_;
  FusedKernels& kernels_;
};

}  // namespace

Graph fuse_calls(Graph graph, FusedKernels& kernels) {
  if (kernels.size() > kMaxKeptKernels) kernels.clear();
  if (!graph.changes_tensors) Fusion(graph, kernels).run(graph.steps);
  return graph;
}

}  // namespace polykern::core
