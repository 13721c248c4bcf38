#include "ir/js/lower/builtins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <span>

#include "ir/evaluate.hpp"
#include "ir/js/lower/atomics.hpp"
#include "ir/js/lower/variable.hpp"
#include "ir/js/problem.hpp"

namespace polykern::ir::js {
namespace {

using Limits = std::numeric_limits<double>;

const std::map<std::string_view, double>& constants() {
  static const std::map<std::string_view, double> kConstants{
      {"NaN", Limits::quiet_NaN()},
      {"Infinity", Limits::infinity()},
      {"Math.E", std::numbers::e},
      {"Math.PI", std::numbers::pi},
      {"Math.LN2", std::numbers::ln2},
      {"Math.LN10", std::numbers::ln10},
      {"Math.LOG2E", std::numbers::log2e},
      {"Math.LOG10E", std::numbers::log10e},
      {"Math.SQRT2", std::numbers::sqrt2},
      {"Math.SQRT1_2", std::numbers::sqrt2 / 2},
      {"Number.NaN", Limits::quiet_NaN()},
      {"Number.POSITIVE_INFINITY", Limits::infinity()},
      {"Number.NEGATIVE_INFINITY", -Limits::infinity()},
      {"Number.EPSILON", Limits::epsilon()},
      {"Number.MAX_VALUE", Limits::max()},
      {"Number.MIN_VALUE", Limits::denorm_min()},
      {"Number.MAX_SAFE_INTEGER", kMaxWhole - 1},
      {"Number.MIN_SAFE_INTEGER", 1 - kMaxWhole},
  };
  return kConstants;
}

const std::map<std::string_view, Storage>& constructors() {
  static const std::map<std::string_view, Storage> kConstructors{
      {"Array", Storage::any},        {"Float64Array", Storage::f64},
      {"Float32Array", Storage::f32}, {"Int32Array", Storage::i32},
      {"Uint32Array", Storage::u32},  {"Int16Array", Storage::i16},
      {"Uint16Array", Storage::u16},  {"Int8Array", Storage::i8},
      {"Uint8Array", Storage::u8},    {"Uint8ClampedArray", Storage::u8_clamped},
  };
  return kConstructors;
}

struct Call {
  Builder& builder;
  Operators& operators;
  RandomStream& random;
  std::span<const Primitive> arguments;

