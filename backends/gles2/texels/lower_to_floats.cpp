// Leaves a kernel that computes with floats and booleans alone, and whose inputs and outputs are textures.
//
//   %2 = add i32 %0, %1      =>      %2 = add f32 %0, %1                     (where ranges prove that it fits 2^24)
//                                    %3 = add f32 %0.low, %1.low             (elsewhere)
//                                    %4 = floor (mul %3, 1/65536) ...
//   %1 = read in0[%0]        =>      four of: convert f32 (read in0[row, column, channel]), and their decoding
//
// An i32 remains only as a cell's coordinate, a loop's counter, an index or a byte, converted at once from or to a
// float that holds it exactly.
#include "backends/gles2/texels/passes.hpp"

#include <algorithm>
#include <utility>

#include "backends/gles2/texels/emulate/float_bits.hpp"
#include "backends/gles2/texels/emulate/textures.hpp"
#include "ir/analysis/ranges.hpp"
#include "ir/rewriter.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

Integer bounded(const Integer& x, Bounds bounds) {
  return x.within(static_cast<double>(bounds.low), static_cast<double>(bounds.high));
}

bool is_small(Bounds bounds) { return kExactRange.contains(bounds); }

Integer extreme(Op op, const Integer& a, const Integer& b, Bounds result) {
  // Rounding keeps order, so a result that is small comes out exact even from operands that are not.
  if (is_small(result)) return {a.type, op == Op::min ? least_of(a.value, b.value) : greatest_of(a.value, b.value)};
  return pick(op == Op::min ? is_less(a, b) : is_less(b, a), a, b);
}

Integer computed(Op op, const Integer& a, const Integer& b, Bounds result) {
  switch (op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::div: return divide(a, b).quotient;
    case Op::rem: return divide(a, b).remainder;
    case Op::neg: return a.like(0) - a;
    case Op::abs: return negated_if(is_negative(a), a);
    case Op::min:
    case Op::max: return extreme(op, a, b, result);
    case Op::bit_not: return inverted(a);
    case Op::shl: return shift_left(a, b);
    case Op::shr: return shift_right(a, b);
    case Op::clz: return leading_zeros(a);
    default: return combine_bits(op, a, b);
  }
}

Term compared(Op op, const Integer& a, const Integer& b) {
  if (op == Op::lt) return is_less(a, b);
  if (op == Op::le) return !is_less(b, a);
  return op == Op::eq ? is_same(a, b) : !is_same(a, b);
}

class FloatLowering : public Rewriter {
 public:
  FloatLowering(const Kernel& kernel, const Draw& draw, const DriverTraits& driver, Uniforms& uniforms)
      : Rewriter(kernel),
        draw_(draw),
        old_uniforms_(std::exchange(uniforms, {})),
        shader_{&builder(), &uniforms, &driver},
        ranges_(kernel),
        integers_(kernel.value_count),
        high_slots_(kernel.slots.size()),
        emitted_(kernel.outputs.size()) {
    Kernel& outline = builder().outline();
    outline.scalars.clear();
    std::ranges::transform(draw.inputs, outline.inputs.begin(), texture_input);
    for (Output& output : outline.outputs) output = {texture_input(draw.target).element, {4}};
    for (std::uint32_t slot = 0; slot < kernel.slots.size(); ++slot) {
      if (!is_integer(kernel.slots[slot].type)) continue;
      outline.slots[slot].type = Type::f32;
      if (!is_small(bounds_of_slot(slot))) high_slots_[slot] = builder().add_slot(outline.slots[slot]);
    }
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    switch (instruction.op) {
      case Op::scalar: return define(instruction, scalar(instruction.scalar()));
      case Op::grid: return define(instruction, {.integer = target_side(instruction.axis())});
      case Op::length: return define(instruction, {.integer = length(instruction.input(), instruction.axis())});
      case Op::cell: return define(instruction, {.integer = coordinate(instruction.axis())});
      case Op::read: return define(instruction, read(instruction));
      case Op::load: return define(instruction, load(instruction));
      case Op::store: return store(instruction);
      case Op::emit: return emit(instruction);
      case Op::trunc: return define(instruction, {.real = truncated(term(instruction, 0))});
      case Op::for_: return rewrite_counted(instruction);
      default: break;
    }
    const bool from_integer = !instruction.operands.empty() && is_integer(instruction.operands.back().type);
    if (is_integer(instruction.result.type)) return define(instruction, {.integer = integer_result(instruction)});
    if (from_integer) return define(instruction, {.real = other_result(instruction)});
    copy(instruction);
  }

