#include "ir/transform/recombine.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

class Recombiner : public Rewriter {
 public:
  explicit Recombiner(const Kernel& kernel) : Rewriter(kernel), forms_(kernel) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    const Op op = instruction.op;
    if ((op != Op::add && op != Op::sub) || instruction.result.type != Type::i32) return copy(instruction);
    const Affine& whole = forms_.of(instruction.result);
    const auto loses_atom = [&](Value operand) {
      return std::ranges::any_of(forms_.of(operand).terms,
                                 [&](const auto& part) { return whole.factor(part.first) == 0; });
    };
    const bool is_atom = whole.factor(instruction.result.id) != 0;
    if (is_atom || std::ranges::none_of(instruction.operands, loses_atom)) return copy(instruction);
    replace(instruction.result, value_of(builder(), whole, [&](Value atom) { return mapped(atom); }).value);
  }

 private:
  AffineForms forms_;
};

}  // namespace

Kernel recombine_sums(const Kernel& kernel) { return Recombiner(kernel).run(); }

Term value_of(Builder& builder, const Affine& form, const std::function<Value(Value)>& mapped) {
  Term sum = term(builder, builder.i32(0));
  for (const auto& [atom, factor] : form.terms)
    sum = sum + sum.with(mapped({.id = atom})).to(Type::i32) * static_cast<double>(factor);
  return sum + static_cast<double>(form.constant);
}

}  // namespace polykern::ir
