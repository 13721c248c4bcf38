#include "core/graph/block_numbers.hpp"

#include <algorithm>

#include "core/kernel/buckets.hpp"

namespace polykern::core {
namespace {

/// A whole number that takes more values than this in one recording, as a step's index does, is not compiled in.
constexpr std::size_t kMostCompiledValues = 16;

}  // namespace

BlockNumbers::BlockNumbers(Block& block) : block_(block) {
  add_size(1);
  fix_size(1);
}

ir::ScalarId BlockNumbers::add_scalar(ir::Scalar type, std::uint64_t bits) {
  block_.program.scalars.push_back(type);
  block_.scalars.push_back(bits);
  return static_cast<ir::ScalarId>(block_.scalars.size() - 1);
}

ir::ScalarId BlockNumbers::add_size(std::int64_t size, ir::Bounds declared) {
  const auto [entry, fresh] = sizes_.try_emplace(size);
  if (fresh) entry->second = add_scalar(bucket_of(size), static_cast<std::uint64_t>(size));
  ir::Bounds& bounds = block_.program.scalars[entry->second].bounds;
  bounds = {std::max(bounds.low, declared.low), std::min(bounds.high, declared.high)};
  numbers_.push_back({size});
  return entry->second;
}

void BlockNumbers::add_whole(std::int64_t value, Rivals& rivals) {
  rivals.insert(value);
  numbers_.push_back({value, &rivals});
}

void BlockNumbers::choose(Generalizer& generalizer, bool needs_exact_sizes) {
  std::vector<std::int64_t> values(numbers_.size());
  std::ranges::transform(numbers_, values.begin(), &Number::value);
  const std::vector<bool> varying = generalizer.varying(values);
  for (std::size_t index = 0; const auto& [value, rivals] : numbers_) {
    const bool varies = varying[index++];
    if (rivals == nullptr && (needs_exact_sizes || !varies)) fixed_.insert(value);
    if (rivals != nullptr && (varies || rivals->size() > kMostCompiledValues)) given_at_launch_.insert(rivals);
  }
  for (const auto& [size, id] : sizes_) {
    if (fixed_.contains(size)) block_.program.scalars[id].bounds = ir::Bounds::exactly(size);
  }
}

}  // namespace polykern::core
