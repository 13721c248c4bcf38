#include "backends/cpu/schedule/lanes/fetch_groups.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace polykern::cpu {

using namespace ir;

namespace {

/// A value that is added, if any, and the rest. An i64 offset ends in its last index, widened.
std::pair<Value, Affine> split(Value offset, const AffineForms& forms, const std::vector<const Instruction*>& defined) {
  if (offset.type != Type::i64) return {{}, forms.of(offset)};
  const Instruction& maker = *defined[offset.id];
  if (maker.op == Op::convert && maker.operands[0].type == Type::i32) return {{}, forms.of(maker.operands[0])};
  if (maker.op != Op::add) return {offset, {}};
  const Instruction& last = *defined[maker.operands[1].id];
  if (last.op == Op::constant) return {maker.operands[0], {.constant = last.constant().integer()}};
  if (last.op == Op::convert && last.operands[0].type == Type::i32) {
    return {maker.operands[0], forms.of(last.operands[0])};
  }
  return {offset, {}};
}

std::int64_t piece_length(Element element) {
  const auto bytes = static_cast<std::int64_t>(size_of(element));
  return bytes == 4 ? 4 : std::max<std::int64_t>(4 / bytes, 1);
}

void group_region(const Region& region, const Kernel& kernel, const AffineForms& forms,
                  const std::vector<const Instruction*>& defined, FetchGroups& groups) {
  using Base = std::tuple<std::uint32_t, bool, std::uint32_t, decltype(Affine::terms)>;
  std::map<Base, std::multimap<std::int64_t, const Instruction*>> by_base;
  for (const Instruction& instruction : region) {
    for (const Region& nested : instruction.regions) group_region(nested, kernel, forms, defined, groups);
    if (instruction.op != Op::fetch) continue;
    const auto [added, form] = split(instruction.operands[0], forms, defined);
    by_base[{instruction.input(), static_cast<bool>(added), added.id, form.terms}].emplace(form.constant, &instruction);
  }
  for (const auto& [base, fetches] : by_base) {
    const std::int64_t length = piece_length(kernel.inputs[std::get<0>(base)].element);
    for (auto first = fetches.begin(); first != fetches.end();) {
      const auto end = fetches.lower_bound(first->first + length);
      for (auto fetch = first; fetch != end; ++fetch) {
        groups[fetch->second] = {first->second->result.id, fetch->first - first->first, std::next(first) == end};
      }
      first = end;
    }
  }
}

}  // namespace

FetchGroups group_fetches(const Kernel& kernel, const AffineForms& forms) {
  const std::vector<const Instruction*> defined = definitions(kernel);
  FetchGroups groups;
  group_region(kernel.body, kernel, forms, defined, groups);
  return groups;
}

}  // namespace polykern::cpu
