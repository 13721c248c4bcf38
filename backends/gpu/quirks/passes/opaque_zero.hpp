// The frame of a pass that builds optimisation barriers from a zero whose value no driver can know.
#pragma once

#include <vector>

#include "ir/rewriter.hpp"

namespace polykern::gpu {

/// On first need, it adds an i32 scalar after the kernel's own, which must be given 0.
class OpaqueZero : public ir::Rewriter {
 public:
  using ir::Rewriter::Rewriter;

 protected:
  ir::Value zero(ir::Type type) {
    std::vector<ir::Scalar>& scalars = builder().outline().scalars;
    // So narrow a range leaves what is known of the numbers all but unchanged.
    if (scalars.size() == source().scalars.size()) scalars.push_back({ir::Type::i32, {0, 1}});
    return builder().convert(type, builder().scalar(static_cast<std::uint32_t>(scalars.size() - 1)));
  }

  /// The same integer, behind a barrier.
  ir::Value opaque(ir::Value value) { return builder().apply(ir::Op::add, {value, zero(value.type)}); }
  /// The same, with a barrier that no sum can cancel.
  ir::Value opaque_bits(ir::Value value) { return builder().apply(ir::Op::bit_xor, {value, zero(value.type)}); }

  /// A test that always fails. Each is another, since a driver drops a test that the code around has already made.
  ir::Value never() { return builder().apply(ir::Op::eq, {zero(ir::Type::i32), builder().i32(++tests_)}); }

 private:
  std::int32_t tests_ = 0;
};

}  // namespace polykern::gpu
