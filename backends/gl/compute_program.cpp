#include "backends/gl/compute_program.hpp"

#include <array>

#include "backends/egl/canvas.hpp"
#include "backends/glsl/compute.hpp"
#include "backends/gpu/runtime/dispatches.hpp"

namespace polykern::gl {
namespace {

/// Each word of a uniform array may take a vector, and ES 3.1 promises 256 of those.
constexpr std::uint32_t kPushWords = 128;

GLuint name_of(backend::Buffer& buffer) { return dynamic_cast<StorageBuffer&>(buffer).name(); }

void check_control(StorageBuffer& control) {
  std::vector<std::byte> bytes(control.bytes());
  control.download(bytes.data());
  gpu::check_status(std::array<const void*, 1>{bytes.data()});
}

}  // namespace

gpu::ComputeTarget compute_target(const Driver& driver, const gpu::Quirks& quirks) {
  const auto groups = static_cast<std::uint32_t>(driver.limits.groups_per_axis);
  return {.emit = glsl::emit_compute,
          .model = {.invocations = static_cast<std::uint32_t>(driver.limits.group_size),
                    .shared_bytes = static_cast<std::uint32_t>(driver.limits.shared_bytes),
                    .cores = driver.cores,
                    .subgroup_size = driver.limits.subgroup_size},
          .groups = {groups, groups, groups},
          .push_words = kPushWords,
          .bindings = driver.limits.bindings,
          .quirks = quirks,
          .pace = driver.pace};
}

ComputeProgram::ComputeProgram(Driver& driver, gpu::ComputePlan plan)
    : driver_(driver), plan_(std::move(plan)), controls_(plan_.steps.size()) {
  require_features(plan_.needs, driver.limits);
  for (const gpu::ComputeStep& step : plan_.steps) {
    gpu::require_at_most(step.bindings(), driver.limits.bindings, "storage buffers");
    code_ += shaders_.emplace_back(build_shader(driver, step.shader.source, glsl::Stage::compute)).essl;
  }
}

std::string ComputeProgram::summary() {
  return plan_.summary + (shaders_.front().from_cache ? "; from the disk cache" : "");
}

polykern_ticket ComputeProgram::launch(const backend::Launch& launch) {
  const egl::Current gl(driver_.context);
  std::size_t scratch_used = 0;
  for (std::size_t index = 0; index < plan_.steps.size(); ++index) {
    const gpu::ComputeStep& step = plan_.steps[index];
    bind(gl, index, launch, scratch_used);
    gl->UseProgram(shaders_[index].program.get());
    const auto dispatch = [&](std::span<const std::uint32_t> pushed, gpu::Extent groups) {
      // ANGLE refuses a null pointer even for no values.
      if (!pushed.empty()) gl->Uniform1uiv(shaders_[index].pushed, static_cast<GLsizei>(pushed.size()), pushed.data());
      gl->DispatchCompute(groups[0], groups[1], groups[2]);
      if (step.shader.tally) driver_.expect_groups(groups[0] * groups[1] * groups[2]);
    };
    egl::Commands commands(gl);
    gpu::Dispatches(plan_, step, launch).for_each(driver_.pacer, timings_[index], commands, dispatch);
    gl->MemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT | GL_PIXEL_BUFFER_BARRIER_BIT);
    if (step.shader.may_fail) check_control(*controls_[index]);
  }
  return driver_.issued(gl);
}

StorageBuffer& ComputeProgram::sized(Kept& kept, ir::Element element, std::uint64_t count) {
  if (!kept || kept->bytes() < count * size_of(element))
    kept = std::make_unique<StorageBuffer>(driver_, element, count);
  return *kept;
}

void ComputeProgram::bind(const egl::Current& gl, std::size_t step_index, const backend::Launch& launch,
                          std::size_t& scratch_used) {
  const gpu::ComputeStep& step = plan_.steps[step_index];
  const gpu::Dispatches numbers(plan_, step, launch);
  GLuint binding = 0;
  const auto bind_next = [&](GLuint buffer) { gl->BindBufferBase(GL_SHADER_STORAGE_BUFFER, binding++, buffer); };
  for (const std::uint32_t input : step.shader.inputs) {
    bind_next(input < plan_.inputs ? name_of(launch.input(input)) : scratch_[input - plan_.inputs]->name());
  }
  for (std::size_t output = 0; output < step.outputs.size(); ++output) {
    if (&step == &plan_.steps.back()) {
      bind_next(name_of(launch.output(output)));
      continue;
    }
    if (scratch_used == scratch_.size()) scratch_.emplace_back();
    bind_next(sized(scratch_[scratch_used++], step.outputs[output], numbers.cells()).name());
  }
  if (step.shader.tally) bind_next(driver_.tally(gl));
  if (step.shader.has_control_buffer()) {
    const std::vector<std::uint32_t> words = numbers.control_words();
    StorageBuffer& control = sized(controls_[step_index], ir::Element::u32, words.size());
    control.upload(words.data());
    bind_next(control.name());
  }
}

}  // namespace polykern::gl
