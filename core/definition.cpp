#include "core/definition.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/access.hpp"
#include "core/type_names.hpp"

namespace polykern::core {
namespace {

using detail::Access;

ir::js::Program parse(std::string_view source, const Settings& settings) {
  try {
    return ir::js::Program({std::string(source), settings.functions, {settings.map.begin(), settings.map.end()}});
  } catch (const ir::js::SourceError& error) {
    throw_source_error(error);
  }
}

std::vector<Parameter> declare_parameters(const ir::js::Program& program, const Settings& settings) {
  std::vector<Parameter> parameters;
  for (const std::string& name : program.parameters()) parameters.push_back({name, settings.strict_integers});
  for (std::size_t position = 0; position < settings.argument_types.size(); ++position) {
    const auto& [name, type] = settings.argument_types[position];
    const auto named = std::ranges::find(parameters, name, &Parameter::name) - parameters.begin();
    const std::size_t index = name.empty() ? position : static_cast<std::size_t>(named);
    if (index >= parameters.size()) {
      const std::string which = name.empty() ? std::to_string(position + 1) : "'" + name + "'";
      throw InvalidError(fmt::format("a type is declared for parameter {}, which the kernel does not have", which));
    }
    require_known_type(type, parameters[index].name);
    parameters[index].prefers_whole = type == "Integer" || (settings.strict_integers && type != "Float");
  }
  return parameters;
}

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

ir::js::ConstantValue constant_value(const Argument& constant) {
  const auto& value = Access::value(constant);
  if (const auto* boolean = std::get_if<bool>(&value)) return *boolean;
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* fraction = std::get_if<double>(&value)) return *fraction;
  const auto& tensor = std::get<Tensor>(value);
  ir::js::TensorType type{.input = {.element = static_cast<ir::Element>(tensor.dtype())}, .image = tensor.is_image()};
  for (const std::int64_t size : tensor.shape()) type.input.shape.push_back(ir::Bounds::exactly(size));
  return type;
}

ir::FloatStorage float_storage_for(Precision precision) {
  if (precision == Precision::automatic) return ir::FloatStorage::automatic;
  return precision == Precision::unsigned_ ? ir::FloatStorage::bytes : ir::FloatStorage::floats;
}

ir::js::Signature common_signature(const Settings& settings) {
  const ResultType declared = result_type_named(settings.return_type);
  const ResultType result = settings.graphical ? ResultType{ir::Element::u8} : declared;
  ir::js::Signature signature{.result = result.element,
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

}  // namespace

Definition::Definition(std::string_view source, const Settings& settings)
    : program(parse(source, settings)),
      parameters(declare_parameters(program, settings)),
      required_arguments(program.required_arguments()),
      output(sizes_of(settings.output)),
      common(common_signature(settings)),
      dynamic_output(settings.dynamic_output),
      dynamic_arguments(settings.dynamic_arguments) {
  if (settings.graphical && output.rank() > 0) require_picture(output);
  for (const auto& [name, constant] : settings.constants) {
    if (const auto* tensor = std::get_if<Tensor>(&Access::value(constant))) tensor_constants.push_back(*tensor);
  }
  for (const auto& [name, helper] : settings.map) map_names.push_back(name);
}

void throw_source_error(const ir::js::SourceError& error) {
  throw SourceError(error.what(), static_cast<int>(error.position.line), static_cast<int>(error.position.column));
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
