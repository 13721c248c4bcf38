// The vectors of a kernel in C++, with the names of GLSL. The operators and the functions of maths.hpp apply to each
// component, and a scalar beside a vector stands for all of them.
#pragma once

#include <polykern/lambda/aggregate_variable.hpp>
#include <polykern/lambda/maths.hpp>

namespace polykern {

template <detail::Primitive T, std::size_t N>
class Vec;

namespace detail {

template <typename T, std::size_t N>
inline constexpr std::ptrdiff_t kLength<Vec<T, N>> = N;

/// A `Vec`, or a variable of one.
template <typename A>
concept Vector = Shaped<A> && (A::kRank == 1);

template <typename A>
concept VectorPart = Operand<A> || Vector<A>;

template <typename A>
inline constexpr std::size_t kWidth = 1;
template <Shaped A>
inline constexpr std::size_t kWidth<A> = A::kCount;

/// Joins all components with an operation of the IR, from the first to the last.
template <typename T, Shaped A>
Value<T> fold(std::string_view operation, const A& whole) {
  trace::Handle total = Value<T>(whole.flat(0)).handle();
  for (std::size_t place = 1; place < A::kCount; ++place)
    total = trace::compute(operation, traced_type<T>(), {total, whole.flat(place).handle()});
  return Value<T>(total);
}

/// The component of a `Vec` or the row of a `Mat` at a traced index. Out of range, it is 0.
template <typename A>
auto part_at(const A& whole, const Index& index, std::size_t from = 0) -> std::remove_cvref_t<decltype(whole[0])> {
  if (from == A::size()) return {};
  return compute<TypeOf<A>>("select", index.value == static_cast<int>(from), whole[from],
                            part_at(whole, index, from + 1));
}

namespace bases {

template <typename T, std::size_t N>
struct Coordinates {
  [[nodiscard]] const Value<T>& flat(std::size_t place) const { return all[place]; }
  std::array<Value<T>, N> all;
};
template <typename T>
struct Coordinates<T, 2> {
  [[nodiscard]] const Value<T>& flat(std::size_t place) const { return place == 0 ? x : y; }
  Value<T> x, y;
};
template <typename T>
struct Coordinates<T, 3> {
  [[nodiscard]] const Value<T>& flat(std::size_t place) const { return *std::array{&x, &y, &z}[place]; }
  Value<T> x, y, z;
};
template <typename T>
struct Coordinates<T, 4> {
  [[nodiscard]] const Value<T>& flat(std::size_t place) const { return *std::array{&x, &y, &z, &w}[place]; }
  Value<T> x, y, z, w;
};

template <typename T>
struct Named<Vec<T, 2>> : Following<Vec<T, 2>> {
  using Following<Vec<T, 2>>::Following;
  Var<T> x{this->flat(0).leaf().place()}, y{this->flat(1).leaf().place()};
};
template <typename T>
struct Named<Vec<T, 3>> : Following<Vec<T, 3>> {
  using Following<Vec<T, 3>>::Following;
  Var<T> x{this->flat(0).leaf().place()}, y{this->flat(1).leaf().place()}, z{this->flat(2).leaf().place()};
};
template <typename T>
struct Named<Vec<T, 4>> : Following<Vec<T, 4>> {
  using Following<Vec<T, 4>>::Following;
  Var<T> x{this->flat(0).leaf().place()}, y{this->flat(1).leaf().place()}, z{this->flat(2).leaf().place()},
      w{this->flat(3).leaf().place()};
};

}  // namespace bases

}  // namespace detail

/// `N` values of one type. Up to four are also called x, y, z and w. Like a `Value` it never changes, and a `Var<Vec3>`
/// does. A conversion must be written out where it would cut a fraction or leave a component out.
template <detail::Primitive T, std::size_t N>
class Vec : public detail::bases::Coordinates<T, N>,
            public detail::bases::Unchanging,
            public detail::by_name::FoundFromVec {
  static_assert(N > 0, "a Vec has at least one component");

 public:
  using ComponentType = T;
  template <typename U>
  using With = Vec<U, N>;
  static constexpr std::size_t kRank = 1;
  static constexpr std::size_t kCount = N;

  /// Zeros.
  Vec() = default;
  /// The same number in each component.
  template <detail::Operand A>
  explicit Vec(const A& number) {
    for (std::size_t place = 0; place < N; ++place) put(place, number);
  }
  /// From scalars and shorter vectors, as in `Vec4(place, 1)`.
  template <detail::VectorPart... As>
    requires(sizeof...(As) > 1 && (detail::kWidth<As> + ...) == N)
  explicit((detail::kNarrows<detail::TypeOf<As>, T> || ...)) Vec(const As&... parts) {
    std::size_t place = 0;
    ((put(place, parts), place += detail::kWidth<As>), ...);
  }
  /// From a vector of another type, or the first components of a longer one.
  template <typename U, std::size_t M>
    requires(M >= N)
  explicit(M > N || detail::kNarrows<U, T>) Vec(const Vec<U, M>& other) {
    put(0, other);
  }
  /// From a row of an argument, an `Array` or a container. A row of another length is an `InvalidError`.
  template <detail::ScalarRow R>
  explicit(!std::convertible_to<detail::PartOf<R>, Value<T>>)
      Vec(const R& row, std::source_location where = std::source_location::current())
      : Vec(load<Vec>(row, where)) {}
  /// A pixel's red, green and blue, and as the fourth component its alpha.
  template <std::same_as<Color> C>
    requires(N == 3 || N == 4)
  explicit(N == 3 || detail::kNarrows<float, T>) Vec(const C& color) {
    put(0, Vec<typename decltype(color.r)::TracedType, 4>(color.r, color.g, color.b, color.a));
  }

  /// The other way round. Without a fourth component, the alpha is 1.
  operator Color() const
    requires(std::same_as<T, float> && (N == 3 || N == 4))
  {
    return {this->x, this->y, this->z, N == 4 ? this->flat(N - 1) : Value<T>(1)};
  }
  operator Bool() const
    requires std::same_as<T, bool>
  {
    static_assert(detail::kNever<T>, "a comparison of vectors gives a Bool for each component: use any or all");
    return {};
  }

  /// A component. A host index that is out of range is an `InvalidError`, and a traced one gives 0.
  const Value<T>& operator[](std::integral auto index) const {
    return this->flat(detail::trace::checked_index(static_cast<std::int64_t>(index), N));
  }
  Value<T> operator[](const detail::Traced auto& index) const { return detail::part_at(*this, index); }
  /// The number of components.
  static constexpr std::size_t size() { return N; }

 private:
  template <typename A>
  void put(std::size_t first, const A& part) {
    for (std::size_t place = 0; place < detail::kWidth<A> && first + place < N; ++place) {
      const detail::trace::Handle given = detail::component_of(part, place);
      this->flat(first + place).leaf().hold(detail::trace::convert(detail::traced_type<T>(), given));
    }
  }
};

template <detail::VectorPart... As>
Vec(const As&...) -> Vec<std::common_type_t<detail::TypeOf<As>...>, (detail::kWidth<As> + ...)>;

/// The vectors of GLSL.
using Vec2 = Vec<float, 2>;
using Vec3 = Vec<float, 3>;
using Vec4 = Vec<float, 4>;
using DVec2 = Vec<double, 2>;
using DVec3 = Vec<double, 3>;
using DVec4 = Vec<double, 4>;
using IVec2 = Vec<std::int32_t, 2>;
using IVec3 = Vec<std::int32_t, 3>;
using IVec4 = Vec<std::int32_t, 4>;
using UVec2 = Vec<std::uint32_t, 2>;
using UVec3 = Vec<std::uint32_t, 3>;
using UVec4 = Vec<std::uint32_t, 4>;
using BVec2 = Vec<bool, 2>;
using BVec3 = Vec<bool, 3>;
using BVec4 = Vec<bool, 4>;

// clang-format off
/// Whether any component, or every one, is true or other than 0.
template <detail::Shaped A> Bool any(const A& v) { return detail::fold<bool>("bit_or", v); }
template <detail::Shaped A> Bool all(const A& v) { return detail::fold<bool>("bit_and", v); }

/// Of all components.
template <detail::Shaped A> auto sum(const A& v) { return detail::fold<detail::Common<A, A>>("add", v); }
template <detail::Shaped A> auto min(const A& v) { return detail::fold<detail::Common<A, A>>("min", v); }
template <detail::Shaped A> auto max(const A& v) { return detail::fold<detail::Common<A, A>>("max", v); }
// clang-format on

/// The sum of the components' products.
template <detail::Vector A, detail::Vector B = A>
auto dot(const A& a, const B& b) {
  return polykern::sum(a * b);
}

/// The right-handed cross product.
template <detail::Vector A, detail::Vector B = A>
Vec<detail::Common<A, B>, 3> cross(const A& a, const B& b) {
  static_assert(A::kCount == 3 && B::kCount == 3, "cross takes two vectors of three components");
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// sqrt(dot(v, v)).
template <detail::Vector A>
auto length(const A& v) {
  const auto& real = detail::as_real<float>(v);
  return polykern::sqrt(polykern::dot(real, real));
}

/// length(a - b).
template <detail::Vector A, detail::Vector B = A>
auto distance(const A& a, const B& b) {
  return polykern::length(detail::as_real<detail::Real<A, B>>(a) - b);
}

/// v / length(v), which is NaN for a vector of zeros.
template <detail::Vector A>
auto normalize(const A& v) {
  return v / polykern::length(v);
}

/// The way of a ray after it meets a mirror. The normal has length 1.
template <detail::Vector A, detail::Vector B = A>
auto reflect(const A& way, const B& normal) {
  return way - 2 * polykern::dot(normal, way) * normal;
}

/// The way of a ray after it crosses a surface, or zeros if it is reflected in full. Both vectors have length 1, and
/// `eta` is the index of refraction before the surface over the one behind it.
template <detail::Vector A, detail::Vector B = A>
auto refract(const A& way, const B& normal, const detail::Operand auto& eta) {
  const auto cosine = polykern::dot(normal, way);
  const auto square = 1 - eta * eta * (1 - cosine * cosine);
  const auto bent = eta * way - (eta * cosine + polykern::sqrt(square)) * normal;
  return polykern::mix(bent, 0, square < 0);
}

/// The normal, or its negative, whichever is turned against the way. `reference` says where the surface faces.
template <detail::Vector A, detail::Vector B = A, detail::Vector C = A>
auto faceforward(const A& normal, const B& way, const C& reference) {
  return polykern::mix(-normal, normal, polykern::dot(reference, way) < 0);
}

}  // namespace polykern
