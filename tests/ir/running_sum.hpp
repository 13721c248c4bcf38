// A small kernel for the tests of the IR's own parts.
#pragma once

#include "ir/builder.hpp"

namespace polykern::ir {

inline Kernel outline() {
  return {.grid = {Bounds::exactly(3), Bounds::exactly(1), Bounds::exactly(1)},
          .inputs = {{Element::f32, {Bounds::exactly(3)}}},
          .outputs = {{Element::f32}},
          .slots = {{Type::f32}}};
}

/// Cell x is the sum of the input's elements before x.
inline Kernel running_sum() {
  Builder builder(outline());
  builder.for_(builder.i32(0), builder.cell(0), 1, [&](Value index, Label) {
    builder.store(0, builder.apply(Op::add, {builder.load(0), builder.read(0, {index})}));
  });
  builder.emit(0, 0, builder.load(0));
  return std::move(builder).finish();
}

}  // namespace polykern::ir
