#include "ir/lower/wide/split_integers.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/analysis/changes.hpp"
#include "ir/analysis/ranges.hpp"
#include "ir/atomics.hpp"
#include "ir/features.hpp"
#include "ir/lower/wide/words.hpp"
#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

bool is_wide(Value value) { return size_of(value.type) == 8; }

bool has_words_form(const Instruction& instruction) {
  const auto has = [&](auto holds) {
    return holds(instruction.result) || std::ranges::any_of(instruction.operands, holds);
  };
  const Op op = instruction.op;
  if (op == Op::fetch || op == Op::atomic_at || op == Op::part || instruction.is(Trait::wide)) return !has(is_wide);
  return info(op).typing == Typing::special || op == Op::select || op == Op::bitcast ||
         !has([](Value value) { return value.type == Type::f64; });
}

/// Sums and bit operations come out the same in any order, word by word, so long as no cell looks on the way. Plain
/// reads and writes may be made in halves where no two cells name one element.
bool can_change_words(const ChangedInput& change) {
  const std::optional<Atomic> what = change.accumulation;
  if (!what) return change.plain && change.owned;
  return what != Atomic::min && what != Atomic::max && is_integer(change.atomics.front()->result.type);
}

Words narrowed(const Words& x, const Interval& range) {
  if (range.fits(Type::u32)) return Words::of(x.low);
  return range.fits(Type::i32) ? Words::of(x.low.to(Type::i32)) : x;
}

/// An integer as its sign and its size.
struct Magnitude {
  Magnitude(Type type, const Words& x, const Interval& range)
      : negative(is_negative(range.low >= 0 ? Type::u64 : type, x)),
        size(negated_if(negative, x)),
        least(std::max({range.low, -range.high, 1.0})),
        most(std::min(range.magnitude(), 0x1p64)) {}

  Term negative;
  Words size;
  double least;  ///< Other than 0.
  double most;
};

class IntegerSplitter : public Rewriter {
 public:
  explicit IntegerSplitter(const Kernel& kernel)
      : Rewriter(kernel), ranges_(kernel), words_(kernel.value_count), high_slots_(kernel.slots.size()) {
    Kernel& outline = builder().outline();
    for (Input& input : outline.inputs) {
      if (size_of(input.element) != 8) continue;
      input.element = Element::u32;
      input.shape.push_back(Bounds::exactly(2));
    }
    for (Output& output : outline.outputs) {
      if (size_of(output.element) != 8) continue;
      output.element = Element::u32;
      output.cell_shape.push_back(2);
    }
    outline.scalars.clear();
    for (const Scalar& scalar : kernel.scalars) {
      first_scalars_.push_back(static_cast<std::uint32_t>(outline.scalars.size()));
      if (size_of(scalar.type) == 8) {
        outline.scalars.insert(outline.scalars.end(), 2, {Type::u32, bounds_of(Type::u32)});
      } else {
        outline.scalars.push_back(scalar);
      }
    }
    for (std::uint32_t slot = 0; slot < kernel.slots.size(); ++slot) {
      if (size_of(kernel.slots[slot].type) == 8) split_slot(slot);
    }
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    const Value result = instruction.result;
    if (instruction.op == Op::scalar && !is_wide(result))
      return replace(result, builder().scalar(first_scalars_[instruction.scalar()]));
    if (!is_wide(result) && std::ranges::none_of(instruction.operands, is_wide)) return copy(instruction);
    switch (instruction.op) {
      case Op::constant: return give(result, Words::constant(builder(), instruction.constant().bits));
      case Op::scalar: {
        const std::uint32_t first = first_scalars_[instruction.scalar()];
        return give(result, {term(builder().scalar(first)), term(builder().scalar(first + 1))});
      }
      case Op::load:
      case Op::store: return access_slot(instruction);
      case Op::read: return give(result, {access_word(instruction, 0), access_word(instruction, 1)});
      case Op::atomic: return change(instruction);
      case Op::emit: return emit(instruction);
      case Op::put: return put(instruction);
      case Op::bitcast: return give(result, words(instruction, 0));
      case Op::convert: return convert(instruction);
      default: break;
    }
    if (compute_in_32_bits(instruction)) return;
    if (is_wide(result)) return give(result, computed(instruction));
    replace(result, compared(instruction).value);
  }

