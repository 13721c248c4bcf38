#include "ir/analysis/affine.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace polykern::ir {
namespace {

constexpr int kBits = 32;

std::int64_t wrapped(std::int64_t number) { return static_cast<std::int32_t>(number); }

int zeros_in(std::int64_t number) { return std::countr_zero(static_cast<std::uint32_t>(number)); }

bool has_32_bits(Type type) { return type == Type::i32 || type == Type::u32; }

std::optional<Affine> combined(Op op, const Affine& first, const Affine& last) {
  switch (op) {
    case Op::convert: return first;
    case Op::add: return first.plus(last);
    case Op::sub: return first.plus(last, -1);
    case Op::neg: return Affine{}.plus(first, -1);
    case Op::mul: return last.terms.empty() ? std::optional(Affine{}.plus(first, last.constant)) : std::nullopt;
    case Op::shl:
      if (!last.terms.empty()) return std::nullopt;
      return Affine{}.plus(first, std::int64_t{1} << (last.constant & (kBits - 1)));
    default: return std::nullopt;
  }
}

std::optional<ConstantDivision> as_division(Op op, Value dividend, const Affine& last) {
  if (!last.terms.empty() || last.constant <= 0) return std::nullopt;
  const std::int64_t number = last.constant;
  if (op == Op::div || op == Op::rem)
    return ConstantDivision{dividend, number, op == Op::rem, is_unsigned(dividend.type)};
  if (op == Op::shr && number < kBits - 1) return ConstantDivision{dividend, std::int64_t{1} << number, false, true};
  if (op == Op::bit_and && (number & (number + 1)) == 0) return ConstantDivision{dividend, number + 1, true, true};
  return std::nullopt;
}

}  // namespace

std::int64_t Affine::factor(std::uint32_t atom) const {
  const auto found = terms.find(atom);
  return found == terms.end() ? 0 : found->second;
}

Affine Affine::plus(const Affine& other, std::int64_t times) const {
  Affine sum = *this;
  sum.constant = wrapped(constant + wrapped(other.constant) * wrapped(times));
  for (const auto& [atom, multiple] : other.terms) {
    sum.terms[atom] = wrapped(factor(atom) + multiple * wrapped(times));
    if (sum.terms[atom] == 0) sum.terms.erase(atom);
  }
  return sum;
}

AffineForms::AffineForms(const Kernel& kernel) {
  walk(kernel.body, [&](const Instruction& instruction) {
    if (instruction.result) define(instruction);
  });
}

std::int64_t AffineForms::alignment(const Affine& form) const {
  return std::int64_t{1} << low_zeros({.terms = form.terms});
}

Affine AffineForms::recombined(Affine form) const {
  for (const auto& [atom, factor] : form.terms) {
    std::optional<ConstantDivision> wanted = divisions_[atom];
    if (!wanted || !wanted->is_remainder) continue;
    wanted->is_remainder = false;
    for (const auto& [quotient, multiple] : form.terms) {
      if (divisions_[quotient] != wanted || multiple != wrapped(factor * wanted->divisor)) continue;
      const Affine both{.terms = {{atom, factor}, {quotient, multiple}}};
      return recombined(form.plus(both, -1).plus(of(wanted->dividend), factor));
    }
  }
  return form;
}

void AffineForms::define(const Instruction& instruction) {
  // A long sum of atoms is no index, and its forms would take quadratic room.
  constexpr std::size_t kMostTerms = 16;
  const std::uint32_t id = instruction.result.id;
  const std::vector<Value>& operands = instruction.operands;
  if (id >= forms_.size()) forms_.resize(id + 1);
  low_zeros_.resize(forms_.size());
  divisions_.resize(forms_.size());
  std::optional<Affine> form;
  if (has_32_bits(instruction.result.type)) {
    if (instruction.op == Op::constant) form = {.constant = wrapped(instruction.constant().integer())};
    if (!operands.empty() && has_32_bits(operands.back().type)) {
      form = combined(instruction.op, of(operands.front()), of(operands.back()));
      divisions_[id] = as_division(instruction.op, operands.front(), of(operands.back()));
      low_zeros_[id] = low_zeros_of_atom(instruction);
    }
  }
  forms_[id] = form && form->terms.size() <= kMostTerms ? recombined(*form) : Affine{.terms = {{id, 1}}};
}

int AffineForms::low_zeros(const Affine& form) const {
  int zeros = zeros_in(form.constant);
  for (const auto& [atom, factor] : form.terms) zeros = std::min(zeros, zeros_in(factor) + low_zeros_[atom]);
  return zeros;
}

int AffineForms::low_zeros_of_atom(const Instruction& instruction) const {
  const std::vector<Value>& operands = instruction.operands;
  const int first = low_zeros(of(operands[instruction.op == Op::select ? 1 : 0]));
  const int last = low_zeros(of(operands.back()));
  switch (instruction.op) {
    case Op::min:
    case Op::max:
    case Op::bit_or:
    case Op::rem:
    case Op::select: return std::min(first, last);
    case Op::bit_and: return std::max(first, last);
    case Op::mul: return std::min(first + last, kBits);
    case Op::for_: return std::min(first, zeros_in(instruction.step()));
    default: return 0;
  }
}

}  // namespace polykern::ir
