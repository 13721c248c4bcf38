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

/// The elements in a piece: four of 32 bits, or as many narrow ones as fill 32 bits. Wide ones go alone.
std::int64_t piece_length(ir::Element element);

/// For a flattened kernel, which must outlive it. The fetches of a piece are in one region.
class FetchGroups {
 public:
  struct Member {
    std::uint32_t piece = 0;  ///< Names it.
    std::int64_t place = 0;
    bool alone = true;
  };

  FetchGroups(const ir::Kernel& kernel, const ir::AffineForms& forms);

  /// Wherever a fetch is valid, its offset less its place is the same for all the valid fetches of its piece.
  [[nodiscard]] Member of(const ir::Instruction& fetch) const { return members_.at(&fetch); }

 private:
  void visit(const ir::Region& region);

  const ir::Kernel& kernel_;
  const ir::AffineForms& forms_;
  std::vector<const ir::Instruction*> definitions_;
  std::unordered_map<const ir::Instruction*, Member> members_;
};

}  // namespace polykern::cpu
