// The arrays of a kernel in C++: arguments, images and local ones. Out of range, a read gives 0 and a write does
// nothing.
#pragma once

#include <polykern/host_array.hpp>
#include <polykern/lambda/value.hpp>

#include <array>
#include <utility>

namespace polykern {

namespace detail {

/// An integer in square brackets, with its place in the source.
struct Index {
  template <Operand A>
  Index(const A& index, trace::Where at = trace::Where::current()) : value(handle_as<std::int32_t>(index)), where(at) {
    static_assert(std::integral<TypeOf<A>>, "an index is an integer: convert it with Int(...)");
  }

  Int value;
  trace::Where where;
};

/// A tensor argument, and the indices that it has been given so far.
struct Row {
  [[nodiscard]] Int size(std::size_t axis, trace::Where where) const {
    return Int(trace::length(input, indices.size() + axis, where));
  }
  [[nodiscard]] Row at(const Int& index) const {
    Row inner = *this;
    inner.indices.push_back(index.handle());
    return inner;
  }

  trace::Handle input{};
  std::vector<trace::Handle> indices{};
};

}  // namespace detail

/// A tensor argument of this element type and rank, or a row of one. Elements of 8 and 16 bits are read as `Int`.
template <Number T, std::size_t Rank>
  requires((sizeof(T) <= sizeof(float) || std::floating_point<T>) && Rank <= Shape::kMaxRank)
class In {
 public:
  explicit In(detail::Row row) : row_(std::move(row)) {}

  /// A row, or on the last axis an element.
  auto operator[](const detail::Index& index) const
    requires(Rank > 0)
  {
    if constexpr (Rank > 1) {
      return In<T, Rank - 1>(row_.at(index.value));
    } else {
      return *In<T, 0>(row_.at(index.value), index.where);
    }
  }

  /// The element of a tensor of rank 0.
  auto operator*() const
    requires(Rank == 0)
  {
    return Value<std::conditional_t<std::same_as<T, double>, double, detail::TypeOf<T>>>(
        detail::trace::read(row_.input, row_.indices, where_));
  }

  /// Axis 0 is the outermost.
  [[nodiscard]] Int size(std::size_t axis = 0, std::source_location where = std::source_location::current()) const {
    return row_.size(axis, where);
  }

 private:
  template <Number U, std::size_t Other>
    requires((sizeof(U) <= sizeof(float) || std::floating_point<U>) && Other <= Shape::kMaxRank)
  friend class In;
  In(detail::Row row, std::source_location where) : row_(std::move(row)), where_(where) {}

  detail::Row row_;
  std::source_location where_;
};

/// A pixel, with components from 0 to 1. A kernel that returns one is graphical.
struct Color {
  Float r;
  Float g;
  Float b;
  Float a = 1.0F;
};

/// An image argument, or a row of one: `image[y][x]` is a `Color`, and row 0 is the bottom one.
template <std::size_t Rank>
class Pixels {
 public:
  explicit Pixels(detail::Row row) : row_(std::move(row)) {}

  /// An image of several, a row, or on the last axis a pixel.
  auto operator[](const detail::Index& index) const {
    const detail::Row inner = row_.at(Rank == 2 ? size() - 1 - index.value : index.value);
    if constexpr (Rank > 1) {
      return Pixels<Rank - 1>(inner);
    } else {
      const auto channel = [&](int which) {
        return Float(Int(detail::trace::read(inner.input, inner.at(which).indices, index.where))) / 255;
      };
      return Color{channel(0), channel(1), channel(2), channel(3)};
    }
  }

  /// Axis 0 is the outermost.
  [[nodiscard]] Int size(std::size_t axis = 0, std::source_location where = std::source_location::current()) const {
    return row_.size(axis, where);
  }

 private:
  detail::Row row_;
};

/// One image.
using Image = Pixels<2>;
/// Several of one size.
using ImageArray = Pixels<3>;

namespace detail {

/// The element, or the rows of these sizes, at a place in a local array. The place is negative if an index was out of
/// range.
template <typename T, bool Writable, std::size_t... Sizes>
struct LocalRow {
  static auto at(trace::Handle variable, const Int& place) {
    const Reference<T> element(variable, place.handle());
    return std::conditional_t<Writable, Reference<T>, Value<T>>(element);
  }
};

template <typename T, bool Writable, std::size_t Size, std::size_t... Inner>
struct LocalRow<T, Writable, Size, Inner...> {
  static LocalRow at(trace::Handle variable, const Int& place) { return {variable, place}; }
  static constexpr std::size_t size() { return Size; }

  auto operator[](const Index& index) const {
    const Bool inside = place >= 0 && index.value >= 0 && index.value < Size;
    const Int next(
        trace::compute("select", {inside.handle(), (place * Size + index.value).handle(), Int(-1).handle()}));
    return LocalRow<T, Writable, Inner...>::at(variable, next);
  }

  trace::Handle variable;
  Int place;
};

}  // namespace detail

/// A local array of one cell, indexed at run time. It starts as zeros, and a copy is a new array.
template <detail::Primitive T, std::size_t Size, std::size_t... Inner>
class Array {
 public:
  /// Of all its elements.
  static constexpr std::size_t kCount = (Size * ... * Inner);

  Array() : variable_(detail::trace::add_variable(detail::traced_type<T>(), kCount)) {}
  /// From all its elements, in row-major order.
  template <detail::Operand... As>
    requires(sizeof...(As) == kCount)
  Array(const As&... elements) : Array() {
    std::size_t place = 0;
    ((flat(place++) = elements), ...);
  }
  Array(const Array& other) : Array() { *this = other; }
  Array& operator=(const Array& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    for (std::size_t place = 0; place < kCount; ++place) flat(place) = other.flat(place);
    return *this;
  }

  /// A row, or on the last axis an element.
  auto operator[](const detail::Index& index) { return row<true>(index); }
  auto operator[](const detail::Index& index) const { return row<false>(index); }
  /// Of the outermost axis.
  static constexpr std::size_t size() { return Size; }

  /// The element at this place in row-major order.
  [[nodiscard]] Reference<T> flat(const Int& place) { return {variable_, place.handle()}; }
  [[nodiscard]] Value<T> flat(const Int& place) const { return Reference<T>(variable_, place.handle()); }

 private:
  template <bool Writable>
  [[nodiscard]] auto row(const detail::Index& index) const {
    if constexpr (sizeof...(Inner) == 0) {
      return detail::LocalRow<T, Writable>::at(variable_, index.value);
    } else {
      return detail::LocalRow<T, Writable, Size, Inner...>{variable_, 0}[index];
    }
  }

  detail::trace::Handle variable_;
};

}  // namespace polykern
