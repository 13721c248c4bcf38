// The one home of the bounds policy. Afterwards no access needs a check of the backend's: `read` and `emit` have become
// `fetch` and `put`, `atomic` has become `atomic_at`, and the index of every `load` and `store` that runs is in range.
//
//                                   %3 = lt (convert u32 %x), 640
//   %2 = read in0[%y!, %x]    =>    %4 = add (mul %y, 640), %x
//                                   %2 = fetch in0, %4, %3
#pragma once

#include <span>

#include "ir/builder.hpp"

namespace polykern::ir {

/// An element of an input, as `fetch` and `atomic_at` take it.
struct Place {
  Value offset{};
  Value valid{};
};

/// `type` is the offset's. If the indices are those of a `read`, it says which of them need no check.
Place place_in(Builder& builder, std::uint32_t input, std::span<const Value> indices, Type type,
               const Instruction* read = nullptr);

/// As `Builder::atomic`, for a place.
Value atomic_at(Builder& builder, Atomic what, std::uint32_t input, Place place, std::span<const Value> arguments);

/// Where a component of the cell at x, y, z lies in an output.
Value output_offset(Builder& builder, std::uint32_t output, const std::array<Value, 3>& cell, std::uint32_t component);

Kernel flatten_accesses(const Kernel& kernel);

/// The same, but `emit` stays, for a backend that writes whole cells at once.
Kernel flatten_reads(const Kernel& kernel);

}  // namespace polykern::ir
