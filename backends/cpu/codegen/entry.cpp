#include "backends/cpu/codegen/entry.hpp"

#include <array>
#include <cstring>

#include "ir/evaluate.hpp"

namespace polykern::cpu {

void evaluate_lanes(std::uint32_t op, std::uint32_t type, std::uint32_t lanes, std::uint32_t chosen,
                    std::byte* values) {
  const auto form = static_cast<ir::Type>(type);
  const std::size_t bytes = size_of(form);
  const auto count = static_cast<std::size_t>(ir::info(static_cast<ir::Op>(op)).operands);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    if (((chosen >> lane) & 1U) == 0) continue;
    std::array<ir::Constant, 3> operands{{{form}, {form}, {form}}};
    for (std::size_t operand = 0; operand < count; ++operand) {
      std::memcpy(&operands.at(operand).bits, values + ((operand * lanes + lane) * bytes), bytes);
    }
    const ir::Constant result = ir::evaluate(static_cast<ir::Op>(op), form, {operands.data(), count});
    std::memcpy(values + (lane * bytes), &result.bits, bytes);
  }
}

}  // namespace polykern::cpu
