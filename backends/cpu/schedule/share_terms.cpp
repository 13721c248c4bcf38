// Where one stage loops over a row with a costly term, and a later one has the same term in each cell of that row, the
// term becomes a stage of its own. That pays only in a group, where it is never stored whole.
//
//                                                        e[y][x] = exp(a[y][x])
//   sum[x]  = exp(a[x][0]) + exp(a[x][1]) ...     =>     sum[x]  = e[x][0] + e[x][1] ...
//   r[y][x] = exp(a[y][x]) / sum[y]                      r[y][x] = e[y][x] / sum[y]
#include "backends/cpu/schedule/share_terms.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "ir/analysis/ranges.hpp"
#include "ir/analysis/recomputable.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::cpu {
namespace {

using ir::Op;

/// Gives equal numbers to the values that are computed alike for a cell of a row, whichever stage has them.
class TermNumbers {
 public:
  /// Of the values that follow from the cell alone or, with a loop, from the row and the counter, which stands for x.
  std::map<std::size_t, ir::Value> costly_terms(const ir::Stage& stage, const ir::Instruction* loop) {
    const ir::Recomputable recomputable(*stage.kernel, loop);
    std::map<std::size_t, ir::Value> terms;
    for (const ir::Instruction& term : loop != nullptr ? loop->regions[0] : stage.kernel->body) {
      if (!term.is(ir::Trait::transcendental) || term.result.type != ir::Type::f32) continue;
      std::map<std::uint32_t, std::size_t> known;
      for (const ir::Instruction* step : recomputable.slice(term.result))
        known[step->result.id] = numbers_.emplace(spelling(stage, *step, loop, known), numbers_.size()).first->second;
      if (!known.empty()) terms[known[term.result.id]] = term.result;
    }
    return terms;
  }

 private:
  static std::string spelling(const ir::Stage& stage, const ir::Instruction& step, const ir::Instruction* loop,
                              const std::map<std::uint32_t, std::size_t>& known) {
    if (&step == loop) return "cell 0";
    const std::uint32_t shift = loop != nullptr ? 1 : 0;
    if (step.op == Op::cell) return fmt::format("cell {}", step.axis() + shift);
    std::uint32_t named = step.target;
    if (step.op == Op::grid) named += shift;
    if (step.names(ir::Names::input)) named = stage.inputs[step.input()];
    if (step.names(ir::Names::scalar)) named = stage.scalars[step.scalar()];
    std::vector<std::size_t> operands(step.operands.size());
    std::ranges::transform(step.operands, operands.begin(), [&](ir::Value operand) { return known.at(operand.id); });
    if (step.is(ir::Trait::commutative)) std::ranges::sort(operands);
    return fmt::format("{} {} {} {} {}", ir::info(step.op).name, ir::name_of(step.result.type), named,
                       step.op == Op::read ? 0 : step.immediate, operands);
  }

