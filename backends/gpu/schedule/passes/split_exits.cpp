// Gives a bound on a counter an exit of its own, so that a loop such as `while (i < n && c)` can be counted.
//
//   if (not (and (lt %i, %n), %c)) { A; break }      =>      if (le %n, %i) { A; break }
//                                                            if (not %c) { A; break }
#include "backends/gpu/schedule/passes/passes.hpp"

#include "ir/rewriter.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

constexpr std::size_t kLongestExit = 16;

class ExitSplitter : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  void rewrite(const Instruction& branch) override {
    if (!is_exit(branch) || instruction_count(branch.regions[0]) > kLongestExit) return copy(branch);
    std::vector<Value> reasons;
    collect_reasons(mapped(branch.operands[0]), true, reasons);
    for (const bool bounds : {true, false}) {
      Value any = builder().boolean(false);
      for (const Value reason : reasons) {
        if (is_bound(reason) == bounds) any = builder().apply(Op::bit_or, {any, reason});
      }
      if (builder().constant_of(any) != Constant{Type::boolean, 0})
        builder().if_(any, [&] { rewrite_region(branch.regions[0]); });
    }
  }

 private:
  bool is_bound(Value reason) {
    const Instruction& test = builder().definition(reason);
    return (test.op == Op::lt || test.op == Op::le) && test.operands[0].type == Type::i32;
  }

  /// Adds conditions of which one holds just if `condition` comes out as `outcome`.
  void collect_reasons(Value condition, bool outcome, std::vector<Value>& reasons) {
    constexpr std::size_t kMostReasons = 8;
    const Instruction& maker = builder().definition(condition);
    if (maker.op == Op::bit_not) return collect_reasons(maker.operands[0], !outcome, reasons);
    if (maker.op != (outcome ? Op::bit_or : Op::bit_and) || reasons.size() >= kMostReasons) {
      return reasons.push_back(outcome ? condition : builder().apply(Op::bit_not, {condition}));
    }
    for (const Value operand : maker.operands) collect_reasons(operand, outcome, reasons);
  }
};

}  // namespace

bool is_exit(const Instruction& branch) {
  return branch.op == Op::if_ && branch.regions[1].empty() && !branch.regions[0].empty() &&
         branch.regions[0].back().op == Op::break_;
}

Kernel split_exits(const Kernel& kernel) { return ExitSplitter(kernel).run(); }

}  // namespace polykern::gpu
