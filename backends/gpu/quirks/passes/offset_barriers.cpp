// Optimisation barriers that keep a driver from seeing a constant offset into a buffer, unless it is a small literal in
// range. NVIDIA's GL compiler takes such an offset for the array's size: 2^24 costs it gigabytes, and one that it finds
// only later may fail the shader. SwiftShader reads there even for lanes that are off.
//
//   %1 = fetch in0, 16777216, true      =>      %1 = fetch in0, (add %zero, 16777216), true
#include "backends/gpu/quirks/passes/passes.hpp"

#include <algorithm>

#include "backends/gpu/quirks/passes/opaque_zero.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

class OffsetBarriers : public OpaqueZero {
 public:
  explicit OffsetBarriers(const Kernel& kernel) : OpaqueZero(kernel), unknown_(kernel.value_count) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.result) unknown_[instruction.result.id] = is_unknown(instruction);
    if (!reaches_input(instruction) || unknown_[instruction.operands[0].id] || is_harmless(instruction)) {
      return copy(instruction);
    }
    Instruction twin = remapped(instruction);
    twin.operands[0] = opaque(twin.operands[0]);
    if (const Value result = builder().append(std::move(twin))) replace(instruction.result, result);
  }

 private:
  static bool reaches_input(const Instruction& instruction) {
    return instruction.is(Trait::flat) && instruction.names(Names::input);
  }

  /// Whether a driver cannot know the result, even after it has unrolled the loops.
  [[nodiscard]] bool is_unknown(const Instruction& instruction) const {
    switch (instruction.op) {
      case Op::scalar:
      case Op::length:
      case Op::grid:
      case Op::group: return true;
      case Op::invocation: return source().group.invocations > 1;
      case Op::for_: return unknown_[instruction.operands[0].id];
      default:
        return reaches_input(instruction) ||
               std::ranges::any_of(instruction.operands, [&](Value operand) { return unknown_[operand.id]; });
    }
  }

  bool is_harmless(const Instruction& access) {
    constexpr double kFewElements = 4096;
    double elements = 1;
    for (const Bounds size : source().inputs[access.input()].shape) elements *= static_cast<double>(size.high);
    return elements <= kFewElements && builder().constant_of(mapped(access.operands[0])) &&
           builder().constant_of(mapped(access.operands[1])) == Constant{Type::boolean, 1};
  }

  std::vector<bool> unknown_;  ///< By the source's values.
};

}  // namespace

Kernel add_offset_barriers(const Kernel& kernel) { return OffsetBarriers(kernel).run(); }

}  // namespace polykern::gpu
