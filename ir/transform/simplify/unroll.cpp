// Writes out short counted loops, so that their counters become constants.
//
//   for %i = 0, 2 step 1 { A(%i) }      =>      A(0); A(1)
#include "ir/transform/simplify/unroll.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "ir/analysis/contractions.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::ir {
namespace {

/// A 7 x 7 stencil fits.
constexpr UnrollLimits kShortLoops{.iterations = 16, .instructions = 1200};
/// Values that unrolling may add to a kernel. Loops whose bounds become constant on the way could grow without it.
constexpr std::uint32_t kMaxGrowth = 8000;

std::int64_t iterations_between(std::int64_t begin, std::int64_t end, std::int64_t step) {
  const std::int64_t distance = step > 0 ? end - begin : begin - end;
  return std::max<std::int64_t>(0, (distance + std::abs(step) - 1) / std::abs(step));
}

class Unroller : public Rewriter {
 public:
  Unroller(const Kernel& kernel, UnrollLimits limits, std::vector<NestLevel> kept = {})
      : Rewriter(kernel), limits_(limits), kept_(std::move(kept)), definitions_(definitions(kernel)) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op != Op::for_ || std::ranges::count(kept_, &instruction, &NestLevel::loop) > 0)
      return copy(instruction);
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
  [[nodiscard]] bool is_profitable(const Instruction& loop, std::int64_t iterations, std::int64_t body_size) const {
    const Region& body = loop.regions[0];
    return iterations <= limits_.iterations && iterations * body_size <= limits_.instructions &&
           !jumps_to(body, Op::break_, loop.label()) && !jumps_to(body, Op::continue_, loop.label());
  }

  /// After the loops in it are unrolled. Around a loop that stays, unrolling gains next to nothing.
  [[nodiscard]] std::int64_t size_of(const Region& region) const {
    std::int64_t total = 0;
    for (const Instruction& instruction : region) {
      std::int64_t size = 1;
      for (const Region& nested : instruction.regions) size += size_of(nested);
      if (instruction.op == Op::loop) size = limits_.instructions;
      if (instruction.op == Op::for_) {
        const Instruction& begin = *definitions_[instruction.operands[0].id];
        const Instruction& end = *definitions_[instruction.operands[1].id];
        // Bounds that follow an outer counter, as in a triangle, are taken to be short.
        const std::int64_t iterations =
            begin.op == Op::constant && end.op == Op::constant
                ? iterations_between(begin.constant().integer(), end.constant().integer(), instruction.step())
                : kShortLoops.iterations / 2;
        size = is_profitable(instruction, iterations, size) ? iterations * size : limits_.instructions;
      }
      total += size;
    }
    return total;
  }

  UnrollLimits limits_;
  std::vector<NestLevel> kept_;
  std::vector<const Instruction*> definitions_;
};

}  // namespace

Kernel unroll_within(const Kernel& kernel, UnrollLimits limits) { return Unroller(kernel, limits).run(); }

Kernel unroll(const Kernel& kernel) {
  // A scheduler makes one loop of a contraction's nest, which it could not do with copies of the body.
  const std::optional<Contraction> contraction = find_contraction(kernel);
  return Unroller(kernel, kShortLoops, contraction ? contraction->nest : std::vector<NestLevel>()).run();
}

}  // namespace polykern::ir
