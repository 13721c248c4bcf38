// For a target whose arrays start undefined: stores the zeros that they are meant to start with.
//
//   $0: f32[100]      =>      for %0 in 0 .. 100: store $0[%0!], 0.0
#include "backends/gpu/lower/passes.hpp"

#include "ir/rewriter.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

class ArrayClearer : public Rewriter {
 public:
  explicit ArrayClearer(const Kernel& kernel) : Rewriter(kernel) {
    for (std::uint32_t index = 0; index < kernel.slots.size(); ++index) {
      const Slot& slot = kernel.slots[index];
      if (slot.length == 0 || !slot.table.empty() || slot.shared) continue;
      builder().for_(builder().i32(0), builder().constant(Type::i32, slot.length), 1, [&](Value element, Label) {
        builder().store(index, element, builder().constant(slot.type, 0), Indices::in_range);
      });
    }
  }
};

}  // namespace

Kernel clear_arrays(const Kernel& kernel) { return ArrayClearer(kernel).run(); }

}  // namespace polykern::gpu
