// The ways of running a kernel other than row by row. Each gives nothing for a kernel that it does not suit.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "backends/cpu/schedule/loop_nest.hpp"
#include "backends/cpu/schedule/tiles/tiled_kernel.hpp"

namespace polykern::cpu {

/// What the choice of a strategy rests on, besides the kernel.
struct StrategyContext {
  const InstructionSet& isa;
  bool forced = false;    ///< As for `Optimize::always`.
  bool in_group = false;  ///< Whether its inputs may be held in windows, where one row need not follow another.
};

/// A kernel's transformations, and what they ask of the loop nests of its cells and helpers.
struct Strategy {
  std::optional<TiledKernel> tiled{};
  LoopNestOptions cells{};
  std::vector<LoopNestOptions> helpers{};
  std::vector<std::string> notes{};  ///< What was done, or what prevented it.
};

inline Strategy noted(Strategy strategy, std::string note) {
  strategy.notes.push_back(std::move(note));
  return strategy;
}

/// Whether the rows are points, pixels or the like, and each is best computed in one lane. A strategy may follow that.
bool suits_unrolled_rows(const ir::Kernel& kernel, const StrategyContext& context);

/// A loop reads what all rows share, as in a matrix product: a block of cells stays in registers, and reads panels.
std::optional<Strategy> as_product(const ir::Kernel& kernel, const StrategyContext& context);

/// Each cell loops over a stretch of memory whose bounds it reads, as in a sparse matrix: the cells run one at a time.
std::optional<Strategy> as_ragged_rows(const ir::Kernel& kernel, const StrategyContext& context);

/// A reduction runs along memory, or is the same for a whole row, or has few cells: the lanes share its iterations.
std::optional<Strategy> as_reduction(const ir::Kernel& kernel, const StrategyContext& context);

/// Each cell holds its own row against many others, as in a search for the nearest: the rows are laid side by side.
std::optional<Strategy> as_comparison(const ir::Kernel& kernel, const StrategyContext& context);

/// A loop runs down long rows, as in a column sum: a few of its iterations at a time go along them.
std::optional<Strategy> as_column_walk(const ir::Kernel& kernel, const StrategyContext& context);

/// A read runs down the input's columns: a tile of it is transposed in the cache.
std::optional<Strategy> as_transpose(const ir::Kernel& kernel, const StrategyContext& context);

/// Many reads of a row are made by the next one too: a few rows go together, and read them once.
std::optional<Strategy> as_stencil(const ir::Kernel& kernel, const StrategyContext& context);

/// A long reduction has too few cells for the cores: one kernel computes parts of it, and another joins them.
std::optional<std::array<ir::Kernel, 2>> as_two_launches(const ir::Kernel& kernel, const StrategyContext& context);

/// What keeps a slow loop from all of these, if anything does.
std::optional<std::string> why_plain(const ir::Kernel& kernel);

}  // namespace polykern::cpu
