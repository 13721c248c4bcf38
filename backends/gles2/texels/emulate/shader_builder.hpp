// Where the formulas of this folder put their instructions, and how they keep a driver's optimiser off them.
//
// ESSL 1.00 has no `precise`. Drivers regroup sums and products, fold `x - x`, `x * 0` and `x != x`, and turn
// `!(a < b)` into `a >= b`. They cannot see through a uniform, though, so multiplying by one that holds 1, or adding
// one that holds -0, ends what they can regroup and changes no value. That is an optimisation barrier, and the value
// behind it is opaque.
#pragma once

#include <span>

#include "backends/gles2/texels/emulate/target.hpp"
#include "backends/gles2/texels/emulate/uniforms.hpp"
#include "ir/term.hpp"

namespace polykern::gles2::texels {

struct ShaderBuilder {
  ir::Builder* builder = nullptr;
  Uniforms* uniforms = nullptr;
  const DriverTraits* driver = nullptr;

  [[nodiscard]] ir::Term term(ir::Value value) const { return ir::term(*builder, value); }
  [[nodiscard]] ir::Term number(double value) const { return term(builder->constant(ir::Type::f32, value)); }
  [[nodiscard]] ir::Term uniform(const Uniform& uniform, ir::Scalar declared = {}) const {
    return term(read_uniform(*builder, *uniforms, uniform, declared));
  }
  /// A constant that the driver does not know.
  [[nodiscard]] ir::Term opaque(double value) const {
    return uniform({.value = ir::Constant::of(ir::Type::f32, value)});
  }

  /// For a sum, whose terms the driver then cannot regroup with any others.
  [[nodiscard]] ir::Term opaque_sum(ir::Term x) const { return x * opaque(1); }
  /// For the second term of a sum. If both had one factor, a driver could take it out and reach the terms behind.
  [[nodiscard]] ir::Term opaque_second_term(ir::Term x) const {
    return x * uniform({.index = 1, .value = ir::Constant::of(ir::Type::f32, 1)});
  }
  /// For a product, whose factors it then cannot regroup.
  [[nodiscard]] ir::Term opaque_product(ir::Term x) const { return x + opaque(-0.0); }
  /// Shares no factor with any other value. NVIDIA would make `x * (1 - 1)` of `x - x`, which is -0 for a negative x.
  [[nodiscard]] ir::Term opaque_factors(ir::Term x) const {
    return x + uniform({.index = 1, .value = ir::Constant::of(ir::Type::f32, -0.0)});
  }
  /// gl_FragColor is only mediump. Mesa takes that as leave to narrow a variable that goes straight there, but no
  /// product. So every float leaves as a product, as those of the probe do.
  [[nodiscard]] ir::Term opaque_output(ir::Term x) const { return opaque_sum(x); }
  /// Whether neither is NaN.
  [[nodiscard]] ir::Term ordered(ir::Term a, ir::Term b) const {
    // The sum is NaN only if a term is, and a driver that flushes subnormals has done so on both sides of the test.
    const ir::Term size = abs(a) + abs(b);
    return equal(opaque_sum(size), size);
  }
  [[nodiscard]] ir::Term is_number(ir::Term x) const { return ordered(x, opaque(0)); }
  /// True for -0 too. Either for NaN.
  [[nodiscard]] ir::Term is_signed(ir::Term x) const { return (x < 0) | (opaque(1) / x < 0); }
  [[nodiscard]] ir::Term negated_if(ir::Term condition, ir::Term x) const {
    return x * select(condition, opaque(-1), opaque(1));
  }
};

/// `values[index - first]`, by comparisons alone. An index out of range gives the nearer end.
inline ir::Term choose(ir::Term index, std::span<const ir::Term> values, std::size_t first = 0) {
  if (values.size() == 1) return values[0];
  const std::size_t half = values.size() / 2;
  const ir::Term lower = choose(index, values.first(half), first);
  const ir::Term upper = choose(index, values.subspan(half), first + half);
  return select(index < static_cast<double>(first + half), lower, upper);
}

}  // namespace polykern::gles2::texels
