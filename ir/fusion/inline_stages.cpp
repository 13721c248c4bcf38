// Chooses the stages that `compose` makes one kernel of, which every backend can run. A stage joins a later one if
//
//   - it has the same grid, and is read only cell by cell or is a sibling. Its outputs may then be stored as well;
//   - or it reads no neighbourhood, and computing it at each read repeats little or no work.
#include <algorithm>
#include <random>

#include "ir/fusion/clusters.hpp"
#include "ir/fusion/passes.hpp"
#include "ir/program/excerpt.hpp"

namespace polykern::ir {
namespace {

/// Instructions that a cell may repeat to save trips through memory.
constexpr double kMaxRepeated = 150;
/// A long chain is cut here, which keeps compiling quick and costs one trip among much arithmetic.
constexpr double kMaxInlinedLength = 600;
/// The same, with every copy counted. A reduction that is unrolled holds dozens of copies of what it reads.
constexpr double kMaxCopiedLength = 3000;
/// A read at a computed index chooses among the components one by one.
constexpr std::uint32_t kMaxInlinedComponents = 16;
/// A reduction reads a little beyond the end of what it reduces.
constexpr double kNearlyOnce = 1.5;

bool reads_neighborhood(const Footprint& footprint) {
  return std::ranges::any_of(footprint.axes, [&](const AxisFootprint& axis) {
    if (axis.scale != 0) return !axis.offset.fixed();
    // An index that is computed may stay within a part of its axis, as a butterfly's does.
    const bool gathers = axis.offset.high - axis.offset.low >= std::int64_t{kMaxInlinedComponents};
    return footprint.reads > 1 && (gathers || axis.kind == AxisFootprint::Kind::unknown);
  });
}

/// How the cluster's cell needs the cells of a stage.
struct Demand {
  bool own_cell = true;  ///< It needs at most the one at its own place.
  double sites = 0;      ///< The copies of the stage's code that it would hold.
  double cells = 0;      ///< How often it would run them.
};

/// What the members come to.
struct Totals {
  std::set<TensorId> inputs{};
  std::set<ScalarId> scalars{};
  std::size_t outputs = 0;
  double length = 0;  ///< Of all but the last stage.
  double copied = 0;
  double repeated = 0;
  int with_loops = 0;
  bool relaxed_loops = false;
  bool strict = false;
  bool doubles = false;
  bool softens = false;
  std::string_view problem{};  ///< Of the earliest that has one.
};

class Inliner {
 public:
  Inliner(Cluster& cluster, const FusionTarget& target, KernelTable& kernels, std::mt19937_64& dice)
      : cluster_(cluster), program_(cluster.program()), target_(target), kernels_(kernels), dice_(dice) {}

  std::optional<Stage> run() {
    take(cluster_.last(), {}, with(cluster_.last(), {}));
    while (const Stage* stage = cluster_.next_candidate()) {
      const Demand demand = demand_for(*stage);
      if (!demand.own_cell && !can_repeat(*stage)) continue;
      Totals totals = with(*stage, demand);
      if (!fits(totals) || !(program_.shuffle != 0 ? dice_() % 3 > 0 : pays(*stage, demand, totals))) continue;
      cluster_.add();
      take(*stage, demand, std::move(totals));
    }
    if (cluster_.size() == 1) return std::nullopt;
    const Excerpt excerpt(program_, cluster_.stages(), cluster_.outputs());
    Stage composed = excerpt.in_whole(kernels_.compose(excerpt.program));
    composed.softens = totals_.softens;
    // Together they may prove that their numbers fit.
    if (kernels_.facts(composed).features.may_fail) composed.problem = totals_.problem;
    return composed;
  }

 private:
  struct Reader {
    const Footprint* footprint;
    Demand demand;
  };

  [[nodiscard]] Demand demand_for(const Stage& stage) const {
    Demand total{.own_cell = stage.grid == cluster_.last().grid};
    for (const TensorId output : stage.outputs) {
      for (auto [entry, end] = readers_.equal_range(output); entry != end; ++entry) {
        const auto& [footprint, reader] = entry->second;
        total.own_cell = total.own_cell && reader.own_cell && footprint->is_own_cell(grid_rank(program_, stage));
        total.sites += (reader.own_cell ? 1 : reader.sites) * static_cast<double>(footprint->reads);
        total.cells += (reader.own_cell ? 1 : reader.cells) * footprint->elements;
      }
    }
    return total;
  }

  [[nodiscard]] bool can_repeat(const Stage& stage) const {
    const KernelFacts& facts = kernels_.facts(stage);
    return !facts.loops && facts.features.local_bytes == 0 &&
           std::ranges::none_of(stage.outputs, [&](TensorId output) { return cluster_.is_needed_outside(output); });
  }