 private:
  void define(const Instruction& instruction, const LoweredValue& number) {
    if (is_integer(instruction.result.type)) {
      integers_[instruction.result.id] = bounded(number.integer, ranges_.of(instruction.result));
    } else {
      replace(instruction.result, number.real.value);
    }
  }

  [[nodiscard]] Integer integer(const Instruction& user, std::size_t operand) const {
    return bounded(integers_[user.operands[operand].id], ranges_.at(user, operand));
  }
  [[nodiscard]] Term term(const Instruction& user, std::size_t operand) const {
    return shader_.term(mapped(user.operands[operand]));
  }
  [[nodiscard]] LoweredValue number(const Instruction& user, std::size_t operand) const {
    if (is_integer(user.operands[operand].type)) return {.integer = integer(user, operand)};
    return {.real = term(user, operand)};
  }

  Integer integer_result(const Instruction& instruction) {
    const Op op = instruction.op;
    const Type type = instruction.result.type;
    if (op == Op::constant) return Integer::constant(shader_, instruction.constant());
    if (op == Op::select) return pick(term(instruction, 0), integer(instruction, 1), integer(instruction, 2));
    if (instruction.operands[0].type == Type::f32) {
      const Term x = term(instruction, 0);
      if (op == Op::bitcast) return Integer::of(type, bits_of_float(shader_, x));
      return op == Op::wrap ? wrapped(shader_, x).as(type) : saturated(shader_, type, x);
    }
    if (op == Op::convert) return integer(instruction, 0).as(type);
    return computed(op, integer(instruction, 0), integer(instruction, instruction.operands.size() - 1),
                    ranges_.of(instruction.result));
  }

  Term other_result(const Instruction& instruction) {
    const Integer x = integer(instruction, 0);
    if (instruction.op == Op::convert) return nearest_float(x);
    if (instruction.op == Op::bitcast) return float_of_bits(x.halves());
    return compared(instruction.op, x, integer(instruction, 1));
  }

  /// `part` gives the whole of a small integer, or a half of another.
  template <typename Part>
  Integer assembled(Type type, Bounds bounds, Part part) {
    const auto whole = [&](Uniform::Part which, Bounds range) {
      return FloatInt::between(shader_, part(which), static_cast<double>(range.low), static_cast<double>(range.high));
    };
    if (is_small(bounds)) return {type, whole(Uniform::Part::whole, bounds)};
    const Bounds half{0, 0xFFFF};
    return bounded(Integer::of(type, Halves{whole(Uniform::Part::high, half), whole(Uniform::Part::low, half)}),
                   bounds);
  }

  LoweredValue from_uniform(Uniform uniform, Scalar declared) {
    if (declared.type == Type::f32) return {.real = shader_.uniform(uniform)};
    if (declared.type == Type::boolean) return {.real = shader_.uniform(uniform) > 0};
    return {.integer = assembled(declared.type, declared.bounds, [&](Uniform::Part part) {
              uniform.part = part;
              return shader_.uniform(uniform);
            })};
  }

  LoweredValue scalar(std::uint32_t index) { return from_uniform(old_uniforms_[index], source().scalars[index]); }

  Integer target_side(std::uint32_t axis) {
    return from_uniform({.source = Uniform::Source::target_side, .axis = axis}, {Type::i32, source().grid.at(axis)})
        .integer;
  }

  Integer length(std::uint32_t input, std::size_t axis) {
    const Uniform uniform{.source = Uniform::Source::length, .index = input, .axis = static_cast<std::uint32_t>(axis)};
    return from_uniform(uniform, {Type::i32, source().inputs[input].shape[axis]}).integer;
  }

  /// Fragments beside the target may run as helpers. They must compute some real texel, whose loops are known to end.
  Integer coordinate(std::uint32_t axis) {
    const FloatInt last = target_side(axis).value - 1;
    const Term inside = lesser(shader_.term(builder().cell(axis)).to(Type::f32), last.term);
    return {Type::i32, FloatInt::between(shader_, inside, 0, last.high)};
  }

