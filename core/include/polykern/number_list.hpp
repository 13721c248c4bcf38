// Numbers as they are written in a program: one alone, or in braces.
#pragma once

#include <polykern/host_array.hpp>
#include <polykern/shape.hpp>

#include <initializer_list>
#include <optional>

namespace polykern {

/// A number or a boolean, converted implicitly. It keeps its exact value and its type.
struct TypedNumber {
  template <NumberOrBool T>
  TypedNumber(T number) : value(static_cast<long double>(number)), dtype(detail::dtype_of<T>()) {}

  long double value;
  DType dtype;
};

/// A number, or braces around any count of such lists: `7`, `{1, 2}` or `{{1, 2}, {3, 4}}`. It is only for parameters,
/// because it does not own what is in the braces.
struct NumberList {
  template <NumberOrBool T>
  NumberList(T one) : number(one) {}
  NumberList(std::initializer_list<NumberList> list) : items(list) {}

  std::optional<TypedNumber> number{};
  std::initializer_list<NumberList> items{};
};

}  // namespace polykern
