#include "backends/gl/compute_program.hpp"

#include <algorithm>

#include "backends/egl/canvas.hpp"

namespace polykern::gl {
namespace {

/// Each word of a uniform array may take a vector, and ES 3.1 promises 256 of those.
constexpr std::uint32_t kPushWords = 128;

GLuint name_of(backend::Buffer& buffer) { return dynamic_cast<StorageBuffer&>(buffer).name(); }

}  // namespace

glsl::ComputeTarget compute_target(Gpu& gpu, const glsl::Behaviour& behaviour) {
  const auto groups = static_cast<std::uint32_t>(gpu.limits.groups_per_axis);
  return {.machine = {.invocations = static_cast<std::uint32_t>(gpu.limits.group_size),
                      .shared_bytes = static_cast<std::uint32_t>(gpu.limits.shared_bytes),
                      .cores = gpu.cores},
          .groups = {groups, groups, groups},
          .push_words = kPushWords,
          .behaviour = behaviour,
          .hides_offsets = true,
          .sure_instructions = gpu::sure_instructions(gpu.cores, gpu.limits.drawing.submission_ms)};
}

ComputeProgram::ComputeProgram(Gpu& gpu, glsl::ComputePlan plan)
    : gpu_(gpu), plan_(std::move(plan)), controls_(plan_.steps.size()) {
  require_features(plan_.needs, gpu.limits);
  for (const glsl::ComputeStep& step : plan_.steps) {
    gpu::require_at_most(step.bindings(), gpu.limits.bindings, "storage buffers");
    code_ += shaders_.emplace_back(build_shader(gpu, step.shader.source, glsl::Stage::compute)).essl;
  }
}

std::string ComputeProgram::summary() {
  return plan_.summary + (shaders_.front().from_cache ? "; from the disk cache" : "");
}

polykern_ticket ComputeProgram::launch(const backend::Launch& launch) {
  const egl::Current gl(gpu_.context);
  std::size_t scratch_used = 0;
  for (std::size_t index = 0; index < plan_.steps.size(); ++index) {
    const glsl::ComputeStep& step = plan_.steps[index];
    bind(gl, index, launch, scratch_used);
    gl->UseProgram(shaders_[index].program.get());
    const auto dispatch = [&](std::span<const std::uint32_t> pushed, gpu::Extent groups) {
      gl->Uniform1uiv(shaders_[index].pushed, static_cast<GLsizei>(pushed.size()), pushed.data());
      gl->DispatchCompute(groups[0], groups[1], groups[2]);
    };
    egl::Commands commands(gl);
    glsl::Dispatches(plan_, step, launch).for_each(gpu_.pacer, timings_[index], commands, dispatch);
    gl->MemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT | GL_PIXEL_BUFFER_BARRIER_BIT);
    if (step.shader.may_fail) check_status(index);
  }
  return gpu_.issued(gl);
}

StorageBuffer& ComputeProgram::sized(Kept& kept, ir::Element element, std::uint64_t count) {
  if (!kept || kept->bytes() < count * size_of(element)) kept = std::make_unique<StorageBuffer>(gpu_, element, count);
  return *kept;
}

void ComputeProgram::bind(const egl::Current& gl, std::size_t step_index, const backend::Launch& launch,
                          std::size_t& scratch_used) {
  const glsl::ComputeStep& step = plan_.steps[step_index];
  const glsl::Dispatches numbers(plan_, step, launch);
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
  if (step.shader.has_control_buffer()) {
    const std::vector<std::uint32_t> words = numbers.control_words();
    StorageBuffer& control = sized(controls_[step_index], ir::Element::u32, words.size());
    control.upload(words.data());
    bind_next(control.name());
  }
}

void ComputeProgram::check_status(std::size_t step_index) {
  std::vector<std::uint32_t> words(controls_[step_index]->bytes() / 4);
  controls_[step_index]->download(words.data());
  // After a cut the cell goes on with wrong values, so nothing else that it reports can be believed.
  for (const ir::Failure failure : ir::kFailures) {
    if (words[static_cast<std::size_t>(failure)] != 0) throw backend::error_for(failure);
  }
}

}  // namespace polykern::gl
