#include "core/export/js_integers.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/analysis/ranges.hpp"
#include "ir/rewriter.hpp"

namespace polykern::core {
namespace {

using ir::Op;
using ir::Type;

/// The bounds are doubles themselves, so one of 2^53 may have been rounded.
bool is_safe(const ir::Interval& values) { return values.within(1 - ir::kMaxWhole, ir::kMaxWhole - 1); }

class SafeIntegers : public ir::Rewriter {
 public:
  explicit SafeIntegers(const ir::Kernel& kernel) : Rewriter(kernel), ranges_(kernel), doubles_(kernel.value_count) {}

 protected:
  void rewrite(const ir::Instruction& instruction) override {
    const ir::Value result = instruction.result;
    const bool converts = instruction.op == Op::convert;
    if (converts && doubles_[instruction.operands[0].id] && !is_integer64(result.type))
      return replace(result, converted(result.type, doubles_[instruction.operands[0].id]));
    if (!is_exact_in_f64(instruction)) {
      copy(instruction);
      if (converts && result.type == Type::i64 && is_integer(instruction.operands[0].type) &&
          !is_integer64(instruction.operands[0].type))
        doubles_[result.id] = builder().convert(Type::f64, mapped(instruction.operands[0]));
      return;
    }
    std::vector<ir::Value> operands = instruction.operands;
    for (ir::Value& operand : operands) operand = operand.type == Type::i64 ? as_double(operand) : mapped(operand);
    ir::Value value = builder().apply(instruction.op, std::move(operands));
    if (result.type != Type::i64) return replace(result, value);
    if (instruction.op == Op::div) value = builder().apply(Op::trunc, {value});
    doubles_[result.id] = value;
    replace(result, builder().convert(Type::i64, value));
  }

 private:
  [[nodiscard]] bool is_exact_in_f64(const ir::Instruction& instruction) const {
    constexpr std::array kOps{Op::add, Op::sub, Op::mul, Op::div, Op::rem, Op::neg, Op::abs,
                              Op::min, Op::max, Op::eq,  Op::ne,  Op::lt,  Op::le,  Op::select};
    const Op op = instruction.op;
    if (std::ranges::count(kOps, op) == 0 || instruction.operands.back().type != Type::i64) return false;
    if ((op == Op::div || op == Op::rem) && ranges_.interval_of(instruction.operands[1]).zero) return false;
    const auto holds = [&](ir::Value value) { return is_safe(ranges_.interval_of(value)); };
    return holds(instruction.result) && std::ranges::all_of(instruction.operands, holds);
  }

  ir::Value as_double(ir::Value old_value) {
    const ir::Value known = doubles_[old_value.id];
    return known ? known : builder().convert(Type::f64, mapped(old_value));
  }

  ir::Value converted(Type type, ir::Value whole) {
    // An integer has no -0, and adding 0 removes it.
    const ir::Value value = is_float(type) ? builder().apply(Op::add, {whole, builder().constant(Type::f64, 0)})
                                           : builder().cast(Op::wrap, Type::i32, whole);
    return builder().convert(type, value);
  }

  ir::Ranges ranges_;
  std::vector<ir::Value> doubles_;  ///< For an i64 of the source, an f64 of the same value, if there is one.
};

}  // namespace

ir::Kernel with_safe_integers_in_f64(const ir::Kernel& kernel) { return SafeIntegers(kernel).run(); }

}  // namespace polykern::core
