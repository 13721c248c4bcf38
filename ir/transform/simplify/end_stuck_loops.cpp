// Makes a call fail, rather than hang, in a loop that cannot end after its first iteration: nothing that its exits
// depend on changes in it, or ranges show that they are never taken. Compilers take such a loop for undefined.
//
//   loop {                               loop {
//     if (n <= i) break                    if (n <= i) break
//     sum += a[i]               =>         sum += a[i]
//   }                                      fail endless_loop, and leave the cell
//                                        }
#include "ir/transform/simplify/passes.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <unordered_set>

#include "ir/analysis/ranges.hpp"
#include "ir/atomics.hpp"
#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

/// Follows, through one iteration of a loop, what may be different in the next.
class LoopVariance {
 public:
  LoopVariance(const Instruction& loop, const Ranges& ranges) : label_(loop.label()), ranges_(ranges) {
    std::unordered_set<std::uint32_t> loaded;
    walk(loop.regions[0], [&](const Instruction& instruction) {
      if (instruction.op == Op::load) loaded.insert(instruction.slot());
      if (instruction.op == Op::store && loaded.contains(instruction.slot()))
        changing_slots_.insert(instruction.slot());
      if (instruction.is(Trait::loop) || instruction.op == Op::block) inner_.insert(instruction.label());
    });
  }

  /// `varies` says that whether the region runs may differ between iterations.
  bool may_leave_later(const Region& region, bool varies = false) {
    return std::ranges::any_of(region, [&](const Instruction& instruction) {
      return may_leave_later(instruction, varies || !skipping_to_.empty());
    });
  }

 private:
  bool may_leave_later(const Instruction& instruction, bool varies) {
    const Op op = instruction.op;
    const bool changes =
        std::ranges::any_of(instruction.operands, [&](Value value) { return changing_.contains(value.id); });
    if (instruction.is(Trait::jump)) {
      const bool stays = inner_.contains(instruction.label()) || (op == Op::continue_ && instruction.label() == label_);
      if (stays && varies) skipping_to_.insert(instruction.label());
      return varies && !stays;
    }
    if (op == Op::if_) {
      const Bounds taken = ranges_.at(instruction, 0);
      const bool arms_vary = varies || (changes && !taken.fixed());
      return (taken.high != 0 && may_leave_later(instruction.regions[0], arms_vary)) ||
             (taken.low == 0 && may_leave_later(instruction.regions[1], arms_vary));
    }
    if (op == Op::store && (changes || varies)) changing_slots_.insert(instruction.slot());
    if (instruction.result && (changes || op == Op::for_ || is_atomic(op) ||
                               (op == Op::load && changing_slots_.contains(instruction.slot())))) {
      changing_.insert(instruction.result.id);
    }
    if (instruction.regions.empty()) return false;
    const bool leaves = may_leave_later(instruction.regions[0], varies || instruction.is(Trait::loop));
    skipping_to_.erase(instruction.label());
    return leaves;
  }

  Label label_;
  const Ranges& ranges_;
  std::unordered_set<std::uint32_t> inner_;
  std::unordered_set<std::uint32_t> changing_;
  std::unordered_set<std::uint32_t> changing_slots_;
  std::unordered_set<Label> skipping_to_;  ///< The labels of jumps that only some iterations take.
};

class LoopEnder : public Rewriter {
 public:
  LoopEnder(const Kernel& kernel, std::set<const Instruction*> stuck) : Rewriter(kernel), stuck_(std::move(stuck)) {}

 protected:
  /// What follows such a loop may have been dropped as unreachable, so the outputs are emitted after it all.
  void rewrite_region(const Region& region) override {
    if (&region != &source().body) return Rewriter::rewrite_region(region);
    for (const Output& output : source().outputs)
      results_.push_back(builder().add_slot({.type = value_type(output.element), .length = output.components()}));
    builder().block([&](Label end) {
      cell_end_ = end;
      Rewriter::rewrite_region(region);
    });
    for (std::uint32_t output = 0; output < results_.size(); ++output) {
      for (std::uint32_t component = 0; component < source().outputs[output].components(); ++component)
        builder().emit(output, component, builder().load(results_[output], builder().constant(Type::i32, component)));
    }
  }

  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::emit) {
      const Value component = builder().constant(Type::i32, instruction.component());
      builder().store(results_[instruction.output()], component, mapped(instruction.operands[0]));
    } else if (stuck_.contains(&instruction)) {
      builder().block([&](Label end) {
        replace_label(instruction.label(), end);
        positions_[instruction.label()] = instruction.position;
        rewrite_region(instruction.regions[0]);
        fail(instruction.label());
      });
    } else if (instruction.op == Op::continue_ && positions_.contains(instruction.label())) {
      fail(instruction.label());
    } else {
      copy(instruction);
    }
  }

 private:
  void fail(Label loop) {
    builder().set_position(positions_.at(loop));
    builder().fail(Mistake::endless_loop);
    builder().break_(cell_end_);
  }

  std::set<const Instruction*> stuck_;
  std::map<Label, Position> positions_;
  std::vector<std::uint32_t> results_;
  Label cell_end_ = 0;
};

}  // namespace

Kernel end_stuck_loops(const Kernel& kernel) {
  std::optional<Ranges> ranges;
  std::set<const Instruction*> stuck;
  walk(kernel.body, [&](const Instruction& loop) {
    if (loop.op != Op::loop) return;
    if (!falls_through(loop.regions[0]) && !jumps_to(loop.regions[0], Op::continue_, loop.label())) return;
    if (!ranges) ranges.emplace(kernel);
    if (!LoopVariance(loop, *ranges).may_leave_later(loop.regions[0])) stuck.insert(&loop);
  });
  return stuck.empty() ? kernel : LoopEnder(kernel, std::move(stuck)).run();
}

}  // namespace polykern::ir
