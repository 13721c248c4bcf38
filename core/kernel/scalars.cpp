#include "core/kernel/scalars.hpp"

#include <algorithm>
#include <numeric>

namespace polykern::core {

std::span<const ir::Scalar> ScalarLayout::in(const ir::Kernel& kernel, ScalarRole role) const {
  const std::size_t first = std::reduce(counts_.begin(), counts_.begin() + static_cast<std::ptrdiff_t>(role));
  return std::span(kernel.scalars).subspan(first, count(role));
}

bool ScalarLayout::describes(const ir::Kernel& kernel) const {
  if (kernel.scalars.size() != std::reduce(counts_.begin(), counts_.end())) return false;
  const auto all_are = [&](ScalarRole role, const ir::Scalar& type) {
    return std::ranges::all_of(in(kernel, role), [&](const ir::Scalar& scalar) { return scalar == type; });
  };
  return (all_are(ScalarRole::live_value, {ir::Type::f32}) || all_are(ScalarRole::live_value, {ir::Type::f64})) &&
         all_are(ScalarRole::random_key, {ir::Type::u32, ir::bounds_of(ir::Type::u32)});
}

}  // namespace polykern::core
