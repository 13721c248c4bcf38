#include "bindings/node/native/small_calls.hpp"

#include <algorithm>

namespace polykern::node {
namespace {

constexpr unsigned kPauseCalls = 16;

bool copy_into(const std::optional<PreparedCall::Array>& array, const Layout& layout, const std::byte* bytes) {
  if (!array || bytes == nullptr || layout.is_image || layout.dtype != array->dtype || layout.shape != array->shape)
    return false;
  std::copy_n(bytes, array->bytes.size(), array->bytes.begin());
  return true;
}

bool is_image(const Operand& operand) {
  if (const auto* array = std::get_if<JsArray>(&operand)) return array->layout.is_image;
  return std::holds_alternative<HeldTensor*>(operand) && std::get<HeldTensor*>(operand)->layout().is_image;
}

}  // namespace

std::span<const PreparedCall::Array> SmallCalls::run(const ConfiguredKernel& kernel, const Device& device,
                                                     std::span<const Operand> operands) {
  if (prepared_ && load(operands)) {
    if (const auto results = prepared_->run(); !results.empty()) return results;
  }
  prepared_.reset();
  if (pause_ > 0) {
    --pause_;
  } else if (std::ranges::none_of(operands, is_image)) {
    const Arguments arguments(device, operands);
    prepared_ = kernel.use([&](const Kernel& own) { return PreparedCall::of(own, arguments.values); });
    if (prepared_) return prepared_->run();
    pause_ = kPauseCalls;
  }
  return {};
}

bool SmallCalls::load(std::span<const Operand> operands) {
  const auto arrays = prepared_->arrays();
  if (arrays.size() != operands.size()) return false;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Operand& operand = operands[index];
    if (HeldTensor* const* held = std::get_if<HeldTensor*>(&operand)) {
      if (!copy_into(arrays[index], (*held)->layout(), (*held)->plain_bytes())) return false;
    } else if (const auto* array = std::get_if<JsArray>(&operand)) {
      if (!copy_into(arrays[index], array->layout, array->bytes.data())) return false;
    } else if (arrays[index]) {
      return false;
    } else {
      const auto* number = std::get_if<double>(&operand);
      prepared_->set(index, number != nullptr ? number_argument(*number) : Argument(std::get<bool>(operand)));
    }
  }
  return true;
}

}  // namespace polykern::node
