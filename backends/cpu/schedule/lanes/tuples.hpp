// Tuples: innermost axes that are as short as the coordinates of a point or the channels of a pixel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>

#include "ir/interpret.hpp"
#include "ir/kernel.hpp"

namespace polykern::cpu {

inline constexpr std::int64_t kLongestTuple = 8;

/// Whether the rows have a fixed length, and a cell that holds one is not too large.
bool can_unroll_rows(const ir::Kernel& kernel);

ir::Kernel unroll_rows(const ir::Kernel& kernel);

/// The length of an input's last axis, by its number. The entry without a number is that of the grid's rows.
using TupleLengths = std::map<std::optional<std::size_t>, std::int64_t>;

/// Those of a launch's tuples that the kernel does not fix.
TupleLengths open_tuple_lengths(const ir::Kernel& kernel, const ir::HostArguments& launch);

ir::Kernel with_tuple_lengths(ir::Kernel kernel, const TupleLengths& lengths);

}  // namespace polykern::cpu
