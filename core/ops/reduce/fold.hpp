// One level of a reduction, which makes an axis up to 128 times shorter.
//
// The order of its additions is written out and kept, so a sum is the same on every run. Eight terms are added as a
// tree, and the trees' sums with their rounding errors carried along. A level is so within 4 roundings of exact, and
// the four that 2^28 terms take within 1e-6.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ops/reduce/fold_rule.hpp"

namespace polykern::core::ops {

/// The terms that a tree adds, and the most trees in a cell.
inline constexpr std::int32_t kTree = 8;
inline constexpr std::int32_t kTrees = 16;
/// Cells this many apart read on from each other, so that neighbours read neighbours.
inline constexpr std::int32_t kLanes = 32;

/// `parts` are one or two tensors of shape [outer, length, inner], as a level gives them, or at first the elements.
/// Each run of `trees * kTree * lanes` along the axis becomes `lanes` results, each of every `lanes`-th element.
/// If that leaves one, it is divided by the `divisor`.
std::vector<Tensor> fold_once(const RoutineRunner& run, Fold fold, const std::vector<Tensor>& parts, std::int32_t lanes,
                              std::int32_t trees = kTrees, std::optional<double> divisor = {});

/// Levels, until the length is 1. If the runner has a GPU's groups and they suit, each level is up to 128 times as
/// long.
std::vector<Tensor> fold_all(const RoutineRunner& run, Fold fold, std::vector<Tensor> parts,
                             std::optional<double> divisor);

/// Whether an axis runs along memory, and gives a GPU's group more than a tree for each invocation.
bool suits_groups(std::int64_t length, std::int64_t inner);

/// The most lanes for an axis: 1 where its elements cannot be counted as one row in i32.
std::int32_t most_lanes(std::int64_t length, std::int64_t inner);

}  // namespace polykern::core::ops
