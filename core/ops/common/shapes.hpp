// The shapes and types that the operations take and give. Mistakes are thrown as `InvalidError`.
#pragma once

#include <fmt/format.h>
#include <polykern/argument.hpp>
#include <polykern/error.hpp>
#include <polykern/integer_list.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/element.hpp"
#include "ir/type.hpp"

namespace polykern::core::ops {

template <typename... Values>
[[noreturn]] void refuse(std::string_view operation, fmt::format_string<Values...> problem, Values&&... values) {
  throw InvalidError(fmt::format("{}: {}", operation, fmt::format(problem, std::forward<Values>(values)...)));
}

constexpr std::int64_t pieces(std::int64_t count, std::int64_t piece) { return (count + piece - 1) / piece; }

/// Of the sizes from one axis up to another. It stops growing beyond what any tensor holds.
std::int64_t product(const Shape& shape, std::size_t begin, std::size_t end);

/// Counted from the outermost. A negative one counts from the innermost.
std::size_t axis_of(std::string_view operation, const Shape& shape, int axis);
/// The same for each of several. The rank is that of the shape, or in `expand_dims` that of the result.
std::vector<std::size_t> distinct_axes(std::string_view operation, const Shape& shape, std::size_t rank,
                                       const IntegerList& axes);

/// A tensor as three axes, of which the middle one is worked along.
struct Along {
  /// Without an axis, all elements lie along it.
  Along(std::string_view operation, const Shape& shape, std::optional<int> axis);
  Along(std::int64_t before, std::int64_t along, std::int64_t after) : outer(before), length(along), inner(after) {}

  std::int64_t outer = 1;
  std::int64_t length = 1;
  std::int64_t inner = 1;
  Shape rest;  ///< Without the axis.
};

/// Whether NumPy broadcasts the one to the other, which stays as it is.
bool broadcasts_to(const Shape& shape, const Shape& wanted);

void require_matrix(std::string_view operation, const Tensor& tensor);
/// For a size among the options.
void require_size(std::string_view operation, std::string_view name, std::int64_t size, std::int64_t least = 1);

constexpr bool is_real(DType dtype) { return dtype == DType::f32 || dtype == DType::f64; }
/// The 8- and 16-bit types become i32.
inline ir::Element widened(ir::Element element) { return size_of(element) < 4 ? ir::Element::i32 : element; }
inline DType widened(DType dtype) { return static_cast<DType>(widened(element_of(dtype))); }
/// The type of a sum: i64 for integers with a sign, and u64 for those without.
ir::Element summed(ir::Element element);
inline DType summed(DType dtype) { return static_cast<DType>(summed(element_of(dtype))); }

/// The least and the greatest of some whole numbers. It holds every i64 and u64 exactly.
struct WholeRange {
  long double low = 0;
  long double high = 0;
};
static_assert(std::numeric_limits<long double>::digits >= 64);

/// Every value of an integer type.
WholeRange whole_range(DType dtype);

}  // namespace polykern::core::ops
