#include "ir/term.hpp"

#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

class RuleExpander : public Rewriter {
 public:
  RuleExpander(const Kernel& kernel, Fma fma, const Rule& rule) : Rewriter(kernel), fma_(fma), rule_(rule) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (info(instruction.op).effect != Effect::pure || instruction.operands.empty()) return copy(instruction);
    std::vector<Term> operands;
    for (const Value operand : mapped_operands(instruction)) operands.push_back({&builder(), fma_, operand});
    const std::optional<Term> result = rule_(instruction, operands);
    if (!result) return copy(instruction);
    replace(instruction.result, result->value);
  }

 private:
  Fma fma_;
  const Rule& rule_;
};

}  // namespace

std::optional<double> Term::known() const {
  const std::optional<Constant> constant = builder->constant_of(value);
  return constant ? std::optional(constant->real()) : std::nullopt;
}

Kernel expand(const Kernel& kernel, Fma fma, const Rule& rule) { return RuleExpander(kernel, fma, rule).run(); }

}  // namespace polykern::ir
