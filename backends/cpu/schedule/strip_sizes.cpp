#include "backends/cpu/schedule/strip_sizes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <random>

#include "backends/common/errors.hpp"
#include "backends/cpu/schedule/costs.hpp"

namespace polykern::cpu {
namespace {

/// What a size that is given at launch is taken to be.
constexpr std::int64_t kUsualLength = 2048;
/// A stage's share of a strip, by `cycles_of`, beside which calling its routines costs little.
constexpr double kStripCycles = 10000;
/// The rows among which a product shares what it reads of its other operand.
constexpr std::int64_t kSharingRows = 48;
/// A range is at least so many times as long as the halo that it computes anew.
constexpr std::int64_t kHalosInTile = 8;
/// Shorter stretches of a row are over before the processor has begun to prefetch them.
constexpr std::int64_t kFewestColumns = 700;
/// A task of a sliding cut computes its first rows twice, and each core takes about so many tasks.
constexpr double kTasksPerThread = 4;
/// The rest is left for the panels of products, and for inputs and outputs on their way.
constexpr double kShareOfCache = 0.5;
/// Beyond the core's own cache, in the cycles of `cycles_of`, which counts about three for each real one.
constexpr double kCyclesPerByte = 0.3;

double room_for_strip() { return static_cast<double>(core_cache_bytes()) * kShareOfCache; }

bool has_halo(const Cut& cut) {
  return std::ranges::any_of(cut.spans, [](const Span& span) { return span.history > 0; });
}

bool reaches_x(const Cut& cut) {
  return std::ranges::any_of(cut.spans, [](const Span& span) { return span.axis == 0; });
}

/// Lanes that read across the end of a ring would each need a load of their own.
bool gains_by_sliding(const Cut& cut) { return has_halo(cut) && !reaches_x(cut); }

std::int64_t granule_of(const Cut& cut, const std::vector<StageFacts>& facts) {
  std::int64_t granule = 1;
  for (std::size_t stage = 0; stage < facts.size(); ++stage)
    granule = std::lcm(granule, facts[stage].granule.at(cut.spans[stage].axis));
  return granule;
}

ir::Bounds length_of(const ir::Program& program, const Cut& cut) {
  return program.size(program.stages.back().grid.at(cut.spans.back().axis));
}

std::int64_t likely(ir::Bounds length) { return std::clamp(kUsualLength, length.low, length.high); }

std::vector<Cut> without_needless(const ir::Program& program, std::vector<Cut> cuts) {
  const Cut outermost = cuts.front();
  std::erase_if(cuts, [&](const Cut& cut) { return cut.tile >= length_of(program, cut).high; });
  if (cuts.empty()) cuts.push_back(outermost);
  return cuts;
}

/// What one strip of a group computes and touches. The cuts must outlive it, and may change.
class StripMeter {
 public:
  StripMeter(const ir::Program& program, const std::vector<StageFacts>& facts, const std::vector<Cut>& cuts)
      : program_(program), facts_(facts), cuts_(cuts), uses_(program) {}

  [[nodiscard]] double strips() const {
    double count = 1;
    for (const Cut& cut : cuts_) count *= static_cast<double>(ceil_div(likely(length_of(program_, cut)), cut.tile));
    return count;
  }

  [[nodiscard]] double cycles() const {
    double sum = 0;
    for (std::size_t stage = 0; stage < facts_.size(); ++stage)
      sum += cycles_of_stage(stage) * share(stage, &Cut::computed);
    return sum;
  }

  [[nodiscard]] double cycles_of_stage(std::size_t stage) const {
    double cycles = facts_[stage].cycles;
    for (const ir::ScalarId axis : program_.stages[stage].grid)
      cycles *= static_cast<double>(likely(program_.size(axis)));
    return cycles;
  }

  [[nodiscard]] double cells_in_strip(std::size_t stage) const {
    return cycles_of_stage(stage) / facts_[stage].cycles * share(stage, &Cut::computed);
  }

  [[nodiscard]] double bytes_of(ir::TensorId tensor) const {
    auto bytes = static_cast<double>(ir::size_of(program_.tensors[tensor].element));
    for (const ir::ScalarId axis : program_.tensors[tensor].shape)
      bytes *= static_cast<double>(likely(program_.size(axis)));
    return bytes;
  }

