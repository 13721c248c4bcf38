#include "backends/vulkan/program.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "backends/glsl/spirv.hpp"
#include "backends/gpu/runtime/dispatches.hpp"
#include "backends/vulkan/buffer.hpp"

namespace polykern::vulkan {
namespace {

constexpr auto kCompute = vk::ShaderStageFlagBits::eCompute;

Pipeline make_pipeline(const vk::raii::Device& device, const vk::raii::PipelineCache& cache,
                       const gpu::ComputeStep& step, const std::string& spirv) {
  const auto count = static_cast<std::uint32_t>(step.bindings());
  std::vector<vk::DescriptorSetLayoutBinding> buffers;
  buffers.reserve(count);
  for (std::uint32_t index = 0; index < count; ++index) {
    buffers.push_back({.binding = index,
                       .descriptorType = vk::DescriptorType::eStorageBuffer,
                       .descriptorCount = 1,
                       .stageFlags = kCompute});
  }
  vk::raii::DescriptorSetLayout bindings(device, {.bindingCount = count, .pBindings = buffers.data()});

  const vk::PushConstantRange pushed{.stageFlags = kCompute, .size = 4 * step.shader.pushed};
  vk::raii::PipelineLayout layout(device, {.setLayoutCount = 1,
                                           .pSetLayouts = &*bindings,
                                           .pushConstantRangeCount = pushed.size > 0 ? 1U : 0U,
                                           .pPushConstantRanges = &pushed});

  const vk::raii::ShaderModule shader(
      device, {.codeSize = spirv.size(), .pCode = reinterpret_cast<const std::uint32_t*>(spirv.data())});
  vk::PipelineShaderStageCreateFlags flags;
  if (step.shader.shuffles) flags = vk::PipelineShaderStageCreateFlagBits::eRequireFullSubgroups;
  const vk::ComputePipelineCreateInfo description{
      .stage = {.flags = flags, .stage = kCompute, .module = *shader, .pName = "main"}, .layout = *layout};
  return {std::move(bindings), std::move(layout), {device, cache, description}};
}

const std::shared_ptr<MemorySpan>& span_of(backend::Buffer& buffer) { return dynamic_cast<Buffer&>(buffer).span(); }

gpu::Filling filling_of(const SpanUse& use) { return {use.span->place.range, use.span->filled_forward}; }

}  // namespace

void Outcomes::expect(Ticket ticket, std::vector<std::shared_ptr<MemorySpan>> controls) {
  const std::scoped_lock lock(mutex_);
  controls_.emplace(ticket, std::move(controls));
}

void Outcomes::check(Ticket ticket) {
  const std::scoped_lock lock(mutex_);
  const auto controls = controls_.extract(ticket);
  if (controls.empty()) return;
  std::vector<const void*> words;
  for (const std::shared_ptr<MemorySpan>& control : controls.mapped()) words.push_back(control->mapped);
  gpu::check_status(words);
}

Program::Program(const Context& context, Queue& queue, Outcomes& outcomes, ProgramCode code)
    : queue_(queue),
      outcomes_(outcomes),
      buffer_bytes_(context.limits.buffer_bytes),
      plan_(std::move(code.plan)),
      spirv_(std::move(code.spirv)),
      cache_(context.device,
             {.initialDataSize = code.pipeline_cache.size(), .pInitialData = code.pipeline_cache.data()}) {
  spirv_.resize(plan_.steps.size());
  for (auto spirv = spirv_.begin(); const gpu::ComputeStep& step : plan_.steps) {
    if (spirv->empty()) *spirv = compile_to_spirv(step.shader.source, glsl::Stage::compute);
    pipelines_.push_back(std::make_shared<Pipeline>(make_pipeline(context.device, cache_, step, *spirv++)));
    source_ += step.shader.source;
  }
}

std::string Program::save() {
  const std::vector<std::uint8_t> compiled = translating([&] { return cache_.getData(); });
  return ir::serialize(ProgramCode{plan_, spirv_, {compiled.begin(), compiled.end()}});
}

polykern_ticket Program::launch(const backend::Launch& launch) {
  return translating([&] {
    const std::scoped_lock lock(mutex_);
    std::size_t scratch = 0;
    Spans controls;
    Ticket ticket = 0;
    for (std::size_t index = 0; const gpu::ComputeStep& step : plan_.steps) {
      const std::vector<SpanUse> bindings = bind(step, launch, scratch);
      const bool backward = gpu::choose_direction(step, bindings, filling_of);
      const auto dispatch = [&](std::span<const std::uint32_t> pushed, gpu::Extent groups) {
        ticket = queue_.dispatch(pipelines_[index], bindings, pushed, groups, launch.timer());
      };
      gpu::Dispatches(plan_, step, launch).for_each(queue_.pacer(), timings_[index], queue_, dispatch, backward);
      if (step.shader.may_fail) controls.push_back(bindings.back().span);
      ++index;
    }
    if (controls.empty()) return polykern_ticket{ticket, 0};
    outcomes_.expect(ticket, std::move(controls));
    return polykern_ticket{ticket, 1};
  });
}

std::vector<SpanUse> Program::bind(const gpu::ComputeStep& step, const backend::Launch& launch, std::size_t& scratch) {
  const gpu::Dispatches numbers(plan_, step, launch);
  std::vector<SpanUse> bindings;
  bindings.reserve(step.bindings());
  for (const std::uint32_t input : step.shader.inputs) {
    bindings.push_back({input < plan_.inputs ? span_of(launch.input(input)) : scratch_[input - plan_.inputs],
                        step.shader.changes(input)});
  }
  for (std::size_t output = 0; output < step.outputs.size(); ++output) {
    const std::uint64_t bytes = numbers.cells() * size_of(step.outputs[output]);
    bindings.push_back(
        {&step == &plan_.steps.back() ? span_of(launch.output(output)) : scratch_buffer(scratch++, bytes), true});
  }
  if (step.shader.tally) bindings.push_back({queue_.tally(), true});
  if (step.shader.has_control_buffer()) {
    const std::vector<std::uint32_t> words = numbers.control_words();
    bindings.push_back({queue_.allocate(Heap::Side::host, 4 * words.size()), step.shader.may_fail});
    std::memcpy(bindings.back().span->mapped, words.data(), 4 * words.size());
  }
  return bindings;
}

const std::shared_ptr<MemorySpan>& Program::scratch_buffer(std::size_t index, std::uint64_t bytes) {
  if (bytes > buffer_bytes_)
    throw backend::Error(POLYKERN_OUT_OF_MEMORY, "a scratch buffer would pass the device's limit");
  if (index == scratch_.size()) scratch_.emplace_back();
  if (!scratch_[index] || scratch_[index]->place.range < bytes)
    scratch_[index] = queue_.allocate(Heap::Side::device, bytes);
  return scratch_[index];
}

}  // namespace polykern::vulkan