  std::map<std::string, std::size_t> numbers_;
};

/// Whether the stage has a cell for each row of the other, and the loop stays within that row.
bool runs_along_rows(const ir::Program& program, const ir::Stage& stage, const ir::Instruction& loop,
                     const ir::Stage& rows) {
  const auto same = [&](ir::ScalarId one, ir::ScalarId other) {
    return one == other || (program.size(one).fixed() && program.size(one) == program.size(other));
  };
  if (loop.op != Op::for_ || loop.step() < 0 || loop.result.type != ir::Type::i32 ||
      stage.kernel->relaxed != rows.kernel->relaxed || grid_rank(program, stage) + 1 != grid_rank(program, rows) ||
      !same(stage.grid[0], rows.grid[1]) || !same(stage.grid[1], rows.grid[2])) {
    return false;
  }
  const ir::Bounds counter = ir::Ranges(*stage.kernel).of(loop.result);
  const ir::Instruction& end = *definitions(*stage.kernel)[loop.operands[1].id];
  const bool ends_with_row =
      end.op == Op::length && same(program.tensors[stage.inputs[end.input()]].shape[end.axis()], rows.grid[0]);
  return counter.low >= 0 && (ends_with_row || counter.high < program.size(rows.grid[0]).low);
}

/// A stage on the same grid, which gives only this value, and has only the inputs that it needs.
ir::Stage stage_for(ir::Program& program, const ir::Stage& rows, ir::Value term) {
  const ir::Kernel& whole = *rows.kernel;
  const auto rank = static_cast<std::ptrdiff_t>(grid_rank(program, rows));
  ir::Stage stage{
      .grid = rows.grid, .scalars = rows.scalars, .outputs = {static_cast<ir::TensorId>(program.tensors.size())}};
  program.tensors.push_back({ir::Element::f32, {rows.grid.rend() - rank, rows.grid.rend()}});
  ir::Kernel kernel{.grid = whole.grid,
                    .scalars = whole.scalars,
                    .outputs = {ir::Output{}},
                    .value_count = whole.value_count,
                    .relaxed = whole.relaxed};
  for (const ir::Instruction* step : ir::Recomputable(whole).slice(term)) {
    ir::Instruction& copy = kernel.body.emplace_back(*step);
    if (!copy.names(ir::Names::input)) continue;
    const ir::TensorId tensor = rows.inputs[copy.input()];
    copy.set_input(static_cast<std::uint32_t>(std::ranges::find(stage.inputs, tensor) - stage.inputs.begin()));
    if (copy.input() < stage.inputs.size()) continue;
    stage.inputs.push_back(tensor);
    kernel.inputs.push_back(program.as_input(tensor));
  }
  kernel.body.push_back({.op = Op::emit, .operands = {term}});
  stage.kernel = std::make_shared<const ir::Kernel>(ir::Rewriter(kernel).run());
  return stage;
}

class TermReader : public ir::Rewriter {
 public:
  TermReader(const ir::Kernel& kernel, ir::Value term, ir::Value counter, const ir::Input& terms)
      : Rewriter(kernel), term_(term), counter_(counter), rank_(static_cast<std::uint32_t>(terms.shape.size())) {
    builder().outline().inputs.push_back(terms);
  }

 protected:
  void rewrite(const ir::Instruction& instruction) override {
    if (instruction.result != term_) return copy(instruction);
    std::vector<ir::Value> indices;
    for (std::uint32_t axis = rank_; axis-- > 1;) indices.push_back(builder().cell(counter_ ? axis - 1 : axis));
    indices.push_back(counter_ ? mapped(counter_) : builder().cell(0));
    replace(term_, builder().read(static_cast<std::uint32_t>(source().inputs.size()), indices, ir::Indices::in_range));
  }

 private:
  ir::Value term_;
  ir::Value counter_;
  std::uint32_t rank_;
};

void read_term(const ir::Program& program, ir::Stage& stage, ir::Value term, ir::Value counter, ir::TensorId terms) {
  stage.kernel = std::make_shared<const ir::Kernel>(
      ir::remove_dead(TermReader(*stage.kernel, term, counter, program.as_input(terms)).run()));
  stage.inputs.push_back(terms);
}

/// Shares one term of the later stage, if there is one to share.
void share_term(ir::Program& program, std::size_t later) {
  TermNumbers numbers;
  const std::map<std::size_t, ir::Value> wanted = numbers.costly_terms(program.stages[later], nullptr);
  for (std::size_t earlier = 0; earlier < later && !wanted.empty(); ++earlier) {
    const std::shared_ptr<const ir::Kernel> kernel = program.stages[earlier].kernel;
    for (const ir::Instruction& loop : kernel->body) {
      if (!runs_along_rows(program, program.stages[earlier], loop, program.stages[later])) continue;
      // A term has a higher number than those within it.
      const std::map<std::size_t, ir::Value> terms = numbers.costly_terms(program.stages[earlier], &loop);
      const auto shared = std::ranges::find_if(terms.rbegin(), terms.rend(),
                                               [&](const auto& term) { return wanted.contains(term.first); });
      if (shared == terms.rend()) continue;
      ir::Stage made = stage_for(program, program.stages[later], wanted.at(shared->first));
      read_term(program, program.stages[earlier], shared->second, loop.result, made.outputs.front());
      read_term(program, program.stages[later], wanted.at(shared->first), {}, made.outputs.front());
      program.stages.insert(program.stages.begin() + static_cast<std::ptrdiff_t>(earlier), std::move(made));
      return;
    }
  }
}

}  // namespace

ir::Program share_terms(ir::Program program) {
  // A new stage moves this one on by a place, so it is looked at again.
  for (std::size_t later = 0; later < program.stages.size(); ++later) share_term(program, later);
  return program;
}

}  // namespace polykern::cpu
