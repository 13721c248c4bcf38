// The kinds of stage. Each adds one or more steps that begin from a value of the program, and gives their last result.
#pragma once

#include "tests/programs/builder.hpp"

namespace polykern::programs {

// stencils.cpp: a cell reads near its own place.
Id add_element_wise(Builder& builder, Id from);
Id add_stencil(Builder& builder, Id from);
Id add_repeated_stencil(Builder& builder, Id from);
Id add_siblings(Builder& builder, Id from);
Id add_kernel_map(Builder& builder, Id from);
/// A transpose, a change of resolution, or another grid.
Id add_resampling(Builder& builder, Id from);

// rows.cpp: a cell reads a whole axis.
Id add_reduction(Builder& builder, Id from);
Id add_normalization(Builder& builder, Id from);
Id add_gather(Builder& builder, Id from);
Id add_butterflies(Builder& builder, Id from);
Id add_product(Builder& builder, Id from);

// operations.cpp: all that is not a kernel which only returns.
Id add_operation(Builder& builder, Id from);
Id add_dot_product(Builder& builder, Id from);
Id add_write(Builder& builder, Id from);

/// A random program whose tensors have up to about `cells` elements.
Program generate(std::uint64_t seed, int cells);

}  // namespace polykern::programs
