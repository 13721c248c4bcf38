// A program while it is being drawn.
#pragma once

#include <optional>

#include "tests/programs/dice.hpp"
#include "tests/programs/program.hpp"

namespace polykern::programs {

class Builder {
 public:
  /// A tensor has up to about `cells` elements.
  Builder(std::uint64_t seed, int cells);

  /// A size from 1 to `most`, which in some programs changes from call to call.
  Extent extent(int most);
  [[nodiscard]] Extent fixed(std::int64_t size) const;
  /// A shape of this rank.
  Extents shape(std::size_t rank);
  /// Whether a tensor of this shape is small enough.
  [[nodiscard]] bool fits(const Extents& shape) const;

  Id add(Value value);
  Id add_input(const Extents& shape);
  [[nodiscard]] Value operator[](Id id) const { return program.values[id]; }

  /// An exact value of rank 1 to 3, most often the latest.
  Id recent();
  /// An exact value of this shape, which may be a new input.
  Id shaped(const Extents& shape);
  /// A value to combine with a tensor of this shape: one like it, one that broadcasts, or any other.
  Id partner(const Extents& shape);
  /// Whether a pipeline may write to it.
  [[nodiscard]] bool is_writable(Id id) const;

  Dice dice;
  Program program;
  /// The captured inputs and their reshapes.
  std::vector<Id> captured{};
  /// The results of kernels that return nothing.
  std::vector<Id> blank{};

 private:
  [[nodiscard]] std::vector<Id> readable() const;

  int cells_;
  bool varies_;
  std::vector<Extent> extents_;
};

std::int64_t largest(const Extent& extent);
/// (size * times + plus) / over in each call, and at least 1.
Extent scaled(Extent extent, int times, int plus, int over);
/// The number of elements in each call.
Extent count_of(const Extents& shape);
Extents without_axis(Extents shape, std::size_t axis);

}  // namespace polykern::programs
