#include "tests/programs/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace polykern::programs {
namespace {

/// An axis that varies shows its size in each call: "[5|9|2, 16]".
std::string extents_text(const Extents& extents) {
  std::vector<std::string> axes;
  for (const Extent& extent : extents) {
    const bool fixed = std::ranges::min(extent) == std::ranges::max(extent);
    axes.push_back(fixed ? std::to_string(extent.front()) : fmt::format("{}", fmt::join(extent, "|")));
  }
  return fmt::format("[{}]", fmt::join(axes, ", "));
}

std::string operand_text(const Operand& operand) {
  switch (operand.kind) {
    case Operand::Kind::tensor: return fmt::format("t{}", operand.value);
    case Operand::Kind::whole: return std::to_string(operand.number);
    case Operand::Kind::fraction: return fmt::format("{}.0F", operand.number);
    case Operand::Kind::passed_whole: return "whole";
    default: return "fraction";
  }
}

std::string step_text(const Program& program, const Step& step) {
  std::vector<std::string> operands;
  std::ranges::transform(step.operands, std::back_inserter(operands), operand_text);
  std::string text = fmt::format("t{} {} = {}({})", fmt::join(step.results, ", t"),
                                 extents_text(program.values[step.results[0]].shape),
                                 step.operation ? step.text : "kernel", fmt::join(operands, ", "));
  if (step.operation) return text + '\n';
  const Settings& settings = step.settings;
  if (!step.grid.empty()) text += ", grid " + extents_text(step.grid);
  if (!settings.return_type.empty()) text += ", returns " + settings.return_type;
  if (!settings.writable.empty()) text += ", writes " + settings.writable.front();
  if (!settings.map.empty()) text += ", maps " + settings.map.front().source;
  if (settings.tactic == Tactic::precision) text += ", tactic precision";
  if (settings.dynamic_output) text += ", dynamic";
  if (step.iterations > 0) text += fmt::format(", in a repeat of {}", step.iterations);
  return fmt::format("{}\n    {}\n", text, step.text);
}

}  // namespace

Shape shape_in(const Extents& extents, std::size_t call) {
  std::vector<std::int64_t> sizes;
  for (const Extent& extent : extents) sizes.push_back(extent[call]);
  return Shape(sizes);
}

bool is_used(const Program& program, Id value) {
  const auto is_it = [&](const Operand& one) { return one.kind == Operand::Kind::tensor && one.value == value; };
  return std::ranges::any_of(program.steps,
                             [&](const Step& step) { return std::ranges::any_of(step.operands, is_it); });
}

Program without_step(Program program, std::size_t index) {
  const Step step = program.steps[index];
  program.steps.erase(program.steps.begin() + static_cast<std::ptrdiff_t>(index));
  for (const Id result : step.results) {
    std::erase(program.results, result);
    if (is_used(program, result)) program.inputs.push_back({.value = result});
  }
  for (const Step& other : program.steps) {
    const Id result = other.results.front();
    const bool needed = is_used(program, result) || std::ranges::count(program.results, result) > 0;
    if (!needed && other.settings.writable.empty()) program.results.push_back(result);
  }
  return program;
}

std::string listing(const Program& program) {
  std::string text;
  for (std::size_t index = 0; index < program.inputs.size(); ++index) {
    const Input& input = program.inputs[index];
    const Value& value = program.values[input.value];
    if (!is_used(program, input.value)) continue;
    text += fmt::format("t{} {} is {}, {}", input.value, extents_text(value.shape), to_string(value.type),
                        index < kPassedInputs ? "passed" : "captured");
    if (input.shared_from < program.calls)
      text += fmt::format(", and is t{} from call {}", input.twin, input.shared_from);
    text += '\n';
  }
  for (const Step& step : program.steps) text += step_text(program, step);
  return fmt::format("{}returns t{}, in {} calls\n", text, fmt::join(program.results, ", t"), program.calls);
}

}  // namespace polykern::programs
