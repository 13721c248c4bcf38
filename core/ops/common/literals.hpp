// The program's own numbers as elements of a chosen type. A `float` or a `double` may round to a finite float. Any
// other change of a value is thrown as `InvalidError`.
#pragma once

#include <polykern/argument.hpp>
#include <polykern/number_list.hpp>

#include <memory>
#include <span>
#include <string_view>

namespace polykern::core::ops {

/// For a type of integers or booleans.
void require_whole(std::string_view operation, long double value, DType dtype);

/// The first of i32, i64 and u64 that holds both. If none does, it is the last.
DType integer_type_for(long double one, long double another);

/// It is made by the host, from a number for each element or one for all.
Tensor tensor_of(std::string_view operation, const std::shared_ptr<LogicalDevice>& device,
                 std::span<const TypedNumber> numbers, const Shape& shape, DType dtype);

/// A number for a routine that reads it with `broadcast`, in a call whose `numbers` have the type of these elements.
/// One of 64 bits is a tensor, which holds whole numbers beyond 2^53, or gives the call double precision.
Argument literal(std::string_view operation, const std::shared_ptr<LogicalDevice>& device, TypedNumber number,
                 DType dtype);

}  // namespace polykern::core::ops
