#include "core/pipeline/fusion.hpp"

#include <algorithm>
#include <map>

#include "core/access.hpp"
#include "core/fixed_source.hpp"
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

/// A call as simplified IR for its exact shapes, and the plan's values that it takes.
struct Stage {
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
void tidy_inputs(Stage& stage) {
  const std::vector<std::size_t> values = std::exchange(stage.inputs, {});
  const std::vector<ir::Input> inputs = std::exchange(stage.kernel.inputs, {});
  ir::walk(stage.kernel.body, [&](ir::Instruction& read) {
    if (read.op != ir::Op::read) return;
    const auto place = std::ranges::find(stage.inputs, values[read.target]) - stage.inputs.begin();
    if (place == std::ssize(stage.inputs)) {
      stage.inputs.push_back(values[read.target]);
      stage.kernel.inputs.push_back(inputs[read.target]);
    }
    read.target = static_cast<std::uint32_t>(place);
  });
}

class Fusion {
 public:
  Fusion(Plan& plan, FusedKernels& kernels) : plan_(plan), uses_(count_uses(plan)), kernels_(kernels) {}

  void run(std::vector<Step>& steps) {
    std::vector<std::optional<Stage>> stages(steps.size());
    std::map<std::size_t, std::size_t> makers;
    for (std::size_t index = 0; index < steps.size(); ++index) {
      Step& step = steps[index];
      run(step.turn);
      if (step.kernel) stages[index] = stage_of(step);
      if (!stages[index]) continue;
      for (const std::size_t value : step.arguments) {
        const auto maker = makers.find(value);
        if (maker == makers.end() || std::cmp_not_equal(std::ranges::count(step.arguments, value), uses_[value]))
          continue;
        if (steps[maker->second].kernel->candidates() == step.kernel->candidates() &&
            join(*stages[index], value, *stages[maker->second])) {
          steps[maker->second].results.clear();
          makers.erase(maker);
        }
      }
      if (step.results.size() == 1) makers.emplace(step.results.front(), index);
    }
    for (std::size_t index = 0; index < steps.size(); ++index) {
      if (stages[index] && stages[index]->joined && !steps[index].results.empty())
        rebuild(steps[index], *stages[index]);
    }
    std::erase_if(steps, [](const Step& step) { return step.kernel && step.results.empty(); });
  }

 private:
  /// Empty for a call that must stay as it is.
  std::optional<Stage> stage_of(const Step& step) {
    const Definition& definition = step.setup->definition;
    std::vector<Argument> arguments;
    Stage stage;
    for (const std::size_t value : step.arguments) {
      const Argument& argument = arguments.emplace_back(plan_.values[value]);
      (std::holds_alternative<Tensor>(detail::Access::value(argument)) ? stage.inputs : stage.scalars).push_back(value);
    }
    const Call call(definition, arguments);
    const std::shared_ptr<Variant> variant = step.setup->variants->for_call(definition, call);
    if (variant->has_natives() || variant->is_tight() || variant->scalar_count() != call.scalars.size() ||
        definition.settings.debug || call.cells.count() == 0 || !call.converted_inputs.empty()) {
      return std::nullopt;
    }
    const auto [known, fresh] = simplified_.try_emplace({variant, {call.sizes.begin(), call.sizes.end()}});
    if (fresh) {
      known->second =
          ir::simplify(definition.source->forms(signature_of(definition, call, exact_bounds(call))).front());
    }
    for (const Tensor& constant : definition.common(call.doubles).tensor_constants) {
      stage.inputs.push_back(plan_.values.size());
      plan_.values.emplace_back(constant);
    }
    stage.kernel = known->second;
    stage.rank = call.cells.rank();
    (definition.softens(call.doubles) ? stage.wholes : stage.doubles) = ir::features_of(stage.kernel).f64;
    tidy_inputs(stage);
    return stage;
  }

  bool join(Stage& consumer, std::size_t value, const Stage& producer) const {
    const auto input = static_cast<std::uint32_t>(std::ranges::find(consumer.inputs, value) - consumer.inputs.begin());
    if (input == consumer.inputs.size() || !ir::fusing_pays(consumer.kernel, input, producer.kernel)) return false;
    Stage both = consumer;
    both.doubles |= producer.doubles;
    both.wholes |= producer.wholes;
    if (both.doubles && both.wholes) return false;
    both.kernel = ir::simplify(ir::fuse(consumer.kernel, input, producer.kernel));
    both.inputs.insert(both.inputs.end(), producer.inputs.begin(), producer.inputs.end());
    both.scalars.insert(both.scalars.end(), producer.scalars.begin(), producer.scalars.end());
    both.joined = true;
    tidy_inputs(both);
    if (both.inputs.size() > kMaxInputs || both.scalars.size() > kMaxScalars) return false;
    // A range of `double` is f64 to one kernel and f32 to another, and a joined one could take it only one way.
    const auto is_range = [&](std::size_t taken) { return detail::Access::unrounded(plan_.values[taken]) != nullptr; };
    if (ir::features_of(both.kernel).f64 && std::ranges::any_of(both.inputs, is_range)) return false;
    consumer = std::move(both);
    return true;
  }

  void rebuild(Step& step, const Stage& stage) {
    const bool graphical = step.setup->definition.source->graphical;
    std::shared_ptr<Dispatcher>& kernel =
        kernels_[{step.kernel->candidates().get(), ir::to_bytes(stage.kernel), stage.rank, graphical, stage.wholes}];
    if (!kernel) {
      const auto source = std::make_shared<FixedSource>();
      source->kernels.push_back(stage.kernel);
      source->graphical = graphical;
      source->keeps_wholes_in_f64 = stage.wholes;
      for (const ir::Input& input : stage.kernel.inputs) source->add_parameter({}, ir::TensorType{input});
      for (const ir::Scalar& scalar : stage.kernel.scalars) source->add_parameter({}, scalar);
      for (std::size_t output = 1; output < step.results.size(); ++output)
        source->map_names.push_back(std::to_string(output));
      const auto size = [&](std::size_t axis) {
        return axis < stage.rank ? std::optional(stage.kernel.grid.at(axis).low) : std::nullopt;
      };
      kernel = std::make_shared<Dispatcher>(step.kernel->candidates(), source,
                                            Settings{.output = {size(0), size(1), size(2)}});
    }
    step.kernel = kernel;
    step.setup = kernel->setup();
    step.arguments = stage.inputs;
    step.arguments.insert(step.arguments.end(), stage.scalars.begin(), stage.scalars.end());
  }

  Plan& plan_;
  std::vector<std::size_t> uses_;
  // A recorded loop makes the same call, and the same fused one, many times.
  std::map<std::pair<std::shared_ptr<Variant>, std::vector<std::int64_t>>, ir::Kernel> simplified_;
  FusedKernels& kernels_;
};

}  // namespace

Plan fused(Plan plan, FusedKernels& kernels) {
  if (kernels.size() > kMaxKeptKernels) kernels.clear();
  if (!plan.changes_tensors) Fusion(plan, kernels).run(plan.steps);
  return plan;
}

}  // namespace polykern::core