 private:
  Term term(Value value) { return ir::term(builder(), value); }
  void give(Value result, const Words& x) { words_[result.id] = narrowed(x, ranges_.interval_of(result)); }

  [[nodiscard]] Words words(const Instruction& user, std::size_t operand) const {
    return narrowed(words_[user.operands[operand].id], ranges_.interval_at(user, operand));
  }
  [[nodiscard]] Words last_words(const Instruction& user) const { return words(user, user.operands.size() - 1); }
  [[nodiscard]] Magnitude magnitude(const Instruction& user, std::size_t operand) const {
    return {user.operands[operand].type, words(user, operand), ranges_.interval_at(user, operand)};
  }

  /// The slot keeps the low words, and gets a second slot for the high ones unless its values fit 32 bits.
  void split_slot(std::uint32_t slot) {
    const std::optional<Type> narrow = ranges_.interval_of_slot(slot).narrow_type();
    const auto part = [&](unsigned first_bit) {
      Slot word = source().slots[slot];
      word.type = narrow.value_or(Type::u32);
      for (std::uint64_t& bits : word.table) bits = (bits >> first_bit) & UINT32_MAX;
      return word;
    };
    builder().outline().slots[slot] = part(0);
    if (!narrow) high_slots_[slot] = builder().add_slot(part(32));
  }

  void access_slot(const Instruction& access) {
    const auto access_to = [&](std::uint32_t slot, Term Words::* word) {
      const Type type = builder().outline().slots[slot].type;
      Instruction clone = remapped(access);
      clone.set_slot(slot);
      if (access.op == Op::store) clone.operands.back() = (last_words(access).*word).to(type).value;
      if (access.op == Op::load) clone.result.type = type;
      return term(builder().append(std::move(clone)));
    };
    const Term low = access_to(access.slot(), &Words::low);
    if (const std::optional<std::uint32_t> high_slot = high_slots_[access.slot()]) {
      const Term high = access_to(*high_slot, &Words::high);
      if (access.result) give(access.result, {low, high});
    } else if (access.result) {
      give(access.result, Words::of(low));
    }
  }

  /// A `read` or an `atomic` on one word of its element.
  Term access_word(const Instruction& access, std::int32_t word, std::optional<Term> argument = {}) {
    const std::size_t rank = source().inputs[access.input()].shape.size();
    Instruction clone = remapped(access);
    if (clone.result) clone.result.type = Type::u32;
    if (clone.op == Op::read) clone.set_in_range(rank);
    clone.operands.resize(rank);
    clone.operands.push_back(builder().i32(word));
    if (argument) clone.operands.push_back(argument->value);
    return term(builder().append(std::move(clone)));
  }

  /// `is_splittable` has seen to it that only the result of a load is used.
  void change(const Instruction& atomic) {
    if (atomic.atomic() == Atomic::load) return give(atomic.result, {access_word(atomic, 0), access_word(atomic, 1)});
    const Words given = last_words(atomic);
    const Term old_low = access_word(atomic, 0, given.low);
    access_word(atomic, 1, atomic.atomic() == Atomic::add ? (Words::of(old_low) + given).high : given.high);
  }

  void emit(const Instruction& instruction) {
    const Words value = words(instruction, 0);
    const std::uint32_t first = 2 * instruction.component();
    builder().emit(instruction.output(), first, value.low.value);
    builder().emit(instruction.output(), first + 1, value.high.value);
  }

  /// A target without 64 bits has no tensor that an i32 cannot count.
  void put(const Instruction& instruction) {
    const Value old_offset = instruction.operands[0];
    const Term offset = is_wide(old_offset) ? words(instruction, 0).low.to(Type::i32) : term(mapped(old_offset));
    const auto put_at = [&](Term place, Value value) { builder().put(instruction.output(), place.value, value); };
    if (!is_wide(instruction.operands[1])) return put_at(offset, mapped(instruction.operands[1]));
    const Words value = words(instruction, 1);
    put_at(offset * 2, value.low.value);
    put_at((offset * 2) + 1, value.high.value);
  }

  void convert(const Instruction& instruction) {
    const Value operand = instruction.operands[0];
    const Value result = instruction.result;
    if (!is_wide(operand)) {
      const Term x = term(mapped(operand));
      return give(result, is_float(operand.type) ? saturated(result.type, x) : Words::of(x));
    }
    const Words x = words(instruction, 0);
    if (is_wide(result)) return give(result, x);
    const std::optional<Type> narrow = ranges_.interval_at(instruction, 0).narrow_type();
    if (narrow || is_integer(result.type))
      return replace(result, x.low.to(narrow.value_or(Type::u32)).to(result.type).value);
    const Magnitude parts = magnitude(instruction, 0);
    const Term size = nearest_float(parts.size, parts.most);
    replace(result, select(parts.negative, -size, size).value);
  }

