#include "core/ops/checked.hpp"

#include <cmath>

#include "core/ops/common/operands.hpp"
#include "core/ops/reduce/reductions.hpp"

namespace polykern::core::ops {

ResultArithmetic::ResultArithmetic(std::span<const Argument> operands, double most) : result(real_for(operands)) {
  if (std::isnan(most) || most <= kMaxWholeInFloat) return;
  result = most <= INT32_MAX ? Element::i32 : Element::i64;
  checked = most >= 0x1.ffffp62;  // A little below 2^63, since the bound was rounded on its way.
}

CheckedTerm CheckedTerm::of(Term x, Element result) {
  return {x.to(value_type(result)), x.to(Type::f32), abs(x.to(Type::f32))};
}

void CheckedTerm::emit(KernelWriter& writer, const ResultArithmetic& arithmetic, Term steps) const {
  writer.emit(arithmetic.result, value);
  if (!arithmetic.checked) return;
  // A value that wrapped is off by 2^64 or more. Each step puts the estimate off by 2^-23 of the size at most.
  const Term fits = (abs(estimate - value.to(Type::f32)) < 0x1p63) & (size * steps.to(Type::f32) < 0x1p85);
  writer.emit(Element::i32, select(fits, writer.whole(0), 1));
}

CheckedTerm operator+(const CheckedTerm& a, const CheckedTerm& b) {
  return {a.value + b.value, a.estimate + b.estimate, a.size + b.size};
}

CheckedTerm operator*(const CheckedTerm& a, const CheckedTerm& b) {
  return {a.value * b.value, a.estimate * b.estimate, a.size * b.size};
}

Tensor checked_result(std::string_view operation, const std::vector<Tensor>& outputs) {
  if (outputs.size() > 1) {
    as_one_step(outputs[1], outputs[1].shape(), DType::i32, [operation](const Tensor& flags) {
      require_no_overflow(operation, flags, DType::i64);
      return flags;
    });
  }
  return outputs.front();
}

}  // namespace polykern::core::ops
