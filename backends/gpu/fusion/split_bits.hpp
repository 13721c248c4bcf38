// A coordinate in a row is the invocation's number plus a constant, and the two seldom have a bit in common. Operations
// on bits then apply to each by itself. So the cells of a block share the work, and an index that turns out to be the
// invocation's number plus a constant again may name a register. With 128 invocations:
//
//   bit_and (add %lane, 384), 255      =>      add %lane, 128
//   shr (add %lane, 384), 5            =>      add (shr %lane, 5), 12
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "ir/analysis/affine.hpp"
#include "ir/builder.hpp"

namespace polykern::gpu {

class BitSplitter {
 public:
  explicit BitSplitter(ir::Builder& builder) : builder_(builder) {}

  /// Declares an i32 to be a multiple of `step` from 0 to `most`.
  void bound(ir::Value base, std::uint32_t step, std::uint32_t most);
  /// The result of an i32 operation, if it can be split.
  ir::Value apply(ir::Op op, ir::Value left, ir::Value right);
  /// The difference of two i32 values, if that is a constant.
  std::optional<std::int64_t> distance(ir::Value from, ir::Value to);

 private:
  ir::Value joined(ir::Value base, std::uint32_t bits, std::uint32_t constant);

  ir::Builder& builder_;
  std::map<std::uint32_t, std::uint32_t> bits_;  ///< Those that each base may have, by its id.
  ir::AffineForms forms_;
  std::uint32_t defined_ = 0;
};

}  // namespace polykern::gpu
