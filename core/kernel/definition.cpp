#include "core/kernel/definition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/access.hpp"
#include "core/element.hpp"
#include "core/kernel/type_names.hpp"
#include "core/process/fork.hpp"
#include "ir/frontend/axes.hpp"

namespace polykern::core {
namespace {

using detail::Access;

std::optional<Shape> sizes_of(const Output& output) {
  const std::int64_t least = output.is_shape ? 0 : 1;
  std::vector<std::int64_t> sizes;
  for (std::size_t next = 0; const auto& size : {output.x, output.y, output.z, output.w, output.v}) {
    const std::size_t axis = next++;
    if (!size) continue;
    if (axis != sizes.size()) {
      throw InvalidError(fmt::format("the output's axes go in the order x, y, z, w, v, and it has {} but not {}",
                                     ir::kAxisNames[axis], ir::kAxisNames[sizes.size()]));
    }
    if (*size < least || *size > ir::kMaxAxis) {
      throw InvalidError(fmt::format("the output's size in {} is {}; it must be from {} to {}", ir::kAxisNames[axis],
                                     *size, least, ir::kMaxAxis));
    }
    sizes.insert(sizes.begin(), *size);
  }
  return sizes.empty() && !output.is_shape ? std::nullopt : std::optional(Shape(sizes));
}

ir::ConstantValue constant_value(const Argument& constant, bool doubles) {
  const auto& value = Access::value(constant);
  if (const auto* boolean = std::get_if<bool>(&value)) return *boolean;
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* fraction = std::get_if<double>(&value)) return *fraction;
  const Tensor& tensor = *Access::tensor_in(constant, doubles);
  ir::TensorType type{.input = {.element = element_of(tensor.dtype())}, .image = tensor.is_image()};
  for (const std::int64_t size : tensor.shape()) type.input.shape.push_back(ir::Bounds::exactly(size));
  return type;
}

ir::FloatStorage float_storage_for(Precision precision) {
  if (precision == Precision::single) return ir::FloatStorage::floats;
  return precision == Precision::unsigned_ ? ir::FloatStorage::bytes : ir::FloatStorage::automatic;
}

bool is_f64(const Argument& value) {
  const Tensor* tensor = Access::tensor_in(value);
  return tensor != nullptr && Access::is_double(*tensor);
}

/// Under a precision that is float32, a range of `double` rounds.
bool selects_doubles(const Settings& settings, const KernelSource& source, const Argument& value) {
  const Tensor* range = Access::unrounded(value);
  return range != nullptr && Access::is_double(*range) && settings.precision == Precision::automatic &&
         source.follows_arguments;
}

/// Refuses a precision that would round something that is f64.
void allow_doubles(const Settings& settings, std::string_view role, std::string_view name) {
  if (settings.precision == Precision::automatic || settings.precision == Precision::double_) return;
  throw InvalidError(
      fmt::format("{} '{}': the kernel's precision is {}, which would round f64; make it double, or use f32", role,
                  name, settings.precision == Precision::single ? "single" : "unsigned"));
}

Definition::Common common_for(const Settings& settings, bool doubles) {
  Definition::Common common{signature_for(settings, doubles)};
  for (const auto& [name, constant] : settings.constants) {
    if (const Tensor* tensor = Access::tensor_in(constant, doubles)) common.tensor_constants.push_back(*tensor);
  }
  return common;
}

}  // namespace

std::uint64_t any_seed() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>()(entropy);
}

bool asks_for_doubles(const Settings& settings) {
  const bool returns_f64 = settings.return_type == DType::f64;
  if (returns_f64) allow_doubles(settings, "return type", settings.return_type);
  const auto constant =
      std::ranges::find_if(settings.constants, [](const auto& entry) { return is_f64(entry.second); });
  if (constant != settings.constants.end()) allow_doubles(settings, "constant", constant->first);
  return settings.precision == Precision::double_ || returns_f64 || constant != settings.constants.end();
}

