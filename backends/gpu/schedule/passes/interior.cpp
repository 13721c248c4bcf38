#include "backends/gpu/schedule/passes/interior.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "ir/analysis/recomputable.hpp"
#include "ir/atomics.hpp"
#include "ir/evaluate.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/flatten_accesses.hpp"
#include "ir/transform/iterations.hpp"
#include "ir/transform/recompute.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// An atom that is not known to be smaller is tested against this, so that forms can be shown not to overflow.
constexpr std::int64_t kLargestAtom = 1 << 28;
constexpr double kUnknown = std::numeric_limits<double>::infinity();
constexpr std::size_t kMostMargins = 48;
/// How far the making of a launch's constant is followed.
constexpr int kDeepest = 6;

/// What a size or a whole scalar is taken to be when guessing how a test comes out.
std::int64_t typical_size(const Kernel& kernel) {
  std::int64_t size = 0;
  for (const Bounds axis : kernel.grid) size = std::max(size, axis.fixed() ? axis.low : 1024);
  return size;
}

class BorderRemover : public Rewriter {
 public:
  BorderRemover(const Kernel& kernel, Margins& margins)
      : Rewriter(kernel), typical_(typical_size(kernel)), margins_(margins) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::read) return mark_indices(instruction);
    if (instruction.op == Op::atomic) return drop_checks(instruction);
    const bool computes = info(instruction.op).typing == Typing::same || info(instruction.op).typing == Typing::compare;
    if (computes && instruction.operands[0].type == Type::i32) {
      const Value simpler =
          decided(instruction.op, mapped(instruction.operands[0]), mapped(instruction.operands.back()));
      if (simpler) return replace(instruction.result, simpler);
    }
    copy(instruction);
  }

 private:
  /// `low + gap <= high`
  struct Claim {
    Value low;
    Value high;
    std::int64_t gap = 0;
  };

  Value decided(Op op, Value a, Value b) {
    switch (op) {
      case Op::min: return ordered({a, b}, a, {b, a}, b);
      case Op::max: return ordered({a, b}, b, {b, a}, a);
      case Op::abs: return assume({{builder().i32(0), a}}) ? a : Value{};
      case Op::lt: return ordered({a, b, 1}, builder().boolean(true), {b, a}, builder().boolean(false));
      case Op::le: return ordered({a, b}, builder().boolean(true), {b, a, 1}, builder().boolean(false));
      case Op::eq:
      case Op::ne: return assume({{a, b, 1}}) || assume({{b, a, 1}}) ? builder().boolean(op == Op::ne) : Value{};
      case Op::rem: return unwrapped(term(builder(), a), term(builder(), b));
      case Op::bit_and: {
        const std::optional<Constant> mask = builder().constant_of(b);
        return mask && std::has_single_bit(mask->bits + 1) ? unwrapped(term(builder(), a), term(builder(), b) + 1)
                                                           : Value{};
      }
      default: return {};
    }
  }

  Value ordered(Claim first, Value if_first, Claim second, Value if_second) {
    if (assume({first})) return if_first;
    return assume({second}) ? if_second : Value{};
  }

  /// `(x + 1) % n` and `(x - 1 + n) % n`
  Value unwrapped(Term dividend, Term period) {
    for (const Term rest : {dividend, dividend - period}) {
      const Value zero = builder().i32(0);
      if (assume({{zero, dividend.value}, {zero, rest.value}, {rest.value, period.value, 1}})) return rest.value;
    }
    return {};
  }

  void mark_indices(Instruction read) {
    for (std::size_t axis = 0; axis < read.operands.size(); ++axis) {
      const Value index = mapped(read.operands[axis]);
      if (!read.in_range(axis) &&
          assume({{builder().i32(0), index}, {index, builder().length(read.input(), axis), 1}})) {
        read.set_in_range(axis);
      }
    }
    copy(read);
  }

  /// An atomic has no marks on its indices, so it is flattened.
  void drop_checks(const Instruction& atomic) {
    const std::vector<Value> operands = mapped_operands(atomic);
    const std::span indices = std::span(operands).first(place_of(atomic).size());
    std::vector<Claim> claims;
    for (std::size_t axis = 0; const Value index : indices)
      claims.insert(claims.end(), {{builder().i32(0), index}, {index, builder().length(atomic.input(), axis++), 1}});
    if (!assume(claims)) return copy(atomic);
    const Place place{place_in(builder(), atomic.input(), indices, Type::i32).offset, builder().boolean(true)};
    const Value old =
        atomic_at(builder(), atomic.atomic(), atomic.input(), place, std::span(operands).subspan(indices.size()));
    if (old) replace(atomic.result, old);
  }

  /// Takes all the claims for granted, if they can be tested beforehand and hold for most cells.
  bool assume(const std::vector<Claim>& claims) {
    while (defined_ < builder().outline().value_count) forms_.define(atom(defined_++));
    std::vector<Affine> needed;
    for (const auto& [low, high, gap] : claims) {
      if (magnitude(forms_.of(low), needed) + magnitude(forms_.of(high), needed) >= INT32_MAX - 16) return false;
      needed.push_back(in_worst_iteration(forms_.of(high).plus(forms_.of(low), -1).plus(-gap)));
    }
    std::erase_if(needed, [&](const Affine& margin) { return least(margin, false) >= 0; });
    if (margins_.size() > kMostMargins) return false;
    if (std::ranges::any_of(needed, [&](const Affine& margin) { return least(margin, true) < 0; })) return false;
    for (const Affine& margin : needed) {
      std::int64_t& tightest = margins_.try_emplace(margin.terms, margin.constant).first->second;
      tightest = std::min(tightest, margin.constant);
    }
    return true;
  }

  const Instruction& atom(std::uint32_t id) { return builder().definition({.id = id}); }

  /// A bound on the form's size, given the margins that it adds. Infinite unless it can be tested beforehand.
  double magnitude(const Affine& form, std::vector<Affine>& needed) {
    auto total = static_cast<double>(std::abs(form.constant));
    for (const auto& [id, factor] : form.terms)
      total += static_cast<double>(std::abs(factor)) * magnitude(atom(id), needed);
    return total;
  }

  double magnitude(const Instruction& maker, std::vector<Affine>& needed) {
    if (maker.op == Op::for_) {
      return std::max(magnitude(forms_.of(maker.operands[0]), needed),
                      magnitude(forms_.of(maker.operands[1]), needed)) +
             1;
    }
    if (maker.result.type != Type::i32 || (maker.op != Op::cell && !guess(maker, kDeepest))) return kUnknown;
    const Bounds bounds = bounds_of_atom(maker);
    const std::int64_t size = std::max(-bounds.low, bounds.high);
    if (size <= kLargestAtom || (maker.op == Op::cell && source().grid[maker.axis()].fixed())) {
      return static_cast<double>(size);
    }
    // At the ends of i32 one of these wraps to a negative number, as it should.
    for (const int sign : {-1, 1}) needed.push_back({{{maker.result.id, sign}}, kLargestAtom});
    return kLargestAtom;
  }

  [[nodiscard]] Bounds bounds_of_atom(const Instruction& maker) const {
    switch (maker.op) {
      case Op::cell: return {0, source().grid[maker.axis()].high - 1};
      case Op::grid: return source().grid[maker.axis()];
      case Op::length: return source().inputs[maker.input()].shape[maker.axis()];
      case Op::scalar: return source().scalars[maker.scalar()].bounds;
      default: return bounds_of(Type::i32);
    }
  }

  /// A typical value, if it is the same in all cells and iterations.
  std::optional<Constant> guess(const Instruction& maker, int depth) {
    const Type type = maker.result.type;
    if (maker.op == Op::constant) return maker.constant();
    if (maker.op == Op::grid || maker.op == Op::length || (maker.op == Op::scalar && is_integer(type))) {
      return Constant::of_integer(type, std::clamp(typical_, bounds_of_atom(maker).low, bounds_of_atom(maker).high));
    }
    // The test is built after the kernel's arithmetic is made safe for the device, so it takes only the plainest.
    constexpr std::array kPlain{Op::add, Op::sub, Op::mul, Op::neg, Op::min, Op::max};
    if (depth == 0 || std::ranges::count(kPlain, maker.op) == 0) return std::nullopt;
    std::vector<Constant> operands;
    for (const Value operand : maker.operands) {
      const std::optional<Constant> value = guess(atom(operand.id), depth - 1);
      if (!value) return std::nullopt;
      operands.push_back(*value);
    }
    return evaluate(maker.op, type, operands);
  }

  /// Puts for each counter the bound that makes the form least, innermost first.
  Affine in_worst_iteration(Affine form) {
    for (;;) {
      std::optional<std::uint32_t> counter;
      for (const auto& entry : form.terms) {
        if (atom(entry.first).op == Op::for_) counter = entry.first;
      }
      if (!counter) return form;
      const std::uint32_t id = *counter;
      const std::int64_t factor = form.factor(id);
      const Instruction& loop = atom(id);
      const bool rising = loop.step() > 0;
      const Affine bound =
          rising == (factor > 0) ? forms_.of(loop.operands[0]) : forms_.of(loop.operands[1]).plus(rising ? -1 : 1);
      form.terms.erase(id);
      form = form.plus(bound, factor);
    }
  }

  /// The least that a margin can be: in any launch, or else in the middle three quarters of a typical grid.
  double least(const Affine& margin, bool typically) {
    auto total = static_cast<double>(margin.constant);
    for (const auto& [id, factor] : margin.terms) {
      const Instruction& maker = atom(id);
      Bounds bounds = bounds_of_atom(maker);
      if (typically && maker.op == Op::cell) {
        const std::int64_t size = std::clamp(typical_, source().grid[maker.axis()].low, bounds.high + 1);
        bounds = {size / 8, size - 1 - size / 8};
      } else if (typically) {
        bounds = Bounds::exactly(guess(maker, kDeepest)->integer());
      }
      total += static_cast<double>(factor) * static_cast<double>(factor > 0 ? bounds.low : bounds.high);
    }
    return total;
  }

  std::int64_t typical_;
  AffineForms forms_;
  std::uint32_t defined_ = 0;
  Margins& margins_;
};

}  // namespace

Interior::Interior(const Kernel& kernel)
    : with_atoms_(BorderRemover(kernel, margins_).run()), kernel_(promote_slots(with_atoms_)) {}

Value Interior::holds(Builder& builder, const std::array<Value, 3>& first, const std::array<Value, 3>& last,
                      const std::function<Value(const Instruction&)>& parameter) const {
  const Recomputable atoms(with_atoms_);
  Term all = term(builder, builder.boolean(true));
  for (const auto& [terms, constant] : margins_) {
    Term sum = term(builder, builder.constant(Constant::of_integer(Type::i32, constant)));
    for (const auto& [id, factor] : terms) {
      const std::array<Value, 3>& corner = factor > 0 ? first : last;
      const auto at_corner = [&](const Instruction& maker) {
        if (maker.op == Op::cell) return corner[maker.axis()];
        return parameter ? parameter(maker) : Value{};
      };
      const Value value = recompute(builder, atoms.slice({.id = id}), at_corner);
      sum = sum + sum.with(value) * static_cast<double>(factor);
    }
    all = all & (sum >= 0);
  }
  return all.value;
}

}  // namespace polykern::gpu
