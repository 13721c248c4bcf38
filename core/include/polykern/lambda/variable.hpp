// The variables of a kernel in C++. As with C++'s own, a reference names the same variable and a copy is a new one.
#pragma once

#include <polykern/lambda/value.hpp>

#include <limits>
#include <new>

namespace polykern {

namespace detail {

/// An integer of 8 or 16 bits. It is read as an `int`, and wraps when it is written.
template <typename T>
concept Narrow = std::integral<T> && !std::same_as<T, bool> && sizeof(T) < sizeof(int);

template <typename T>
concept Storable = Primitive<T> || Narrow<T>;

template <Storable T>
using Promoted = std::conditional_t<Narrow<T>, int, T>;

/// What a variable of this type holds once it is assigned the value.
template <Storable T>
trace::Handle stored_as(const Operand auto& value) {
  if constexpr (!Narrow<T>) {
    return handle_of(value);
  } else if constexpr (std::is_signed_v<T>) {
    constexpr int kSpareBits = 31 - std::numeric_limits<T>::digits;
    return (Int(value) << kSpareBits >> kSpareBits).handle();
  } else {
    return (Int(value) & std::numeric_limits<T>::max()).handle();
  }
}

/// An object that lasts as long as the trace. `a[i]` gives a true reference to one, and not a proxy, so that `auto`
/// copies the element and `auto&` does not.
template <typename Object, typename... Arguments>
Object& lasting(const Arguments&... arguments) {
  static_assert(std::is_trivially_destructible_v<Object>);
  return *new (trace::allocate(sizeof(Object))) Object(arguments...);
}

}  // namespace detail

template <typename T, bool Deduced = false>
class Var;

/// What can be done to a `Var`, or to an element of an `Array` or an `InOut`. A copy of it names the same one.
template <detail::Storable T>
class Reference {
 public:
  using TracedType = detail::Promoted<T>;

  explicit Reference(const detail::Place& place) : place_(place) {}
  Reference(const Reference&) = default;

  // NOLINTBEGIN(bugprone-unhandled-self-assignment,misc-unconventional-assign-operator)
  template <detail::Operand A>
  Var<T>& operator=(const A& value) & {
    static_assert(!detail::kNarrows<detail::TypeOf<A>, T>,
                  "this assignment would lose part of the value: convert it first, as with Int(...)");
    place_.store(detail::stored_as<T>(value));
    return detail::lasting<Var<T>>(place_);
  }
  Var<T>& operator=(const Reference& other) & { return operator= <Reference>(other); }
  template <detail::Operand A>
  void operator=(const A& /*value*/) && {
    static_assert(detail::kNever<A>, "this assigns to a copy: a helper that gives an element must return `auto&`");
  }
  // NOLINTEND(bugprone-unhandled-self-assignment,misc-unconventional-assign-operator)

  Var<T>& operator+=(const detail::Operand auto& value) & { return *this = *this + value; }
  Var<T>& operator-=(const detail::Operand auto& value) & { return *this = *this - value; }
  Var<T>& operator*=(const detail::Operand auto& value) & { return *this = *this * value; }
  Var<T>& operator/=(const detail::Operand auto& value) & { return *this = *this / value; }
  Var<T>& operator%=(const detail::Operand auto& value) & { return *this = *this % value; }
  Var<T>& operator&=(const detail::Operand auto& value) & { return *this = *this & value; }
  Var<T>& operator|=(const detail::Operand auto& value) & { return *this = *this | value; }
  Var<T>& operator^=(const detail::Operand auto& value) & { return *this = *this ^ value; }
  Var<T>& operator<<=(const detail::Operand auto& value) & { return *this = *this << value; }
  Var<T>& operator>>=(const detail::Operand auto& value) & { return *this = *this >> value; }
  Var<T>& operator++() & { return *this += 1; }
  Var<T>& operator--() & { return *this -= 1; }
  Value<TracedType> operator++(int) & { return add_after(1); }
  Value<TracedType> operator--(int) & { return add_after(-1); }
  explicit operator bool() const { return detail::refuse_branch<T>(); }

  /// Of what it holds now.
  [[nodiscard]] detail::trace::Handle handle() const { return place_.load(); }
  [[nodiscard]] const detail::Place& place() const { return place_; }

 private:
  Value<TracedType> add_after(int step) {
    const Value<TracedType> before(handle());
    *this = before + step;
    return before;
  }

  detail::Place place_;
};

/// A variable of one cell. It starts as 0, and a copy is a new variable.
template <typename T, bool Deduced>
class Var : public Reference<T> {
 public:
  Var() : Var(detail::Place{detail::trace::add_variable(detail::traced_type<detail::Promoted<T>>(), 0)}) {}
  template <detail::Operand A>
  Var(const A& value) : Var() {
    Reference<T>::operator=(value);
  }
  Var(const Var& other) : Var() { Reference<T>::operator=(other); }
  explicit Var(const detail::Place& place) : Reference<T>(place) {}

  Var& operator=(const Var&) & = default;
  using Reference<T>::operator=;
};

/// What `Var x = i * 0.1` declares: a `Var<float>` that keeps a double's digits, if its first value has them.
template <>
class Var<float, true> : public Var<float> {
 public:
  template <detail::Operand A>
  Var(const A& value) : Var<float>(detail::Place{detail::trace::add_variable_from(detail::handle_of(value))}) {}
  Var(const Var& other) : Var(Float(other.handle())) {}

  Var& operator=(const Var&) & = default;
  using Reference<float>::operator=;
};

template <detail::Operand A>
Var(const A&) -> Var<detail::TypeOf<A>, detail::OneOf<A, double, long double, Float>>;

}  // namespace polykern
