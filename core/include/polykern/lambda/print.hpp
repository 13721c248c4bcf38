// Printing from a kernel in C++, under the setting `debug`.
#pragma once

#include <polykern/lambda/aggregate.hpp>
#include <polykern/lambda/maths.hpp>

#include <string_view>

namespace polykern {

namespace detail {

template <typename A>
concept Text = std::convertible_to<const A&, std::string_view>;

template <typename A>
concept Printable = Text<A> || Operand<A> || Aggregate<A>;

template <typename A>
trace::Printed printed(const A& object) {
  using enum trace::Printed::Kind;
  if constexpr (Text<A>) {
    return {.kind = text, .characters = object};
  } else if constexpr (std::same_as<A, char>) {
    return {.kind = text, .characters = {&object, 1}};
  } else if constexpr (Operand<A>) {
    return {.kind = value, .handle = handle_of(object)};
  } else {
    static_assert(Aggregate<A>, "print takes strings, values, and arrays or structs of them");
    trace::Printed whole{.kind = Listed<Plain<A>> ? list : members};
    for_each_part<Plain<A>>(object, [&](const auto& part) { whole.parts.push_back(printed(part)); });
    return whole;
  }
}

}  // namespace detail

namespace detail::by_name {

/// Under `debug`, writes a line to standard output each time that a cell comes here. Otherwise it does nothing. The
/// arguments are separated by spaces, but a string that comes first takes one of them for each `{}` in it.
template <detail::Printable... As>
void print(const As&... arguments) {
  if (detail::trace::prints()) detail::trace::print({detail::printed(arguments)...});
}

}  // namespace detail::by_name

}  // namespace polykern
