// How each read moves through memory from one cell to the next, or from one iteration of a loop to the next.
//
//                          along x        along y        along the loop of %k
//   read in0[%y, %k]       uniform        strided        consecutive
//   read in1[%k, %x]       consecutive    uniform        strided
//   read in2[%table]       unknown        uniform        uniform
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ir/analysis/affine.hpp"
#include "ir/analysis/dependence.hpp"

namespace polykern::ir {

struct Stride {
  enum class Kind : std::uint8_t { uniform, consecutive, strided, unknown };

  Kind kind = Kind::uniform;
  /// The distance. Where that rests on a size or a scalar that is given at launch, it is 0 and the kind is `strided`.
  std::int64_t elements = 0;

  /// Whether successive steps stay within a few elements of each other, as they do over a row of short vectors.
  [[nodiscard]] bool dense() const { return elements != 0 && elements >= -4 && elements <= 4; }
  /// Whether it moves, and not densely.
  [[nodiscard]] bool scattered() const { return kind != Kind::uniform && !dense(); }
};

/// Each `read` in a region, at any depth, in program order.
std::vector<const Instruction*> reads_in(const Region& region);

/// Whether every index of an access is known to be in range.
bool needs_no_check(const Instruction& access);

/// For a structured kernel, which must outlive it.
class AccessPatterns : public Dependence {
 public:
  explicit AccessPatterns(const Kernel& kernel);

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] const AffineForms& forms() const { return forms_; }

  [[nodiscard]] Stride along_axis(const Instruction& read, std::uint32_t axis) const;
  /// `loop` is a `for_` around the read. Where the counter is divided, this is the stride within one period.
  [[nodiscard]] Stride along_loop(const Instruction& read, const Instruction& loop) const;

  /// The reads such as `in0[%x, %y]`, which run through memory along y and not along x. Each follows from the launch
  /// and the cell alone, so a tile of them can be fetched beforehand in the order that suits the input.
  [[nodiscard]] std::vector<const Instruction*> transposed_reads() const;

  /// The read's offset in its input, if the sizes that scale its indices are fixed.
  [[nodiscard]] std::optional<Affine> offset(const Instruction& read) const;
  /// How many steps in a row, from a multiple of that many, make an aligned run that needs no check: 4, 2 or 1.
  [[nodiscard]] std::uint32_t width_along_axis(const Instruction& read, std::uint32_t axis) const;
  [[nodiscard]] std::uint32_t width_along_loop(const Instruction& read, const Instruction& loop) const;

 private:
  /// The change of an atom in one step: nothing, if it is not known.
  using Change = std::function<std::optional<std::int64_t>(const Instruction& atom)>;

  [[nodiscard]] std::optional<std::int64_t> change_in(const Instruction& loop, const Instruction& atom,
                                                      int depth = 0) const;
  /// Whether it cuts the loop's iterations into runs of four or more.
  [[nodiscard]] bool is_period(const Instruction& loop, const ConstantDivision& division) const;
  [[nodiscard]] Stride stride(const Instruction& read, const Change& change) const;
  [[nodiscard]] Stride stride(const Affine& index, const Change& change) const;
  [[nodiscard]] std::uint32_t width(const Instruction& read, const Instruction& mover, const Affine& first) const;

  const Kernel& kernel_;
  AffineForms forms_;
};

}  // namespace polykern::ir
