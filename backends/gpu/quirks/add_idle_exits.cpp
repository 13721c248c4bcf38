// Mesa 22's software drivers go on computing a loop's values for lanes that have left it, and protect only what their
// optimiser keeps as a variable. A result that is the same value at every exit is not kept so, and ends up as that of
// the lane that looped longest. So each loop gets one more exit, before all else, which is never taken. A counted loop
// has its own test there.
//
//   loop @0 { A }      =>      loop @0 { if (eq %zero, 1) break @0; A }
#include "backends/gpu/quirks/passes.hpp"

#include "backends/gpu/quirks/opaque_zero.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

class IdleExits : public OpaqueZero {
 public:
  using OpaqueZero::OpaqueZero;

 protected:
  void rewrite(const Instruction& loop) override {
    if (loop.op != Op::loop || !jumps_to(loop.regions[0], Op::break_, loop.label())) return copy(loop);
    // The driver would drop a test that a loop around this one has already made.
    const Value never = builder().apply(Op::eq, {zero(Type::i32), builder().i32(++loops_)});
    copy_around(loop, [&] {
      builder().if_(never, [&] { builder().break_(mapped_label(loop.label())); });
      rewrite_region(loop.regions[0]);
    });
  }

 private:
  std::int32_t loops_ = 0;
};

}  // namespace

Kernel add_idle_exits(const Kernel& kernel) { return IdleExits(kernel).run(); }

}  // namespace polykern::gpu