  /// What the busiest stage reads and writes, and what waits meanwhile for later strips.
  [[nodiscard]] double working_set() const {
    const bool slides = std::ranges::any_of(cuts_, &Cut::slides);
    double most = 0;
    double sum = 0;
    for (std::size_t stage = 0; stage < facts_.size(); ++stage) {
      double own = 0;
      for (std::size_t input = 0; const ir::TensorId tensor : program_.stages[stage].inputs) {
        if (const std::optional<std::size_t> producer = uses_.producer[tensor]) {
          own += slides ? 0 : bytes_of(tensor) * share(*producer, &Cut::held);
        } else if (!is_shared(stage, input)) {
          own += bytes_read(stage, input);
        }
        ++input;
      }
      for (const ir::TensorId tensor : program_.stages[stage].outputs)
        own += bytes_of(tensor) * share(stage, &Cut::held);
      most = std::max(most, own);
      sum += own;
    }
    return slides ? sum : most;
  }

  /// Whether cells all along a cut read the same many elements of an input, as the rows of a product do.
  [[nodiscard]] bool shares_along(const Cut& cut, std::size_t stage, std::size_t input) const {
    constexpr double kMany = 8;
    const ir::Footprint& footprint = facts_[stage].footprints[input];
    const auto is_long = [](const ir::AxisFootprint& axis) { return axis.kind != ir::AxisFootprint::Kind::affine; };
    const auto follows = [&](std::uint32_t axis) {
      return std::ranges::any_of(footprint.axes,
                                 [&](const ir::AxisFootprint& read) { return read.scale != 0 && read.axis == axis; });
    };
    return footprint.elements >= kMany && std::ranges::any_of(footprint.axes, is_long) &&
           !follows(cut.spans[stage].axis) && follows(0);
  }

  [[nodiscard]] bool shares_along(const Cut& cut) const {
    for (std::size_t stage = 0; stage < facts_.size(); ++stage) {
      for (std::size_t input = 0; input < facts_[stage].footprints.size(); ++input) {
        if (shares_along(cut, stage, input)) return true;
      }
    }
    return false;
  }

  /// Whether a strip takes a piece of each of many rows, of a stage's cells or of an input.
  [[nodiscard]] bool divides_rows(const Cut& cut) const {
    for (std::size_t stage = 0; stage < facts_.size(); ++stage) {
      const std::uint32_t axis = cut.spans[stage].axis;
      const auto is_divided = [&](const ir::Footprint& read) {
        return read.axes.size() > 1 && read.axes.back().scale != 0 && read.axes.back().axis == axis &&
               read.axes.front().kind == ir::AxisFootprint::Kind::whole;
      };
      if ((axis == 0 && grid_rank(program_, program_.stages[stage]) > 1 && cut.spans.back().axis == 0) ||
          std::ranges::any_of(facts_[stage].footprints, is_divided)) {
        return true;
      }
    }
    return false;
  }

  /// The work on halos that is done twice, if the strips are run as so many tasks.
  [[nodiscard]] double repeated_cycles(double tasks) const {
    double sum = 0;
    for (const Cut& cut : cuts_) {
      const auto length = static_cast<double>(likely(length_of(program_, cut)));
      const double ranges = std::ceil(length / static_cast<double>(cut.tile));
      const double starts = cut.slides ? std::max(tasks * ranges / strips(), 1.0) : ranges;
      for (std::size_t stage = 0; const Span& span : cut.spans) {
        const double halo =
            static_cast<double>(std::max<std::int64_t>(span.halo(), 0)) / static_cast<double>(span.scale);
        sum += cycles_of_stage(stage++) * (starts - 1) * halo / length;
      }
    }
    return sum;
  }

  /// The shared operands that are too large for their panels to be kept, so that each strip packs them again.
  [[nodiscard]] double repacked_bytes() const {
    double sum = 0;
    for (std::size_t stage = 0; stage < facts_.size(); ++stage) {
      for (std::size_t input = 0; input < facts_[stage].footprints.size(); ++input) {
        const double bytes = is_shared(stage, input) ? bytes_read(stage, input) : 0;
        if (bytes > static_cast<double>(core_cache_bytes())) sum += bytes;
      }
    }
    return sum;
  }

 private:
  /// The part of a stage's cells that one strip computes, or holds.
  [[nodiscard]] double share(std::size_t stage, std::int64_t (Cut::*cells)(std::size_t) const) const {
    double part = 1;
    for (const Cut& cut : cuts_) {
      const std::int64_t length = likely(program_.size(program_.stages[stage].grid.at(cut.spans[stage].axis)));
      part *= static_cast<double>(std::min((cut.*cells)(stage), length)) / static_cast<double>(length);
    }
    return part;
  }

