#include "core/api/single_values.hpp"

#include <fmt/format.h>
#include <polykern/error.hpp>
#include <polykern/operations.hpp>

#include <algorithm>

#include "core/access.hpp"
#include "core/element.hpp"

namespace polykern::core {
namespace {

/// Null for any other argument. A range of the host's is an array, whatever its size.
const Tensor* single_for(const SourceParameter& parameter, const Argument& argument) {
  const Tensor* tensor = parameter.scalar != ir::Type::none ? detail::Access::tensor_in(argument) : nullptr;
  return tensor != nullptr && tensor->shape().count() == 1 && detail::Access::device(*tensor) ? tensor : nullptr;
}

/// Only the types decide, since a look at the number would wait for the device.
bool takes(const SourceParameter& parameter, DType dtype) {
  const ir::Type given = value_type(element_of(dtype));
  // A lambda that returns a `Bool` gives u8.
  if (parameter.scalar == ir::Type::boolean) return stored(dtype) == DType::u8;
  if (dtype == DType::boolean) return false;
  if (is_float(parameter.scalar)) return true;
  // A kernel that was saved from JavaScript relies on whole numbers within 2^53.
  const bool is_bounded = is_integer64(parameter.scalar) && !parameter.takes_64_bits;
  return is_integer64(given) ? !is_bounded : is_integer(given);
}

}  // namespace

std::span<const Argument> with_fitted_singles(const KernelSource& source, std::span<const Argument> arguments,
                                              std::vector<Argument>& changed) {
  for (std::size_t index = 0; index < std::min(arguments.size(), source.parameters.size()); ++index) {
    const SourceParameter& parameter = source.parameters[index];
    const Tensor* single = single_for(parameter, arguments[index]);
    if (single == nullptr) continue;
    if (!takes(parameter, single->dtype())) {
      throw InvalidError(fmt::format("argument '{}': the kernel takes {}, and is given a tensor of {}; use astype",
                                     parameter.name, name_of(parameter.scalar), to_string(single->dtype())));
    }
    const auto wanted = static_cast<DType>(element_holding(parameter.scalar).value_or(ir::Element::u8));
    const bool has_type = stored(single->dtype()) == wanted;
    if (has_type && single->shape().rank() == 0) continue;
    if (changed.empty()) changed.assign(arguments.begin(), arguments.end());
    changed[index] = reshape(has_type ? *single : astype(*single, wanted), Shape());
  }
  return changed.empty() ? arguments : changed;
}

std::vector<Argument> without_singles(const KernelSource& source, std::vector<Argument> arguments) {
  for (std::size_t index = 0; index < std::min(arguments.size(), source.parameters.size()); ++index) {
    const SourceParameter& parameter = source.parameters[index];
    if (single_for(parameter, arguments[index]) == nullptr) continue;
    arguments[index] = parameter.scalar == ir::Type::boolean ? Argument(false) : Argument(0);
  }
  return arguments;
}

}  // namespace polykern::core
