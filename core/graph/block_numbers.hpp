// The sizes and whole numbers that a block meets while it is lowered, and which of them are compiled in.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "core/graph/block.hpp"

namespace polykern::core {

class BlockNumbers {
 public:
  /// All the values that one parameter takes in the block. They are compiled in, or given at launch, together.
  using Rivals = std::set<std::int64_t>;

  explicit BlockNumbers(Block& block);

  ir::ScalarId add_scalar(ir::Scalar type, std::uint64_t bits);
  /// Sizes that are equal in this recording are one scalar, within all the bounds that are declared for any of them.
  ir::ScalarId add_size(std::int64_t size, ir::Bounds declared = {0, ir::kMaxAxis});
  void fix_size(std::int64_t size) { fixed_.insert(size); }
  /// `rivals` lasts as long as this does.
  void add_whole(std::int64_t value, Rivals& rivals);

  /// Once all are added, it narrows the bounds of the sizes that are compiled in.
  void choose(Generalizer& generalizer, bool needs_exact_sizes);
  [[nodiscard]] ir::ScalarId id_of(std::int64_t size) const { return sizes_.at(size); }
  [[nodiscard]] bool are_given_at_launch(const Rivals& rivals) const { return given_at_launch_.contains(&rivals); }

 private:
  struct Number {
    std::int64_t value = 0;
    const Rivals* rivals = nullptr;  ///< Null for a size.
  };

  Block& block_;
  std::map<std::int64_t, ir::ScalarId> sizes_;
  std::vector<Number> numbers_;
  std::set<std::int64_t> fixed_;
  std::set<const Rivals*> given_at_launch_;
};

}  // namespace polykern::core