  LoweredValue read(const Instruction& instruction) {
    const std::uint32_t input = instruction.input();
    std::vector<AxisIndex> indices(instruction.operands.size());
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
      indices[axis] = {integer(instruction, axis), length(input, axis), instruction.in_range(axis)};
    }
    return read_element(shader_, input, source().inputs[input].element, draw_.inputs[input], indices);
  }

  void emit(const Instruction& instruction) {
    const Output& output = source().outputs[instruction.output()];
    std::vector<LoweredValue>& numbers = emitted_[instruction.output()];
    numbers.push_back(number(instruction, 0));
    if (numbers.size() < output.components()) return;
    const std::array<Value, 4> channels = pack_texel(shader_, output.element, draw_.target.format, numbers);
    for (std::uint32_t channel = 0; channel < 4; ++channel) {
      builder().emit(instruction.output(), channel, channels.at(channel));
    }
  }

  void rewrite_counted(const Instruction& loop) {
    const double begin = integers_[loop.operands[0].id].value.low;
    const double end = integers_[loop.operands[1].id].value.low;
    const auto limit = [&](double value) { return builder().constant(Type::i32, value); };
    builder().for_(limit(begin), limit(end), loop.step(), [&](Value counter, Label label) {
      replace_label(loop.label(), label);
      const Term value = shader_.term(counter).to(Type::f32);
      const FloatInt whole = loop.step() > 0 ? FloatInt::between(shader_, value, begin, end - 1)
                                             : FloatInt::between(shader_, value, end + 1, begin);
      define(loop, {.integer = {Type::i32, whole}});
      rewrite_region(loop.regions[0]);
    });
  }

  [[nodiscard]] Bounds bounds_of_slot(std::uint32_t slot) const {
    const Interval& interval = ranges_.interval_of_slot(slot);
    const Type type = source().slots[slot].type;
    if (!interval.has_finite() || !interval.fits(type)) return bounds_of(type);
    return {static_cast<std::int64_t>(interval.low), static_cast<std::int64_t>(interval.high)};
  }

  /// None for a variable. `index_by_selection` has left every index in range.
  Value index_of(const Instruction& access) {
    if (access.index_count() == 0) return {};
    const FloatInt index = integers_[access.operands[0].id].value.within(0, source().slots[access.slot()].length - 1);
    return index.term.to(Type::i32).value;
  }

  LoweredValue load(const Instruction& instruction) {
    const std::uint32_t slot = instruction.slot();
    const auto from = [&](Uniform::Part part) {
      const std::uint32_t holder = part == Uniform::Part::high ? *high_slots_[slot] : slot;
      return shader_.term(builder().load(holder, index_of(instruction), Indices::in_range));
    };
    if (!is_integer(instruction.result.type)) return {.real = from(Uniform::Part::whole)};
    return {.integer = assembled(instruction.result.type, bounds_of_slot(slot), from)};
  }

  void store(const Instruction& instruction) {
    const std::uint32_t slot = instruction.slot();
    const auto put = [&](std::uint32_t into, Term value) {
      builder().store(into, index_of(instruction), value.value, Indices::in_range);
    };
    const LoweredValue stored = number(instruction, instruction.operands.size() - 1);
    if (!is_integer(instruction.operands.back().type)) return put(slot, stored.real);
    // A driver sees through a variable, so terms that may cancel are made opaque before they go in.
    if (!high_slots_[slot]) return put(slot, stored.integer.value.opaque_if_needed().term);
    const Halves halves = stored.integer.halves();
    put(*high_slots_[slot], halves.high.opaque_if_needed().term);
    put(slot, halves.low.opaque_if_needed().term);
  }

  const Draw& draw_;
  Uniforms old_uniforms_;
  ShaderBuilder shader_;
  Ranges ranges_;
  std::vector<Integer> integers_;
  /// A slot that is not small keeps the low half, and has a twin for the high one.
  std::vector<std::optional<std::uint32_t>> high_slots_;
  std::vector<std::vector<LoweredValue>> emitted_;  ///< `map_texels` emits components in order.
};

}  // namespace

Kernel lower_to_floats(const Kernel& kernel, const Draw& draw, const DriverTraits& driver, Uniforms& uniforms) {
  return FloatLowering(kernel, draw, driver, uniforms).run();
}

}  // namespace polykern::gles2::texels
