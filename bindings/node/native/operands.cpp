#include "bindings/node/native/operands.hpp"

#include <array>
#include <cmath>
#include <cstdint>

namespace polykern::node {
namespace {

template <typename T>
Tensor borrow_as(const Device& device, std::span<std::byte> memory, const Shape& shape) {
  return device.borrow(std::span(reinterpret_cast<T*>(memory.data()), memory.size() / sizeof(T)), shape);
}

/// In the order of `DType`.
constexpr std::array kBorrow{borrow_as<std::uint8_t>, borrow_as<std::int8_t>,  borrow_as<std::uint16_t>,
                             borrow_as<std::int16_t>, borrow_as<std::int32_t>, borrow_as<std::uint32_t>,
                             borrow_as<float>,        borrow_as<double>,       borrow_as<std::int64_t>,
                             borrow_as<std::uint64_t>};

}  // namespace

Loan::Loan(const Device& device, const JsArray& array)
    : tensor(kBorrow.at(static_cast<std::size_t>(array.layout.dtype))(device, array.bytes, array.layout.shape)) {}

Loan::~Loan() {
  if (tensor.has_value()) tensor.release();
}

Argument number_argument(double number) {
  const bool whole =
      std::trunc(number) == number && std::abs(number) <= 0x1p53 && (number != 0 || !std::signbit(number));
  return whole ? Argument(static_cast<std::int64_t>(number)) : Argument(number);
}

Arguments::Arguments(const Device& device, std::span<const Operand> operands) {
  values.reserve(operands.size());
  for (const Operand& operand : operands) {
    if (HeldTensor* const* held = std::get_if<HeldTensor*>(&operand)) {
      values.emplace_back((*held)->tensor_on(device));
    } else if (const auto* array = std::get_if<JsArray>(&operand)) {
      values.emplace_back(tensor_for(device, *array));
    } else if (const auto* number = std::get_if<double>(&operand)) {
      values.push_back(number_argument(*number));
    } else {
      values.emplace_back(std::get<bool>(operand));
    }
  }
}

Tensor Arguments::tensor_for(const Device& device, const JsArray& array) {
  const auto& [shape, dtype, is_image] = array.layout;
  if (is_image)
    return device.image({reinterpret_cast<const std::uint8_t*>(array.bytes.data()), array.bytes.size()}, shape);
  return array.is_lent ? loans_.emplace_back(device, array).tensor : device.tensor(array.bytes, dtype, shape);
}

}  // namespace polykern::node
