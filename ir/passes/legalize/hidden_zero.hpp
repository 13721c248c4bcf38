// The frame of a pass that mixes integers with a zero that no driver can know.
#pragma once

#include <vector>

#include "ir/rewriter.hpp"

namespace polykern::ir {

/// On first need, it adds an i32 scalar after the kernel's own, which must be given 0.
class HiddenZero : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  Value zero(Type type) {
    std::vector<Scalar>& scalars = builder().outline().scalars;
    // So narrow a range leaves what is known of the numbers all but unchanged.
    if (scalars.size() == source().scalars.size()) scalars.push_back({Type::i32, {0, 1}});
    return builder().convert(type, builder().scalar(static_cast<std::uint32_t>(scalars.size() - 1)));
  }

  Value hidden(Value value) { return builder().apply(Op::add, {value, zero(value.type)}); }
};

}  // namespace polykern::ir
