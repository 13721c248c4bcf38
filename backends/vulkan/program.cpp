#include "backends/vulkan/program.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "backends/common/glsl/spirv.hpp"
#include "backends/vulkan/buffer.hpp"

namespace polykern::vulkan {
namespace {

constexpr auto kCompute = vk::ShaderStageFlagBits::eCompute;

Pipeline make_pipeline(const vk::raii::Device& device, const Plan& plan) {
  const auto count = static_cast<std::uint32_t>(plan.bindings());
  std::vector<vk::DescriptorSetLayoutBinding> buffers;
  buffers.reserve(count);
  for (std::uint32_t index = 0; index < count; ++index) {
    buffers.push_back({.binding = index,
                       .descriptorType = vk::DescriptorType::eStorageBuffer,
                       .descriptorCount = 1,
                       .stageFlags = kCompute});
  }
  vk::raii::DescriptorSetLayout bindings(device, {.bindingCount = count, .pBindings = buffers.data()});

  const vk::PushConstantRange pushed{.stageFlags = kCompute, .size = 4 * plan.shader.pushed};
  vk::raii::PipelineLayout layout(device, {.setLayoutCount = 1,
                                           .pSetLayouts = &*bindings,
                                           .pushConstantRangeCount = pushed.size > 0 ? 1U : 0U,
                                           .pPushConstantRanges = &pushed});

  const std::vector<std::uint32_t> spirv = compile_to_spirv(plan.shader.source, glsl::Stage::compute);
  const vk::raii::ShaderModule shader(device, {.codeSize = 4 * spirv.size(), .pCode = spirv.data()});
  const vk::ComputePipelineCreateInfo description{.stage = {.stage = kCompute, .module = *shader, .pName = "main"},
                                                  .layout = *layout};
  return {std::move(bindings), std::move(layout), {device, nullptr, description}};
}

const std::shared_ptr<Span>& span_of(backend::Buffer& buffer) { return dynamic_cast<Buffer&>(buffer).span(); }

}  // namespace

void Outcomes::expect(Ticket ticket, std::shared_ptr<Span> control) {
  const std::scoped_lock lock(mutex_);
  controls_.emplace(ticket, std::move(control));
}

void Outcomes::check(Ticket ticket) {
  const std::scoped_lock lock(mutex_);
  const auto control = controls_.extract(ticket);
  if (control.empty()) return;
  std::array<std::uint32_t, glsl::kStatusWords> status{};
  std::memcpy(status.data(), control.mapped()->mapped, sizeof status);
  // After a cut the cell goes on with wrong values, so nothing else that it reports can be believed.
  for (const ir::Failure failure : {ir::Failure::loop_cut_short, ir::Failure::loop_limit}) {
    if (status[static_cast<std::size_t>(failure)] != 0) throw backend::error_for(failure);
  }
}

Program::Program(const Context& context, Queue& queue, Outcomes& outcomes, Plan plan)
    : groups_per_axis_(context.limits.groups_per_axis),
      queue_(queue),
      outcomes_(outcomes),
      plan_(std::move(plan)),
      pipeline_(std::make_shared<Pipeline>(make_pipeline(context.device, plan_))) {}

polykern_ticket Program::launch(const backend::Launch& launch) {
  return translating([&] {
    const std::vector<Use> bindings = bind(launch);
    const Ticket ticket = cover_grid(launch, bindings);
    if (plan_.shader.may_fail) outcomes_.expect(ticket, bindings.back().span);
    return polykern_ticket{ticket, plan_.shader.may_fail ? 1 : 0};
  });
}

std::vector<std::uint32_t> Program::parameter_words(const backend::Launch& launch, Sizes origin) const {
  const auto value_of = [&](const glsl::Parameter& parameter) -> std::uint64_t {
    using Kind = glsl::Parameter::Kind;
    const auto [kind, index, part] = parameter;
    if (kind == Kind::origin) return origin[index];
    if (kind == Kind::grid) return static_cast<std::uint64_t>(launch.grid()[index]);
    if (kind == Kind::length) return static_cast<std::uint64_t>(launch.shape(index)[part]);
    return (index < plan_.scalars ? launch.scalar(index) : plan_.added_scalars[index - plan_.scalars]) >> (32 * part);
  };
  std::vector<std::uint32_t> words;
  words.reserve(plan_.shader.parameters.size());
  for (const glsl::Parameter& parameter : plan_.shader.parameters) {
    words.push_back(static_cast<std::uint32_t>(value_of(parameter)));
  }
  return words;
}

std::vector<Use> Program::bind(const backend::Launch& launch) const {
  std::vector<Use> bindings;
  bindings.reserve(plan_.bindings());
  for (const std::uint32_t input : plan_.shader.inputs) bindings.push_back({span_of(launch.input(input)), false});
  for (std::size_t output = 0; output < plan_.outputs; ++output) {
    bindings.push_back({span_of(launch.output(output)), true});
  }
  if (plan_.shader.has_control_buffer()) {
    std::vector<std::uint32_t> words = parameter_words(launch, {});
    words.erase(words.begin(), words.begin() + plan_.shader.pushed);
    words.insert(words.begin(), glsl::kStatusWords, 0);
    bindings.push_back({queue_.allocate(Heap::Side::host, 4 * words.size()), plan_.shader.may_fail});
    std::memcpy(bindings.back().span->mapped, words.data(), 4 * words.size());
  }
  return bindings;
}

Ticket Program::cover_grid(const backend::Launch& launch, const std::vector<Use>& bindings) {
  Sizes origin{};
  for (;;) {
    Sizes groups{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::uint64_t left = static_cast<std::uint32_t>(launch.grid()[axis]) - origin[axis];
      groups[axis] =
          static_cast<std::uint32_t>(std::min((left - 1) / plan_.cells_per_group[axis] + 1, groups_per_axis_));
    }
    const std::vector<std::uint32_t> words = parameter_words(launch, origin);
    const Ticket ticket = queue_.dispatch(pipeline_, bindings, std::span(words).first(plan_.shader.pushed), groups);

    // On to the next box, as an odometer goes.
    std::size_t axis = 0;
    for (; axis < 3; ++axis) {
      origin[axis] += groups[axis] * plan_.cells_per_group[axis];
      if (std::cmp_less(origin[axis], launch.grid()[axis])) break;
      origin[axis] = 0;
    }
    if (axis == 3) return ticket;
  }
}

}  // namespace polykern::vulkan