  [[nodiscard]] bool is_shared(std::size_t stage, std::size_t input) const {
    return std::ranges::any_of(cuts_, [&](const Cut& cut) {
      return cut.tile < likely(length_of(program_, cut)) && shares_along(cut, stage, input);
    });
  }

  [[nodiscard]] double bytes_read(std::size_t stage, std::size_t input) const {
    const ir::Stage& reader = program_.stages[stage];
    const ir::Tensor& tensor = program_.tensors[reader.inputs[input]];
    std::array<std::int64_t, 3> cells{};
    std::ranges::transform(reader.grid, cells.begin(), [&](ir::ScalarId id) { return likely(program_.size(id)); });
    for (const Cut& cut : cuts_) cells.at(cut.spans[stage].axis) = cut.computed(stage);
    auto bytes = static_cast<double>(ir::size_of(tensor.element));
    for (std::size_t axis = 0; const ir::AxisFootprint& read : facts_[stage].footprints[input].axes) {
      const std::int64_t length = likely(program_.size(tensor.shape[axis++]));
      const std::int64_t reach =
          (std::abs(read.scale) * (cells.at(read.axis) - 1)) + read.offset.high - read.offset.low;
      bytes *= static_cast<double>(read.kind == ir::AxisFootprint::Kind::affine ? std::min(reach + 1, length) : length);
    }
    return bytes;
  }

