#include "backends/cpu/codegen/entry.hpp"

#include <array>
#include <cstring>

#include "ir/evaluate.hpp"

namespace polykern::cpu {
namespace {

template <typename Bits>
void evaluate_lane(ir::Op op, ir::Type type, std::size_t lane, std::size_t lanes, std::byte* values) {
  std::array<ir::Constant, 3> operands{};
  const auto count = static_cast<std::size_t>(ir::info(op).operands);
  Bits bits = 0;
  for (std::size_t operand = 0; operand < count; ++operand) {
    std::memcpy(&bits, values + ((operand * lanes + lane) * sizeof bits), sizeof bits);
    operands.at(operand) = {type, bits};
  }
  bits = static_cast<Bits>(ir::evaluate(op, type, {operands.data(), count}).bits);
  std::memcpy(values + (lane * sizeof bits), &bits, sizeof bits);
}

}  // namespace

void evaluate_lanes(std::uint32_t op, std::uint32_t type, std::uint32_t lanes, std::uint32_t chosen,
                    std::byte* values) {
  const auto form = static_cast<ir::Type>(type);
  const auto evaluate = form == ir::Type::f32 ? evaluate_lane<std::uint32_t> : evaluate_lane<std::uint64_t>;
  for (std::uint32_t lane = 0; lane < lanes; ++lane) {
    if (((chosen >> lane) & 1U) != 0) evaluate(static_cast<ir::Op>(op), form, lane, lanes, values);
  }
}

}  // namespace polykern::cpu
