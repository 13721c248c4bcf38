#include "core/memory/lent_ranges.hpp"

#include <algorithm>

#include "core/access.hpp"
#include "core/memory/storage.hpp"

namespace polykern::core {
namespace {

using detail::Access;

bool is_range(const Argument& argument) {
  const Tensor* tensor = Access::tensor_in(argument);
  return tensor != nullptr && Access::storage(*tensor).copies_a_range;
}

/// A range of `double` has a storage for each precision.
template <typename Visit>
void for_each_range(std::span<const Argument> arguments, const Visit& visit) {
  for (const Argument& argument : arguments) {
    if (!is_range(argument)) continue;
    visit(Access::storage(*Access::tensor_in(argument)));
    if (const Tensor* unrounded = Access::unrounded(argument)) visit(Access::storage(*unrounded));
  }
}

}  // namespace

void keep_ranges(std::span<const Argument> arguments) {
  for_each_range(arguments, [](Storage& range) { range.keep_range(); });
}

void keep_aliased_ranges(std::span<const Argument> arguments, const Tensor* output) {
  if (std::ranges::none_of(arguments, is_range)) return;
  const auto keep_apart_from = [&](const Tensor* tensor) {
    if (const std::optional<MemoryBlock> memory =
            tensor != nullptr ? Access::storage(*tensor).borrowed() : std::nullopt)
      for_each_range(arguments, [&](Storage& range) { range.keep_range_apart_from(*memory); });
  };
  keep_apart_from(output);
  for (const Argument& argument : arguments) keep_apart_from(Access::tensor_in(argument));
}

}  // namespace polykern::core
