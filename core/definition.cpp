#include "core/definition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/access.hpp"
#include "core/type_names.hpp"

namespace polykern::core {
namespace {

using detail::Access;

Shape sizes_of(const Output& output) {
  if ((output.y && !output.x) || (output.z && !output.y)) {
    throw InvalidError("the output's axes must be x, or x and y, or x, y and z");
  }
  std::vector<std::int64_t> sizes;
  for (const auto& [axis, size] : {std::pair('z', output.z), std::pair('y', output.y), std::pair('x', output.x)}) {
    if (!size) continue;
    if (*size < 1 || *size > ir::kMaxAxis) {
      throw InvalidError(
          fmt::format("the output's size in {} is {}; it must be from 1 to {}", axis, *size, ir::kMaxAxis));
    }
    sizes.push_back(*size);
  }
  return Shape(sizes);
}

ir::ConstantValue constant_value(const Argument& constant) {
  const auto& value = Access::value(constant);
  if (const auto* boolean = std::get_if<bool>(&value)) return *boolean;
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* fraction = std::get_if<double>(&value)) return *fraction;
  const auto& tensor = std::get<Tensor>(value);
  ir::TensorType type{.input = {.element = static_cast<ir::Element>(tensor.dtype())}, .image = tensor.is_image()};
  for (const std::int64_t size : tensor.shape()) type.input.shape.push_back(ir::Bounds::exactly(size));
  return type;
}

ir::FloatStorage float_storage_for(Precision precision) {
  if (precision == Precision::automatic) return ir::FloatStorage::automatic;
  return precision == Precision::unsigned_ ? ir::FloatStorage::bytes : ir::FloatStorage::floats;
}

std::uint64_t any_seed() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>()(entropy);
}

}  // namespace

ir::Signature signature_for(const Settings& settings) {
  const ResultType declared = result_type_named(settings.return_type);
  const ResultType result = settings.graphical ? ResultType{ir::Element::u8} : declared;
  ir::Signature signature{.result = result.element,
                          .cell_shape = result.cell_shape,
                          .graphical = settings.graphical,
                          .loop_max_iterations = settings.loop_max_iterations,
                          .relaxed = settings.tactic != Tactic::precision,
                          .report_out_of_range = settings.debug,
                          .float_storage = float_storage_for(settings.precision),
                          .dense_textures = settings.optimize_float_memory};
  for (const auto& [name, type] : settings.constant_types) require_known_type(type, name);
  for (const auto& [name, constant] : settings.constants) {
    require_usable(constant, "constant", name);
    signature.constants.emplace_back(name, constant_value(constant));
  }
  return signature;
}

Definition::Definition(std::shared_ptr<const Source> from, Settings given)
    : source(std::move(from)),
      settings(std::move(given)),
      output(sizes_of(settings.output)),
      common(signature_for(settings)),
      seed(settings.random_seed ? *settings.random_seed : any_seed()) {
  if (source->graphical && output.rank() > 0) require_picture(output);
  for (const auto& [name, constant] : settings.constants) {
    if (const auto* tensor = std::get_if<Tensor>(&Access::value(constant))) tensor_constants.push_back(*tensor);
  }
  for (const std::string& name : source->live_values) {
    const auto found = settings.live_values.find(name);
    if (found == settings.live_values.end() || !found->second) {
      throw InvalidError(fmt::format("the kernel calls the live value '{}', and no function is given for it", name));
    }
    live_values.push_back(found->second);
  }
}

bool Definition::compiles_like(const Definition& other) const {
  // 0 equals -0, and a kernel can tell them apart.
  const auto same_sign = [](const auto& one, const auto& another) {
    const double* number = std::get_if<double>(&one.second);
    return number == nullptr || std::signbit(*number) == std::signbit(std::get<double>(another.second));
  };
  return common == other.common && std::ranges::equal(common.constants, other.common.constants, same_sign);
}

void require_usable(const Argument& value, std::string_view role, std::string_view name) {
  if (const auto* fault = std::get_if<Access::Fault>(&Access::value(value))) {
    throw InvalidError(fmt::format("{} '{}': {}", role, name, fault->problem));
  }
  const auto* tensor = std::get_if<Tensor>(&Access::value(value));
  if (tensor != nullptr && tensor->dtype() == DType::f64) {
    throw InvalidError(fmt::format("{} '{}': kernels do not take f64 tensors; convert it to f32", role, name));
  }
}

void require_picture(const Shape& output) {
  if (output.rank() == 2) return;
  throw InvalidError(fmt::format("a graphical kernel's output has two axes, x and y, not {}", output.rank()));
}

}  // namespace polykern::core
