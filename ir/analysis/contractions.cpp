#include "ir/analysis/contractions.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <map>
#include <ranges>
#include <utility>

#include "ir/analysis/digits.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/atomics.hpp"

namespace polykern::ir {
namespace {

constexpr std::int64_t kShortestSide = 8;
/// A shorter nest is better written out.
constexpr std::int64_t kFewestIterations = 17;
/// Each needs a tile of its own.
constexpr int kMostReadsOfOperand = 3;
constexpr std::size_t kMostReads = 32;

/// A set of digits, or of reads.
using BitSet = std::uint32_t;

/// The digits that each value depends on, in a given iteration of the nest. A variable is followed only forward, which
/// is enough for an index.
class DigitDependence {
 public:
  DigitDependence(const AccessPatterns& patterns, const Digits& digits, const std::vector<NestLevel>& nest)
      : forms_(patterns.forms()),
        digits_(digits),
        nest_(nest),
        values_(patterns.kernel().value_count),
        slots_(patterns.kernel().slots.size()) {
    visit(patterns.kernel().body, 0);
  }

  [[nodiscard]] BitSet of(Value value) const { return values_[value.id]; }

 private:
  void visit(const Region& region, BitSet around) {
    for (const Instruction& instruction : region) {
      BitSet causes = instruction.op == Op::load ? slots_[instruction.slot()] : 0;
      for (const Value operand : instruction.operands) causes |= of(operand);
      if (instruction.op == Op::store) slots_[instruction.slot()] |= causes | around;
      if (const Value result = instruction.result) {
        values_[result.id] = causes;
        values_[result.id] = of_sum(result);
      }
      for (const Region& nested : instruction.regions) visit(nested, around | causes);
    }
  }

  /// Terms may cancel, as those of a counter that starts from the cell's place do.
  [[nodiscard]] BitSet of_sum(Value value) const {
    BitSet used = 0;
    if (const std::optional<Affine> in_digits = digits_.of(value)) {
      for (const auto& [digit, factor] : in_digits->terms) used |= 1U << digit;
      return used;
    }
    Affine form = forms_.of(value);
    for (const NestLevel& level : nest_ | std::views::reverse)
      form = form.plus(level.start.plus(forms_.of(level.loop->result), -1), form.factor(level.loop->result.id));
    for (const auto& [atom, factor] : form.terms) used |= values_[atom];
    return used;
  }

  const AffineForms& forms_;
  const Digits& digits_;
  const std::vector<NestLevel>& nest_;
  std::vector<BitSet> values_;
  std::vector<BitSet> slots_;
};

/// For each digit, the reads that follow it.
std::vector<BitSet> followers_of(const DigitDependence& dependence, const Digits& digits,
                                 const std::vector<const Instruction*>& reads) {
  std::vector<BitSet> followers(digits.all().size());
  for (std::size_t digit = 0; digit < followers.size(); ++digit) {
    for (std::size_t read = 0; read < reads.size(); ++read)
      followers[digit] |= (dependence.of(reads[read]->result) >> digit & 1U) << read;
  }
  return followers;
}

/// The end of the run of digits, from `first`, that the same reads follow and that fit one axis.
std::size_t end_of_side(const Digits& digits, const std::vector<BitSet>& followers, std::size_t first) {
  std::size_t end = first;
  while (end < followers.size() && followers[end] == followers[first] && digits.extent(first, end + 1) <= kMaxAxis)
    ++end;
  return end;
}

/// The largest operand that must be fetched along the loop, because its elements are not neighbours along its own side.
const Instruction& leading_read(const AccessPatterns& patterns, const std::vector<const Instruction*>& reads,
                                BitSet of_columns, std::uint32_t column_axis, std::uint32_t row_axis) {
  const auto rank = [&](const Instruction* const& read) {
    const bool in_columns = (of_columns >> (&read - reads.data()) & 1U) != 0;
    const std::uint32_t axis = in_columns ? column_axis : row_axis;
    double size = 1;
    for (const Bounds length : patterns.kernel().inputs[read->input()].shape) size *= static_cast<double>(length.high);
    return std::pair(patterns.along_axis(*read, axis).scattered(), size);
  };
  return **std::ranges::max_element(reads, {}, rank);
}

/// Makes the iterations follow a read through memory.
void order_levels(std::vector<NestLevel>& nest, const AccessPatterns& patterns, const Instruction& read) {
  const auto distance = [&](const NestLevel& level) {
    const bool moves = patterns.encloses(*level.loop, read);
    const std::int64_t elements = moves ? std::abs(patterns.along_loop(read, *level.loop).elements) : 0;
    return elements != 0 ? elements : std::numeric_limits<std::int64_t>::max();
  };
  std::multimap<std::int64_t, NestLevel, std::greater<>> sorted;
  for (const NestLevel& level : nest) sorted.emplace(distance(level), level);
  std::ranges::copy(sorted | std::views::values, nest.begin());
}

}  // namespace

std::optional<Contraction> find_contraction(const Kernel& kernel) {
  const auto outermost = std::ranges::find_if(kernel.body, is_loop);
  if (std::ranges::count_if(kernel.body, is_loop) != 1 || !std::ranges::all_of(kernel.grid, &Bounds::fixed) ||
      kernel.scheduled())
    return std::nullopt;
  std::vector<const Instruction*> reads = reads_in(outermost->regions[0]);
  if (reads.size() < 2 || reads.size() > kMostReads || changes_inputs(kernel)) return std::nullopt;

  const AccessPatterns patterns(kernel);
  const std::vector<NestLevel> nest = perfect_nest(patterns, *outermost);
  std::int64_t iterations = 1;
  for (const NestLevel& level : nest) iterations *= level.iterations;
  if (iterations < kFewestIterations) return std::nullopt;

  const Digits digits(kernel);
  const std::vector<BitSet> followers = followers_of({patterns, digits, nest}, digits, reads);
  const auto shares_no_read = [&](BitSet side) { return side != 0 && (side & followers[0]) == 0; };
  const std::size_t count = followers.size();
  const auto first_row = static_cast<std::size_t>(std::ranges::find_if(followers, shares_no_read) - followers.begin());
  if (first_row == count || followers[0] == 0) return std::nullopt;
  const std::size_t end_of_columns = end_of_side(digits, followers, 0);
  const std::size_t end_of_rows = end_of_side(digits, followers, first_row);
  Contraction found{.nest = nest,
                    .columns = digits.extent(0, end_of_columns),
                    .rows = digits.extent(first_row, end_of_rows),
                    .interleaved = end_of_columns < first_row};
  found.layers = found.interleaved ? digits.extent(end_of_columns, first_row) : digits.extent(end_of_rows, count);
  if ((found.interleaved && end_of_rows < count) || found.layers > kMaxAxis ||
      std::min(found.columns, found.rows) < kShortestSide ||
      std::max(std::popcount(followers[0]), std::popcount(followers[first_row])) > kMostReadsOfOperand) {
    return std::nullopt;
  }

  found.is_plain = found.nest.size() == 1 && found.columns == kernel.grid[0].high && !found.interleaved &&
                   kernel.grid[1].high >= kShortestSide && found.rows % kernel.grid[1].high == 0;

  const std::optional<LoopReductions> reductions = reductions_of(kernel, *outermost);
  if (reductions && reductions->searches.empty())
    order_levels(found.nest, patterns,
                 leading_read(patterns, reads, followers[0], digits.all()[0].axis, digits.all()[first_row].axis));
  return found;
}

}  // namespace polykern::ir
