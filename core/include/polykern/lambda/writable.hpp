// The arguments that a kernel in C++ changes. Out of range, a write does nothing, and a read or an atomic gives 0.
#pragma once

#include <polykern/lambda/arrays.hpp>

namespace polykern {

namespace detail {

/// An element of an `InOut`. Reading it gives what it holds at that moment.
template <Primitive T>
class Element : public Reference<T> {
 public:
  explicit Element(trace::Handle place) : Reference<T>(place, std::nullopt), place_(place) {}
  Element(const Element&) = default;
  Element& operator=(const Element& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    Reference<T>::operator=(other);
    return *this;
  }
  using Reference<T>::operator=;

  /// `operation` is the name of an atomic in the IR.
  template <Operand... As>
  [[nodiscard]] Value<T> atomic(std::string_view operation, const As&... values) const {
    static_assert((!kNarrows<TypeOf<As>, T> && ...),
                  "this would lose part of the value: convert it first, as with Int(...)");
    return Value<T>(trace::atomic(operation, place_, {handle_as<T>(values)...}));
  }

 private:
  trace::Handle place_;
};

}  // namespace detail

/// A tensor argument that the kernel may change, or a row of one. It is what `Settings::writable` makes of a parameter
/// in JavaScript. Elements of 8 and 16 bits are read as `Int`, and wrap when they are written.
template <Number T, std::size_t Rank>
  requires((sizeof(T) <= sizeof(float) || std::floating_point<T>) && Rank > 0 && Rank <= Shape::kMaxRank)
class InOut {
 public:
  explicit InOut(detail::Row row) : row_(std::move(row)) {}

  /// A row, or on the last axis an element.
  auto operator[](const detail::Index& index) const {
    const detail::Row inner = row_.at(index.value);
    if constexpr (Rank > 1) {
      return InOut<T, Rank - 1>(inner);
    } else {
      return detail::Element<std::conditional_t<std::floating_point<T>, T, detail::TypeOf<T>>>(
          detail::trace::element(inner.input, inner.indices, index.where));
    }
  }

  /// Axis 0 is the outermost.
  [[nodiscard]] Int size(std::size_t axis = 0, std::source_location where = std::source_location::current()) const {
    return row_.size(axis, where);
  }

 private:
  detail::Row row_;
};

/// Each changes an element in one step, which no other cell can come between, and gives the value that it had.
template <typename T>
Value<T> atomic_add(const detail::Element<T>& element, const detail::Operand auto& value) {
  return element.atomic("add", value);
}
template <typename T>
Value<T> atomic_min(const detail::Element<T>& element, const detail::Operand auto& value) {
  return element.atomic("min", value);
}
template <typename T>
Value<T> atomic_max(const detail::Element<T>& element, const detail::Operand auto& value) {
  return element.atomic("max", value);
}
template <std::integral T>
Value<T> atomic_and(const detail::Element<T>& element, const detail::Operand auto& bits) {
  return element.atomic("bit_and", bits);
}
template <std::integral T>
Value<T> atomic_or(const detail::Element<T>& element, const detail::Operand auto& bits) {
  return element.atomic("bit_or", bits);
}
template <std::integral T>
Value<T> atomic_xor(const detail::Element<T>& element, const detail::Operand auto& bits) {
  return element.atomic("bit_xor", bits);
}
template <typename T>
Value<T> atomic_exchange(const detail::Element<T>& element, const detail::Operand auto& value) {
  return element.atomic("exchange", value);
}

/// Stores `value` only if the element has the bits of `expected`.
template <typename T>
Value<T> atomic_compare_exchange(const detail::Element<T>& element, const detail::Operand auto& expected,
                                 const detail::Operand auto& value) {
  return element.atomic("compare_exchange", expected, value);
}

}  // namespace polykern
