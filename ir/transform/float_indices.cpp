// A conversion that saturates, and that keeps NaN out of range, takes some nine instructions, and interpolation makes
// several for each read. But a whole float plus 1.5 * 2^23 has that whole number in its low bits, if it is within 2^22
// of zero. Any other sum, NaN too, has bits that lie far from those, so the check of the index rejects it. Neighbours
// then differ by a constant, and can be read together.
//
//   %1 = add (floor %0), 1.0                                %1 = sub (bitcast (add (floor %0), 0x1.8p23)), 0x4b400000
//   read in0[select (lt -1.0, %1), (convert %1), -1]   =>   read in0[add %1, 1]
#include "ir/transform/float_indices.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/analysis/interval.hpp"
#include "ir/atomics.hpp"
#include "ir/evaluate.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::ir {
namespace {

constexpr float kIndexBias = 0x1.8p23F;
constexpr std::int64_t kFurthestNeighbour = 1 << 10;
constexpr std::int64_t kLongestFloatAxis = (1 << 22) - kFurthestNeighbour;

class FloatIndexer : public Rewriter {
 public:
  explicit FloatIndexer(const Kernel& kernel)
      : Rewriter(kernel), definitions_(definitions(kernel)), whole_(kernel.value_count) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.result.type == Type::f32) whole_[instruction.result.id] = gives_whole(instruction);
    const std::size_t indices = instruction.op == Op::atomic ? place_of(instruction).size() : instruction.index_count();
    if (indices == 0) return copy(instruction);
    Instruction access = remapped(instruction);
    for (std::size_t axis = 0; axis < indices; ++axis) {
      const std::int64_t size = access.names(Names::slot) ? source().slots[access.slot()].length
                                                          : source().inputs[access.input()].shape[axis].high;
      const Value place = float_behind(instruction.operands[axis]);
      if (place && size <= kLongestFloatAxis) access.operands[axis] = index_of(place).value;
    }
    if (const Value result = builder().append(std::move(access))) replace(instruction.result, result);
  }

 private:
  [[nodiscard]] const Instruction& maker(Value value) const { return *definitions_[value.id]; }

  [[nodiscard]] bool is_constant(Value value, double number) const {
    return maker(value).op == Op::constant && maker(value).constant() == Constant::of(value.type, number);
  }

  /// Or something that is not finite.
  [[nodiscard]] bool gives_whole(const Instruction& instruction) const {
    const Op op = instruction.op;
    if (op == Op::constant) return is_whole(instruction.constant().real());
    if (op == Op::convert) return is_integer(instruction.operands[0].type);
    if (op != Op::add && op != Op::sub && op != Op::mul && op != Op::min && op != Op::max) return is_rounding(op);
    return whole_[instruction.operands[0].id] && whole_[instruction.operands[1].id];
  }

  /// The f32 of which this is the whole part, if it is -1 only where that is negative or not finite.
  [[nodiscard]] Value float_behind(Value index) const {
    const Instruction& choice = maker(index);
    if (choice.op != Op::select || !is_constant(choice.operands[2], -1)) return {};
    const Instruction& test = maker(choice.operands[0]);
    const Instruction& conversion = maker(choice.operands[1]);
    if (test.op != Op::lt || conversion.op != Op::convert || conversion.operands[0].type != Type::f32) return {};
    const Value place = conversion.operands[0];
    const Instruction& left = maker(test.operands[0]);
    const bool tests_sign = test.operands[1] == place && is_constant(left.result, -1);
    const bool tests_size = left.op == Op::abs && left.operands[0] == place && is_constant(test.operands[1], INFINITY);
    return tests_sign || tests_size ? place : Value{};
  }

  Term index_of(Value place) {
    const Instruction& sum = maker(place);
    if (!whole_[place.id]) return from_whole(term(builder(), mapped(place)).apply(Op::trunc));
    if ((sum.op == Op::add || sum.op == Op::sub) && maker(sum.operands[1]).op == Op::constant) {
      const double step = maker(sum.operands[1]).constant().real();
      if (std::abs(step) <= kFurthestNeighbour)
        return binary(sum.op, from_whole(term(builder(), mapped(sum.operands[0]))), step);
    }
    return from_whole(term(builder(), mapped(place)));
  }

  static Term from_whole(Term whole) {
    return (whole + double{kIndexBias}).reinterpreted(Type::i32) - std::bit_cast<std::int32_t>(kIndexBias);
  }

  std::vector<const Instruction*> definitions_;
  std::vector<bool> whole_;
};

}  // namespace

Kernel index_by_float_bits(const Kernel& kernel) {
  bool converts = false;
  walk(kernel.body, [&](const Instruction& any) {
    converts = converts || (any.op == Op::convert && any.operands[0].type == Type::f32);
  });
  return converts ? remove_dead(FloatIndexer(kernel).run()) : kernel;
}

}  // namespace polykern::ir
