// Estimates how long some of a group's stages take, in a core's cycles. Speed rests on these, but no result does.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "backends/gpu/fusion/cell_costs.hpp"
#include "backends/gpu/fusion/padded_tile.hpp"

namespace polykern::gpu {

struct TileEstimate {
  double cycles = 0;
  bool is_practical = false;  ///< Its values fit the registers, and its code compiles quickly.
};

class TileCosts {
 public:
  TileCosts(const Space& space, const DeviceModel& device);

  /// What a run of stages asks of any tile.
  struct Demand {
    StageRange range{};
    std::vector<Reach> needs{};
    Reach halo{};
    double bytes_read = 0;
    double bytes_written = 0;
    double live_words = 0;                                 ///< The most that a cell holds between two stages.
    std::vector<std::pair<InputReads, double>> fetched{};  ///< For each tensor in memory, with the words of its cells.
  };
  [[nodiscard]] Demand demand(StageRange range) const;

  /// Nothing, if it has no inner cells or the device cannot run it.
  [[nodiscard]] std::optional<TileEstimate> estimate(const Demand& demand, const TileChoice& choice) const;
  /// With a launch for each stage.
  [[nodiscard]] double cycles_apart(StageRange range) const;

  /// A size that is given at launch is taken to be large.
  [[nodiscard]] double cells_along(std::uint32_t axis) const { return cells_along_[axis]; }
  /// The neighbours along x whose accesses can be wide.
  [[nodiscard]] std::uint32_t width() const { return width_; }
  [[nodiscard]] bool has_computed_indices() const { return computed_; }
  [[nodiscard]] bool tests_borders() const { return tests_borders_; }

 private:
  struct KernelCosts {
    CellCosts usual{};  ///< In the interior, if that has other code.
    double border_length = 0;
    double local_bytes = 0;
  };
  struct Exchanged {
    std::size_t producer = 0;
    ir::Type type{};
    double words = 0;  ///< Of a cell.
    InputReads usual{};
    Link at_border{};
  };
  /// Of one invocation.
  struct Totals {
    double work = 0;
    double lines = 0;  ///< The passes of a subgroup through the cache or shared memory, each a cycle long.
    double length = 0;
    double registers = 0;
    double barriers = 0;
    double join_bytes = 0;
    std::map<ir::Type, double> buffer_bytes{};
  };

  [[nodiscard]] KernelCosts kernel_costs(std::size_t stage, const ir::AccessPatterns& kernel) const;
  void note_stage(std::size_t stage, const ir::AccessPatterns& kernel);
  void add_memory(Totals& totals, const Demand& demand, const TileChoice& choice) const;
  void add_stage(Totals& totals, std::size_t stage, double cells, const Schedule& shape) const;
  void add_exchange(Totals& totals, StageRange range, std::size_t stage, const Schedule& shape) const;
  [[nodiscard]] double cycles_of(const Totals& totals, const Demand& demand, const TileChoice& choice,
                                 double most_at_once) const;
  [[nodiscard]] double typical(ir::Bounds size) const;
  [[nodiscard]] double bytes_of(ir::TensorId tensor) const;
  /// For each cell of the space, so it is small for a tensor that many cells share.
  [[nodiscard]] double words_of(ir::TensorId tensor) const { return bytes_of(tensor) / 4 / cells(); }
  [[nodiscard]] double cells() const { return cells_along(0) * cells_along(1) * cells_along(2); }

  const Space& space_;
  DeviceModel device_;
  std::array<double, 3> cells_along_{};
  std::map<const ir::Kernel*, KernelCosts> kernels_;
  std::vector<const KernelCosts*> stages_;
  std::vector<std::vector<Exchanged>> exchanged_;  ///< For each stage.
  std::uint32_t width_ = 4;
  bool computed_ = false;
  bool tests_borders_ = false;
};

}  // namespace polykern::gpu
