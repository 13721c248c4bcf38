// One thread's way through tiles, in the order that `TiledKernel` describes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backends/cpu/runtime/routines.hpp"

namespace polykern::cpu {

/// The routines and the launch must outlive it.
class TileWalker {
 public:
  /// The scratch memory has room for so many sets of shared panels. With one for each chunk of each tile along x,
  /// a product packs them once for all its rows, in however many pieces those come.
  TileWalker(const Routines& routines, const PreparedLaunch& call, std::byte* scratch, std::size_t sets = 1);

  /// That number of sets, for areas of this width, if they fit the core's cache; otherwise 1.
  static std::size_t sets_for(const Routines& routines, const PreparedLaunch& call, std::int64_t width);

  /// The walker's own copy of the launch's, which may be changed between runs.
  [[nodiscard]] std::uint64_t* words() { return words_.data(); }

  /// Runs one tile of a tiled plan, and gives the failures as `Entry` does.
  std::uint32_t run(const Area& tile) { return run(tile, 0); }
  /// Runs an area of any size, for a plan of any kind whose cells cannot fail.
  void cover(const Area& area);

 private:
  /// What a set of a product's panels holds.
  struct Packed {
    IndexRange x{};
    std::int64_t z = 0;
    std::int64_t chunk = 0;

    bool operator==(const Packed&) const = default;
  };

  std::uint32_t run(const Area& tile, std::size_t first_set);
  /// Points the words at a set, and says whether it has yet to be filled.
  bool choose_set(std::size_t set, const Packed& wanted);
  void set(TileScalar scalar, std::int64_t value);
  std::uint32_t run_helpers(const Area& band, std::int64_t iterations, bool shared_too);
  std::uint32_t run_helper(const HelperKernel& helper, std::size_t index, const Area& band, std::int64_t iterations);

  const Routines& routines_;
  const std::optional<TiledKernel>& tiled_;
  ArgumentLayout layout_;
  IndexRange iterations_;
  std::int64_t chunks_;
  std::byte* scratch_;
  std::vector<Packed> sets_;
  std::vector<std::uint64_t> words_;
  std::vector<std::uint64_t> helper_words_;
};

}  // namespace polykern::cpu
