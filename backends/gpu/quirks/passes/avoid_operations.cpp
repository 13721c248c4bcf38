// Three operations that some drivers get wrong, each in terms of others.
//
//   %1 = trunc f64 %0        =>      %1 = select (lt %0, 0), (ceil %0), (floor %0)
//   %1 = convert i64 %0      =>      %1 = sub (convert i64 (add (convert u32 %0), 2^31)), 2^31
//   %1 = abs i32 %0          =>      %2 = max %0, 1 - 2^31;  %1 = add (abs %2), (sub %2, %0)
#include "backends/gpu/quirks/passes/passes.hpp"

#include <optional>

#include "ir/analysis/ranges.hpp"
#include "ir/features.hpp"

namespace polykern::gpu {

using namespace ir;

Kernel avoid_f64_trunc(const Kernel& kernel) {
  if (!features_of(kernel).f64) return kernel;
  return expand(kernel, Fma::absent, [](const Instruction& call, const std::vector<Term>& x) -> std::optional<Term> {
    if (call.op != Op::trunc || call.result.type != Type::f64) return std::nullopt;
    return select(x[0] < 0, x[0].apply(Op::ceil), x[0].apply(Op::floor));
  });
}

Kernel avoid_sign_extension(const Kernel& kernel) {
  if (!features_of(kernel).i64) return kernel;
  return expand(kernel, Fma::absent, [](const Instruction& cast, const std::vector<Term>& x) -> std::optional<Term> {
    if (cast.op != Op::convert || x[0].type() != Type::i32 || !is_integer64(cast.result.type)) return std::nullopt;
    return ((x[0].to(Type::u32) + 0x1p31).to(Type::i64) - 0x1p31).to(cast.result.type);
  });
}

// The driver also finds `abs` in a plain choice between a number and its negation.
Kernel avoid_abs_of_least(const Kernel& kernel) {
  std::optional<Ranges> ranges;
  return expand(kernel, Fma::absent, [&](const Instruction& call, const std::vector<Term>& x) -> std::optional<Term> {
    const Type type = call.result.type;
    if (call.op != Op::abs || !is_integer(type) || is_unsigned(type)) return std::nullopt;
    if (!ranges) ranges.emplace(kernel);
    const std::int64_t least = bounds_of(type).low;
    if (ranges->at(call, 0).low > least) return std::nullopt;
    const Term raised = greater(x[0], x[0].with(x[0].builder->constant(Constant::of_integer(type, least + 1))));
    return abs(raised) + (raised - x[0]);
  });
}

}  // namespace polykern::gpu
