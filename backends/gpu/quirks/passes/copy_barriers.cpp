// Mesa looks for stores that fill a local array, in order, with the elements of another, and puts one copy of the
// whole array after them. Where two arrays are swapped, Mesa 25 finds such a copy again in each round of its optimiser,
// and takes all memory. It may unroll a loop or settle a choice first, so no stored value may look like a load to it.
// The barrier is a choice, because that needs no integers and two of them do not cancel.
//
//   store $0[1], %0      =>      store $0[1], (select (eq %zero, 0), %0, 0)
#include "backends/gpu/quirks/passes/passes.hpp"

#include <utility>

#include "backends/gpu/quirks/passes/opaque_zero.hpp"
#include "ir/features.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

class CopyBarriers : public OpaqueZero {
 public:
  using OpaqueZero::OpaqueZero;

 protected:
  void rewrite(const Instruction& store) override {
    if (store.op != Op::store || store.index_count() == 0 || source().slots[store.slot()].shared) return copy(store);
    Instruction twin = remapped(store);
    Value& value = twin.operands.back();
    if (!builder().constant_of(value))
      value = select(equal(term(builder(), zero(Type::i32)), 0), term(builder(), value), 0).value;
    builder().append(std::move(twin));
  }
};

}  // namespace

Kernel add_copy_barriers(const Kernel& kernel) {
  return features_of(kernel).local_bytes > 0 ? CopyBarriers(kernel).run() : kernel;
}

}  // namespace polykern::gpu
