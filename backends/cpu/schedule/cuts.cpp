#include "backends/cpu/schedule/cuts.hpp"

#include <algorithm>
#include <cstdlib>

#include "backends/cpu/schedule/instruction_set.hpp"

namespace polykern::cpu {
namespace {

/// No window that is any use has more, and products of these cannot overflow.
constexpr std::int64_t kLargestScale = 1 << 12;
constexpr std::int64_t kLargestOffset = 1 << 20;

std::int64_t multiple_below(std::int64_t value, std::int64_t unit) { return value - (((value % unit) + unit) % unit); }
std::int64_t multiple_above(std::int64_t value, std::int64_t unit) { return -multiple_below(-value, unit); }

/// Goes from the last stage to the first, so that a stage has heard from all its consumers when its turn comes.
class SpanFinder {
 public:
  SpanFinder(const ir::Program& program, const std::vector<StageFacts>& facts)
      : program_(program), facts_(facts), uses_(program), wanted_(facts.size()), oldest_(facts.size(), INT32_MAX) {}

  std::optional<Cut> run(std::uint32_t axis) {
    Cut cut{.spans = std::vector<Span>(facts_.size())};
    const std::size_t depth = ir::grid_rank(program_, program_.stages.back()) - axis;
    for (std::size_t stage = facts_.size(); stage-- > 0;) {
      // Siblings are lined up by their outermost axes, as a row's total is with the row.
      const std::size_t rank = ir::grid_rank(program_, program_.stages[stage]);
      if (is_sink(uses_, program_.stages[stage]) && rank >= depth)
        wanted_[stage] = Span{.axis = static_cast<std::uint32_t>(rank - depth)};
      if (!wanted_[stage] || wanted_[stage]->axis < facts_[stage].merges) return std::nullopt;
      const Span exact = settled(stage);
      if (exact.scale > kLargestScale || std::max(std::abs(exact.low), std::abs(exact.high)) > kLargestOffset)
        return std::nullopt;
      bool stays_on_x = exact.axis == 0;
      for (std::size_t input = 0; input < program_.stages[stage].inputs.size(); ++input) {
        if (!ask_producer(stage, input, exact, stays_on_x)) return std::nullopt;
      }
      cut.spans[stage] = stays_on_x ? in_whole_steps(exact, facts_[stage].step) : exact;
    }
    return cut;
  }

 private:
  [[nodiscard]] Span settled(std::size_t stage) const {
    Span span = *wanted_[stage];
    if (gives_output(uses_, program_.stages[stage])) {
      span.low = std::min<std::int64_t>(span.low, 0);
      span.high = std::max<std::int64_t>(span.high, 0);
    }
    const std::int64_t granule = facts_[stage].granule.at(span.axis);
    span.low = multiple_below(span.low, granule);
    span.high = multiple_above(span.high, granule);
    span.history = multiple_above(std::max<std::int64_t>(span.high - oldest_[stage], 0), granule);
    return span;
  }

  /// Adds what a stage's span reads of one input to what is wanted of its producer, and says whether that can be done.
  bool ask_producer(std::size_t stage, std::size_t input, const Span& span, bool& stays_on_x) {
    const ir::Footprint& footprint = facts_[stage].footprints[input];
    const std::optional<std::size_t> producer = uses_.producer[program_.stages[stage].inputs[input]];
    if (!producer || footprint.reads == 0) return true;
    std::optional<Span>& wanted = wanted_[*producer];
    const std::size_t rank = ir::grid_rank(program_, program_.stages[*producer]);
    for (std::uint32_t axis = 0; axis < rank; ++axis) {
      const auto& [kind, follows, scale, offset] = footprint.axes[rank - 1 - axis];
      if (kind != ir::AxisFootprint::Kind::affine || follows != span.axis || scale < 1) continue;
      const Span read{axis, span.scale * scale, (span.low * scale) + offset.low,
                      ((span.high - 1) * scale) + offset.high + 1};
      if (!wanted) wanted = read;
      if (wanted->axis != axis || wanted->scale != read.scale) continue;
      wanted->low = std::min(wanted->low, read.low);
      wanted->high = std::max(wanted->high, read.high);
      oldest_[*producer] = std::min(oldest_[*producer], (span.high * scale) + offset.low);
      stays_on_x = stays_on_x && axis == 0 && scale == 1;
      return true;
    }
    return false;
  }

