// The passes that prepare a kernel for running a cell in each lane.
// Each is explained at the top of its own file.
#pragma once

#include <optional>
#include <vector>

#include "ir/analysis/ranges.hpp"
#include "ir/kernel.hpp"

namespace polykern::cpu {

/// Whether the rows have a fixed length, and all of them together fit one axis.
bool can_merge_rows(const ir::Kernel& kernel);

ir::Kernel merge_rows(const ir::Kernel& kernel);

/// How many times rows can be merged so that every read still runs along memory, as those of `a[y][x] + b[y][x]` do.
unsigned seamless_merges(const ir::Kernel& kernel);

/// It needs `fma`. It leaves the calls in a kernel that is not `relaxed`, or has a great many of them.
ir::Kernel inline_functions(const ir::Kernel& kernel);

ir::Kernel reassociate(const ir::Kernel& kernel);

/// The same kernel without 64-bit integers, if that pays. Where a cell's numbers do not allow it, the cell comes to a
/// `fail` with `too_large` before anything else goes wrong, and must stop there.
std::optional<ir::Kernel> assume_small_integers(const ir::Kernel& kernel);

/// By value. It is an estimate, on which speed depends but no result does.
std::vector<bool> rare_borders(const ir::Kernel& kernel, const ir::Ranges& ranges);

}  // namespace polykern::cpu
