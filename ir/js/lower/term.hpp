// What a JavaScript expression stands for while a kernel is lowered. Only numbers and booleans exist when it runs.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "ir/js/syntax/tree.hpp"
#include "ir/kernel.hpp"

namespace polykern::ir::js {

/// What `===` tells apart. A number is 0, so that a tag which is never anything else vanishes as a slot of zeros.
enum class Tag : std::uint8_t { number, boolean, undefined };

struct Primitive {
  Value value{};  ///< A boolean, or a number: 0 or 1 for a boolean that is stored, NaN for undefined.
  Value tag{};    ///< An i32 `Tag`.
  Value truth{};  ///< If set, its truthiness, in the shape that the range analysis can follow.
  /// If set, whether it was read where an array has no element. It is then 0, but a test for undefined holds.
  Value absent{};
};

/// A tensor argument or constant, or a row of one.
struct TensorView {
  std::uint32_t input = 0;
  std::vector<Value> indices{};
};

struct LocalArray;

/// A local array, or a row of one.
struct LocalView {
  std::shared_ptr<LocalArray> array{};
  std::size_t depth = 0;  ///< How many indices lead here.
  Value place{};          ///< Which of the rows at that depth; out of range if an index was.
  bool shifting = false;  ///< An assignment may put another array in this one's place.
};

struct Term;

/// An array whose elements are not all alike, such as `[position, hit]`. It cannot be written to.
struct Tuple {
  std::vector<Term> elements;
};

/// One of several arrays, picked while the kernel runs.
struct Choice {
  Value selector{};  ///< A number.
  std::vector<Term> options;
};

struct Function {
  const Node* node = nullptr;
};

/// `this`, `Math`, `Math.sin` and the like, by their full names.
struct Builtin {
  std::string name{};
  const External* external = nullptr;
};

struct Term {
  std::variant<Primitive, TensorView, LocalView, Tuple, Choice, Function, Builtin> form{};
  /// For an array from a variable that may still be undefined: whether it is not.
  Value defined{};

  template <typename Form>
  [[nodiscard]] const Form* as() const {
    return std::get_if<Form>(&form);
  }
  [[nodiscard]] bool is_array() const {
    return as<Primitive>() == nullptr && as<Function>() == nullptr && as<Builtin>() == nullptr;
  }
};

/// "a number", "an array" and so on, for messages.
inline std::string kind_of(const Term& term) {
  if (term.as<Primitive>() != nullptr) return "a number";
  if (const auto* builtin = term.as<Builtin>()) return "`" + builtin->name + "`";
  return term.is_array() ? "an array" : "a function";
}

}  // namespace polykern::ir::js
