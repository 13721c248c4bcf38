// The backends' suite checks that the legalising passes keep a kernel's meaning. These check that they keep it cheap.
#include "backends/gpu/lower/legalize.hpp"

#include "backends/gpu/quirks/passes/passes.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/features.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {

std::vector<Subject> subjects() {
  const auto subject = [](const char* name, std::vector<polykern_option> options) {
    return Subject{name, SIMULATED_GPU, std::move(options), false};
  };
  const char* const nvidia = "rewritten_floats,lost_negations,unsigned_abs,stray_indices";
  return {subject("fused", {}), subject("unfused", {{"quirks", "unfused_fma,inaccurate_exp_log"}}),
          subject("opaque_constants", {{"quirks", nvidia}}),
          subject("opaque_comparisons", {{"quirks", nvidia}, {"comparisons", "1"}})};
}

namespace {

using ir::Element;
using ir::Fma;
using ir::Op;
using ir::Term;

/// A kernel of 100 cells that gives `formula` of its input's cell and its coordinate.
ir::Kernel kernel_of(Element element, const std::function<Term(Term, Term)>& formula, bool relaxed = true) {
  ir::Builder b(outline_for({.grid = {100, 1, 1}, .inputs = {Array::mixed(element, {100})}}, {{element}}));
  b.outline().relaxed = relaxed;
  const Term x{.builder = &b, .value = b.cell(0)};
  const ir::Value cell = b.read(0, {x.value}, ir::Indices::in_range);
  b.emit(0, 0, formula(x.with(cell), x).value);
  return std::move(b).finish();
}

int count_after_legalizing(Op op, const ir::Kernel& kernel) {
  const ir::Kernel legal = gpu::legalize_accesses(gpu::legalize_arithmetic(kernel, {Fma::fused}));
  int count = 0;
  ir::walk(legal.body, [&](const ir::Instruction& instruction) { count += instruction.op == op ? 1 : 0; });
  return count;
}

TEST(Legalize, GuardsOnlyTheIntegerOperationsThatRangesCannotClear) {
  EXPECT_EQ(count_after_legalizing(Op::select, kernel_of(Element::i32, [](Term, Term x) { return 1000 % (x + 1); })),
            0);
  EXPECT_EQ(count_after_legalizing(Op::select, kernel_of(Element::i32, [](Term, Term x) { return 1000 % x; })), 1);
  EXPECT_EQ(count_after_legalizing(Op::bit_and, kernel_of(Element::i32, [](Term a, Term x) { return a << (x / 4); })),
            0);
  EXPECT_EQ(count_after_legalizing(Op::bit_and, kernel_of(Element::i32, [](Term a, Term x) { return a << x; })), 1);
}

TEST(Legalize, FusesAProductOnlyIfRelaxedAndUsedOnce) {
  const auto once = [](Term a, Term) { return 1 + a * a; };
  EXPECT_EQ(count_after_legalizing(Op::fma, kernel_of(Element::f32, once)), 1);
  EXPECT_EQ(count_after_legalizing(Op::fma, kernel_of(Element::f32, once, false)), 0);
  EXPECT_EQ(count_after_legalizing(Op::fma, kernel_of(Element::f64, once)), 0);
  EXPECT_EQ(count_after_legalizing(Op::fma, kernel_of(Element::f32, [](Term a, Term) { return a * a - a * a; })), 0);
}

TEST(Legalize, FusesAProductOnlyWhereItIsNotWrittenToCancel) {
  const auto fused = [](const std::function<Term(Term, Term)>& formula) {
    const auto of_floats = [&](Term a, Term x) { return formula(a, x.to(ir::Type::f32)); };
    return count_after_legalizing(Op::fma, kernel_of(Element::f32, of_floats));
  };
  EXPECT_EQ(fused([](Term a, Term b) { return a * a + b * b; }), 1);
  EXPECT_EQ(fused([](Term a, Term b) { return a * 3 + b * 5 + a * b; }), 2);
  EXPECT_EQ(fused([](Term a, Term b) { return (a - b) * a + (b - 1.5); }), 1);
  EXPECT_EQ(fused([](Term a, Term b) { return 0 - a * b - a * a - b * b; }), 3);
  EXPECT_EQ(fused([](Term a, Term b) { return a - b * 4; }), 1);
  EXPECT_EQ(fused([](Term a, Term b) { return ((a * b - 3) * a + 5) * a - 7; }), 3);

  EXPECT_EQ(fused([](Term a, Term b) { return a * a - b; }), 0);
  EXPECT_EQ(fused([](Term a, Term b) { return a * -3 - b; }), 0);
  EXPECT_EQ(fused([](Term a, Term b) { return -a * a + b; }), 0);
  EXPECT_EQ(fused([](Term a, Term b) { return a - b + a * b; }), 0);
  EXPECT_EQ(fused([](Term a, Term b) { return a * 3 + b * 5; }), 0);
}

TEST(Legalize, NeedsNoDivisionForAConstantDivisorOrAnInverseRoot) {
  EXPECT_EQ(count_after_legalizing(Op::div, kernel_of(Element::f32, [](Term a, Term) { return a / 255; })), 0);
  EXPECT_EQ(
      count_after_legalizing(Op::div, kernel_of(Element::f32, [](Term a, Term) { return 1 / a.apply(Op::sqrt); })), 0);
}

TEST(Legalize, MakesACubeOfTwoProducts) {
  const ir::Kernel cube = kernel_of(Element::f32, [](Term a, Term) { return binary(Op::pow, a, 3); });
  EXPECT_EQ(count_after_legalizing(Op::mul, cube), 2);
  EXPECT_EQ(count_after_legalizing(Op::select, cube), 0);
}

TEST(Legalize, NeedsNoI64ForShapesOfAnySize) {
  ir::Builder b(with_any_shape(outline_for({.inputs = {Array::mixed(Element::f32, {2, 2})}}, {{Element::f32}})));
  b.emit(0, 0, b.read(0, {b.cell(1), b.cell(0)}));
  EXPECT_FALSE(features_of(gpu::legalize_accesses(gpu::legalize_arithmetic(std::move(b).finish(), {Fma::fused}))).i64);
}

TEST(Legalize, PutsBarriersOnlyOnTheIntegersThatMayBecomeANegation) {
  const auto has_barrier = [](const std::function<Term(Term, Term)>& formula) {
    return !gpu::add_integer_barriers(gpu::legalize_accesses(kernel_of(Element::i32, formula))).scalars.empty();
  };
  EXPECT_TRUE(has_barrier([](Term a, Term) { return 1 - a; }));
  EXPECT_TRUE(has_barrier([](Term a, Term) { return a * -2; }));
  EXPECT_TRUE(has_barrier([](Term, Term x) { return x / -2; }));
  EXPECT_TRUE(has_barrier([](Term a, Term x) { return a * (x - 1); }));
  EXPECT_TRUE(has_barrier([](Term a, Term x) { return binary(Op::bit_xor, a, x - 1); }));
  EXPECT_TRUE(has_barrier([](Term a, Term) { return a * (a.with(a.builder->read(0, {a.builder->i32(100)})) - 1); }));
  EXPECT_FALSE(has_barrier([](Term a, Term x) { return a * a + (x - 1) * 3 + x * x; }));
}

TEST(LoopIterations, MultiplyWhenNestedAndAddInSequenceAndAcrossBranches) {
  ir::Builder b(outline_for({.grid = {11, 1, 1}}, {{Element::i32}}));
  const std::uint32_t last = b.add_slot({ir::Type::i32});
  const auto note = [&](ir::Value counter, ir::Label) { b.store(last, counter); };
  b.for_(b.i32(0), b.cell(0), 1, [&](ir::Value, ir::Label) { b.for_(b.i32(7), b.i32(0), -2, note); });
  b.if_(
      b.apply(Op::lt, {b.cell(0), b.i32(5)}), [&] { b.for_(b.i32(0), b.i32(100), 1, note); },
      [&] { b.for_(b.i32(0), b.i32(1000), 1, note); });
  b.emit(0, 0, b.load(last));
  EXPECT_EQ(most_iterations(std::move(b).finish()), 11 * (1 + 5) + 101 + 1001);
}

}  // namespace
}  // namespace polykern::test
