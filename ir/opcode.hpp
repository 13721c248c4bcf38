// The operations of the IR and their properties, from the table in opcodes.def.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/type.hpp"

namespace polykern::ir {

enum class Op : std::uint8_t {
#define POLYKERN_OP(name, operands, typing, accepted, effect) name,
#include "ir/opcodes.def"
#undef POLYKERN_OP
};

/// How the result's type follows from the operands'.
enum class Typing : std::uint8_t {
  same,     ///< Operands and result share one type.
  compare,  ///< Operands share one type, and the result is a boolean.
  select,   ///< A boolean, then two operands of the result's type.
  cast,     ///< The instruction names the result's type.
  special,  ///< Depends on the kernel's interface or slots; `evaluate` does not apply.
};

enum class Effect : std::uint8_t {
  pure,   ///< A function of its operands and of the launch. It cannot trap.
  reads,  ///< Depends on a slot.
  writes,
  control,
};

struct OpInfo {
  std::string_view name;
  int operands = 0;  ///< Negative where the target decides.
  Typing typing = Typing::special;
  unsigned accepted = 0;  ///< One bit for each `Type`.
  Effect effect = Effect::pure;

  [[nodiscard]] bool accepts(Type type) const { return ((accepted >> static_cast<unsigned>(type)) & 1U) != 0; }
};

const OpInfo& info(Op op);
std::optional<Op> op_named(std::string_view name);

}  // namespace polykern::ir
