// The targets `glsl` and `spirv` of `polykern export`.
#include "backends/glsl/export.hpp"
#include "backends/common/errors.hpp"
#include "backends/glsl/compute.hpp"
#include "backends/glsl/spirv.hpp"
#include "backends/gpu/runtime/scheduler.hpp"

std::string polykern::backend::export_kernel(const ir::Kernel& kernel, std::string_view target) {
  if (target != "glsl" && target != "spirv") decline("vulkan exports only glsl and spirv");
  // The driver is not known, so this assumes the worst that one with `precise` has shown.
  const gpu::Quirks assumed = portable_quirks(gpu::Path::vulkan, gpu::FloatBarriers::values);
  const gpu::ComputePlan plan = gpu::portable_plan(kernel, {.emit = glsl::emit_compute, .quirks = assumed});
  const std::string& source = plan.steps.front().shader.source;
  std::string spirv = compile_to_spirv(source, glsl::Stage::compute);
  if (target == "spirv") return spirv;
  return glsl::with_comment(source, glsl::instructions_for(kernel, plan));
}