bool gives_booleans(const Settings& settings) { return !settings.graphical && settings.return_type == DType::boolean; }

ir::Signature signature_for(const Settings& settings, bool doubles) {
  ResultType declared = result_type_named(settings.return_type);
  // gpu.js gives floats whatever is declared, and does not even round them.
  if (settings.dialect != Dialect::strict && settings.return_type == "Integer") declared.element.reset();
  const ResultType result = settings.graphical ? ResultType{ir::Element::u8} : declared;
  ir::Signature signature{.result = result.element,
                          .boolean_result = gives_booleans(settings),
                          .cell_shape = result.cell_shape,
                          .graphical = settings.graphical,
                          .loop_max_iterations = settings.loop_max_iterations,
                          .portable = doubles,  // A native function's GLSL is float32.
                          .doubles = doubles,
                          .relaxed = settings.tactic != Tactic::precision,
                          .report_out_of_range = settings.debug,
                          .float_storage = float_storage_for(settings.precision),
                          .dense_textures = settings.optimize_float_memory};
  for (const auto& [name, type] : settings.constant_types) require_known_type(type, name);
  for (const auto& [name, constant] : settings.constants) {
    require_usable(constant, "constant", name);
    signature.constants.emplace_back(name, constant_value(constant, doubles));
  }
  return signature;
}

Definition::Definition(std::shared_ptr<const KernelSource> from, Settings given)
    : source(std::move(from)),
      settings(std::move(given)),
      output(sizes_of(settings.output)),
      seed_(settings.random_seed ? *settings.random_seed : any_seed()),
      always_doubles_(
          asks_for_doubles(settings) || source->has_doubles() ||
          std::ranges::any_of(settings.constants,
                              [&](const auto& entry) { return selects_doubles(settings, *source, entry.second); })),
      in_singles_(common_for(settings, false)),
      in_doubles_(common_for(settings, true)) {
  if (source->graphical && output) require_picture(*output);
  for (const std::string& name : source->live_values) {
    const auto found = settings.live_values.find(name);
    if (found == settings.live_values.end() || !found->second) {
      throw InvalidError(fmt::format("the kernel calls the live value '{}', and no function is given for it", name));
    }
    live_values.push_back(found->second);
  }
}

std::uint64_t Definition::seed() const { return settings.random_seed ? seed_ : seed_ ^ fork_salt(); }

bool Definition::compiles_like(const Definition& other) const {
  // 0 equals -0, and a kernel can tell them apart.
  const auto same_sign = [](const auto& one, const auto& another) {
    const double* number = std::get_if<double>(&one.second);
    return number == nullptr || std::signbit(*number) == std::signbit(std::get<double>(another.second));
  };
  const ir::Signature& mine = in_doubles_.signature;
  const ir::Signature& theirs = other.in_doubles_.signature;
  return always_doubles_ == other.always_doubles_ && mine == theirs &&
         std::ranges::equal(mine.constants, theirs.constants, same_sign);
}

bool Definition::doubles_for(std::span<const Argument> arguments) const {
  const auto wide = std::ranges::find_if(arguments, is_f64);
  if (wide == arguments.end()) {
    return always_doubles_ || std::ranges::any_of(arguments, [&](const Argument& value) {
             return selects_doubles(settings, *source, value);
           });
  }
  allow_doubles(settings, "argument", source->parameters[static_cast<std::size_t>(wide - arguments.begin())].name);
  return true;
}

void require_usable(const Argument& value, std::string_view role, std::string_view name) {
  if (const auto* unusable = Access::unusable(value)) {
    throw InvalidError(fmt::format("{} '{}': {}", role, name, unusable->problem));
  }
}

void require_picture(const Shape& output) {
  if (output.rank() == 2) return;
  throw InvalidError(fmt::format("a graphical kernel's output has two axes, x and y, not {}", output.rank()));
}

}  // namespace polykern::core
