#include "backends/gl/compute_program.hpp"

#include <array>
#include <utility>

#include "backends/glsl/compute.hpp"
#include "backends/gpu/runtime/dispatches.hpp"

namespace polykern::gl {
namespace {

/// Each word of a uniform array may take a vector, and ES 3.1 promises 256 of those.
constexpr std::uint32_t kPushWords = 128;

StorageBuffer* storage_of(backend::Buffer& buffer) { return &dynamic_cast<StorageBuffer&>(buffer); }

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
  egl::Commands commands(driver_.queue);
  if (!has_run_ || plan_.may_fail()) commands.hurry();
  std::size_t scratch_used = 0;
  for (std::size_t index = 0; index < plan_.steps.size(); ++index) run_step(commands, index, launch, scratch_used);
  const polykern_ticket ticket = commands.end();
  has_run_ = true;
  return ticket;
}

void ComputeProgram::run_step(egl::Commands& commands, std::size_t index, const backend::Launch& launch,
                              std::size_t& scratch_used) {
  const gpu::ComputeStep& step = plan_.steps[index];
  const gpu::Dispatches dispatches(plan_, step, launch);
  const std::vector<StorageBuffer*> buffers = buffers_of(step, launch, scratch_used);
  std::vector<GLuint> names;
  for (StorageBuffer* buffer : buffers) {
    // A driver may find only now that it has no memory for the buffer.
    if (!std::exchange(buffer->was_bound, true)) commands.hurry();
    names.push_back(buffer->name());
  }
  if (step.shader.tally) names.push_back(driver_.tally());
  if (step.shader.has_control_buffer()) {
    commands.hurry();
    const std::vector<std::uint32_t> words = dispatches.control_words();
    sized(controls_[index], ir::Element::u32, words.size()).upload(words.data());
    names.push_back(controls_[index]->name());
  }
  commands.add([program = shaders_[index].program.get(), names = std::move(names)](const egl::Current& gl) {
    gl->UseProgram(program);
    for (GLuint binding = 0; const GLuint name : names) gl->BindBufferBase(GL_SHADER_STORAGE_BUFFER, binding++, name);
  });

  const auto dispatch = [&](std::span<const std::uint32_t> pushed, gpu::Extent groups) {
    commands.add_work(launch, [place = shaders_[index].pushed, words = std::vector(pushed.begin(), pushed.end()),
                               groups](const egl::Current& gl) {
      // ANGLE refuses a null pointer even for no values.
      if (!words.empty()) gl->Uniform1uiv(place, static_cast<GLsizei>(words.size()), words.data());
      gl->DispatchCompute(groups[0], groups[1], groups[2]);
    });
    if (step.shader.tally) driver_.expect_groups(groups[0] * groups[1] * groups[2]);
  };
  const bool backward = gpu::choose_direction(
      step, buffers, [](StorageBuffer* buffer) { return gpu::Filling{buffer->bytes(), buffer->filled_forward}; });
  dispatches.for_each(driver_.pacer, timings_[index], commands, dispatch, backward);
  commands.add([](const egl::Current& gl) {
    gl->MemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT | GL_PIXEL_BUFFER_BARRIER_BIT);
  });
  if (step.shader.may_fail) check_control(*controls_[index]);
}

StorageBuffer& ComputeProgram::sized(Kept& kept, ir::Element element, std::uint64_t count) {
  if (!kept || kept->bytes() < count * size_of(element))
    kept = std::make_unique<StorageBuffer>(driver_, element, count);
  return *kept;
}

std::vector<StorageBuffer*> ComputeProgram::buffers_of(const gpu::ComputeStep& step, const backend::Launch& launch,
                                                       std::size_t& scratch_used) {
  std::vector<StorageBuffer*> buffers;
  buffers.reserve(step.bindings());
  for (const std::uint32_t input : step.shader.inputs)
    buffers.push_back(input < plan_.inputs ? storage_of(launch.input(input)) : scratch_[input - plan_.inputs].get());
  for (std::size_t output = 0; output < step.outputs.size(); ++output) {
    if (&step == &plan_.steps.back()) {
      buffers.push_back(storage_of(launch.output(output)));
      continue;
    }
    if (scratch_used == scratch_.size()) scratch_.emplace_back();
    buffers.push_back(
        &sized(scratch_[scratch_used++], step.outputs[output], gpu::Dispatches(plan_, step, launch).cells()));
  }
  return buffers;
}

}  // namespace polykern::gl
