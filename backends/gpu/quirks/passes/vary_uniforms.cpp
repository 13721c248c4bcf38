// Zink looks for branches that depend on uniforms alone, to compile a variant for their values. It follows every path
// from a condition to its sources, however often they meet, and a square root of 64 bits in words has billions. It
// gives up at the first source that is not a uniform, so each uniform goes through a choice that depends on the cell.
//
//   %1 = scalar 0      =>      %1 = select (eq (cell x), -1), 0, (scalar 0)
#include "backends/gpu/quirks/passes/passes.hpp"

#include "ir/rewriter.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

class UniformVarier : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  void rewrite(const Instruction& uniform) override {
    copy(uniform);
    if (uniform.op != Op::scalar && uniform.op != Op::length && uniform.op != Op::grid) return;
    // A group's invocations must still agree on their way to a group barrier.
    const Term place = term(builder(), source().scheduled() ? builder().group(0) : builder().cell(0)).to(Type::i32);
    replace(uniform.result, select(equal(place, -1), 0, place.with(mapped(uniform.result))).value);
  }
};

}  // namespace

Kernel vary_uniforms(const Kernel& kernel) { return UniformVarier(kernel).run(); }

}  // namespace polykern::gpu