  [[nodiscard]] Value operator[](std::size_t index) const { return operators.number(arguments[index]); }
  /// `Number.isNaN` and its kin do not convert their argument.
  [[nodiscard]] Value of_a_number(Value holds) const {
    return builder.apply(Op::bit_and, {operators.has_tag(arguments[0], Tag::number), holds});
  }
};

struct NumberFunction {
  std::size_t arguments;
  std::function<Value(const Call&)> lower;
};

NumberFunction unary(Op op) {
  return {1, [op](const Call& call) { return call.builder.apply(op, {call[0]}); }};
}

Value fold_arguments(const Call& call, Op op, double of_none) {
  if (call.arguments.empty()) return call.operators.literal(of_none);
  Value result = op == Op::hypot && call.arguments.size() == 1 ? call.builder.apply(Op::abs, {call[0]}) : call[0];
  for (std::size_t index = 1; index < call.arguments.size(); ++index)
    result = call.builder.apply(op, {result, call[index]});
  return result;
}

Value is_nan(const Call& call) { return call.builder.apply(Op::ne, {call[0], call[0]}); }

Value is_below(const Call& call, double limit) {
  return call.builder.apply(Op::lt, {call.builder.apply(Op::abs, {call[0]}), call.operators.literal(limit)});
}

Value is_integer_below(const Call& call, double limit) {
  const Value whole = call.builder.apply(Op::eq, {call.builder.apply(Op::trunc, {call[0]}), call[0]});
  return call.of_a_number(call.builder.apply(Op::bit_and, {whole, is_below(call, limit)}));
}

Value imul(const Call& call) {
  return call.builder.apply(Op::mul, {call.operators.int32(call[0]), call.operators.int32(call[1])});
}

const std::map<std::string_view, NumberFunction>& functions() {
  static const std::map<std::string_view, NumberFunction> kFunctions{
      {"Math.abs", unary(Op::abs)},
      {"Math.acos", unary(Op::acos)},
      {"Math.acosh", unary(Op::acosh)},
      {"Math.asin", unary(Op::asin)},
      {"Math.asinh", unary(Op::asinh)},
      {"Math.atan", unary(Op::atan)},
      {"Math.atanh", unary(Op::atanh)},
      {"Math.cbrt", unary(Op::cbrt)},
      {"Math.ceil", unary(Op::ceil)},
      {"Math.cos", unary(Op::cos)},
      {"Math.cosh", unary(Op::cosh)},
      {"Math.exp", unary(Op::exp)},
      {"Math.expm1", unary(Op::expm1)},
      {"Math.floor", unary(Op::floor)},
      {"Math.fround", unary(Op::fround)},
      {"Math.log", unary(Op::log)},
      {"Math.log10", unary(Op::log10)},
      {"Math.log1p", unary(Op::log1p)},
      {"Math.log2", unary(Op::log2)},
      {"Math.round", unary(Op::round)},
      {"Math.sign", unary(Op::sign)},
      {"Math.sin", unary(Op::sin)},
      {"Math.sinh", unary(Op::sinh)},
      {"Math.sqrt", unary(Op::sqrt)},
      {"Math.tan", unary(Op::tan)},
      {"Math.tanh", unary(Op::tanh)},
      {"Math.trunc", unary(Op::trunc)},
      {"Math.atan2", {2, [](const Call& call) { return call.builder.apply(Op::atan2, {call[0], call[1]}); }}},
      {"Math.pow", {2, [](const Call& call) { return call.builder.apply(Op::pow, {call[0], call[1]}); }}},
      {"Math.imul", {2, imul}},
      {"Math.random", {0, [](const Call& call) { return call.random.next(); }}},
      {"Math.clz32",
       {1, [](const Call& call) { return call.builder.apply(Op::clz, {call.operators.int32(call[0])}); }}},
      {"Math.min", {0, [](const Call& call) { return fold_arguments(call, Op::min, Limits::infinity()); }}},
      {"Math.max", {0, [](const Call& call) { return fold_arguments(call, Op::max, -Limits::infinity()); }}},
      {"Math.hypot", {0, [](const Call& call) { return fold_arguments(call, Op::hypot, 0); }}},
      {"isNaN", {1, is_nan}},
      {"isFinite", {1, [](const Call& call) { return is_below(call, Limits::infinity()); }}},
      {"Number", {1, [](const Call& call) { return call[0]; }}},
      {"Boolean", {1, [](const Call& call) { return call.operators.truth(call.arguments[0]); }}},
      {"Number.isNaN", {1, [](const Call& call) { return call.of_a_number(is_nan(call)); }}},
      {"Number.isFinite", {1, [](const Call& call) { return call.of_a_number(is_below(call, Limits::infinity())); }}},
      {"Number.isInteger", {1, [](const Call& call) { return is_integer_below(call, Limits::infinity()); }}},
      {"Number.isSafeInteger", {1, [](const Call& call) { return is_integer_below(call, kMaxWhole); }}},
  };
  return kFunctions;
}

bool is_atomics_name(std::string_view name) {
  return name.starts_with("Atomics.") && std::ranges::count(atomics_names(), name) > 0;
}

void require_numbers(const Workshop& shop, const std::string& name, std::span<const Term> arguments) {
  for (const Term& argument : arguments) {
    if (argument.as<Primitive>() != nullptr) continue;
    throw Problem(shop.builder.position(),
                  fmt::format("{} takes numbers, and is given {}", backquoted(name), kind_of(argument)),
                  "pass its elements one by one");
  }
}

Term construct(Workshop& shop, const std::string& name, Storage storage, std::vector<Term> arguments) {
  if (storage == Storage::any && (arguments.size() != 1 || arguments[0].is_array()))
    return shop.arrays.locals().gather(std::move(arguments));
  if (arguments.size() != 1)
    throw Problem(shop.builder.position(), backquoted(name) + " takes one argument", "give it a size or an array");
  if (arguments[0].is_array()) {
    std::vector<Term> elements = shop.arrays.elements(arguments[0]);
    require_numbers(shop, name, elements);
    return shop.arrays.locals().gather(std::move(elements), storage);
  }
  require_numbers(shop, name, arguments);
  const auto size = shop.operators.known(shop.operators.number(*arguments[0].as<Primitive>()));
  if (!size) {
    throw Problem(shop.builder.position(), "the size of a local array must be known at compile time",
                  "use a literal, a constant or a `const` made from those, large enough for any data");
  }
  if (!is_whole(*size) || *size < 0)
    throw Problem(shop.builder.position(), fmt::format("{} is not a size for an array", *size), "round it");
  return {
      shop.arrays.locals().make(static_cast<std::uint32_t>(std::min<double>(*size, kMaxLocalElements + 1)), storage)};
}

}  // namespace

bool is_builtin_name(std::string_view name) {
  return name == "undefined" || name == "Math" || name == "Atomics" || is_atomics_name(name) ||
         constants().contains(name) || constructors().contains(name) || functions().contains(name);
}

Term builtin_value(Workshop& shop, const std::string& name) {
  if (name == "undefined") return {shop.operators.undefined()};
  if (name == "Number.EPSILON" && !shop.builder.outline().doubles) {
    throw Problem(shop.builder.position(), "`Number.EPSILON` is the step of a double, and is lost in float32",
                  "write 2 ** -23, which is the step of a float32, or set `precision` to double");
  }
  if (const auto found = constants().find(name); found != constants().end())
    return {shop.operators.of(shop.operators.literal(found->second))};
  if (is_builtin_name(name)) return {Builtin{name}};
  std::vector<std::string_view> names = atomics_names();
  for (const auto& [known, value] : constants()) names.push_back(known);
  for (const auto& [known, function] : functions()) names.push_back(known);
  throw Problem(shop.builder.position(), backquoted(name) + " is not part of the kernel language",
                suggestion(name, names, "write it as a helper"));
}

Term call_builtin(Workshop& shop, const std::string& name, std::vector<Term> arguments) {
  if (const auto found = constructors().find(name); found != constructors().end())
    return construct(shop, name, found->second, std::move(arguments));
  if (is_atomics_name(name)) return call_atomics(shop, name, arguments);
  const auto found = functions().find(name);
  if (found == functions().end())
    throw Problem(shop.builder.position(), backquoted(name) + " is not a function", "name one of its members");
  if (arguments.size() < found->second.arguments) {
    throw Problem(shop.builder.position(), fmt::format("{} is given too few arguments", backquoted(name)),
                  fmt::format("it takes {}", found->second.arguments));
  }
  require_numbers(shop, name, arguments);
  std::vector<Primitive> primitives;
  primitives.reserve(arguments.size());
  for (const Term& argument : arguments) primitives.push_back(*argument.as<Primitive>());
  return {shop.operators.of(found->second.lower({shop.builder, shop.operators, shop.random, primitives}))};
}

}  // namespace polykern::ir::js
