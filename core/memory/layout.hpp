// Where the elements of a view lie in its base, which is a dense tensor.
#pragma once

#include <polykern/shape.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace polykern::core {

using PerAxis = std::array<std::int64_t, Shape::kMaxRank>;

/// It is an offset and strides, kept axis by axis, so that a kernel which reads the base still has rows and columns.
/// The index on an axis of the base is its start, plus the index times the step of each axis that runs along it.
struct Layout {
  struct Axis {
    std::uint32_t along = 0;
    std::int64_t step = 0;  ///< An axis that repeats one element, or has only one, is left as `{}`.

    bool operator==(const Axis&) const = default;
  };

  /// All of a dense tensor, as it is.
  static Layout of(const Shape& shape);
  /// For elements that are all in the base. It joins those axes of the base that the strides do not keep apart, and
  /// gives nothing if that makes one too long.
  static std::optional<Layout> strided(Shape base, std::int64_t offset, const Shape& shape, const PerAxis& strides);

  /// A part of this view, whose base is this view's shape, as a view of the same base.
  [[nodiscard]] Layout then(const Layout& part) const;
  /// The same elements in the same order. Nothing, if no strides give that.
  [[nodiscard]] std::optional<Layout> reshaped(const Shape& other) const;

  /// These two count elements.
  [[nodiscard]] std::int64_t offset() const;
  [[nodiscard]] PerAxis strides() const;
  /// Whether it has all the base's elements, in their order.
  [[nodiscard]] bool is_dense() const;
  /// Whether an axis is all of one of the base's, in its order.
  [[nodiscard]] bool is_whole(std::size_t axis) const {
    return axes.at(axis).step == 1 && shape[axis] == base[axes.at(axis).along];
  }

  bool operator==(const Layout&) const = default;

  Shape base{};
  PerAxis starts{};
  Shape shape{};
  std::array<Axis, Shape::kMaxRank> axes{};
};

/// Copies elements on the host, between two layouts of one shape, which is not empty, that do not overlap. The pointers
/// are to the bases.
void copy_elements(DType dtype, const void* from, const Layout& source, void* to, const Layout& target);

}  // namespace polykern::core
