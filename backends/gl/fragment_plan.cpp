#include "backends/gl/fragment_plan.hpp"

#include <algorithm>
#include <set>

#include "backends/gl/passes.hpp"
#include "backends/gl/texture.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::gl {
namespace {

/// Four cells fill whole texels, whatever their components.
std::uint32_t cells_per_fragment(const ir::Kernel& kernel) {
  const bool leaves_channels =
      std::ranges::any_of(kernel.outputs, [](const ir::Output& output) { return output.components() % 4 != 0; });
  return kernel.dense_textures && leaves_channels ? 4 : 1;
}

ir::Kernel pruned(ir::Kernel kernel, const glsl::FragmentOptions& options) {
  std::set<std::uint32_t> wanted;
  for (const std::vector<glsl::Channel>& target : options.targets) {
    for (const glsl::Channel channel : target) wanted.insert(channel.output);
  }
  std::erase_if(kernel.body, [&](const ir::Instruction& instruction) {
    return instruction.op == ir::Op::put && !wanted.contains(instruction.output());
  });
  return remove_dead(kernel);
}

}  // namespace

FragmentPlan plan_fragments(const ir::Kernel& kernel, const Limits& limits, gpu::Quirks quirks) {
  // Before `split_outputs`, which would cut a 64-bit result to one word.
  require_features(features_of(kernel), limits);
  const std::uint32_t cells = cells_per_fragment(kernel);
  // The cells of a fragment share the driver's budget.
  quirks.loop_budget /= cells;
  const ir::Kernel computed = gpu::legalize_arithmetic(split_outputs(expand_clz(kernel)), quirks.arithmetic());
  const auto [legal, added_scalars] = work_around_quirks(gpu::legalize_accesses(computed), quirks);
  const ir::Features features = features_of(legal);
  require_features(features, limits);
  const std::uint64_t for_status = features.may_fail ? 1 : 0;
  gpu::require_at_most(1 + for_status, limits.drawing.draw_buffers, "draw buffers");

  FragmentPlan plan{.added_scalars = added_scalars};
  std::uint32_t first_component = 0;
  for (std::uint32_t output = 0; output < kernel.outputs.size(); ++output) {
    const std::uint32_t components = kernel.outputs[output].components();
    const std::uint32_t run = plan.output_runs.emplace_back(cells * components);
    gpu::require_at_most(glsl::planes_of(run), limits.texture_layers, "layers in a texture");
    for (std::uint32_t plane = 0; plane < glsl::planes_of(run); ++plane) {
      if (plan.passes.empty() || plan.passes.back().planes.size() + for_status == limits.drawing.draw_buffers) {
        plan.passes.push_back(
            {.options = {.page_side = page_side(limits), .cells = cells, .opaque_words = quirks.wrong_fragment_words}});
      }
      plan.passes.back().planes.push_back({output, plane});
      std::vector<glsl::Channel>& channels = plan.passes.back().options.targets.emplace_back();
      for (std::uint32_t lane = 4 * plane; lane < std::min(4 * plane + 4, run); ++lane) {
        channels.push_back({.cell = lane / components, .output = first_component + lane % components});
      }
    }
    first_component += components;
  }
  for (RenderPass& pass : plan.passes) {
    pass.kernel = pruned(legal, pass.options);
    pass.workload = gpu::Workload::of(kernel, cells * most_instructions(pass.kernel));
    for (const ir::Input& input : legal.inputs) pass.options.input_runs.push_back(uploaded_run(input.element));
  }
  return plan;
}

}  // namespace polykern::gl
