// The axes that a kernel really has. A grid has only three, so a user who needs more packs several into one, and takes
// them apart by division. The parts are the digits of a cell's number, in a mixed radix.
//
//   grid [56, 56, 512]
//   %image = div %z, 64             the digits have the sizes 56, 56, 64 and 8
//   %channel = rem %z, 64           %image is digit 3, and %channel is digit 2
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ir/analysis/affine.hpp"

namespace polykern::ir {

struct Digit {
  std::uint32_t axis = 0;
  std::int64_t size = 0;  ///< At least 2.
};

/// For a kernel with a fixed grid.
class Digits {
 public:
  static constexpr std::size_t kMost = 16;

  /// Each of the `cuts` is to be the extent of some first digits. They are such extents of other digits of this grid.
  explicit Digits(const Kernel& kernel, const std::vector<std::int64_t>& cuts = {});

  /// From the one that changes fastest in the outputs.
  [[nodiscard]] const std::vector<Digit>& all() const { return digits_; }
  /// The product of the sizes from `first` up to `end`.
  [[nodiscard]] std::int64_t extent(std::size_t first, std::size_t end) const;
  /// A value as a form whose atoms are the numbers of digits, if it is such a sum. A boolean is 0 or 1.
  [[nodiscard]] std::optional<Affine> of(Value value) const;

 private:
  struct Divided {
    Affine quotient{};
    Affine remainder{};
  };

  void split(std::size_t digit, std::int64_t low);
  std::optional<Affine> of_atom(const Instruction& instruction);
  /// Nothing, if the divisor does not fall between two digits. If splitting a digit would help, it does that.
  std::optional<Divided> divide(const Affine& form, std::int64_t divisor);
  [[nodiscard]] Bounds range_of(const Affine& form) const;

  AffineForms forms_;
  std::vector<Digit> digits_;
  std::map<std::uint32_t, Affine> atoms_;
};

}  // namespace polykern::ir
