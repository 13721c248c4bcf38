// Each 32-bit integer as a constant plus multiples of atoms: cell coordinates, loop counters, and whatever else is no
// sum or constant multiple. A form equals its value modulo 2^32.
//
//   %3 = add (mul (add %y, 1), 640), %k       640 %y + %k + 640
//   %4 = add (min %x, 639), 2                 %min + 2
//   %5 = add (mul (div %x, 3), 3), (rem %x, 3)     %x
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

struct Affine {
  std::map<std::uint32_t, std::int64_t> terms{};  ///< The factor of each atom, by its value's id. None is 0.
  std::int64_t constant = 0;

  [[nodiscard]] std::int64_t factor(std::uint32_t atom) const;
  /// Factors wrap to 32 bits, as the values do.
  [[nodiscard]] Affine plus(const Affine& other, std::int64_t times = 1) const;
  [[nodiscard]] Affine plus(std::int64_t number) const { return plus({.constant = number}); }
  bool operator==(const Affine&) const = default;
};

/// A quotient or a remainder by a positive constant. Shifts and masks of low bits are such too.
struct ConstantDivision {
  Value dividend{};
  std::int64_t divisor = 1;
  bool is_remainder = false;
  bool rounds_down = false;  ///< Otherwise toward zero.

  bool operator==(const ConstantDivision&) const = default;
};

class AffineForms {
 public:
  AffineForms() = default;
  explicit AffineForms(const Kernel& kernel);

  /// Adds a value whose operands have their forms.
  void define(const Instruction& instruction);

  /// A value of any other type is its own atom.
  [[nodiscard]] const Affine& of(Value value) const { return forms_[value.id]; }
  /// A power of two that divides the form's terms, whatever its atoms are. The constant does not count.
  [[nodiscard]] std::int64_t alignment(const Affine& form) const;
  /// Of a value with 32 bits, by its id.
  [[nodiscard]] const std::optional<ConstantDivision>& division(std::uint32_t id) const { return divisions_[id]; }
  /// Puts quotients and their remainders together again.
  [[nodiscard]] Affine recombined(Affine form) const;

 private:
  [[nodiscard]] int low_zeros(const Affine& form) const;
  [[nodiscard]] int low_zeros_of_atom(const Instruction& instruction) const;

  std::vector<Affine> forms_;
  std::vector<std::optional<ConstantDivision>> divisions_;
  std::vector<int> low_zeros_;  ///< Of each atom.
};

}  // namespace polykern::ir
