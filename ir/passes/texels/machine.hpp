// Where the formulas of this folder put their instructions, and how they keep a driver's optimiser off them.
//
// ESSL 1.00 has no `precise`. Drivers regroup sums and products, fold `x - x`, `x * 0` and `x != x`, and turn
// `!(a < b)` into `a >= b`. They cannot see through a uniform, though, so multiplying by one that holds 1, or adding
// one that holds -0, ends what they can regroup and changes no value.
#pragma once

#include <span>

#include "ir/passes/texels/target.hpp"
#include "ir/passes/texels/uniforms.hpp"
#include "ir/term.hpp"

namespace polykern::ir::texels {

struct Machine {
  Builder* builder = nullptr;
  Uniforms* uniforms = nullptr;
  const Driver* driver = nullptr;

  [[nodiscard]] Term term(Value value) const { return {.builder = builder, .value = value}; }
  [[nodiscard]] Term number(double value) const { return term(builder->constant(Type::f32, value)); }
  [[nodiscard]] Term uniform(const Uniform& uniform, Scalar declared = {}) const {
    return term(read_uniform(*builder, *uniforms, uniform, declared));
  }
  /// A constant that the driver does not know.
  [[nodiscard]] Term opaque(double value) const { return uniform({.value = Constant::of(Type::f32, value)}); }

  [[nodiscard]] Term end_sum(Term x) const { return x * opaque(1); }
  /// For the second term of a sum. If both had one factor, a driver could take it out and reach the terms behind.
  [[nodiscard]] Term end_other_sum(Term x) const {
    return x * uniform({.index = 1, .value = Constant::of(Type::f32, 1)});
  }
  [[nodiscard]] Term end_product(Term x) const { return x + opaque(-0.0); }
  /// Shares no factor with any other value. NVIDIA would make `x * (1 - 1)` of `x - x`, which is -0 for a negative x.
  [[nodiscard]] Term set_apart(Term x) const {
    return x + uniform({.index = 1, .value = Constant::of(Type::f32, -0.0)});
  }
  /// gl_FragColor is only mediump. Mesa takes that as leave to narrow a variable that goes straight there, but no
  /// product. So every float leaves as a product, as those of the probe do.
  [[nodiscard]] Term end_output(Term x) const { return end_sum(x); }
  /// Whether neither is NaN.
  [[nodiscard]] Term ordered(Term a, Term b) const;
  [[nodiscard]] Term is_number(Term x) const { return ordered(x, opaque(0)); }
  /// True for -0 too. Either for NaN.
  [[nodiscard]] Term is_signed(Term x) const { return (x < 0) | (opaque(1) / x < 0); }
  [[nodiscard]] Term negated_if(Term condition, Term x) const { return x * select(condition, opaque(-1), opaque(1)); }
};

/// `values[index]`, by comparisons alone. An index out of range gives the nearer end.
Term choose(Term index, std::span<const Term> values);

}  // namespace polykern::ir::texels
