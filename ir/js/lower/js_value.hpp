// What a JavaScript expression stands for while a kernel is lowered. Only numbers and booleans exist when it runs.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "ir/frontend/sampling.hpp"
#include "ir/js/syntax/tree.hpp"
#include "ir/kernel.hpp"

namespace polykern::ir::js {

/// What `===` tells apart. A number is 0, so that a tag which is never anything else vanishes as a slot of zeros.
enum class TypeTag : std::uint8_t { number, boolean, undefined };

struct Primitive {
  Value value{};  ///< A boolean, or a number: 0 or 1 for a boolean that is stored, NaN for undefined.
  Value tag{};    ///< An i32 `TypeTag`.
  Value truth{};  ///< If set, its truthiness, in the shape that the range analysis can follow.
  /// If set, whether it was read where an array has no element. It is then 0, but a test for undefined holds.
  Value absent{};
};

/// A tensor argument or constant, or a row of one.
struct TensorView {
  std::uint32_t input = 0;
  std::vector<Value> indices{};  ///< Where they are in the input, but on a linear axis as they were given.
  std::array<Sampling, kMaxRank> sampling{};
  Value surplus{};  ///< For gpu.js, while a read has more indices to come than axes: the sum of those so far.
};

struct LocalArray;

/// A local array, or a row of one.
struct LocalView {
  std::shared_ptr<LocalArray> array{};
  std::size_t depth = 0;  ///< How many indices lead here.
  Value place{};          ///< Which of the rows at that depth; out of range if an index was.
  bool unpinned = false;  ///< An assignment may put another array in this one's place.
};

struct JsValue;

/// An array whose elements are not all alike, such as `[position, hit]`. It cannot be written to.
struct Tuple {
  std::vector<JsValue> elements;
};

/// One of several arrays, picked while the kernel runs.
struct ArrayChoice {
  Value selector{};  ///< A number.
  std::vector<JsValue> options;
};

struct FunctionValue {
  const Node* node = nullptr;
};

/// `this`, `Math`, `Math.sin` and the like, by their full names.
struct Builtin {
  std::string name{};
  const External* external = nullptr;
};

struct JsValue {
  std::variant<Primitive, TensorView, LocalView, Tuple, ArrayChoice, FunctionValue, Builtin> form{};
  /// For an array from a variable that may still be undefined: whether it is not.
  Value defined{};

  template <typename Form>
  [[nodiscard]] const Form* as() const {
    return std::get_if<Form>(&form);
  }
  template <typename Form>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Form>(form);
  }
  [[nodiscard]] bool is_array() const { return !is<Primitive>() && !is<FunctionValue>() && !is<Builtin>(); }
};

/// "a number", "an array" and so on, for messages.
inline std::string kind_of(const JsValue& value) {
  if (value.is<Primitive>()) return "a number";
  if (const auto* builtin = value.as<Builtin>()) return "`" + builtin->name + "`";
  return value.is_array() ? "an array" : "a function";
}

}  // namespace polykern::ir::js
