// Gives each group several tiles, one after the other, so that what it does before and after them is done less often.
//
//   A(group x)      =>      for %r = 0, (min 8, %tiles - 8 (group x)) { A(8 (group x) + %r) }
#include "backends/gpu/schedule/passes/passes.hpp"

#include "ir/rewriter.hpp"
#include "ir/transform/iterations.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

class TileRepeater : public Rewriter {
 public:
  TileRepeater(const Kernel& kernel, Extent rounds) : Rewriter(kernel), rounds_(rounds) {
    for (std::size_t axis = 0; axis < 3; ++axis) builder().outline().group.tile[axis] *= rounds[axis];
  }

 protected:
  void rewrite_region(const Region& region) override {
    &region == &source().body ? repeat_within(3) : Rewriter::rewrite_region(region);
  }

  void rewrite(const Instruction& instruction) override {
    instruction.op == Op::group ? replace(instruction.result, tile_[instruction.axis()]) : copy(instruction);
  }

 private:
  /// Builds the loops for so many axes, from x on.
  void repeat_within(std::uint32_t axes) {
    if (axes == 0) return Rewriter::rewrite_region(source().body);
    const std::uint32_t axis = axes - 1;
    const std::uint32_t size = source().group.tile[axis];
    const Term first = term(builder(), builder().group(axis)) * rounds_[axis];
    const auto run = [&](Term round, Label = {}) {
      tile_[axis] = (first + round).value;
      repeat_within(axis);
    };
    if (rounds_[axis] == 1) return run(first.like(0));
    const Term tiles = (first.with(builder().grid(axis)).to(Type::u32) + (size - 1)) / size;
    repeat(lesser(tiles - first, rounds_[axis]), run);
  }

  Extent rounds_;
  std::array<Value, 3> tile_{};
};

}  // namespace

Kernel repeat_tiles(const Kernel& kernel, Extent rounds) {
  return volume(rounds) > 1 ? TileRepeater(kernel, rounds).run() : kernel;
}

}  // namespace polykern::gpu
