// Mesa's software drivers give a shader one budget of iterations for all its loops. Once it is spent, every loop
// silently ends after its first iteration. So one more loop at the very end, which needs several, tells whether any
// loop was cut, whatever its shape, and costs the other loops nothing.
//
//   ...      =>      ...
//                    loop: store $0, (add (load $0), 1); if (le %count, load $0) break
//                    if (ne (load $0), %count) fail loop_cut_short
#include "backends/gpu/quirks/passes/passes.hpp"

#include "ir/rewriter.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

class CutLoopDetector : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  void rewrite_region(const Region& region) override {
    Rewriter::rewrite_region(region);
    if (&region != &source().body) return;
    std::vector<Scalar>& scalars = builder().outline().scalars;
    scalars.push_back({Type::i32, {0, INT32_MAX}});
    const Value wanted = builder().scalar(static_cast<std::uint32_t>(scalars.size() - 1));
    const std::uint32_t iterations = builder().add_slot({.type = Type::i32});
    builder().loop([&](Label loop) {
      const Value made = builder().apply(Op::add, {builder().load(iterations), builder().i32(1)});
      builder().store(iterations, made);
      builder().if_(builder().apply(Op::le, {wanted, made}), [&] { builder().break_(loop); });
    });
    // The driver's optimiser knows the exit test to have passed, so the check must ask something else.
    builder().if_(builder().apply(Op::ne, {builder().load(iterations), wanted}),
                  [&] { builder().fail(Failure::loop_cut_short); });
  }
};

}  // namespace

Kernel detect_cut_loops(const Kernel& kernel) { return CutLoopDetector(kernel).run(); }

}  // namespace polykern::gpu
