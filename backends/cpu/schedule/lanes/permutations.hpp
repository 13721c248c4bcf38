// Finds the fetches whose lanes read a short stretch of memory in an order that is the same for every vector, provided
// that the vector starts at a multiple of its lanes. They need a load and a shuffle, where others need a gather.
//
//   fetch in0, (bit_xor %x, 1)         1 0 3 2 5 4 7 6
//   fetch in0, (shr %x, 1)             0 0 1 1 2 2 3 3
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "backends/cpu/schedule/lanes/lanes.hpp"

namespace polykern::cpu {

/// For each such fetch, how far each lane's offset is above the lowest, where all lanes are running. The offset is
/// computed by plain integer operations from linear values.
using Permutations = std::unordered_map<const ir::Instruction*, std::vector<int>>;

/// The most vectors that a stretch takes, with the rest of its last piece.
inline constexpr int kVectorsInStretch = 4;

/// For the fetches of 32-bit elements whose offsets are not linear. `count` is the lanes in a vector.
Permutations find_permutations(const Lanes& lanes, unsigned count);

}  // namespace polykern::cpu
