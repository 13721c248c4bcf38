#include "ir/transform/accurate_sums.hpp"

#include <gtest/gtest.h>

#include <functional>

#include "ir/lower/maths/passes.hpp"
#include "ir/transform/simplify/simplify.hpp"

namespace polykern::ir {
namespace {

/// How many compensated sums the schedulers find in a loop that adds `factor` times each element in this way.
std::size_t sums_found(const std::function<void(CompensatedSum, Term)>& add, double factor, bool relaxed = true) {
  Builder builder({.inputs = {{Element::f32, {Bounds::exactly(100)}}}, .outputs = {{}}, .relaxed = relaxed});
  const CompensatedSum sum{builder.add_slot({Type::f32}), builder.add_slot({Type::f32})};
  builder.for_(builder.i32(0), builder.i32(100), 1,
               [&](Value place, Label) { add(sum, term(builder, builder.read(0, {place})) * factor); });
  builder.emit(0, 0, total_of(builder, sum).value);
  const Kernel kernel = fuse_operations(simplify(std::move(builder).finish()), Fma::fused);
  const std::vector<const Instruction*> loops = reduction_loops(kernel);
  return loops.empty() ? 0 : reductions_of(kernel, *loops.front()).value().take_compensations().size();
}

TEST(CompensatedSum, IsAReductionWhateverItsTermIs) {
  for (const double factor : {1.0, 2.0, -3.0}) EXPECT_EQ(sums_found(add_compensated, factor), 1U) << factor;
}

TEST(CompensatedSum, KeepsItsOrderInAStrictKernelOrAsTheUserWroteIt) {
  const auto by_the_book = [](CompensatedSum sum, Term x) {
    Builder& builder = *x.builder;
    const Term before = x.with(builder.load(sum.total));
    const Term after = before + x;
    const Term taken = after - before;
    builder.store(sum.total, after.value);
    builder.store(sum.errors, (x.with(builder.load(sum.errors)) + ((before - (after - taken)) + (x - taken))).value);
  };
  EXPECT_EQ(sums_found(add_compensated, 1, false), 0U);
  EXPECT_EQ(sums_found(by_the_book, 1), 0U);
}

}  // namespace
}  // namespace polykern::ir
