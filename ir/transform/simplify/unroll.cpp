// Writes out short counted loops, so that their counters become constants.
//
//   for %i = 0, 2 step 1 { A(%i) }      =>      A(0); A(1)
#include "ir/transform/simplify/passes.hpp"

#include <algorithm>
#include <cstdlib>

#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

constexpr std::int64_t kMaxIterations = 16;
/// Instructions that one loop may become: a 7 x 7 stencil fits.
constexpr std::int64_t kMaxUnrolled = 1200;
/// Values that unrolling may add to a kernel. Loops whose bounds become constant on the way could grow without it.
constexpr std::uint32_t kMaxGrowth = 8000;

std::int64_t iterations_between(std::int64_t begin, std::int64_t end, std::int64_t step) {
  const std::int64_t distance = step > 0 ? end - begin : begin - end;
  return std::max<std::int64_t>(0, (distance + std::abs(step) - 1) / std::abs(step));
}

class Unroller : public Rewriter {
 public:
  explicit Unroller(const Kernel& kernel) : Rewriter(kernel), definitions_(definitions(kernel)) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op != Op::for_) return copy(instruction);
    const auto begin = builder().constant_of(mapped(instruction.operands[0]));
    const auto end = builder().constant_of(mapped(instruction.operands[1]));
    if (!begin || !end) return copy(instruction);
    const std::int64_t iterations = iterations_between(begin->integer(), end->integer(), instruction.step());
    const bool has_room = builder().outline().value_count < source().value_count + kMaxGrowth;
    if (iterations > 0 && !(has_room && is_profitable(instruction, iterations, size_of(instruction.regions[0]))))
      return copy(instruction);
    for (std::int64_t iteration = 0; iteration < iterations; ++iteration) {
      replace(instruction.result,
              builder().constant(Constant::of_integer(Type::i32, begin->integer() + (iteration * instruction.step()))));
      rewrite_region(instruction.regions[0]);
    }
  }

 private:
  static bool is_profitable(const Instruction& loop, std::int64_t iterations, std::int64_t body_size) {
    const Region& body = loop.regions[0];
    return iterations <= kMaxIterations && iterations * body_size <= kMaxUnrolled &&
           !jumps_to(body, Op::break_, loop.label()) && !jumps_to(body, Op::continue_, loop.label());
  }

  /// After the loops in it are unrolled. Around a loop that stays, unrolling gains next to nothing.
  [[nodiscard]] std::int64_t size_of(const Region& region) const {
    std::int64_t total = 0;
    for (const Instruction& instruction : region) {
      std::int64_t size = 1;
      for (const Region& nested : instruction.regions) size += size_of(nested);
      if (instruction.op == Op::loop) size = kMaxUnrolled;
      if (instruction.op == Op::for_) {
        const Instruction& begin = *definitions_[instruction.operands[0].id];
        const Instruction& end = *definitions_[instruction.operands[1].id];
        // Bounds that follow an outer counter, as in a triangle, are taken to be short.
        const std::int64_t iterations =
            begin.op == Op::constant && end.op == Op::constant
                ? iterations_between(begin.constant().integer(), end.constant().integer(), instruction.step())
                : kMaxIterations / 2;
        size = is_profitable(instruction, iterations, size) ? iterations * size : kMaxUnrolled;
      }
      total += size;
    }
    return total;
  }

  std::vector<const Instruction*> definitions_;
};

}  // namespace

Kernel unroll(const Kernel& kernel) { return Unroller(kernel).run(); }

}  // namespace polykern::ir
