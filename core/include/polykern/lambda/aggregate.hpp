// The one way in which a kernel in C++ sees through a struct, a `std::array`, a `Vec`, a `Mat` or a `Complex` to its
// scalars. Variables, `select`, results and the rows of tensors all rest on it, so a struct needs no registration.
#pragma once

#include <polykern/lambda/arrays.hpp>
#include <polykern/lambda/variable.hpp>

#include <array>
#include <tuple>
#include <vector>

namespace polykern {

namespace detail {

template <typename A>
struct Unwrapped {
  using Type = A;
};
template <typename A>
  requires(!Storable<A>)
struct Unwrapped<Var<A>> {
  using Type = A;
};
/// `Body` for a `Var<Body>`, and any other type itself.
template <typename A>
using Plain = typename Unwrapped<A>::Type;

/// Of a type whose parts are `object[0]`, `object[1]` and so on, and make an axis of a result. For any other it is -1.
template <typename A>
inline constexpr std::ptrdiff_t kLength = -1;
template <typename A, std::size_t Size>
inline constexpr std::ptrdiff_t kLength<A[Size]> = Size;  // NOLINT(modernize-avoid-c-arrays)
template <typename A, std::size_t Size>
inline constexpr std::ptrdiff_t kLength<std::array<A, Size>> = Size;
template <typename A, std::size_t Size, std::size_t... Inner>
inline constexpr std::ptrdiff_t kLength<Array<A, Size, Inner...>> = Size;

template <typename A>
concept Listed = (kLength<A> >= 0);

/// A `std::pair` or a `std::tuple` counts as a struct.
template <typename A>
concept TupleLike = requires { sizeof(std::tuple_size<A>); };

template <typename A>
concept Aggregate = Listed<Plain<A>> || std::is_aggregate_v<Plain<A>> || TupleLike<Plain<A>>;

// clang-format off
/// A struct takes one pair of empty braces for each member, even for one that is an array, and no more.
template <typename A>
inline constexpr int kMemberCount =
  int{requires { A{{}}; }} +
  int{requires { A{{}, {}}; }} +
  int{requires { A{{}, {}, {}}; }} +
  int{requires { A{{}, {}, {}, {}}; }} +
  int{requires { A{{}, {}, {}, {}, {}}; }} +
  int{requires { A{{}, {}, {}, {}, {}, {}}; }} +
  int{requires { A{{}, {}, {}, {}, {}, {}, {}}; }} +
  int{requires { A{{}, {}, {}, {}, {}, {}, {}, {}}; }} +
  int{requires { A{{}, {}, {}, {}, {}, {}, {}, {}, {}}; }} +
  int{requires { A{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }} +
  int{requires { A{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }} +
  int{requires { A{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }} +
  int{requires { A{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }} +
  int{requires { A{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }} +
  int{requires { A{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }} +
  int{requires { A{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }} +
  int{requires { A{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }};

/// Calls `use` with all the members of a struct.
template <typename A, typename Use>
decltype(auto) with_members(const A& object, const Use& use) {
  constexpr int kCount = TupleLike<A> ? -1 : kMemberCount<A>;
  static_assert(kCount != 0 && kCount <= 16,
                "a struct in a kernel has from 1 to 16 members, all traced values: group more in structs or arrays");
  if constexpr (kCount == -1) return std::apply(use, object);
  if constexpr (kCount == 1) { const auto& [a] = object; return use(a); }
  if constexpr (kCount == 2) { const auto& [a, b] = object; return use(a, b); }
  if constexpr (kCount == 3) { const auto& [a, b, c] = object; return use(a, b, c); }
  if constexpr (kCount == 4) { const auto& [a, b, c, d] = object; return use(a, b, c, d); }
  if constexpr (kCount == 5) { const auto& [a, b, c, d, e] = object; return use(a, b, c, d, e); }
  if constexpr (kCount == 6) { const auto& [a, b, c, d, e, f] = object; return use(a, b, c, d, e, f); }
  if constexpr (kCount == 7) { const auto& [a, b, c, d, e, f, g] = object; return use(a, b, c, d, e, f, g); }
  if constexpr (kCount == 8) { const auto& [a, b, c, d, e, f, g, h] = object; return use(a, b, c, d, e, f, g, h); }
  if constexpr (kCount == 9) { const auto& [a, b, c, d, e, f, g, h, i] = object;
                               return use(a, b, c, d, e, f, g, h, i); }
  if constexpr (kCount == 10) { const auto& [a, b, c, d, e, f, g, h, i, j] = object;
                                return use(a, b, c, d, e, f, g, h, i, j); }
  if constexpr (kCount == 11) { const auto& [a, b, c, d, e, f, g, h, i, j, k] = object;
                                return use(a, b, c, d, e, f, g, h, i, j, k); }
  if constexpr (kCount == 12) { const auto& [a, b, c, d, e, f, g, h, i, j, k, l] = object;
                                return use(a, b, c, d, e, f, g, h, i, j, k, l); }
  if constexpr (kCount == 13) { const auto& [a, b, c, d, e, f, g, h, i, j, k, l, m] = object;
                                return use(a, b, c, d, e, f, g, h, i, j, k, l, m); }
  if constexpr (kCount == 14) { const auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = object;
                                return use(a, b, c, d, e, f, g, h, i, j, k, l, m, n); }
  if constexpr (kCount == 15) { const auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o] = object;
                                return use(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o); }
  if constexpr (kCount == 16) { const auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p] = object;
                                return use(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p); }
}
// clang-format on

template <typename A>
constexpr std::size_t part_count() {
  if constexpr (TupleLike<A>) {
    return std::tuple_size_v<A>;
  } else {
    return static_cast<std::size_t>(Listed<A> ? kLength<A> : kMemberCount<A>);
  }
}

/// Calls `visit` with each element or member, in order.
template <typename A, typename Visit>
void for_each_part(const A& object, const Visit& visit) {
  if constexpr (Listed<A>) {
    for (std::size_t index = 0; index != std::size_t{kLength<A>}; ++index) visit(object[index]);
  } else {
    with_members(object, [&](const auto&... members) { (visit(members), ...); });
  }
}

template <typename A>
inline constexpr bool kIsArray = false;
template <typename A, std::size_t... Sizes>
inline constexpr bool kIsArray<Array<A, Sizes...>> = true;

/// The values in an aggregate, at any depth and in order. They are the object's own, and not copies.
template <typename Whole>
struct Leaves {
  explicit Leaves(const Whole& whole) { add(whole); }

  template <typename A>
  void add(const A& part) {
    if constexpr (Traced<A> && requires { part.leaf(); }) {
      all.push_back(&part.leaf());
    } else if constexpr (Aggregate<A> && std::same_as<A, Plain<A>> && !kIsArray<A>) {
      static_assert(
          requires { A{}; }, "this takes a struct or a tuple that holds its values, and no references to them");
      for_each_part(part, [&](const auto& inner) { this->add(inner); });
    } else {
      static_assert(kNever<A>,
                    "this takes a struct without constructors whose members are values, such as Float, Int, Vec3, a "
                    "std::array of them or another such struct; a float, an int, a Var or an Array is not a value");
    }
  }

  std::vector<const Leaf*> all;
};

/// The `depth` within a struct, all of whose scalars lie along one axis.
inline constexpr std::size_t kInStruct = 1U << 16U;

template <typename Target, typename A>
void add_components(const A& object, std::size_t depth, trace::Components& into) {
  if constexpr (Operand<A>) {
    static_assert(!kNarrows<TypeOf<A>, Target>,
                  "this assignment would lose part of the value: convert it first, as with IVec3(...)");
    into.add(traced_type<TypeOf<A>>(), handle_of(object), Traced<A>);
  } else if constexpr (Aggregate<A>) {
    const bool adds_axis = into.shape.size() == depth;
    const std::size_t before = into.values.size();
    if (adds_axis) into.add_axis(part_count<Plain<A>>());
    for_each_part<Plain<A>>(object, [&](const auto& part) {
      add_components<Target>(part, Listed<Plain<A>> ? depth + 1 : kInStruct, into);
    });
    if (adds_axis && !Listed<Plain<A>>) into.shape.back() = static_cast<std::uint32_t>(into.values.size() - before);
  } else {
    static_assert(kNever<A>,
                  "a kernel returns a value, a Vec, a Mat, a Complex, a Color or an Array, or a std::array or a struct "
                  "without constructors that holds them");
  }
}

/// As a cell of a result or a row of a tensor holds the object. Each scalar must be assignable to a `Target`.
template <typename Target = double, typename A>
trace::Components components_of(const A& object) {
  trace::Components components;
  add_components<Target>(object, 0, components);
  return components;
}

/// An argument or a row of one, an `Array`, or a container.
template <typename R>
concept Indexed = !Shaped<R> && requires(const R& rows) {
  rows.size();
  rows[0];
};

template <Indexed R>
using PartOf = std::remove_cvref_t<decltype(std::declval<const R&>()[0])>;

template <typename R>
concept ScalarRow = Operand<PartOf<R>>;

/// Calls `visit` with each element of a row or a block, in row-major order. It must have this shape.
template <typename R, typename Visit>
void for_each_element(R&& rows, std::span<const std::uint32_t> shape, trace::Where where, const Visit& visit) {
  if constexpr (Operand<std::remove_cvref_t<R>>) {
    trace::require_no_axis(shape, where);
    visit(rows);
  } else {
    trace::require_axis(handle_of(rows.size()), shape, where);
    for (std::uint32_t index = 0; index < shape.front(); ++index) {
      if constexpr (requires { rows[Index(index, where)]; }) {
        for_each_element(rows[Index(index, where)], shape.subspan(1), where, visit);
      } else {
        for_each_element(rows[index], shape.subspan(1), where, visit);
      }
    }
  }
}

}  // namespace detail

/// Reads a struct, or any other aggregate, from a row or a block of the shape that returning it would give. Each
/// element is converted to the type of its member. An argument of another shape is an `InvalidError` of the call.
template <detail::Aggregate A, detail::Indexed R>
[[nodiscard]] A load(const R& rows, std::source_location where = std::source_location::current()) {
  A whole{};
  const detail::Leaves<A> leaves(whole);
  auto next = leaves.all.begin();
  detail::for_each_element(rows, detail::components_of(whole).shape, where, [&](const auto& element) {
    const detail::Leaf& leaf = **next++;
    leaf.hold(detail::trace::convert(leaf.type(), detail::handle_of(element)));
  });
  return whole;
}

}  // namespace polykern
