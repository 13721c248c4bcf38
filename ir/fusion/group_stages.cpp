// Finds the stages that a device's plugin runs as one launch, with their intermediates on the chip. The plugin has the
// cost model, so this only offers it one larger cluster after another.
#include <algorithm>
#include <numeric>
#include <random>

#include "ir/analysis/contractions.hpp"
#include "ir/fusion/clusters.hpp"
#include "ir/fusion/passes.hpp"
#include "ir/program/excerpt.hpp"
#include "ir/program/program_bytes.hpp"

namespace polykern::ir {
namespace {

constexpr std::size_t kMaxGroupStages = 32;
/// A stage may gain only together with its own producers, as a row's sum does with the row.
constexpr int kLookahead = 4;
/// The stages that may be passed over before the search ends.
constexpr int kMaxPassedOver = 3;

/// A convolution gains far more by running as a matrix product than by sharing a launch.
bool needs_own_grid(const Stage& stage) {
  const std::optional<Contraction> contraction = find_contraction(*stage.kernel);
  return contraction && !contraction->is_plain;
}

class Grouper {
 public:
  Grouper(const FusionTarget& target, std::uint64_t shuffle) : target_(target), dice_(shuffle) {}

  std::optional<Stage> grow(Cluster& cluster) {
    for (int passed_over = 0; passed_over < kMaxPassedOver && cluster.next_candidate() != nullptr;) {
      if (cluster.program().shuffle != 0 && dice_() % 8 == 0) continue;
      if (!extend(cluster)) ++passed_over;
    }
    if (cluster.size() == 1) return std::nullopt;
    const Excerpt excerpt(cluster.program(), cluster.stages(), cluster.outputs());
    const Program& stages = excerpt.program;
    Stage group{.kind = StageKind::group, .grid = stages.stages.back().grid, .inputs = stages.inputs};
    group.outputs = stages.outputs;
    group.scalars.resize(stages.scalars.size());
    std::iota(group.scalars.begin(), group.scalars.end(), 0U);
    return excerpt.in_whole(std::move(group));
  }

 private:
  /// Adds the stage on offer, with the fewest after it that the plugin takes, and says whether there are such.
  bool extend(Cluster& cluster) {
    Cluster larger = cluster;
    for (int added = 0; added < kLookahead && larger.size() < kMaxGroupStages; ++added) {
      larger.add();
      if (is_taken(larger)) {
        cluster = std::move(larger);
        return true;
      }
      if (larger.next_candidate() == nullptr) break;
    }
    return false;
  }

  bool is_taken(const Cluster& cluster) {
    const std::vector<Stage> members = cluster.stages();
    if (std::ranges::any_of(members, [](const Stage& stage) { return !stage.problem.empty(); })) return false;
    const Program stages = Excerpt(cluster.program(), members, cluster.outputs()).program;
    const auto [answer, fresh] = answers_.try_emplace(identity_of(stages));
    if (fresh) answer->second = std::ranges::none_of(stages.stages, needs_own_grid) && target_.fuses(stages);
    return answer->second;
  }

  const FusionTarget& target_;
  std::mt19937_64 dice_;
  std::map<std::string, bool> answers_;
};

}  // namespace

Program group_stages(Program program, const FusionTarget& target) {
  if (!target.fuses) return program;
  Grouper grouper(target, program.shuffle);
  return join_clusters(std::move(program), [&](Cluster& cluster) { return grouper.grow(cluster); });
}

}  // namespace polykern::ir
