// The arrays of a kernel in C++: arguments, images and local ones. Out of range, a read gives 0 and a write does
// nothing.
#pragma once

#include <polykern/host_array.hpp>
#include <polykern/lambda/variable.hpp>

#include <array>
#include <utility>

namespace polykern {

namespace detail {

/// An integer in square brackets, with its place in the source.
struct Index {
  template <Operand A>
  Index(const A& index, trace::Where at = trace::Where::current())
      : given(handle_of(index)), value(trace::to_index(given, at)), where(at) {
    static_assert(std::integral<TypeOf<A>>, "an index is an integer: convert it with Int(...)");
  }

  trace::Handle given;  ///< With all its bits.
  Int value;
  trace::Where where;
};

/// The same where it may be a fraction.
struct Coordinate {
  template <Operand A>
  Coordinate(const A& coordinate, trace::Where at = trace::Where::current())
      : given(handle_of(coordinate)), where(at) {}

  trace::Handle given;
  trace::Where where;
};

/// A member of what names a row, which only C++ can assign to: once, while tracing, and for every cell alike.
class Binding {
 public:
  Binding() = default;
  Binding(const Binding& /*other*/) {}
  Binding& operator=(const Binding& /*other*/) {  // NOLINT(bugprone-unhandled-self-assignment)
    trace::allow_rebinding(scope_);
    return *this;
  }

 private:
  std::uint64_t scope_ = trace::scope();
};

template <typename T>
void refuse_row_assignment() {
  static_assert(kNever<T>, "assigning to a row of an argument copies nothing: assign to each element of an InOut");
}

/// A tensor argument, and the indices that it has been given so far.
struct Row {
  [[nodiscard]] Row at(trace::Handle position) const {
    Row inner = *this;
    inner.indices.all[inner.indices.count++] = trace::locate(input, indices.count, sampling[indices.count], position);
    return inner;
  }

  trace::Handle input{};
  trace::Indices indices{};
  std::array<trace::Sampling, Shape::kMaxRank> sampling{};
  Binding binding{};
};

namespace bases {

/// What every tensor argument and every row of one has.
template <typename Self>
class ArgumentView {
 public:
  /// Axis 0 is the outermost.
  [[nodiscard]] Int size(std::size_t axis = 0, std::source_location where = std::source_location::current()) const {
    return Int(trace::length(row_.input, row_.indices.count + axis, where));
  }

  /// The same elements, continued beyond both ends of each axis. `a b c` becomes `a a | a b c | c c`.
  [[nodiscard]] Self clamped() const { return with(trace::Edge::clamp); }
  /// `b a | a b c | c b`
  [[nodiscard]] Self mirrored() const { return with(trace::Edge::mirror); }
  /// `c b | a b c | b a`
  [[nodiscard]] Self reflected() const { return with(trace::Edge::reflect); }
  /// `b c | a b c | a b`
  [[nodiscard]] Self wrapped() const { return with(trace::Edge::wrap); }

 protected:
  explicit ArgumentView(Row row) : row_(std::move(row)) {}  // NOLINT(bugprone-crtp-constructor-accessibility)

  Row row_;

 private:
  [[nodiscard]] Self with(trace::Edge edge) const {
    Row row = row_;
    for (std::size_t axis = row.indices.count; axis < row.sampling.size(); ++axis) row.sampling[axis].edge = edge;
    return Self(std::move(row));
  }
};

}  // namespace bases

}  // namespace detail

/// A pixel, with components from 0 to 1. A kernel that returns one is graphical.
struct Color {
  Float r;
  Float g;
  Float b;
  Float a = 1.0F;
};

namespace detail {

/// `read` gives the byte at a row's indices, as a `Float`.
template <typename Read>
Color pixel_at(const Row& pixel, Read read) {
  const auto channel = [&](int which) { return read(pixel.at(handle_of(which))) / 255; };
  return Color{channel(0), channel(1), channel(2), channel(3)};
}

}  // namespace detail

/// A tensor argument or an image that takes fractions in its square brackets, and blends the elements around them. It
/// gives a `Float`, a `Double` or a `Color`.
template <typename Element, std::size_t Rank>
class Linear : public detail::bases::ArgumentView<Linear<Element, Rank>> {
 public:
  explicit Linear(detail::Row row) : detail::bases::ArgumentView<Linear>(std::move(row)) {}

  /// A row, or on the last axis an element.
  auto operator[](const detail::Coordinate& coordinate) const {
    const detail::Row inner = this->row_.at(coordinate.given);
    if constexpr (Rank > 1) {
      return Linear<Element, Rank - 1>(inner);
    } else if constexpr (std::same_as<Element, Color>) {
      return detail::pixel_at(inner, [&](const detail::Row& byte) { return blend<float>(byte, coordinate.where); });
    } else {
      return blend<detail::TypeOf<Element>>(inner, coordinate.where);
    }
  }

 private:
  template <typename T>
  static Value<T> blend(const detail::Row& row, std::source_location where) {
    return Value<T>(detail::trace::interpolate(detail::traced_type<T>(), row.input, row.indices, row.sampling, where));
  }
};

/// A tensor argument of this element type and rank, or a row of one. Integers of 8 and 16 bits are read as `Int`.
template <NumberOrBool T, std::size_t Rank>
  requires(Rank <= Shape::kMaxRank)
class In : public detail::bases::ArgumentView<In<T, Rank>> {
 public:
  explicit In(detail::Row row) : detail::bases::ArgumentView<In>(std::move(row)) {}
  In(const In&) = default;
  In& operator=(const In&) & = default;
  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  void operator=(const In& /*row*/) && { detail::refuse_row_assignment<In>(); }