  /// Says whether one 32-bit type holds the operands and the result.
  bool compute_in_32_bits(const Instruction& instruction) {
    const std::optional<Type> type = ranges_.narrow_type(instruction);
    if (!type) return false;
    std::vector<Value> operands = mapped_operands(instruction);
    for (std::size_t index = 0; index < operands.size(); ++index) {
      if (is_wide(instruction.operands[index])) operands[index] = words(instruction, index).low.to(*type).value;
    }
    const Value value = builder().apply(instruction.op, std::move(operands));
    is_wide(instruction.result) ? give(instruction.result, Words::of(term(value))) : replace(instruction.result, value);
    return true;
  }

  Words computed(const Instruction& instruction) {
    const Op op = instruction.op;
    const Type type = instruction.result.type;
    const Words a = words(instruction, op == Op::select ? 1 : 0);
    const Words b = last_words(instruction);
    switch (op) {
      case Op::select: return pick(term(mapped(instruction.operands[0])), a, b);
      case Op::add: return a + b;
      case Op::sub: return a - b;
      case Op::mul: return a * b;
      case Op::div:
      case Op::rem: return divided(op, magnitude(instruction, 0), magnitude(instruction, 1));
      case Op::neg: return a.like(0) - a;
      case Op::abs: return magnitude(instruction, 0).size;
      case Op::min: return pick(is_less(type, a, b), a, b);
      case Op::max: return pick(is_less(type, a, b), b, a);
      case Op::bit_not: return {~a.low, ~a.high};
      case Op::shl: return shift_left(a, b.low);
      case Op::shr: return shift_right(type, a, b.low);
      case Op::clz: return leading_zeros(a);
      default: return combine_bits(op, a, b);
    }
  }

  static Words divided(Op op, const Magnitude& a, const Magnitude& b) {
    const WordDivision sizes = divide(a.size, b.size, {a.most, b.least, b.most});
    return op == Op::div ? negated_if(a.negative ^ b.negative, sizes.quotient)
                         : negated_if(a.negative, sizes.remainder);
  }

  [[nodiscard]] Term compared(const Instruction& instruction) const {
    const Type type = instruction.operands[0].type;
    const Words a = words(instruction, 0);
    const Words b = words(instruction, 1);
    if (instruction.op == Op::lt) return is_less(type, a, b);
    if (instruction.op == Op::le) return !is_less(type, b, a);
    return instruction.op == Op::eq ? is_same(a, b) : !is_same(a, b);
  }

  Ranges ranges_;
  std::vector<Words> words_;  ///< By the source's values.
  std::vector<std::optional<std::uint32_t>> high_slots_;
  std::vector<std::uint32_t> first_scalars_;  ///< Where each of the source's scalars starts.
};

}  // namespace

bool is_splittable(const Kernel& kernel) {
  bool possible = std::ranges::none_of(kernel.outputs, [](const Output& output) {
    return size_of(output.element) == 8 && 2 * output.components() > kMaxComponents;
  });
  walk(kernel.body, [&](const Instruction& instruction) { possible = possible && has_words_form(instruction); });
  return possible && std::ranges::all_of(changes_of(kernel), [&](const ChangedInput& change) {
           return size_of(kernel.inputs[change.input].element) < 8 || can_change_words(change);
         });
}

std::optional<Kernel> split_integers(const Kernel& kernel) {
  const Features features = features_of(kernel);
  if ((!features.i64 && !features.f64) || !is_splittable(kernel)) return std::nullopt;
  return IntegerSplitter(kernel).run();
}

std::vector<std::uint64_t> split_scalars(const Kernel& kernel, const std::uint64_t* bits) {
  std::vector<std::uint64_t> words;
  for (std::size_t index = 0; index < kernel.scalars.size(); ++index) {
    words.push_back(bits[index] & UINT32_MAX);
    if (size_of(kernel.scalars[index].type) == 8) words.push_back(bits[index] >> 32U);
  }
  return words;
}

}  // namespace polykern::ir
