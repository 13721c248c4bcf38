// The targets of `polykern export` that SPIRV-Cross writes.
#include <fmt/format.h>

#include "backends/common/errors.hpp"
#include "backends/gl/fragment_plan.hpp"
#include "backends/glsl/compute.hpp"
#include "backends/glsl/cross.hpp"
#include "backends/glsl/export.hpp"
#include "backends/gpu/runtime/scheduler.hpp"
#include "ir/atomics.hpp"

namespace polykern::gl {
namespace {

constexpr std::string_view kIntroduction =
    R"(// A polykern kernel. Its inputs are the array arguments in order, and its scalars the others.
// A tensor is an array texture, R32F or RGBA32F for f32 and else the unsigned integer format of its width. Its
// row-major elements are cut into runs. With a width of 2^s, run r lies at x = r % 2^s and row r / 2^s; y is the
// row % {0}, and the page is the row / {0}. A page has a layer for every four elements of a run.
)";

std::string describe_textures(const ir::Kernel& kernel, const FragmentPlan& plan, const glsl::FragmentShader& shader) {
  const RenderPass& pass = plan.passes.front();
  std::string text = fmt::format(kIntroduction, pass.options.page_side);
  for (const std::uint32_t input : shader.inputs) {
    text += fmt::format("//   sampler in{}: {}, in runs of {}\n", input, glsl::describe_input(kernel, input),
                        pass.options.input_runs[input]);
  }
  for (std::size_t target = 0; const Plane plane : pass.planes) {
    text += fmt::format("//   draw buffer {}: {}, in runs of {}; layer {} of the page\n", target++,
                        glsl::describe_output(kernel, plane.output), plan.output_runs[plane.output], plane.index);
  }
  if (shader.may_fail) {
    text += fmt::format("//   draw buffer {}: R8UI, not 0 where a cell failed\n", pass.planes.size());
  }
  return text + glsl::describe_words(pass.kernel, plan.added_scalars) +
         "// Draw over the whole of each page of the outputs.\n";
}

std::string as_fragment_shader(const ir::Kernel& kernel) {
  if (kernel.outputs.empty() || ir::changes_inputs(kernel))
    backend::decline("a fragment shader cannot change an argument");
  const Limits limits{.drawing = {.max_texture_size = 2048, .draw_buffers = 8}, .texture_layers = 256};
  const FragmentPlan plan = plan_fragments(kernel, limits, portable_quirks(gpu::Path::gl_fragment));
  if (plan.passes.size() > 1) backend::decline("the results take more than 8 draw buffers");
  const glsl::FragmentShader shader = emit_fragment(plan.passes.front().kernel, plan.passes.front().options);
  return glsl::with_comment(to_essl(shader.source, glsl::Stage::fragment, 300),
                            describe_textures(kernel, plan, shader));
}

std::string as_compute_shader(const ir::Kernel& kernel, std::string_view target) {
  // Metal and Direct3D can neither bind a buffer under two types nor lay out the push constants.
  const bool essl = target == "essl310";
  const gpu::ComputePlan plan = gpu::portable_plan(kernel, {.emit = glsl::emit_compute,
                                                            .model = {.wide_accesses = essl},
                                                            .push_words = essl ? 32U : 0U,
                                                            .quirks = portable_quirks(gpu::Path::gl_compute)});
  if (plan.needs.i64 || plan.needs.f64) backend::decline("the kernel needs 64-bit numbers");
  const std::string& source = plan.steps.front().shader.source;
  const std::string comment = glsl::instructions_for(kernel, plan);
  if (essl) return glsl::with_comment(to_essl(source, glsl::Stage::compute, 310), comment);
  return comment + (target == "msl" ? glsl::to_msl(source) : glsl::to_hlsl(source));
}

}  // namespace
}  // namespace polykern::gl

std::string polykern::backend::export_kernel(const ir::Kernel& kernel, std::string_view target) {
  if (target == "essl300") return gl::as_fragment_shader(kernel);
  if (target == "essl310" || target == "msl" || target == "hlsl") return gl::as_compute_shader(kernel, target);
  decline("gl exports only essl300, essl310, msl and hlsl");
}
