// The shape and the type that several operands have in common. Mistakes are thrown as `InvalidError`.
#pragma once

#include <polykern/argument.hpp>

#include <optional>
#include <span>
#include <string_view>

namespace polykern::core::ops {

/// The shape that NumPy broadcasts both to.
Shape broadcast(std::string_view operation, const Shape& one, const Shape& another);
/// A bit for each axis along which broadcasting to `cells` repeats one element, from the innermost.
std::uint8_t repeats_of(const Shape& own, const Shape& cells);

/// With a float among them, f64 if a tensor is, and otherwise f32. For integers, the narrowest type that holds every
/// value of the tensors' types and each number; none holds both u64 and negative numbers.
std::optional<DType> common_type(std::span<const Argument> operands);

/// The same, where it is a mistake that there is none.
DType promoted(std::string_view operation, std::span<const Argument> operands);

}  // namespace polykern::core::ops
