// The targets `glsl` and `spirv` of `polykern export`.
#include "backends/glsl/export.hpp"
#include "backends/glsl/spirv.hpp"

std::string polykern::backend::export_kernel(const ir::Kernel& kernel, std::string_view target) {
  if (target != "glsl" && target != "spirv") throw Error(POLYKERN_UNSUPPORTED, "vulkan exports only glsl and spirv");
  // The driver is not known, so this assumes the worst that one with `precise` has shown.
  const glsl::ComputePlan plan =
      glsl::portable_plan(kernel, {.fused_fma = false, .hiding = gpu::Hiding::values}, 32, true);
  const std::string& source = plan.steps.front().shader.source;
  const std::vector<std::uint32_t> words = compile_to_spirv(source, glsl::Stage::compute);
  if (target == "spirv") return {reinterpret_cast<const char*>(words.data()), 4 * words.size()};
  return glsl::with_comment(source, instructions_for(kernel, plan));
}
