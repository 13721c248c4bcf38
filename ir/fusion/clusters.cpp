#include "ir/fusion/clusters.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace polykern::ir {
namespace {

/// The earlier readers of a tensor that are offered as siblings. A bound keeps a long program's time linear.
constexpr std::ptrdiff_t kMostSiblings = 4;
/// The intermediates that a cluster reads must all exist at once, where otherwise each might have stayed in a cache
/// and gone before the next was made. They may take this many bytes, or those of this many of the largest.
constexpr double kMostHeldBytes = 4 << 20;
constexpr double kMostHeldTensors = 4;

}  // namespace

Cluster::Cluster(const Order& order, std::size_t last) : order_(&order), offered_(last) { add(); }

void Cluster::add() {
  members_.push_back(offered_);
  held_ = held_with(program().stages[offered_]);
  const std::vector<TensorId>& inputs = program().stages[offered_].inputs;
  for (const TensorId input : inputs) {
    if (const std::optional<std::size_t> producer = order_->uses.producer[input]) candidates_.insert(*producer);
    const std::vector<std::size_t>& readers = order_->uses.consumers[input];
    const auto own = std::ranges::lower_bound(readers, offered_);
    candidates_.insert(own - std::min(own - readers.begin(), kMostSiblings), own);
  }
  // Stages that read nothing are siblings if they stand together, as tables do.
  if (inputs.empty() && offered_ > 0 && program().stages[offered_ - 1].inputs.empty()) candidates_.insert(offered_ - 1);
}

void Cluster::offer_sole_readers(const std::function<bool(const Stage&)>& suits) {
  // A reader comes later than its candidate, and so gets its own turn.
  for (const std::size_t place : candidates_) {
    const Stage& stage = program().stages[place];
    if (stage.kind != StageKind::cells || stage.outputs.size() != 1) continue;
    const std::vector<std::size_t>& readers = uses().consumers[stage.outputs.front()];
    if (readers.size() != 1 || readers.front() >= offered_) continue;
    const Stage& reader = program().stages[readers.front()];
    if (reader.kind == StageKind::cells && reader.grid == stage.grid && suits(reader))
      candidates_.insert(readers.front());
  }
}

const Stage* Cluster::next_candidate() {
  while (!candidates_.empty()) {
    offered_ = candidates_.extract(std::prev(candidates_.end())).value();
    const Stage& stage = program().stages[offered_];
    if (stage.kind == StageKind::cells && order_->runs_at[offered_] == offered_ && can_wait(offered_) &&
        holds_little(stage))
      return &stage;
  }
  return nullptr;
}

bool Cluster::is_member(std::size_t place) const { return std::ranges::binary_search(members_, place, std::greater{}); }

bool Cluster::can_wait(std::size_t place) const {
  const Stage& stage = program().stages[place];
  const std::size_t end = members_.front();
  const auto is_changed = [&](TensorId input) { return order_->changes.between(input, place, end); };
  const auto is_read_early = [&](TensorId output) {
    return std::ranges::any_of(order_->uses.consumers[output],
                               [&](std::size_t reader) { return order_->runs_at[reader] < end && !is_member(reader); });
  };
  return std::ranges::none_of(stage.inputs, is_changed) && std::ranges::none_of(stage.outputs, is_read_early);
}

std::set<TensorId> Cluster::held_with(const Stage& stage) const {
  std::set<TensorId> held = held_;
  for (const TensorId output : stage.outputs) held.erase(output);
  std::ranges::copy_if(stage.inputs, std::inserter(held, held.end()),
                       [&](TensorId id) { return uses().producer[id].has_value(); });
  return held;
}

bool Cluster::holds_little(const Stage& stage) const {
  const std::set<TensorId> held = held_with(stage);
  double total = 0;
  double largest = 0;
  for (const TensorId id : held) {
    total += program().most_bytes(id);
    largest = std::max(largest, program().most_bytes(id));
  }
  return total <= std::max(kMostHeldBytes, kMostHeldTensors * largest) || held.size() <= held_.size();
}

bool Cluster::is_needed_outside(TensorId tensor) const {
  return order_->uses.is_output[tensor] ||
         !std::ranges::all_of(order_->uses.consumers[tensor], [&](std::size_t reader) { return is_member(reader); });
}

std::vector<Stage> Cluster::stages() const {
  std::vector<Stage> stages;
  stages.reserve(members_.size());
  for (const std::size_t place : std::views::reverse(members_)) stages.push_back(program().stages[place]);
  return stages;
}

std::vector<TensorId> Cluster::outputs() const {
  std::vector<TensorId> outputs;
  for (const std::size_t place : std::views::reverse(members_)) {
    std::ranges::copy_if(program().stages[place].outputs, std::back_inserter(outputs),
                         [&](TensorId output) { return is_needed_outside(output); });
  }
  return outputs;
}

Program join_clusters(Program program, const std::function<std::optional<Stage>(Cluster&)>& grow) {
  Cluster::Order order{program};
  order.runs_at.resize(program.stages.size());
  std::iota(order.runs_at.begin(), order.runs_at.end(), 0U);
  std::vector<Stage> reversed;
  for (std::size_t place = program.stages.size(); place-- > 0;) {
    if (order.runs_at[place] != place) continue;
    Cluster cluster(order, place);
    std::optional<Stage> joined = cluster.last().kind == StageKind::cells ? grow(cluster) : std::nullopt;
    if (joined) {
      for (const std::size_t member : cluster.members_) order.runs_at[member] = place;
      joined->parts = cluster.stages();
      joined->names = names_of(joined->parts);
    }
    reversed.push_back(std::move(joined).value_or(cluster.last()));
  }
  std::ranges::reverse(reversed);
  program.stages = std::move(reversed);
  return program;
}

}  // namespace polykern::ir
