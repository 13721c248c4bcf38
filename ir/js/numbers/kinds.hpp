// Sorts a draft's numbers by how they must be held.
#pragma once

#include <initializer_list>
#include <vector>

#include "ir/analysis/ranges.hpp"
#include "ir/js/numbers/origins.hpp"

namespace polykern::ir::js {

/// What is known of a number at one place.
struct NumberKind {
  explicit NumberKind(const Interval& values, Origin flags = kPure | kFromWholes);

  Interval range;
  Origin origin;
  /// It may be a whole number that float32 does not hold.
  bool large;
  /// A rounded fraction, with too little done to it to leave float32. It is compared and divided as one, so that
  /// `Math.floor(x) % 3` needs no 64 bits.
  bool loose;
  /// An integer type if that is exact, else f64.
  Type wide_type = Type::f64;

  [[nodiscard]] bool has(Origin flags) const { return (origin & flags) != 0; }
  /// i32 or u32 if that holds every finite value, else none.
  [[nodiscard]] Type narrow_type() const { return range.narrow_type().value_or(Type::none); }
  [[nodiscard]] bool narrow() const { return narrow_type() != Type::none; }
  /// float32 holds every value exactly.
  [[nodiscard]] bool small() const { return range.within(1 - 0x1p24, 0x1p24 - 1); }
  /// An integer type loses nothing: no NaN, infinity or -0.
  [[nodiscard]] bool regular() const { return !range.non_finite && !range.negative_zero; }
  [[nodiscard]] bool floating() const { return range.fraction || loose; }
  /// An element of a 64-bit tensor, which f64 would round.
  [[nodiscard]] bool is_long() const { return wide_type != Type::f64 && !range.fits(Type::i64); }
};

/// The type in which numbers of these kinds can all be held.
Type common_wide_type(std::initializer_list<NumberKind> kinds);
/// Whether a comparison, or the one within `min` or `max`, takes 64 bits.
bool compares_wide(Op op, const NumberKind& a, const NumberKind& b);
/// How many operands, from the first, are indices. Those of an atomic count too.
std::size_t indices_in(const Instruction& instruction);

/// Whether a number that is no index may have the low 32 bits of one.
bool may_wrap_into_range(const Interval& range);

/// A slot of numbers as one of another type. As an i32, it holds their low bits.
Slot slot_as(Type type, Slot numbers);

enum class DivisionForm : std::uint8_t {
  floating,  ///< In float32.
  narrow,    ///< In 32-bit integers.
  masked,    ///< A remainder by a power of two, from the low bits.
  wide,      ///< In 64 bits.
};

class NumberKinds {
 public:
  /// The draft is promoted, and must outlive this.
  explicit NumberKinds(const Kernel& draft);
  NumberKinds(const NumberKinds&) = delete;
  NumberKinds& operator=(const NumberKinds&) = delete;

  [[nodiscard]] NumberKind of(Value value) const { return NumberKind(ranges_.interval_of(value), origins_.of(value)); }
  [[nodiscard]] NumberKind at(const Instruction& instruction, std::size_t operand) const {
    return NumberKind(ranges_.interval_at(instruction, operand), origins_.at(instruction, operand));
  }
  [[nodiscard]] NumberKind of_slot(std::uint32_t slot) const {
    return NumberKind(ranges_.interval_of_slot(slot), origins_.of_slot(slot));
  }

  /// Whether it is computed in 64 bits, because something needs more of it than its low bits or a float32.
  [[nodiscard]] bool is_wide(Value value) const { return wide_values_[value.id]; }
  [[nodiscard]] bool is_wide_slot(std::uint32_t slot) const { return wide_slots_[slot]; }

  /// The `rem` itself, or the `div` under a rounding, whose operands an instruction divides; else null.
  [[nodiscard]] const Instruction* division_in(const Instruction& instruction) const;
  /// How to compute what `division_in` gave.
  [[nodiscard]] DivisionForm form_of(const Instruction& division) const;

 private:
  void demand(const Instruction& instruction);
  [[nodiscard]] bool is_computed_wide(const Instruction& instruction) const;
  [[nodiscard]] bool takes_all_of(const Instruction& instruction, std::size_t operand) const;
  void widen(const Instruction& user, std::size_t operand);

  std::vector<const Instruction*> definitions_;
  Ranges ranges_;
  Origins origins_;
  std::vector<std::vector<const Instruction*>> stores_;
  std::vector<bool> wide_values_;
  std::vector<bool> wide_slots_;
};

}  // namespace polykern::ir::js
