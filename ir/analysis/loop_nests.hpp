// Finds the nests of counted loops that could be one loop: all their work is in the innermost body, and the levels
// around it only compute indices, test them, and hand the variables in and out.
//
//   for %j = 0, 3 {
//     if (lt (add %y, %j), 56) {
//       store $1, (load $0)
//       for %c = 0, 64 { store $1, (add (load $1), ...) }
//       store $0, (load $1) } }
#pragma once

#include <cstdint>
#include <vector>

#include "ir/analysis/access_patterns.hpp"

namespace polykern::ir {

struct NestLevel {
  enum class Kind : std::uint8_t {
    fixed,    ///< It makes its `iterations` from `start`.
    clipped,  ///< It makes some of those, as a window does that is cut at a border.
    launch,   ///< Its bounds follow from the launch alone, and are computed before the nest.
  };

  const Instruction* loop = nullptr;
  Kind kind = Kind::fixed;
  std::int64_t iterations = 0;  ///< At most.
  Affine start{};
};

/// From the outermost level, which is a loop at the top of the body. Nothing, if it is no such nest. The levels'
/// iterations together fit an i32, and the nest holds only pure operations, branches and accesses to variables.
std::vector<NestLevel> perfect_nest(const AccessPatterns& patterns, const Instruction& outermost);

}  // namespace polykern::ir
