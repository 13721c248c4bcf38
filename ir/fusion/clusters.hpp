// Joins stages into clusters, from the last to the first. A cluster runs where its last stage stood, so each other
// member must be able to wait until then: nothing may read its outputs, or write to its inputs, in between.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "ir/program/program.hpp"

namespace polykern::ir {

class Cluster;

/// `grow` is given each stage of cells that no later cluster took. It may add stages, and then gives what replaces
/// them.
Program join_clusters(Program program, const std::function<std::optional<Stage>(Cluster&)>& grow);

/// A copy is a cluster to try things on.
class Cluster {
 public:
  [[nodiscard]] const Program& program() const { return order_->program; }
  [[nodiscard]] const Uses& uses() const { return order_->uses; }
  [[nodiscard]] std::size_t size() const { return members_.size(); }
  [[nodiscard]] const Stage& last() const { return program().stages[members_.front()]; }

  /// The latest stage that has not been offered, can wait, and either makes a member's input or reads one too. Every
  /// member that reads its outputs has been added by then. Null if there is none.
  const Stage* next_candidate();
  /// Takes the stage that was offered last.
  void add();
  /// Also offers what alone reads a candidate's result on the same grid, since the candidate can wait only if that
  /// does.
  void offer_sole_readers(const std::function<bool(const Stage&)>& suits);

  /// Whether anything but the members needs a tensor.
  [[nodiscard]] bool is_needed_outside(TensorId tensor) const;
  /// The members, in order.
  [[nodiscard]] std::vector<Stage> stages() const;
  /// What they make that is needed outside, in order.
  [[nodiscard]] std::vector<TensorId> outputs() const;

 private:
  friend Program join_clusters(Program program, const std::function<std::optional<Stage>(Cluster&)>& grow);

  struct Order {
    const Program& program;
    Uses uses{program};
    Changes changes{program};
    std::vector<std::size_t> runs_at{};  ///< The place of each stage's cluster.
  };

  Cluster(const Order& order, std::size_t last);
  [[nodiscard]] bool can_wait(std::size_t place) const;
  [[nodiscard]] std::set<TensorId> held_with(const Stage& stage) const;
  [[nodiscard]] bool holds_little(const Stage& stage) const;
  [[nodiscard]] bool is_member(std::size_t place) const;

  const Order* order_;
  std::vector<std::size_t> members_;  ///< Their places, falling.
  std::set<TensorId> held_;           ///< What they read that other stages make.
  std::set<std::size_t> candidates_;
  std::size_t offered_;
};

}  // namespace polykern::ir
