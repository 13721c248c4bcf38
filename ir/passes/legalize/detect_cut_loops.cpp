#include "ir/passes/legalize/detect_cut_loops.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/passes/ranges.hpp"
#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

double most_turns(const Instruction& loop, const Ranges& ranges) {
  if (loop.op == Op::loop) return std::numeric_limits<double>::infinity();
  const bool rising = loop.step() > 0;
  const auto top = static_cast<double>(ranges.of(loop.operands[rising ? 1 : 0]).high);
  const auto bottom = static_cast<double>(ranges.of(loop.operands[rising ? 0 : 1]).low);
  return std::max(0.0, std::ceil((top - bottom) / std::abs(static_cast<double>(loop.step()))));
}

double most_passes(const Region& region, const Ranges& ranges) {
  double total = 0;
  for (const Instruction& instruction : region) {
    double inner = 0;
    for (const Region& nested : instruction.regions) inner += most_passes(nested, ranges);
    const bool loops = instruction.op == Op::for_ || instruction.op == Op::loop;
    total += loops ? (most_turns(instruction, ranges) + 1) * (inner + 1) : inner;
  }
  return total;
}

class Witness : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  void rewrite_region(const Region& region) override {
    Rewriter::rewrite_region(region);
    if (&region == &source().body) add_witness(builder());
  }

 private:
  static void add_witness(Builder& builder) {
    std::vector<Scalar>& scalars = builder.outline().scalars;
    scalars.push_back({Type::i32, {0, INT32_MAX}});
    const Value wanted = builder.scalar(static_cast<std::uint32_t>(scalars.size() - 1));
    const std::uint32_t passes = builder.add_slot({.type = Type::i32});
    builder.loop([&](Label loop) {
      const Value made = builder.apply(Op::add, {builder.load(passes), builder.i32(1)});
      builder.store(passes, made);
      builder.if_(builder.apply(Op::le, {wanted, made}), [&] { builder.break_(loop); });
    });
    // The driver's optimiser knows the exit test to have passed, so the check must ask something else.
    builder.if_(builder.apply(Op::ne, {builder.load(passes), wanted}), [&] { builder.fail(Failure::loop_cut_short); });
  }
};

}  // namespace

double most_loop_passes(const Kernel& kernel) {
  for (const char* keyword : {"for", "while"}) {
    if (kernel.native_source.find(keyword) != std::string::npos) return std::numeric_limits<double>::infinity();
  }
  return most_passes(kernel.body, Ranges(kernel));
}

Kernel detect_cut_loops(const Kernel& kernel) { return Witness(kernel).run(); }

}  // namespace polykern::ir
