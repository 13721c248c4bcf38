#include <polykern/prepared_call.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "core/access.hpp"
#include "core/api/single_values.hpp"
#include "core/graph/recorder.hpp"
#include "core/kernel/dispatcher.hpp"
#include "core/kernel/launch.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace {

/// Copying more than this in, or out, takes longer than making tensors.
constexpr std::size_t kMostPreparedBytes = 8 << 10;

bool are_small(std::span<const Argument> arguments) {
  std::size_t bytes = 0;
  for (const Argument& argument : arguments) {
    if (const Tensor* tensor = detail::Access::tensor_in(argument)) bytes += detail::Access::bytes(*tensor);
  }
  return bytes <= kMostPreparedBytes;
}

/// Whether a launch is all that there is to a call.
bool only_launches(const core::KernelSource& source, const core::Variant& variant) {
  return !source.graphical && !source.gives_booleans && !variant.printer && variant.scalars().has_only_arguments() &&
         variant.changed_inputs().empty() && !variant.kernel().outputs.empty();
}

}  // namespace

struct PreparedCall::State {
  State(std::shared_ptr<core::Dispatcher> kernel, std::span<const Argument> given)
      : dispatcher(std::move(kernel)),
        setup(dispatcher->setup()),
        arguments(given.begin(), given.end()),
        call(setup->definition, arguments) {}

  /// Says whether the call can be prepared.
  bool find_program() {
    call.find_views();
    const auto is_borrowed = [](const Tensor* input) { return detail::Access::storage(*input).borrowed().has_value(); };
    if (!call.views.empty() || std::ranges::any_of(call.inputs, is_borrowed) || call.cells.count() == 0) return false;
    variant = core::Dispatcher::variant_for(*setup, call);
    if (!only_launches(*setup->definition.source, *variant) || !variant->demand_of(call).is_trivial()) return false;
    std::size_t result_bytes = 0;
    for (const ir::Output& output : variant->kernel().outputs)
      result_bytes += call.cells.count() * output.components() * size_of(output.element);
    if (result_bytes > kMostPreparedBytes) return false;
    std::tie(device, program) = dispatcher->program_on_host(call, *variant);
    return program != nullptr && !program->may_fail;
  }

  Array allocate(DType dtype, const Shape& shape) {
    const core::MemoryBlock& block =
        buffers.emplace_back(std::make_unique<core::DeviceBuffer>(device, dtype, shape.count()))->block();
    bytes += block.bytes();
    return {shape, dtype, {static_cast<std::byte*>(block.address), block.bytes()}};
  }

  void bind() {
    std::vector<std::uint32_t> own(
        static_cast<std::size_t>(std::ranges::count_if(call.kinds, &core::ArgumentKind::is_tensor)));
    std::iota(own.begin(), own.end(), 0U);
    inputs.emplace(call, device, own);
    for (std::size_t input = 0; const core::ArgumentKind& kind : call.kinds) {
      std::optional<Array>& array = arrays.emplace_back();
      if (!kind.is_tensor()) continue;
      const Tensor& tensor = *call.inputs[input];
      array = allocate(tensor.dtype(), tensor.shape());
      tensor.read_bytes(array->bytes);
      inputs->set(input++, buffers.back()->block().buffer);
    }
    for (const ir::Output& output : variant->kernel().outputs) {
      results.push_back(allocate(static_cast<DType>(output.element), core::shape_of(output, call)));
      outputs.push_back(buffers.back()->block().buffer);
    }
  }

  std::shared_ptr<core::Dispatcher> dispatcher;
  std::shared_ptr<core::OpenDevice> device;
  std::shared_ptr<const core::Setup> setup;
  /// `call` points into them, for their shapes.
  std::vector<Argument> arguments;
  core::Call call;
  std::shared_ptr<core::Variant> variant;
  const core::DeviceProgram* program = nullptr;
  std::vector<std::unique_ptr<core::DeviceBuffer>> buffers;
  std::size_t bytes = 0;
  std::optional<core::BoundInputs> inputs;
  std::vector<polykern_buffer*> outputs;
  std::vector<std::optional<Array>> arrays;
  std::vector<Array> results;
  /// A number has changed since the variant was last found to serve the call.
  bool is_unchecked = false;
};

std::optional<PreparedCall> PreparedCall::of(const Kernel& kernel, std::span<const Argument> arguments) {
  if (core::Recorder::current() != nullptr || !are_small(arguments)) return std::nullopt;
  const core::ApiScope scope;
  const std::shared_ptr<core::Dispatcher>& dispatcher = detail::Access::dispatcher(kernel);
  return dispatcher->named([&]() -> std::optional<PreparedCall> {
    std::vector<Argument> fitted;
    auto state = std::make_unique<State>(
        dispatcher, core::with_fitted_singles(*dispatcher->setup()->definition.source, arguments, fitted));
    try {
      if (!state->find_program()) return std::nullopt;
      state->bind();
    } catch (const core::BackendError&) {
      return std::nullopt;
    }
    return PreparedCall(std::move(state));
  });
}

PreparedCall::PreparedCall(std::unique_ptr<State> state) : state_(std::move(state)) {}
PreparedCall::PreparedCall(PreparedCall&& other) noexcept = default;
PreparedCall& PreparedCall::operator=(PreparedCall&& other) noexcept = default;
PreparedCall::~PreparedCall() = default;

std::span<const std::optional<PreparedCall::Array>> PreparedCall::arrays() const { return state_->arrays; }

void PreparedCall::set(std::size_t position, const Argument& number) {
  const core::ApiScope scope;
  core::Call& call = state_->call;
  if (position >= call.kinds.size() || call.kinds[position].is_tensor() || detail::Access::tensor_in(number) != nullptr)
    throw InvalidError(
        fmt::format("argument '#{}' of a prepared call is no number, or is not given one", position + 1));
  const core::SourceParameter& parameter = state_->setup->definition.source->parameters[position];
  core::require_usable(number, "argument", parameter.name);
  const auto earlier = std::span(call.kinds).first(position);
  const auto index =
      position - static_cast<std::size_t>(std::ranges::count_if(earlier, &core::ArgumentKind::is_tensor));
  const core::ScalarArgument scalar = core::scalar_for(number, parameter, call.doubles);
  if (scalar == std::pair(call.kinds[position].scalar, call.scalars[index])) return;
  std::tie(call.kinds[position].scalar, call.scalars[index]) = scalar;
  state_->is_unchecked = true;
}

std::span<const PreparedCall::Array> PreparedCall::run() {
  const core::ApiScope scope;
  State& state = *state_;
  if (state.is_unchecked && !(state.variant->serves(state.call) && state.variant->demand_of(state.call).is_trivial()))
    return {};
  state.is_unchecked = false;
  return state.dispatcher->named([&]() -> std::span<const Array> {
    try {
      if (state.device->retired()) return {};
      state.device->launch(*state.program, state.inputs->launch(state.outputs.data()), true, state.bytes);
      return state.results;
    } catch (const core::BackendError&) {
      return {};
    }
  });
}

}  // namespace polykern
