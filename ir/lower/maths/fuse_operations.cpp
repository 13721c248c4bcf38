// Takes the liberties that `Kernel::relaxed` allows, so that the driver need be allowed none: a driver that may fuse
// also folds `x - x` to 0.
//
//   %3 = add (mul %0, %1), %2      =>      %3 = fma %0, %1, %2
//   %5 = div 1.0, (sqrt %4)                %5 = rsqrt %4
//
// `a * b - c * d` is 0 where the products are equal, but `fma a, b, -(c * d)` is the rounding error of one of them.
// The other term need not look like a product: an argument or a variable may hold one. So a product is fused only where
// nothing in the text says that it may cancel:
//
//   sum += a * b      a * b + c      x * x + y * y       (t * a - 3) * t - 5      fused
//   sum -= a * b      a * b - c      a * b + -c * d      p - q + a * b            not: a term has the opposite sign
//   a * b + c * d                                                                 not: the data may give it one
#include "ir/lower/maths/passes.hpp"

#include <algorithm>
#include <ranges>

#include "ir/analysis/interval.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern::ir {
namespace {

/// The signs that a value's terms are written with: `a - b * c` has both, and 0 has neither.
struct Signs {
  bool plus = false;
  bool minus = false;

  Signs operator-() const { return {minus, plus}; }
  Signs operator|(Signs other) const { return {plus || other.plus, minus || other.minus}; }
  [[nodiscard]] bool opposes(Signs other) const { return (plus && other.minus) || (minus && other.plus); }
  bool operator==(const Signs&) const = default;
};

constexpr Signs kPlus{.plus = true};

bool is_sum(const Instruction& instruction) { return instruction.op == Op::add || instruction.op == Op::sub; }

Value other_operand(const Instruction& user, Value operand) {
  return user.operands[user.operands[0] == operand ? 1 : 0];
}

/// Chooses the products that may go into an `fma` unrounded.
class ProductChooser {
 public:
  explicit ProductChooser(const Kernel& kernel)
      : definitions_(definitions(kernel)),
        users_(kernel.value_count),
        signs_(kernel.value_count),
        slot_signs_(kernel.slots.size()) {
    walk(kernel.body, [&](const Instruction& instruction) {
      for (const Value operand : instruction.operands) users_[operand.id].push_back(&instruction);
      if (instruction.op == Op::mul && instruction.result.type == Type::f32) products_.push_back(&instruction);
    });
    for (std::size_t slot = 0; slot < kernel.slots.size(); ++slot) {
      if (!kernel.slots[slot].table.empty()) slot_signs_[slot] = kPlus;
    }
    // A loop carries signs back to the loads before a store.
    for (bool settled = false; !settled;) {
      const std::vector<Signs> before = slot_signs_;
      walk(kernel.body, [&](const Instruction& instruction) { follow(instruction); });
      settled = before == slot_signs_;
    }
  }

  /// By value id. Only sums use a chosen product, and none of them has two.
  [[nodiscard]] std::vector<bool> run() const {
    std::vector<bool> fused(users_.size());
    // The later of two is fused, so that a running sum of products is one chain of `fma`.
    for (const Instruction* product : products_ | std::views::reverse) {
      const Value value = product->result;
      fused[value.id] = std::ranges::all_of(users_[value.id], [&](const Instruction* sum) {
        if (!is_sum(*sum)) return false;
        const Value other = other_operand(*sum, value);
        return other != value && !fused[other.id] && !recovers_error(*sum, value) &&
               (is_exact(*product) || !may_cancel(*sum, value));
      });
    }
    return fused;
  }

 private:
  [[nodiscard]] const Instruction& definition(Value value) const { return *definitions_[value.id]; }
  [[nodiscard]] Signs signs(Value value) const { return signs_[value.id]; }

  void follow(const Instruction& instruction) {
    if (instruction.op == Op::store) {
      slot_signs_[instruction.slot()] = slot_signs_[instruction.slot()] | signs(instruction.operands.back());
    } else if (instruction.result) {
      signs_[instruction.result.id] = signs_of(instruction);
    }
  }

  [[nodiscard]] Signs signs_of(const Instruction& instruction) const {
    const std::vector<Value>& x = instruction.operands;
    switch (instruction.op) {
      case Op::constant: return {instruction.constant().real() > 0, instruction.constant().real() < 0};
      case Op::load: return slot_signs_[instruction.slot()];
      case Op::convert: return signs(x[0]);
      case Op::neg: return -signs(x[0]);
      case Op::add:
      case Op::sub: return signs_of_sum(instruction);
      case Op::min:
      case Op::max: return signs(x[0]) | signs(x[1]);
      case Op::select: return signs(x[1]) | signs(x[2]);
      case Op::mul:
      case Op::div: return is_negated(x[0]) == is_negated(x[1]) ? kPlus : -kPlus;
      default: return kPlus;
    }
  }

  /// An offset, as in `x - 1.5`, is no term that a product would be equal to.
  [[nodiscard]] Signs signs_of_sum(const Instruction& sum) const {
    const Signs left = signs(sum.operands[0]);
    const Signs right = signs(sum.operands[1]);
    if (definition(sum.operands[1]).op == Op::constant && left != Signs{}) return left;
    return left | (sum.op == Op::sub ? -right : right);
  }

  /// A difference is one number to a product, so `(a - b) * c` is written with a plus.
  [[nodiscard]] bool is_negated(Value factor) const { return signs(factor) == -kPlus; }