  /// A row, or on the last axis an element.
  auto operator[](const detail::Index& index) const
    requires(Rank > 0)
  {
    if constexpr (Rank > 1) {
      return In<T, Rank - 1>(this->row_.at(index.given));
    } else {
      return *In<T, 0>(this->row_.at(index.given), index.where);
    }
  }

  /// The element of a tensor of rank 0.
  auto operator*() const
    requires(Rank == 0)
  {
    const detail::trace::Handle element = detail::trace::read(this->row_.input, this->row_.indices, where_);
    if constexpr (std::same_as<T, bool>) {
      return Int(element) != 0;
    } else {
      return Value<std::conditional_t<std::same_as<T, double>, double, detail::TypeOf<T>>>(element);
    }
  }

  /// The same elements, and what lies between them.
  [[nodiscard]] auto linear() const
    requires(Rank > 0)
  {
    return Linear<std::conditional_t<std::same_as<T, double>, Double, Float>, Rank>(this->row_);
  }

 private:
  template <NumberOrBool U, std::size_t Other>
    requires(Other <= Shape::kMaxRank)
  friend class In;
  In(detail::Row row, std::source_location where) : detail::bases::ArgumentView<In>(std::move(row)), where_(where) {}

  std::source_location where_;
};

/// An image argument, or a row of one: `image[y][x]` is a `Color`, and row 0 is the bottom one.
template <std::size_t Rank>
class Pixels : public detail::bases::ArgumentView<Pixels<Rank>> {
 public:
  explicit Pixels(detail::Row row) : detail::bases::ArgumentView<Pixels>(std::move(row)) {}
  Pixels(const Pixels&) = default;
  Pixels& operator=(const Pixels&) & = default;
  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  void operator=(const Pixels& /*row*/) && { detail::refuse_row_assignment<Pixels>(); }

  /// An image of several, a row, or on the last axis a pixel.
  auto operator[](const detail::Index& index) const {
    const detail::Row inner = this->row_.at(index.given);
    if constexpr (Rank > 1) {
      return Pixels<Rank - 1>(inner);
    } else {
      return detail::pixel_at(inner, [&](const detail::Row& byte) {
        return Float(Int(detail::trace::read(byte.input, byte.indices, index.where)));
      });
    }
  }

  /// The same pixels, and what lies between them.
  [[nodiscard]] Linear<Color, Rank> linear() const { return Linear<Color, Rank>(this->row_); }
};

/// One image.
using Image = Pixels<2>;
/// Several of one size.
using ImageArray = Pixels<3>;

/// A local array of one cell, indexed at run time, or a row of one. It starts as zeros, and a copy is a new array.
template <typename T, std::size_t Size, std::size_t... Inner>
class Array {
 public:
  /// Of all its elements.
  static constexpr std::size_t kCount = (Size * ... * Inner);

  Array() : place_{detail::trace::add_variable(detail::traced_type<T>(), kCount)} {}
  /// From all its elements, in row-major order.
  template <detail::Operand... As>
    requires(sizeof...(As) == kCount)
  Array(const As&... elements) : Array() {
    std::size_t place = 0;
    ((flat(place++) = elements), ...);
  }
  Array(const Array& other) : Array() { *this = other; }
  explicit Array(const detail::Place& row) : place_(row) {}
  Array& operator=(const Array& other) & {  // NOLINT(bugprone-unhandled-self-assignment)
    for (std::size_t place = 0; place < kCount; ++place) flat(place) = other.flat(place);
    return *this;
  }

  /// A row, or on the last axis an element.
  auto& operator[](const detail::Index& index) { return part(index); }
  auto operator[](const detail::Index& index) const
    requires(sizeof...(Inner) == 0)
  {
    return flat(index);
  }
  const auto& operator[](const detail::Index& index) const
    requires(sizeof...(Inner) > 0)
  {
    return part(index);
  }
  /// Of the outermost axis.
  static constexpr std::size_t size() { return Size; }

  /// The element at this place in row-major order.
  [[nodiscard]] Var<T>& flat(const detail::Index& place) { return detail::lasting<Var<T>>(within(place, kCount)); }
  [[nodiscard]] Value<T> flat(const detail::Index& place) const { return Value<T>(within(place, kCount).load()); }

 private:
  [[nodiscard]] auto& part(const detail::Index& index) const {
    if constexpr (sizeof...(Inner) == 0) {
      return detail::lasting<Var<T>>(within(index, Size));
    } else {
      const Int row = place_.index ? Int(*place_.index) : Int(0);
      return detail::lasting<Array<T, Inner...>>(detail::Place{place_.variable, number(row, index.value, Size)});
    }
  }

  [[nodiscard]] detail::Place within(const detail::Index& index, int count) const {
    return {place_.variable, place_.index ? number(Int(*place_.index), index.value, count) : index.value.handle()};
  }

  /// Of one of the `count` parts of a row, among those of all rows; -1 if the row or the part does not exist.
  static detail::trace::Handle number(const Int& row, const Int& part, int count) {
    const Bool inside = row >= 0 && part >= 0 && part < count;
    return detail::compute<std::int32_t>("select", inside, row * count + part, -1).handle();
  }

  /// In a row, the index is the row's `number`.
  detail::Place place_;
};

}  // namespace polykern
