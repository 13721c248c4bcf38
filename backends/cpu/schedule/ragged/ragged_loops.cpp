// Finds ragged loops.
//
//   for %k = (read in0[%x]), (read in0[%x + 1]) { read in1[%k] }
//   for %k = 0, (read in0[%x]) { read in1[%x, %k] }
#include "backends/cpu/schedule/ragged/passes.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "ir/analysis/access_patterns.hpp"
#include "ir/transform/iterations.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

/// Whether a value is computed from a read that differs between neighbouring cells.
bool is_cells_own_data(Value start, const Dependence& dependence) {
  std::vector<Value> pending{start};
  std::set<std::uint32_t> seen;
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if ((dependence.axes(value) & kAlongX) == 0 || !seen.insert(value.id).second) continue;
    const Instruction& maker = dependence.definition(value);
    if (maker.op == Op::read) return true;
    pending.insert(pending.end(), maker.operands.begin(), maker.operands.end());
  }
  return false;
}

/// An i64 that is computed from i32 values, as a form in those whose factors have not wrapped.
std::optional<Affine> exact_form(Value wide, const AccessPatterns& patterns, int depth = 0) {
  constexpr int kMaxDepth = 3;
  constexpr std::int64_t kLargestFactor = 1 << 7;
  const Instruction& maker = patterns.definition(wide);
  if (maker.op == Op::convert && maker.operands[0].type == Type::i32)
    return Affine{.terms = {{maker.operands[0].id, 1}}};
  if (depth == kMaxDepth || (maker.op != Op::add && maker.op != Op::mul)) return std::nullopt;
  const std::optional<Affine> first = exact_form(maker.operands[0], patterns, depth + 1);
  const Instruction& second = patterns.definition(maker.operands[1]);
  if (!first || second.op != Op::constant) return std::nullopt;
  const std::int64_t number = second.constant().integer();
  if (number < -kLargestFactor || number > kLargestFactor) return std::nullopt;
  return maker.op == Op::add ? first->plus(number) : Affine{}.plus(*first, number);
}

/// Whether each cell has a stretch of its own, which the read runs along.
bool runs_along(const Instruction& read, const Instruction& loop, const AccessPatterns& patterns) {
  const auto follows_counter = [&](Value index) {
    return patterns.forms().of(unguarded(index, patterns)).factor(loop.result.id) != 0;
  };
  if (is_cells_own_data(loop.operands[0], patterns)) return std::ranges::any_of(read.operands, follows_counter);
  const auto follows_cell = [&](Value index) {
    return std::ranges::any_of(patterns.forms().of(index).terms, [&](const auto& term) {
      return term.first != loop.result.id && (patterns.axes({term.first}) & kAlongX) != 0;
    });
  };
  // Lanes that start together fill a table in a local array together, which outweighs their gathers.
  bool fills_array = false;
  walk(loop.regions[0], [&](const Instruction& any) { fills_array |= any.op == Op::store && any.index_count() > 0; });
  return !fills_array && is_cells_own_data(loop.operands[1], patterns) && patterns.along_loop(read, loop).dense() &&
         std::ranges::any_of(read.operands, follows_cell);
}

}  // namespace

Value unguarded(Value index, const AccessPatterns& patterns) {
  const Instruction& choice = patterns.definition(index);
  if (choice.op != Op::select) return index;
  const Instruction& test = patterns.definition(choice.operands[0]);
  if (test.op != Op::eq || test.operands[0].type != Type::i64) return index;
  const Value narrow = choice.operands[1];
  const Affine itself{.terms = {{narrow.id, 1}}};
  for (const std::size_t side : {0U, 1U}) {
    if (exact_form(test.operands[side], patterns) == patterns.forms().of(narrow) &&
        exact_form(test.operands[1 - side], patterns) == itself)
      return narrow;
  }
  return index;
}

bool has_ragged_loops(const Kernel& kernel) {
  if (!has_loops(kernel.body)) return false;
  const AccessPatterns patterns(kernel);
  bool found = false;
  walk(kernel.body, [&](const Instruction& loop) {
    if (loop.op != Op::for_) return;
    for (const Instruction* read : reads_in(loop.regions[0])) found = found || runs_along(*read, loop, patterns);
  });
  return found;
}

}  // namespace polykern::cpu
