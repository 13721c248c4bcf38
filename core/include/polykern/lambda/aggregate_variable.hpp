// Variables and local arrays of structs, vectors and the like. Each scalar in them is a variable or an array of its
// own.
#pragma once

#include <polykern/lambda/aggregate.hpp>

#include <initializer_list>
#include <utility>
#include <vector>

namespace polykern {

namespace detail {

/// Where each scalar of an `A` is held.
template <typename A>
struct Places {
  /// Of the variables that a part of a `Var` follows.
  template <typename Part>
  static Places behind(const Part& part) {
    Places places;
    for (const Leaf* leaf : Leaves<Part>(part).all) places.all.push_back(leaf->place());
    return places;
  }

  /// Of new variables, or with a length new arrays.
  static Places holding(const A& first, std::size_t length = 0) {
    Places places;
    for (const Leaf* leaf : Leaves<A>(first).all)
      places.all.push_back({trace::add_filled_variable(leaf->type(), length, leaf->handle())});
    return places;
  }

  std::vector<Place> all;
};

/// A part of a `Var`, as a `Var` that names the same variables.
template <typename Part>
auto& variable_behind(const Part& part) {
  if constexpr (Traced<Part>) {
    return lasting<Var<typename Part::TracedType>>(part.leaf().place());
  } else {
    using Held =
        std::conditional_t<std::is_array_v<Part>, std::array<std::remove_extent_t<Part>, std::extent_v<Part>>, Part>;
    return lasting<Var<Held>>(Places<Held>::behind(part));
  }
}

namespace bases {

/// An `A` whose values follow variables.
template <typename A>
struct Following : A {
  explicit Following(const Places<A>& places) : A{} {
    for (auto place = places.all.begin(); const Leaf* leaf : Leaves<A>(*this).all) leaf->follow(*place++);
  }
};

/// For a `Vec`, this adds variables called x, y, z and w.
template <typename A>
struct Named : Following<A> {
  using Following<A>::Following;
};

}  // namespace bases

}  // namespace detail

/// A variable that holds a `Vec`, a `Mat`, a `Complex`, a `std::array` or a struct. It starts as `A{}`, and a copy is a
/// new variable. It is an `A`, so `body.mass` reads a member. To change one, write `body[&Body::mass]`, or name them
/// all with `auto& [place, mass] = body`.
template <typename A>
  requires(!detail::Storable<A>)
class Var<A, false> : public detail::bases::Named<A> {
 public:
  Var() : Var(A{}) {}
  Var(const Var& other) : Var(detail::Places<A>::holding(other)) {}
  /// A template, so that braces which fit both this and the copy constructor are not ambiguous.
  template <typename = void>
  Var(const A& value) : Var(detail::Places<A>::holding(value)) {}
  /// From what makes an `A`.
  template <typename First, typename... Others>
    requires(!std::derived_from<First, A> && !std::same_as<First, detail::Places<A>> &&
             requires(const First& first, const Others&... others) { A{first, others...}; })
  explicit(sizeof...(Others) == 0 && !std::convertible_to<const First&, A>)
      Var(const First& first, const Others&... others)
      : Var(A{first, others...}) {}
  explicit Var(const detail::Places<A>& places) : detail::bases::Named<A>(places) {}

  // NOLINTBEGIN(bugprone-unhandled-self-assignment,misc-unconventional-assign-operator)
  Var& operator=(const Var& other) & { return assign(other); }
  template <typename = void>
  Var& operator=(const A& value) & {
    return assign(value);
  }
  // NOLINTEND(bugprone-unhandled-self-assignment,misc-unconventional-assign-operator)

  /// Each needs the operator of its name for an `A`.
  Var& operator+=(const auto& value) & { return assign(A(*this) + value); }
  Var& operator-=(const auto& value) & { return assign(A(*this) - value); }
  Var& operator*=(const auto& value) & { return assign(A(*this) * value); }
  Var& operator/=(const auto& value) & { return assign(A(*this) / value); }
  Var& operator%=(const auto& value) & { return assign(A(*this) % value); }
  Var& operator&=(const auto& value) & { return assign(A(*this) & value); }
  Var& operator|=(const auto& value) & { return assign(A(*this) | value); }
  Var& operator^=(const auto& value) & { return assign(A(*this) ^ value); }
  Var& operator<<=(const auto& value) & { return assign(A(*this) << value); }
  Var& operator>>=(const auto& value) & { return assign(A(*this) >> value); }