  /// A product with a power of two is not rounded, so fusing it changes nothing.
  [[nodiscard]] bool is_exact(const Instruction& product) const {
    return std::ranges::any_of(product.operands, [&](Value factor) {
      return definition(factor).op == Op::constant && is_power_of_two(definition(factor).constant().real());
    });
  }

  /// Whether it is `(s + product) - s - product`. Schedulers know a compensated sum only as it was written.
  [[nodiscard]] bool recovers_error(const Instruction& sum, Value product) const {
    const Instruction& taken = definition(sum.operands[0]);
    return sum.op == Op::sub && taken.op == Op::sub &&
           std::ranges::count(definition(taken.operands[0]).operands, product) > 0;
  }

  /// The product that a value is, alone or added to the 0 that a sum starts from; else null.
  [[nodiscard]] const Instruction* lone_product(Value value) const {
    const Instruction& source = definition(value);
    if (source.op != Op::add) return source.op == Op::mul ? &source : nullptr;
    const Instruction& term = definition(source.operands[0]);
    return term.op == Op::mul && signs(source.operands[1]) == Signs{} ? &term : nullptr;
  }

  /// Such as a dot product in the plane, or a part of a complex product: the data may give its terms opposite signs.
  [[nodiscard]] bool is_pair_of_products(const Instruction& sum) const {
    const Instruction* left = lone_product(sum.operands[0]);
    const Instruction* right = lone_product(sum.operands[1]);
    if (left == nullptr || right == nullptr) return false;
    if (left->operands[0] == left->operands[1] && right->operands[0] == right->operands[1]) return false;
    return !std::ranges::all_of(users_[sum.result.id], [&](const Instruction* next) {
      return is_sum(*next) && definition(other_operand(*next, sum.result)).op == Op::mul;
    });
  }

  /// For `a * b + constant`, the product; else null.
  [[nodiscard]] const Instruction* offset_product(const Instruction& sum) const {
    if (!is_sum(sum) || definition(sum.operands[1]).op != Op::constant) return nullptr;
    return definition(sum.operands[0]).op == Op::mul ? &definition(sum.operands[0]) : nullptr;
  }

  /// Whether `outer` is `(t * a + constant) * t`, and `factor` is what the brackets hold.
  [[nodiscard]] bool continues_polynomial(const Instruction& outer, Value factor) const {
    const Instruction* inner = outer.op == Op::mul ? offset_product(definition(factor)) : nullptr;
    return inner != nullptr && std::ranges::count(inner->operands, other_operand(outer, factor)) > 0;
  }

  /// A constant may be a product that was folded, but not if it is a coefficient in Horner's rule.
  [[nodiscard]] bool adds_coefficient(const Instruction& sum) const {
    const Instruction* product = offset_product(sum);
    if (product == nullptr) return false;
    const auto comes_after = [&](Value factor) { return continues_polynomial(*product, factor); };
    const auto comes_before = [&](const Instruction* next) { return continues_polynomial(*next, sum.result); };
    return std::ranges::any_of(product->operands, comes_after) ||
           std::ranges::any_of(users_[sum.result.id], comes_before);
  }

  [[nodiscard]] bool may_cancel(const Instruction& sum, Value product) const {
    if (adds_coefficient(sum)) return false;
    if (is_pair_of_products(sum)) return true;
    const Signs left = signs(sum.operands[0]);
    const Signs right = signs(sum.operands[1]);
    // Of differences, only a sum that falls from 0 is safe.
    return sum.op == Op::add ? left.opposes(right) : sum.operands[0] == product || left.plus || right.minus;
  }

  std::vector<const Instruction*> definitions_;
  std::vector<std::vector<const Instruction*>> users_;
  std::vector<const Instruction*> products_;
  std::vector<Signs> signs_;
  std::vector<Signs> slot_signs_;
};

/// The operands of the instruction that made a term, if it is an `op`.
std::vector<Term> operands_if(Op op, Term term) {
  const Instruction& source = term.builder->definition(term.value);
  std::vector<Term> operands;
  if (source.op != op) return operands;
  for (const Value operand : source.operands) operands.push_back(term.with(operand));
  return operands;
}

std::optional<Term> fused_sum(const Instruction& sum, const std::vector<Term>& x, const std::vector<bool>& fused) {
  const bool subtracts = sum.op == Op::sub;
  for (const std::size_t side : {1U, 0U}) {
    const std::vector<Term> factors = operands_if(Op::mul, x[side]);
    if (factors.empty() || !fused[sum.operands[side].id]) continue;
    const Term other = x[1 - side];
    return multiply_add(subtracts && side == 1 ? -factors[0] : factors[0], factors[1],
                        subtracts && side == 0 ? -other : other);
  }
  return std::nullopt;
}

}  // namespace

Kernel fuse_operations(const Kernel& kernel, Fma fma) {
  if (!kernel.relaxed) return kernel;
  const std::vector<bool> fused = fma == Fma::fused ? ProductChooser(kernel).run() : std::vector<bool>();
  return expand(kernel, fma, [&](const Instruction& instruction, const std::vector<Term>& x) -> std::optional<Term> {
    const Op op = instruction.op;
    if (instruction.result.type != Type::f32) return std::nullopt;
    if (fma == Fma::fused && (op == Op::add || op == Op::sub)) return fused_sum(instruction, x, fused);
    if (op == Op::div && x[0].known() == 1) {
      if (const std::vector<Term> square = operands_if(Op::sqrt, x[1]); !square.empty())
        return square[0].apply(Op::rsqrt);
    }
    return std::nullopt;
  });
}

}  // namespace polykern::ir
