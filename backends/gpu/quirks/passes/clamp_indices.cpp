// An index into a local array is in range wherever the access runs. But a driver that unrolls a loop also meets the
// iterations that never do, and NVIDIA's compiler crashes on an index beyond the array.
//
//   %1 = load $0[%0!]      =>      %1 = load $0[(min (convert u32 %0), last)!]
#include "backends/gpu/quirks/passes/passes.hpp"

#include <utility>

#include "ir/rewriter.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

class IndexClamper : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  void rewrite(const Instruction& access) override {
    if (!access.names(Names::slot) || access.index_count() == 0) return copy(access);
    const Slot& array = source().slots[access.slot()];
    if (array.shared) return copy(access);
    Instruction twin = remapped(access);
    twin.operands[0] = lesser(term(builder(), twin.operands[0]).to(Type::u32), array.length - 1).to(Type::i32).value;
    if (const Value result = builder().append(std::move(twin))) replace(access.result, result);
  }
};

}  // namespace

Kernel clamp_indices(const Kernel& kernel) { return IndexClamper(kernel).run(); }

}  // namespace polykern::gpu
