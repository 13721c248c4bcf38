// The axes that the stages of a group share, and how they read each other's results along them. On most axes a stage
// reads near its own cell, so the grid can be cut into tiles that overlap. On one axis, which the tile then spans, it
// may read anywhere, or have only one cell.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "backends/gpu/fusion/place_stage.hpp"
#include "ir/analysis/access_patterns.hpp"
#include "ir/analysis/footprints.hpp"
#include "ir/program/program.hpp"

namespace polykern::gpu {

/// Distances from a cell, on each axis.
using Reach = std::array<ir::Bounds, 3>;

/// One reach after another.
Reach farther(Reach first, const Reach& second);

/// An index that is a cell's coordinate plus a constant.
struct Displacement {
  std::uint32_t axis = 0;
  std::int64_t offset = 0;
};
std::optional<Displacement> displacement_of(const ir::AccessPatterns& kernel, ir::Value index);

/// How a kernel reads another stage's result.
struct Link {
  Reach offsets{};        ///< Of the indices that are displacements.
  bool computed = false;  ///< Whether there are others.

  [[nodiscard]] bool is_own() const { return !computed && offsets == Reach{}; }
  void add(const Link& other);
};
using Links = std::map<ir::TensorId, Link>;

/// The stages from `first` up to `end`.
struct StageRange {
  std::size_t first = 0;
  std::size_t end = 0;
};

class Space {
 public:
  /// Declines stages that cannot share tiles. The program must outlive it.
  explicit Space(const ir::Program& program);

  [[nodiscard]] const ir::Program& program() const { return program_; }
  [[nodiscard]] const ir::Uses& uses() const { return uses_; }
  [[nodiscard]] StageRange all() const { return {0, members_.size()}; }

  [[nodiscard]] std::optional<std::uint32_t> spanned() const { return spanned_; }
  /// Whether a tile holds all of an axis: the spanned one, or one with a single cell.
  [[nodiscard]] bool is_whole(std::uint32_t axis) const { return axis == spanned_ || is_flat_[axis]; }
  /// The cells that the tiles must cover.
  [[nodiscard]] ir::Bounds size(std::uint32_t axis) const { return size_[axis]; }
  /// For each of these stages, by its place, how far beyond the cells that they store it must be computed.
  [[nodiscard]] std::vector<Reach> needs(StageRange range) const;
  /// The farthest of those.
  [[nodiscard]] Reach halo(StageRange range) const;
  /// Whether a tensor that these stages make is needed after them.
  [[nodiscard]] bool is_stored(ir::TensorId tensor, StageRange range) const;

  [[nodiscard]] const Placement& placement(std::size_t stage) const { return members_[stage].placement; }
  /// As `place_stage` gives it for one lane. Stages that do the same work share one.
  [[nodiscard]] const ir::Kernel& placed(std::size_t stage) const { return *members_[stage].placed; }
  [[nodiscard]] ir::ScalarId size_of_stage(std::size_t stage, std::uint32_t axis) const;

  /// The shared axis of each of a stage's result's indices, but for those that find a component.
  [[nodiscard]] std::vector<std::uint32_t> axes_of(ir::TensorId tensor) const;
  /// For any form of a stage's placed kernel. A result that a row shares is only ever read in that row.
  [[nodiscard]] Link link_of(std::size_t stage, const ir::AccessPatterns& kernel, const ir::Instruction& read) const;
  [[nodiscard]] Links links_of(std::size_t stage, const ir::AccessPatterns& kernel) const;

 private:
  struct Member {
    Placement placement{};
    std::shared_ptr<const ir::Kernel> placed{};
    std::vector<std::pair<std::size_t, Reach>> reaches{};  ///< Into each stage that it reads, where tiles are cut.
  };

  /// Tries one choice of the spanned axis. It and its steps say whether that works.
  bool arrange(std::optional<std::uint32_t> spanned);
  bool place_axes();
  bool measure(std::uint32_t axis);
  bool find_reaches(std::size_t stage);
  [[nodiscard]] std::optional<Reach> reach_of(std::size_t stage, ir::TensorId tensor,
                                              const ir::Footprint& footprint) const;
  void place_kernels();
  void require_cover() const;

  const ir::Program& program_;
  ir::Uses uses_;
  std::map<const ir::Kernel*, std::vector<ir::Footprint>> footprints_;
  std::optional<std::uint32_t> spanned_;
  std::array<bool, 3> is_flat_{};
  std::array<ir::Bounds, 3> size_{};
  std::vector<Member> members_;
};

}  // namespace polykern::gpu
