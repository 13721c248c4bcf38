// The arguments that a kernel in C++ changes. Out of range, a write does nothing, and a read or an atomic gives 0.
#pragma once

#include <polykern/lambda/aggregate.hpp>
#include <polykern/lambda/arrays.hpp>

namespace polykern {

namespace detail {

/// `operation` is the name of an atomic in the IR.
template <typename T, Operand... As>
auto atomic(std::string_view operation, trace::Where where, const Reference<T>& element, const As&... values) {
  static_assert((!kNarrows<TypeOf<As>, T> && ...),
                "this would lose part of the value: convert it first, as with Int(...)");
  return Value<Promoted<T>>(trace::atomic(operation, element.place().variable, {handle_of(values)...}, where));
}

}  // namespace detail

/// A tensor argument that the kernel may change, or a row of one. It is what `Settings::writable` makes of a parameter
/// in JavaScript. Elements of 8 and 16 bits are read as `Int`, and wrap when they are written.
template <Number T, std::size_t Rank>
  requires(Rank > 0 && Rank <= Shape::kMaxRank)
class InOut : public detail::bases::ArgumentView<InOut<T, Rank>> {
 public:
  explicit InOut(detail::Row row) : detail::bases::ArgumentView<InOut>(std::move(row)) {}
  InOut(const InOut&) = default;
  InOut& operator=(const InOut&) & = default;
  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  void operator=(const InOut& /*row*/) && { detail::refuse_row_assignment<InOut>(); }

  /// These change each element of the row or block, which must have the shape that a result of this type would give.
  template <detail::Aggregate A>
  void operator=(const A& whole) const {  // NOLINT(misc-unconventional-assign-operator)
    change_each(whole, [](auto& element, const auto& value) { element = value; });
  }
  template <detail::Aggregate A>
  void operator+=(const A& whole) const {
    change_each(whole, [](auto& element, const auto& value) { element += value; });
  }
  template <detail::Aggregate A>
  void operator-=(const A& whole) const {
    change_each(whole, [](auto& element, const auto& value) { element -= value; });
  }

  /// A row, which names the tensor's own elements; or on the last axis a reference to an element.
  decltype(auto) operator[](const detail::Index& index) const {
    const detail::Row inner = this->row_.at(index.given);
    if constexpr (Rank > 1) {
      return InOut<T, Rank - 1>(inner);
    } else {
      using Element = Var<detail::Canonical<T>>;
      return detail::lasting<Element>(detail::Place{detail::trace::element(inner.input, inner.indices, index.where)});
    }
  }

 private:
  template <typename A, typename Change>
  void change_each(const A& whole, const Change& change) const {
    using Held = detail::Promoted<detail::Canonical<T>>;
    const detail::trace::Components components = detail::components_of<Held>(whole);
    auto next = components.values.begin();
    detail::for_each_element(*this, components.shape, {}, [&](auto& element) {
      change(element, Value<Held>(detail::trace::convert(detail::traced_type<Held>(), *next++)));
    });
  }
};

/// Each changes an element in one step, which no other cell can come between, and gives the value that it had.
template <typename T>
auto atomic_add(const Reference<T>& element, const detail::Operand auto& value,
                std::source_location where = std::source_location::current()) {
  return detail::atomic("add", where, element, value);
}
template <typename T>
auto atomic_min(const Reference<T>& element, const detail::Operand auto& value,
                std::source_location where = std::source_location::current()) {
  return detail::atomic("min", where, element, value);
}
template <typename T>
auto atomic_max(const Reference<T>& element, const detail::Operand auto& value,
                std::source_location where = std::source_location::current()) {
  return detail::atomic("max", where, element, value);
}
template <std::integral T>
auto atomic_and(const Reference<T>& element, const detail::Operand auto& bits,
                std::source_location where = std::source_location::current()) {
  return detail::atomic("bit_and", where, element, bits);
}
template <std::integral T>
auto atomic_or(const Reference<T>& element, const detail::Operand auto& bits,
               std::source_location where = std::source_location::current()) {
  return detail::atomic("bit_or", where, element, bits);
}
template <std::integral T>
auto atomic_xor(const Reference<T>& element, const detail::Operand auto& bits,
                std::source_location where = std::source_location::current()) {
  return detail::atomic("bit_xor", where, element, bits);
}
template <typename T>
auto atomic_exchange(const Reference<T>& element, const detail::Operand auto& value,
                     std::source_location where = std::source_location::current()) {
  return detail::atomic("exchange", where, element, value);
}

/// Stores `value` only if the element has the bits of `expected`.
template <typename T>
auto atomic_compare_exchange(const Reference<T>& element, const detail::Operand auto& expected,
                             const detail::Operand auto& value,
                             std::source_location where = std::source_location::current()) {
  return detail::atomic("compare_exchange", where, element, expected, value);
}

}  // namespace polykern
