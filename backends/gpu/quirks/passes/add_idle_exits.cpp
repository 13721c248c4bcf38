// llvmpipe and SwiftShader go on computing a loop's values for lanes that have left it, and protect only what their
// optimiser keeps as a variable. A result that is the same value at every exit is not kept so, and ends up as that of
// the last iteration of any lane. So each loop gets one more exit, before all else, which is never taken. A counted
// loop has its own test there.
//
//   loop @0 { A }      =>      loop @0 { if (eq %zero, 1) break @0; A }
#include "backends/gpu/quirks/passes/passes.hpp"

#include "backends/gpu/quirks/passes/opaque_zero.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

class IdleExits : public OpaqueZero {
 public:
  using OpaqueZero::OpaqueZero;

 protected:
  void rewrite(const Instruction& loop) override {
    if (loop.op != Op::loop || !jumps_to(loop.regions[0], Op::break_, loop.label())) return copy(loop);
    const Value leaves = builder().apply(Op::bit_or, {never(), is_spare_lane()});
    copy_around(loop, [&] {
      builder().if_(leaves, [&] { builder().break_(mapped_label(loop.label())); });
      rewrite_region(loop.regions[0]);
    });
  }

 private:
  /// A group that does not fill the driver's vectors has lanes beyond its last invocation. They read zeros, on which a
  /// loop may never end.
  Value is_spare_lane() {
    constexpr std::uint32_t kWidestVector = 16;
    const std::uint32_t invocations = source().group.invocations;
    if (invocations % kWidestVector == 0) return builder().boolean(false);
    return builder().apply(Op::le, {builder().u32(invocations), opaque(builder().invocation())});
  }
};

}  // namespace

Kernel add_idle_exits(const Kernel& kernel) { return IdleExits(kernel).run(); }

}  // namespace polykern::gpu
