#include "backends/gpu/quirks/add_idle_exits.hpp"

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