  [[nodiscard]] Totals with(const Stage& stage, const Demand& demand) const {
    const KernelFacts& facts = kernels_.facts(stage);
    Totals totals = totals_;
    for (const TensorId output : stage.outputs) {
      totals.inputs.erase(output);
      totals.outputs += cluster_.is_needed_outside(output) ? 1U : 0U;
    }
    totals.inputs.insert(stage.inputs.begin(), stage.inputs.end());
    const auto varies = [&](ScalarId id) {
      return !is_integer(program_.scalars[id].type) || !program_.size(id).fixed();
    };
    std::ranges::copy_if(stage.scalars, std::inserter(totals.scalars, totals.scalars.end()), varies);
    if (!demand.own_cell) std::ranges::copy_if(stage.grid, std::inserter(totals.scalars, totals.scalars.end()), varies);
    if (&stage != &cluster_.last()) totals.length += facts.length + 1;
    totals.copied += (facts.length + 1) * (demand.own_cell ? 1 : demand.sites);
    if (is_repeated(stage, demand)) totals.repeated += facts.length * demand.cells;
    totals.with_loops += facts.loops ? 1 : 0;
    totals.relaxed_loops = totals.relaxed_loops || (facts.loops && stage.kernel->relaxed);
    totals.strict = totals.strict || !stage.kernel->relaxed;
    if (!stage.problem.empty()) totals.problem = stage.problem;
    if (facts.features.f64) (stage.softens ? totals.softens : totals.doubles) = true;
    return totals;
  }

  [[nodiscard]] bool is_repeated(const Stage& stage, const Demand& demand) const {
    return !demand.own_cell &&
           demand.cells * most_cells(*cluster_.last().kernel) > kNearlyOnce * most_cells(*stage.kernel);
  }

  [[nodiscard]] bool fits(const Totals& totals) const {
    return totals.inputs.size() + totals.outputs <= target_.tensors &&
           totals.outputs <= std::max(target_.outputs, cluster_.last().outputs.size()) &&
           totals.scalars.size() <= target_.scalars && totals.length <= kMaxInlinedLength &&
           totals.copied <= kMaxCopiedLength && !(totals.doubles && totals.softens);
  }

  /// A kernel is scheduled for one loop, and for a sum that may be reordered only if all of it is relaxed and none of
  /// it can fail.
  [[nodiscard]] bool pays(const Stage& stage, const Demand& demand, const Totals& totals) const {
    const KernelFacts& facts = kernels_.facts(stage);
    const auto is_large = [](const Output& output) { return output.components() > kMaxInlinedComponents; };
    if (totals.with_loops > 1 || (totals.relaxed_loops && (totals.strict || !totals.problem.empty())) ||
        std::ranges::any_of(stage.kernel->outputs, is_large)) {
      return false;
    }
    // A sibling would lose its own schedule beside a loop, for the sake of one read.
    if (demand.own_cell) return demand.sites > 0 || totals.with_loops == 0;
    if (target_.fuses && is_repeated(stage, demand) && follows_stencil(stage)) return false;
    return std::ranges::none_of(facts.footprints, reads_neighborhood) &&
           (!is_repeated(stage, demand) || (!facts.transcendental && totals.repeated <= kMaxRepeated));
  }

  /// Such a stage is computed once if it joins that stencil, and the two stencils can still share a tile.
  [[nodiscard]] bool follows_stencil(const Stage& stage) const {
    return std::ranges::any_of(stage.inputs, [&](TensorId input) {
      const std::optional<std::size_t> place = cluster_.uses().producer[input];
      if (!place) return false;
      const Stage& producer = program_.stages[*place];
      return producer.kind == StageKind::cells && producer.grid == stage.grid &&
             std::ranges::any_of(kernels_.facts(producer).footprints, reads_neighborhood);
    });
  }

  void take(const Stage& stage, const Demand& demand, Totals totals) {
    totals_ = std::move(totals);
    cluster_.offer_sole_readers([&](const Stage& reader) {
      return std::ranges::all_of(kernels_.facts(reader).footprints,
                                 [](const Footprint& read) { return read.is_own_cell(read.axes.size()); });
    });
    // The two operands of `x * x` are one read.
    std::set<TensorId> at_own_cell;
    for (std::size_t input = 0; const Footprint& footprint : kernels_.facts(stage).footprints) {
      const TensorId tensor = stage.inputs[input++];
      const std::size_t rank = footprint.axes.size();
      if (footprint.elements == 1 && footprint.is_own_cell(rank) && !at_own_cell.insert(tensor).second) continue;
      readers_.emplace(tensor, Reader{&footprint, demand});
    }
  }

  Cluster& cluster_;
  const Program& program_;
  const FusionTarget& target_;
  KernelTable& kernels_;
  std::mt19937_64& dice_;
  Totals totals_;
  std::multimap<TensorId, Reader> readers_;
};

}  // namespace

Program inline_stages(Program program, const FusionTarget& target, KernelTable& kernels) {
  std::mt19937_64 dice(program.shuffle);
  return join_clusters(std::move(program),
                       [&](Cluster& cluster) { return Inliner(cluster, target, kernels, dice).run(); });
}

}  // namespace polykern::ir
