// Finds the fetches that read neighbouring elements, so that a lane can load them in one piece: a pixel's channels, a
// point's coordinates, or a stretch of a row that the lanes read across.
//
//   %1 = fetch in0, %0, ..                  place 0 of a piece
//   %3 = fetch in0, (add %0, 2), ..         place 2 of the same piece
#pragma once

#include <cstdint>
#include <unordered_map>

#include "ir/analysis/affine.hpp"

namespace polykern::cpu {

/// A piece is four elements of 32 bits, or as many narrow ones as fill 32 bits. Wide ones go alone. Its fetches are in
/// one region, and the offset less the place is the same for all of them that are valid.
struct PlaceInPiece {
  std::uint32_t piece = 0;  ///< Names it.
  std::int64_t place = 0;
  bool alone = true;
};

using FetchGroups = std::unordered_map<const ir::Instruction*, PlaceInPiece>;

/// For a flattened kernel, which must outlive the result.
FetchGroups group_fetches(const ir::Kernel& kernel, const ir::AffineForms& forms);

}  // namespace polykern::cpu
