// Loop versioning: checks once, before an innermost loop, the indices that follow its counter alone. In scalar code
// such checks would be a third of a short loop's instructions.
//
//                                    if 0 <= %begin and %end <= length in0 {
//   for %k = %begin, %end {            for %k = %begin, %end { read in0[%k!] }
//     read in0[%k]             =>    } else {
//   }                                  for %k = %begin, %end { read in0[%k] }
//                                    }
#include "backends/cpu/schedule/ragged/passes.hpp"

#include <map>
#include <utility>

#include "ir/analysis/access_patterns.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"
#include "ir/transform/iterations.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

class CheckHoister : public Rewriter {
 public:
  explicit CheckHoister(const Kernel& kernel) : Rewriter(kernel), patterns_(kernel) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (const auto proved = proved_.find(&instruction); proved != proved_.end()) return copy(proved->second);
    if (instruction.op != Op::for_ || instruction.step() < 0 || instruction.result.type != Type::i32 ||
        has_loops(instruction.regions[0]))
      return copy(instruction);
    const Value fits = prove_indices(instruction);
    if (proved_.empty()) return copy(instruction);
    auto proved = std::exchange(proved_, {});
    const auto unchecked = [&] {
      proved_ = std::move(proved);
      copy(instruction);
      proved_.clear();
    };
    builder().if_(builder().apply(Op::bit_not, {fits}), [&] { copy(instruction); }, unchecked);
  }

 private:
  /// Fills `proved_`, and gives the condition on which that rests.
  Value prove_indices(const Instruction& loop) {
    Builder& b = builder();
    Term first = term(b, b.constant(Type::i64, 0));
    Term end = first.like(INT32_MAX);
    for (const Instruction* read : reads_in(loop.regions[0])) {
      for (std::size_t axis = 0; axis < read->operands.size(); ++axis) {
        const Value plain = unguarded(read->operands[axis], patterns_);
        const Affine& index = patterns_.forms().of(plain);
        const auto scale = static_cast<double>(index.factor(loop.result.id));
        if (read->in_range(axis) || index.terms.size() != 1 || scale <= 0) continue;
        // The least counter whose index reaches a place, if that is above 0. No loop that starts below 0 is proved.
        const auto reaching = [&](Term place) {
          return (place + (scale - 1 - static_cast<double>(index.constant))) / scale;
        };
        const Term length = term(b, b.length(read->input(), axis)).to(Type::i64);
        first = greater(first, reaching(first.like(0)));
        end = lesser(end, reaching(length));
        Instruction& proved = proved_.try_emplace(read, *read).first->second;
        proved.operands[axis] = plain;
        proved.set_in_range(axis);
      }
    }
    // One unsigned comparison serves both ends of both bounds.
    first = lesser(first, INT32_MAX);
    const auto past_first = [&](Value bound) { return term(b, mapped(bound)).to(Type::u32) - first.to(Type::u32); };
    return (greater(past_first(loop.operands[0]), past_first(loop.operands[1])) <=
            greater(end - first, 0).to(Type::u32))
        .value;
  }

  AccessPatterns patterns_;
  std::map<const Instruction*, Instruction> proved_;  ///< The reads of the loop that is being copied, without checks.
};

}  // namespace

Kernel hoist_checks(const Kernel& kernel) { return CheckHoister(kernel).run(); }

}  // namespace polykern::cpu
