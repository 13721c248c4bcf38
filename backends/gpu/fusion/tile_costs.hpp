// Estimates how long some of a group's stages take, in a core's cycles. Speed rests on these, but no result does.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "backends/gpu/fusion/fuse_in_tiles.hpp"

namespace polykern::gpu {

/// What one cell of a placed kernel does. Work is in instructions.
struct CellCosts {
  double work = 0;
  double row_work = 0;  ///< Outside the row loops of a stage with one cell a row. Each lane repeats it.
  double length = 0;    ///< As written.
  /// Of reads in loops or across the rows, which the stage's own schedule would stage in shared memory.
  double unstaged_work = 0;
  double joined_words = 0;
  double local_bytes = 0;
  std::vector<double> reads{};  ///< Of each input.
};

/// Whether a tile fits the device, and what it costs.
struct TileEstimate {
  double cycles = 0;
  bool two_buffers = false;
  bool is_practical = false;  ///< Its values fit the registers, and its code compiles quickly.
};

class TileCosts {
 public:
  TileCosts(const Space& space, const DeviceModel& device);

  /// What a run of stages asks of any tile.
  struct Demand {
    StageRange range{};
    Reach halo{};
    double bytes_read = 0;
    double bytes_written = 0;
    double streams = 0;     ///< The words of a cell that come from memory or go there.
    double live_words = 0;  ///< The most that a cell holds between two stages.
  };
  [[nodiscard]] Demand demand(StageRange range) const;

  /// Nothing, if it has no inner cells or the device cannot run it.
  [[nodiscard]] std::optional<TileEstimate> estimate(const Demand& demand, const Schedule& shape) const;
  /// With a launch for each stage.
  [[nodiscard]] double cycles_apart(StageRange range) const;

  /// A size that is given at launch is taken to be large.
  [[nodiscard]] double cells_along(std::uint32_t axis) const { return typical(space_.size(axis)); }
  /// The neighbours along x whose accesses can be wide.
  [[nodiscard]] std::uint32_t width() const { return width_; }
  [[nodiscard]] bool has_computed_indices() const { return computed_; }

 private:
  struct Exchanged {
    std::size_t producer = 0;
    ir::Type type{};
    double words = 0;  ///< Of a cell.
    double reads = 0;
    Link link{};
  };
  /// Of one invocation.
  struct Totals {
    double work = 0;
    double length = 0;
    double registers = 0;
    double barriers = 0;
    double join_bytes = 0;
    std::map<ir::Type, double> buffer_bytes{};
  };

  void note_stage(std::size_t stage, const ir::AccessPatterns& kernel);
  void add_stage(Totals& totals, std::size_t stage, const Schedule& shape) const;
  void add_exchange(Totals& totals, StageRange range, std::size_t stage, const Schedule& shape) const;
  [[nodiscard]] double typical(ir::Bounds size) const;
  [[nodiscard]] double bytes_of(ir::TensorId tensor) const;
  [[nodiscard]] double cells() const { return cells_along(0) * cells_along(1) * cells_along(2); }

  const Space& space_;
  DeviceModel device_;
  std::map<const ir::Kernel*, CellCosts> kernels_;
  std::vector<const CellCosts*> stages_;
  std::vector<std::vector<Exchanged>> exchanged_;  ///< For each stage.
  std::uint32_t width_ = 4;
  bool computed_ = false;
};

}  // namespace polykern::gpu
