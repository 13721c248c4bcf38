// Storage folding: turns the reads of a tensor into fetches from its window. Whether an index is in range still depends
// on the tensor's own size, so a read out of range gives 0 whatever the window holds.
//
//                                   %row = ring (sub %y, %origin_y)
//   %2 = read in0[%y, %x]     =>    %2 = fetch in0, (add (mul %row, 528), (sub %x, %origin_x)), %y and %x in range
#include "backends/cpu/schedule/lanes/windows.hpp"

#include <bit>

#include "ir/analysis/dependence.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"
#include "ir/transform/flatten_accesses.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

class WindowReader : public Rewriter {
 public:
  WindowReader(const Kernel& kernel, const std::vector<std::optional<Window>>& windows, Footprints footprints)
      : Rewriter(kernel), windows_(windows), footprints_(footprints), dependence_(kernel) {
    for (std::size_t input = 0; input < windows.size(); ++input) {
      const std::size_t rank = windows[input] ? windows[input]->rank : 0;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::int64_t length = axis < rank ? kernel.inputs[input].shape[rank - 1 - axis].high : 1;
        builder().outline().scalars.push_back({Type::i32, {0, length - 1}});
      }
    }
  }

 protected:
  void rewrite(const Instruction& read) override {
    if (read.op != Op::read || read.input() >= windows_.size() || !windows_[read.input()]) return copy(read);
    Builder& b = builder();
    const Type type = offset_type(read.input());
    Term offset = term(b, b.constant(type, 0));
    for (std::size_t axis = 0; axis < read.operands.size(); ++axis) {
      const std::int64_t extent = axis_of(read.input(), axis).extent;
      const Value size = extent != 0 ? b.i32(static_cast<std::int32_t>(extent)) : b.length(read.input(), axis);
      offset = offset * term(b, size).to(type) + place(read, axis).to(type);
    }
    const Value valid = place_in(b, read.input(), mapped_operands(read), type, &read).valid;
    replace(read.result, b.fetch(read.input(), offset.value, valid));
  }

 private:
  [[nodiscard]] WindowAxis axis_of(std::uint32_t input, std::size_t axis) const {
    const Window& window = *windows_[input];
    return axis < window.rank ? window.axes.at(window.rank - 1 - axis) : WindowAxis{};
  }

  [[nodiscard]] Type offset_type(std::uint32_t input) const {
    double count = 1;
    for (std::size_t axis = 0; const Bounds length : source().inputs[input].shape) {
      const std::int64_t extent = axis_of(input, axis++).extent;
      count *= static_cast<double>(extent != 0 ? extent : length.high);
    }
    return count <= INT32_MAX ? Type::i32 : Type::i64;
  }

  Term place(const Instruction& read, std::size_t axis) {
    Builder& b = builder();
    const auto [kind, extent] = axis_of(read.input(), axis);
    const Term index = term(b, mapped(read.operands[axis]));
    if (kind == WindowAxis::Kind::whole) return index;
    if (extent == 1) return index.like(0);
    if (kind == WindowAxis::Kind::folded && std::has_single_bit(static_cast<std::uint64_t>(extent)))
      return index & static_cast<double>(extent - 1);
    const std::size_t origin =
        source().scalars.size() + (std::size_t{3} * read.input()) + (windows_[read.input()]->rank - 1 - axis);
    const Term moved = index - term(b, b.scalar(static_cast<std::uint32_t>(origin)));
    if (kind == WindowAxis::Kind::shifted && footprints_ == Footprints::kept &&
        dependence_.axes(read.operands[axis]) == kAlongX)
      return moved;
    // A stack of rows, or a helper, may read what no cell wants. It gets some other element of the window.
    const Term places = term(b, b.constant(Type::u32, static_cast<double>(extent)));
    const Term last = lesser(places, term(b, b.length(read.input(), axis)).to(Type::u32)) - 1;
    const Term ahead = moved.to(Type::u32);
    return lesser(kind == WindowAxis::Kind::folded ? lesser(ahead, ahead - places) : ahead, last).to(Type::i32);
  }

  const std::vector<std::optional<Window>>& windows_;
  Footprints footprints_;
  Dependence dependence_;
};

}  // namespace

Kernel read_through_windows(const Kernel& kernel, const std::vector<std::optional<Window>>& inputs,
                            Footprints footprints) {
  return WindowReader(kernel, inputs, footprints).run();
}

}  // namespace polykern::cpu