  const ir::Program& program_;
  const std::vector<StageFacts>& facts_;
  const std::vector<Cut>& cuts_;
  ir::Uses uses_;
};

/// Shortens a cut that is still whole, as far as its calls, its halo and its products allow.
void shorten(Cut& cut, const StripMeter& meter, std::int64_t granule, std::int64_t lanes) {
  const auto whole = static_cast<double>(cut.tile);
  const double cycles_per_cell = meter.cycles() / whole / static_cast<double>(cut.spans.size());
  auto least = static_cast<std::int64_t>(std::clamp(kStripCycles / cycles_per_cell, 1.0, whole));
  for (const Span& span : cut.spans) least = std::max(least, cut.slides ? 1 : kHalosInTile * span.halo() / span.scale);
  if (meter.shares_along(cut)) least = std::max(least, kSharingRows);
  if (meter.divides_rows(cut)) least = std::max(least, kFewestColumns);
  // A stage that has this axis for its x would leave lanes idle, unless rows are so long that few of them fit.
  const std::int64_t step = least > 4 * lanes ? 4 * lanes : lanes;
  for (std::int64_t unit = reaches_x(cut) ? step : 1; unit > 0; unit /= 2) {
    cut.tile = rounded_up(least, std::lcm(unit, granule));
    if (meter.working_set() <= room_for_strip()) break;
  }
}

}  // namespace

std::vector<Cut> sized_for_cache(const ir::Program& program, const std::vector<StageFacts>& facts,
                                 std::vector<Cut> cuts, const InstructionSet& isa) {
  const StripMeter meter(program, facts, cuts);
  const auto fits = [&] { return meter.working_set() <= room_for_strip(); };
  const auto length = [&](const Cut& cut) { return likely(length_of(program, cut)); };
  Cut* columns = cuts.size() > 1 && cuts.back().spans.back().axis == 0 ? &cuts.back() : nullptr;
  // Rows are cut into as few pieces as let a strip fit the cache.
  for (std::int64_t pieces = 1;;) {
    for (Cut& cut : cuts) {
      const std::int64_t unit = std::lcm(&cut == columns ? std::int64_t{4} * isa.lanes() : 1, granule_of(cut, facts));
      cut.tile = rounded_up(ceil_div(length(cut), &cut == columns ? pieces : 1), unit);
      cut.slides = false;
    }
    for (Cut& cut : cuts) {
      if (&cut == columns || (&cut != &cuts.front() && fits())) break;
      cut.slides = gains_by_sliding(cut) && std::ranges::none_of(cuts, &Cut::slides);
      shorten(cut, meter, granule_of(cut, facts), isa.lanes());
    }
    pieces += 1 + (pieces / 8);
    if (columns == nullptr || fits() || length(*columns) / pieces < kFewestColumns) break;
  }
  return without_needless(program, std::move(cuts));
}

std::vector<Cut> sized_at_random(const ir::Program& program, const std::vector<StageFacts>& facts,
                                 std::vector<Cut> cuts) {
  std::mt19937_64 dice(program.shuffle);
  const auto roll = [&](std::uint64_t sides) { return static_cast<std::int64_t>(dice() % sides); };
  for (Cut& cut : cuts) {
    cut.tile = granule_of(cut, facts) * (1 + roll(cut.spans.back().axis == 0 ? 80 : 4));
    cut.slides = gains_by_sliding(cut) && std::ranges::none_of(cuts, &Cut::slides) && roll(4) != 0;
  }
  return without_needless(program, std::move(cuts));
}

double pace_of_reading(const ir::Program& program, const std::vector<StageFacts>& facts, const std::vector<Cut>& cuts,
                       std::vector<StripInput>& inputs) {
  // The estimates are rough, and the last lines should have arrived before they are wanted.
  constexpr double kHaste = 1.3;
  // More prefetches than this hold up the stages' own loads. The processor follows the rest as streams.
  constexpr double kFastest = 0.012;
  const StripMeter meter(program, facts, cuts);
  const auto elements_in = [&](const StripInput& read) {
    const ir::Input& input = program.stages[read.stage].kernel->inputs[read.input];
    double count = 1;
    for (std::size_t axis = 0; axis < read.axes.size(); ++axis)
      count *= static_cast<double>(std::min(read.axes[axis].count, likely(input.shape[axis])));
    return count;
  };
  std::erase_if(inputs, [&](const StripInput& read) {
    const double reads = meter.cells_in_strip(read.stage) * facts[read.stage].footprints[read.input].elements;
    return elements_in(read) > 2 * reads;
  });
  double bytes = 0;
  for (const StripInput& read : inputs) {
    const ir::Element element = program.stages[read.stage].kernel->inputs[read.input].element;
    bytes += elements_in(read) * static_cast<double>(ir::size_of(element));
  }
  return std::min(kHaste * bytes / (4 * kCellsInLine) / meter.cycles(), kFastest);
}

void require_gain(const ir::Program& program, const std::vector<StageFacts>& facts, const std::vector<Cut>& cuts,
                  int threads) {
  const StripMeter meter(program, facts, cuts);
  const auto bytes_in = [&](const std::vector<ir::TensorId>& tensors) {
    return std::accumulate(tensors.begin(), tensors.end(), 0.0,
                           [&](double sum, ir::TensorId tensor) { return sum + meter.bytes_of(tensor); });
  };
  double moved = bytes_in(program.inputs) + bytes_in(program.outputs);
  const ir::Uses uses(program);
  // Copying an output from its window costs about what reading it again would.
  for (const ir::TensorId output : program.outputs)
    moved += is_sink(uses, program.stages[*uses.producer[output]]) ? 0 : meter.bytes_of(output);
  double moved_apart = 0;
  double largest = 0;
  double cycles_apart = 0;
  for (std::size_t index = 0; const ir::Stage& stage : program.stages) {
    const double own = bytes_in(stage.inputs) + bytes_in(stage.outputs);
    moved_apart += own;
    largest = std::max(largest, own);
    cycles_apart += meter.cycles_of_stage(index++);
  }
  const bool is_fixed = std::ranges::all_of(cuts, [&](const Cut& cut) { return length_of(program, cut).fixed(); });
  if (is_fixed && largest <= 2 * static_cast<double>(core_cache_bytes()))
    backend::decline("its tensors stay in the cache as it is");
  if (is_fixed && meter.strips() < (2 * threads) - 1) backend::decline("it has too few strips for the cores");
  // Whole rows that overflow into the next cache still gain, since they cost nothing to set up.
  const auto has_a_price = [&](const Cut& cut) { return has_halo(cut) || meter.divides_rows(cut); };
  if (std::ranges::any_of(cuts, has_a_price) && meter.working_set() > 2 * room_for_strip())
    backend::decline("its windows would not fit the cache");
  const double twice = meter.repeated_cycles(kTasksPerThread * threads);
  if (twice > moved * kCyclesPerByte) backend::decline("its halos would cost more than a pass through memory");
  constexpr double kLeastGain = 0.01;
  const double saved = (moved_apart - moved - (meter.repacked_bytes() * meter.strips())) * kCyclesPerByte;
  if (saved - twice < kLeastGain * cycles_apart) backend::decline("it would save too little traffic to memory");
}

}  // namespace polykern::cpu
