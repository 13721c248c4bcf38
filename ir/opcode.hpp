// The operations of the IR and their properties, from the table in opcodes.def.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/type.hpp"

namespace polykern::ir {

enum class Op : std::uint8_t {
#define POLYKERN_OP(name, ...) name,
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

/// What an instruction names besides its operands. `Instruction` has an accessor for each.
enum class Names : std::uint8_t { none, axis, input, output, scalar, slot, label, function, failure };

/// The families of operations that passes treat alike.
enum class Trait : std::uint8_t {
  commutative,
  transcendental,  ///< A `Math` function that is only close to its true value, and is slow to compute.
  indexed,         ///< Its first operands are indices, which are checked unless they are known to be in range.
  flat,            ///< It takes an offset into a tensor, which nothing checks.
  wide,            ///< It moves several neighbouring elements.
  scheduled,       ///< Only a scheduled kernel has it.
  loop,
  jump,
};

struct OpInfo {
  std::string_view name;
  int operands = 0;  ///< Negative where the instruction decides.
  Typing typing = Typing::special;
  unsigned accepted = 0;  ///< One bit for each `Type`.
  Effect effect = Effect::pure;
  Names names = Names::none;
  unsigned traits = 0;  ///< One bit for each `Trait`.

  [[nodiscard]] bool accepts(Type type) const { return ((accepted >> static_cast<unsigned>(type)) & 1U) != 0; }
  [[nodiscard]] bool is(Trait trait) const { return ((traits >> static_cast<unsigned>(trait)) & 1U) != 0; }
};

const OpInfo& info(Op op);
std::optional<Op> op_named(std::string_view name);

}  // namespace polykern::ir
