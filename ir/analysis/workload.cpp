#include "ir/analysis/workload.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "ir/evaluate.hpp"

namespace polykern::ir {
namespace {

double operations_in(const Instruction& instruction) {
  if (instruction.is(Trait::transcendental) || instruction.op == Op::native || instruction.op == Op::atomic) return 16;
  const bool touches_memory = instruction.op == Op::read || instruction.op == Op::emit;
  return touches_memory || info(instruction.op).typing != Typing::special ? 1 : 0;
}

}  // namespace

class Workload::Slicer {
 public:
  explicit Slicer(const Kernel& kernel) : definitions_(definitions(kernel)) {
    walk(kernel.body, [&](const Instruction& instruction) {
      if (instruction.op == Op::for_) need(instruction.result);
    });
  }

  [[nodiscard]] std::uint32_t value_count() const { return static_cast<std::uint32_t>(ids_.size()); }

  /// Both sides of a branch count, as they do on lanes.
  void add(const Region& region, Step& into) const {
    for (const Instruction& instruction : region) {
      into.operations += operations_in(instruction);
      if (is_loop(instruction) || (instruction.result && ids_.contains(instruction.result.id)))
        into.body.push_back({.instruction = renumbered(instruction), .body = {}});
      Step& owner = is_loop(instruction) ? into.body.back() : into;
      for (const Region& nested : instruction.regions) add(nested, owner);
      if (is_loop(instruction)) owner.may_break = leaves(instruction.regions.front());
    }
  }

 private:
  /// Whether a `break` in a region names something outside it.
  static bool leaves(const Region& region) {
    std::vector<Label> inner;
    bool found = false;
    walk(region, [&](const Instruction& instruction) {
      if (!instruction.names(Names::label)) return;
      if (!instruction.is(Trait::jump)) inner.push_back(instruction.label());
      found = found || (instruction.op == Op::break_ && std::ranges::count(inner, instruction.label()) == 0);
    });
    return found;
  }

  void need(Value last) {
    for (std::vector<Value> pending{last}; !pending.empty();) {
      const Value value = pending.back();
      pending.pop_back();
      if (!ids_.emplace(value.id, value_count()).second) continue;
      const std::vector<Value>& operands = definitions_[value.id]->operands;
      pending.insert(pending.end(), operands.begin(), operands.end());
    }
  }

  [[nodiscard]] Instruction renumbered(const Instruction& instruction) const {
    Instruction copy{instruction.op, instruction.result, instruction.operands, instruction.target,
                     instruction.immediate};
    if (copy.result) copy.result.id = ids_.at(copy.result.id);
    for (Value& operand : copy.operands) operand.id = ids_.at(operand.id);
    return copy;
  }

  std::vector<const Instruction*> definitions_;
  std::map<std::uint32_t, std::uint32_t> ids_;
};

class Workload::Evaluation {
 public:
  Evaluation(const Sizes& sizes, std::uint32_t value_count) : sizes_(sizes), values_(value_count) {}

  double operations_of(const Step& outer) {
    double total = outer.operations;
    for (const Step& step : outer.body) {
      if (is_loop(step.instruction)) {
        const double iterations = enter(step);
        total += iterations * (1 + operations_of(step));
      } else {
        values_[step.instruction.result.id] = value_of(step.instruction);
      }
    }
    return total;
  }

  bool has_guessed = false;

 private:
  /// Sets a loop's counter, and gives its number of iterations.
  double enter(const Step& step) {
    const Instruction& loop = step.instruction;
    if (loop.op != Op::for_) return guess(kGuessedIterations);
    const std::optional<Constant>& begin = values_[loop.operands[0].id];
    const std::optional<Constant>& end = values_[loop.operands[1].id];
    if (!begin || !end) return guess(kGuessedIterations);
    values_[loop.result.id] = Constant::of_integer(loop.result.type, (begin->integer() / 2) + (end->integer() / 2));
    const double most = std::max(std::ceil((end->real() - begin->real()) / static_cast<double>(loop.step())), 0.0);
    if (!step.may_break || most <= kGuessedIterations) return most;
    return guess(std::max(std::sqrt(most), kGuessedIterations));  // Halfway from 1 to the limit, in magnitude.
  }

  double guess(double iterations) {
    has_guessed = true;
    return iterations;
  }

  /// Nothing for what depends on memory.
  [[nodiscard]] std::optional<Constant> value_of(const Instruction& instruction) const {
    const Type type = instruction.result.type;
    switch (instruction.op) {
      case Op::constant: return instruction.constant();
      case Op::scalar:
        if (instruction.scalar() >= sizes_.scalars.size()) return std::nullopt;
        return Constant{type, sizes_.scalars[instruction.scalar()]};
      case Op::cell: return Constant::of_integer(type, sizes_.grid.at(instruction.axis()) / 2);
      case Op::grid: return Constant::of_integer(type, sizes_.grid.at(instruction.axis()));
      case Op::length: return Constant::of_integer(type, sizes_.length(instruction.input(), instruction.axis()));
      default: break;
    }
    if (info(instruction.op).typing == Typing::special) return std::nullopt;
    std::array<Constant, 3> operands;
    for (std::size_t index = 0; const Value operand : instruction.operands) {
      const std::optional<Constant>& known = values_[operand.id];
      if (!known) return std::nullopt;
      operands.at(index++) = *known;
    }
    return evaluate(instruction.op, type, std::span(operands).first(instruction.operands.size()));
  }

  const Sizes& sizes_;
  std::vector<std::optional<Constant>> values_;
};

Workload::Workload(const Kernel& kernel) {
  const Slicer slicer(kernel);
  slicer.add(kernel.body, cell_);
  value_count_ = slicer.value_count();
}

Workload::Estimate Workload::of_a_cell(const Sizes& sizes) const {
  Evaluation evaluation(sizes, value_count_);
  const double operations = evaluation.operations_of(cell_);
  return {operations, evaluation.has_guessed};
}

}  // namespace polykern::ir