  /// A member, or the element at a host index, as a variable. At a traced index, a `Vec` or a `Mat` can only be read.
  template <typename Key>
  decltype(auto) operator[](const Key& key) {
    if constexpr (std::is_member_object_pointer_v<Key> || (std::integral<Key> && detail::Listed<A>)) {
      return detail::variable_behind(std::as_const(*this)[key]);
    } else {
      return std::as_const(*this)[key];
    }
  }
  template <typename Key>
  decltype(auto) operator[](const Key& key) const {
    const A& whole = *this;
    if constexpr (std::is_member_object_pointer_v<Key>) {
      return whole.*key;
    } else if constexpr (std::integral<Key> && detail::Listed<A>) {
      return whole[detail::trace::checked_index(static_cast<std::int64_t>(key), detail::kLength<A>)];
    } else {
      return whole[key];
    }
  }

 private:
  /// The value may be a part of this variable, so all of it is read first.
  Var& assign(const A& value) {
    std::vector<detail::trace::Handle> given;
    for (const detail::Leaf* leaf : detail::Leaves<A>(value).all) given.push_back(leaf->handle());
    for (auto next = given.begin(); const detail::Leaf* leaf : detail::Leaves<A>(*this).all)
      leaf->place().store(*next++);
    return *this;
  }
};

template <detail::Aggregate A>
Var(const A&) -> Var<detail::Plain<A>>;

/// For structured bindings, which name the parts of a `Var` as variables.
template <std::size_t Place, detail::Aggregate A>
auto& get(const Var<A>& variable) {
  const A& whole = variable;
  if constexpr (detail::Listed<A>) {
    return detail::variable_behind(whole[Place]);
  } else {
    return detail::with_members(whole, [](const auto&... members) -> auto& {
      return detail::variable_behind(std::get<Place>(std::tie(members...)));
    });
  }
}

/// A local array of vectors or structs, indexed at run time. Each element starts as `A{}`, and a copy is a new array.
template <detail::Aggregate A, std::size_t Size>
class Array<A, Size> {
 public:
  Array() : arrays_(detail::Places<A>::holding(A{}, Size)) {}
  /// From its first elements.
  Array(std::initializer_list<A> elements) : Array() {
    for (std::int64_t index = 0; const A& element : elements)
      (*this)[detail::trace::checked_index(index++, Size)] = element;
  }
  Array(const Array& other) : Array() { *this = other; }
  Array& operator=(const Array& other) & {  // NOLINT(bugprone-unhandled-self-assignment)
    for (std::size_t index = 0; index < Size; ++index) (*this)[index] = other[index];
    return *this;
  }

  /// An element.
  Var<A>& operator[](const detail::Index& index) { return detail::lasting<Var<A>>(places_at(index)); }
  A operator[](const detail::Index& index) const { return Var<A>(places_at(index)); }
  /// How many there are.
  static constexpr std::size_t size() { return Size; }

 private:
  [[nodiscard]] detail::Places<A> places_at(const detail::Index& index) const {
    detail::Places<A> places = arrays_;
    for (detail::Place& place : places.all) place.index = index.value.handle();
    return places;
  }

  detail::Places<A> arrays_;
};

}  // namespace polykern

// NOLINTBEGIN(bugprone-std-namespace-modification)
template <polykern::detail::Aggregate A>
struct std::tuple_size<polykern::Var<A>> : std::integral_constant<std::size_t, polykern::detail::part_count<A>()> {};

template <std::size_t Place, polykern::detail::Aggregate A>
struct std::tuple_element<Place, polykern::Var<A>>
    : std::remove_reference<decltype(polykern::get<Place>(std::declval<polykern::Var<A>&>()))> {};
// NOLINTEND(bugprone-std-namespace-modification)
