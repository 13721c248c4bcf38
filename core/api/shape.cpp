#include <polykern/plugin.h>
#include <polykern/error.hpp>
#include <polykern/integer_list.hpp>
#include <polykern/settings.hpp>
#include <polykern/shape.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "ir/kernel.hpp"

namespace polykern {
namespace {

// Keeps a count of bytes within 64 bits.
constexpr std::int64_t kMaxElements = std::int64_t{1} << 59;

static_assert(Shape::kMaxRank == ir::kMaxRank);

// The public headers stand alone, so they name the elements themselves.
#define POLYKERN_ELEMENT(name, plugin_name, ...)                              \
  static_assert(static_cast<ir::Element>(DType::name) == ir::Element::name && \
                static_cast<ir::Element>(POLYKERN_##plugin_name) == ir::Element::name);
#include "core/element.hpp"
#include "ir/elements.def"
#undef POLYKERN_ELEMENT

}  // namespace

std::string_view to_string(DType type) { return type == DType::boolean ? "bool" : ir::name_of(core::element_of(type)); }

std::size_t size_of(DType type) { return ir::size_of(core::element_of(type)); }

Shape::operator Output() const {
  const auto axis = [&](std::size_t from_last) {
    return from_last < rank_ ? std::optional(sizes_.at(rank_ - 1 - from_last)) : std::nullopt;
  };
  return {axis(0), axis(1), axis(2), axis(3), axis(4), true};
}

Shape::Shape(std::span<const std::int64_t> sizes) : rank_(sizes.size()) {
  if (rank_ > kMaxRank) throw InvalidError(fmt::format("a tensor has at most {} axes, not {}", kMaxRank, rank_));
  std::int64_t elements = 1;
  for (const std::int64_t size : sizes) {
    if (size < 0 || size > ir::kMaxAxis) {
      throw InvalidError(
          fmt::format("the shape [{}] has a size that is not from 0 to {}", fmt::join(sizes, ", "), ir::kMaxAxis));
    }
    if (__builtin_mul_overflow(elements, size, &elements) || elements > kMaxElements) {
      throw InvalidError(fmt::format("the shape [{}] has too many elements", fmt::join(sizes, ", ")));
    }
  }
  std::ranges::copy(sizes, sizes_.begin());
}

std::size_t Shape::count() const {
  return static_cast<std::size_t>(std::accumulate(begin(), end(), std::int64_t{1}, std::multiplies()));
}

void IntegerList::add(std::int64_t integer) {
  if (size_ == integers_.size()) throw InvalidError(fmt::format("a tensor has at most {} axes", Shape::kMaxRank));
  integers_.at(size_++) = integer;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

}  // namespace polykern