  /// Nothing reads the cells that this adds, so the stages before need not grow for them.
  static Span in_whole_steps(Span span, std::int64_t step) {
    if (step == 0) return span;
    span.low = multiple_below(span.low, kCellsInLine);
    span.high = span.low + multiple_above(span.halo(), step);
    return span;
  }

  const ir::Program& program_;
  const std::vector<StageFacts>& facts_;
  ir::Uses uses_;
  std::vector<std::optional<Span>> wanted_;
  /// The lowest cell of each stage that is read once a range has been done, measured as `Span::high` is.
  std::vector<std::int64_t> oldest_;
};

StripInput::Axis axis_in_strip(const ir::AxisFootprint& read, const std::vector<Cut>& cuts, std::size_t stage) {
  if (read.kind != ir::AxisFootprint::Kind::affine || read.scale < 0) return {};
  const std::int64_t reach = read.offset.high - read.offset.low;
  if (read.scale == 0) return {.first = read.offset.low, .count = reach + 1};
  const auto cut = std::ranges::find(cuts, read.axis, [&](const Cut& one) { return one.spans[stage].axis; });
  if (cut == cuts.end() || read.scale > kLargestScale) return {};
  const Span& span = cut->spans[stage];
  const std::int64_t step = cut->tile * span.scale * read.scale;
  const std::int64_t end = ((span.end(cut->tile) - 1) * read.scale) + read.offset.high + 1;
  const std::int64_t count = std::min(step, ((cut->computed(stage) - 1) * read.scale) + reach + 1);
  const std::int64_t first = &*cut == &cuts.back() ? end - count : (span.low * read.scale) + read.offset.low;
  return {static_cast<std::size_t>(cut - cuts.begin()), first, step, std::max<std::int64_t>(end - first, 1)};
}

}  // namespace

std::vector<StripInput> strip_inputs(const ir::Program& program, const std::vector<StageFacts>& facts,
                                     const std::vector<Cut>& cuts) {
  const ir::Uses uses(program);
  std::vector<StripInput> found;
  for (const ir::TensorId tensor : program.inputs) {
    if (uses.consumers[tensor].empty()) continue;
    StripInput read{.stage = uses.consumers[tensor].front()};
    const std::vector<ir::TensorId>& inputs = program.stages[read.stage].inputs;
    read.input = static_cast<std::size_t>(std::ranges::find(inputs, tensor) - inputs.begin());
    for (const ir::AxisFootprint& axis : facts[read.stage].footprints[read.input].axes)
      read.axes.push_back(axis_in_strip(axis, cuts, read.stage));
    const auto moves = [&](const StripInput::Axis& axis) { return axis.cut == cuts.size() - 1; };
    if (std::ranges::any_of(read.axes, moves)) found.push_back(std::move(read));
  }
  return found;
}

bool gives_output(const ir::Uses& uses, const ir::Stage& stage) {
  return std::ranges::any_of(stage.outputs, [&](ir::TensorId tensor) { return uses.is_output[tensor]; });
}

bool is_sink(const ir::Uses& uses, const ir::Stage& stage) {
  return std::ranges::all_of(stage.outputs, [&](ir::TensorId tensor) { return uses.consumers[tensor].empty(); });
}

std::optional<Cut> cut_along(const ir::Program& program, const std::vector<StageFacts>& facts, std::uint32_t axis) {
  return SpanFinder(program, facts).run(axis);
}

}  // namespace polykern::cpu
