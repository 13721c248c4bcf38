// Sorts a draft's numbers by how they must be held.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/kernel.hpp"
#include "ir/passes/ranges.hpp"

namespace polykern::ir::js {

/// What is known of a number at one place.
struct Kind {
  Interval range{};
  /// Whole because a fraction was rounded, and with no useful bound. Such a number is compared and divided as the
  /// float32 that it came from, so that `Math.floor(x) % 3` needs no 64 bits.
  bool loose = false;

  /// i32 or u32 if that holds every finite value, else none.
  [[nodiscard]] Type narrow_type() const;
  [[nodiscard]] bool narrow() const { return narrow_type() != Type::none; }
  /// float32 holds every value exactly.
  [[nodiscard]] bool small() const { return range.within(1 - 0x1p24, 0x1p24 - 1); }
  /// An integer type loses nothing: no NaN, infinity or -0.
  [[nodiscard]] bool regular() const { return !range.non_finite && !range.negative_zero; }
  [[nodiscard]] bool floating() const { return range.fraction || (loose && !narrow()); }
  /// i64 if that is exact, else f64.
  [[nodiscard]] Type wide_type() const { return range.fits(Type::i64) && !range.non_finite ? Type::i64 : Type::f64; }
};

enum class DivisionForm : std::uint8_t {
  floating,  ///< In float32.
  narrow,    ///< In 32-bit integers.
  masked,    ///< A remainder by a power of two, from the low bits.
  wide,      ///< In i64 or f64.
};

/// How to compute `rem`, or the `floor`, `ceil` or `trunc` of a quotient.
DivisionForm division_form(Op op, const Kind& dividend, const Kind& divisor);

class Kinds {
 public:
  /// The draft is promoted, and must outlive this.
  explicit Kinds(const Kernel& draft);

  [[nodiscard]] Kind of(Value value) const { return {ranges_.interval_of(value), is_loose(origins_[value.id])}; }
  [[nodiscard]] Kind at(const Instruction& instruction, std::size_t operand) const;
  [[nodiscard]] Kind of_slot(std::uint32_t slot) const;

  /// Whether it may pass 32 bits and feeds a remainder or a rounded quotient, and so is held in 64.
  [[nodiscard]] bool is_wide(Value value) const { return wide_values_[value.id]; }
  [[nodiscard]] bool is_wide_slot(std::uint32_t slot) const { return wide_slots_[slot]; }

  /// The stores to a slot.
  [[nodiscard]] const std::vector<const Instruction*>& stores(std::uint32_t slot) const { return stores_[slot]; }
  /// The `rem` itself, or the `div` under a rounding, whose operands an instruction divides; else null.
  [[nodiscard]] const Instruction* division_in(const Instruction& instruction) const;

 private:
  /// Bits that follow a number through arithmetic for as long as it may pass 32 bits.
  using Origin = unsigned;
  static constexpr Origin kRounded = 1;
  static constexpr Origin kScrambled = 2;  ///< Multiplied by a large constant, as in a hash: its low digits matter.
  static bool is_loose(Origin origin) { return origin == kRounded; }

  void trace_origins(const Kernel& draft);
  [[nodiscard]] Origin origin_of(const Instruction& instruction) const;
  void widen(const Instruction& user, std::size_t operand);

  std::vector<const Instruction*> makers_;
  Ranges ranges_;
  std::vector<std::vector<const Instruction*>> stores_;
  std::vector<Origin> origins_;
  std::vector<Origin> slot_origins_;
  std::vector<bool> wide_values_;
  std::vector<bool> wide_slots_;
};

}  // namespace polykern::ir::js
