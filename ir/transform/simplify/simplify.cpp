#include "ir/transform/simplify/simplify.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "ir/transform/simplify/passes.hpp"
#include "ir/verify.hpp"

namespace polykern::ir {

Kernel simplify(Kernel kernel) {
  // Most passes leave loads and stores behind, and `promote_slots` clears them away along with dead code.
  static constexpr std::array<std::pair<const char*, Kernel (*)(const Kernel&)>, 19> kPasses{{
      {"promote_slots", promote_slots},
      {"end_stuck_loops", end_stuck_loops},
      {"structure_exits", structure_exits},
      {"promote_slots", promote_slots},
      {"narrow_integers", narrow_integers},
      {"hoist", hoist},
      {"count_loops", count_loops},
      {"promote_slots", promote_slots},
      {"merge_partial_sums", merge_partial_sums},
      {"unroll", unroll},
      {"promote_slots", promote_slots},
      {"split_arrays", split_arrays},
      {"promote_slots", promote_slots},
      {"hoist", hoist},
      {"use_ranges", use_ranges},
      {"branches_to_selects", branches_to_selects},
      {"promote_slots", promote_slots},
      {"use_ranges", use_ranges},
      {"remove_dead", remove_dead},
  }};
  for (const auto& [name, pass] : kPasses) {
    kernel = pass(kernel);
    try {
      verify(kernel);
    } catch (const InvalidKernel& error) {
      throw InvalidKernel(fmt::format("{}, after {}", error.what(), name));
    }
  }
  return kernel;
}

}  // namespace polykern::ir
