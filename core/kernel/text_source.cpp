#include "core/kernel/text_source.hpp"

#include <fmt/ranges.h>
#include <polykern/error.hpp>

#include <algorithm>

#include "core/kernel/definition.hpp"
#include "core/kernel/type_names.hpp"
#include "ir/js/program.hpp"

namespace polykern::core {
namespace {

/// gpu.js truncates a colour to a byte on a canvas. A GPU holds it in fixed point first, so 0.1 becomes 25 and not 26.
constexpr std::uint32_t kCanvasSteps = UINT8_MAX;
constexpr std::uint32_t kBlenderSteps = 1U << 16U;

[[noreturn]] void throw_public(const ir::js::SourceError& error) {
  if (error.position.line == 0) throw InvalidError(error.what());
  throw SourceError(error.what(), static_cast<int>(error.position.line), static_cast<int>(error.position.column));
}

/// The type that is declared for each parameter; empty where none is.
std::vector<std::string> declared_types(const std::vector<std::string>& parameters,
                                        const std::vector<ArgumentType>& declarations, std::string_view owner) {
  std::vector<std::string> types(parameters.size());
  for (std::size_t position = 0; position < declarations.size(); ++position) {
    const auto& [name, type] = declarations[position];
    const auto named = std::ranges::find(parameters, name) - parameters.begin();
    const std::size_t index = name.empty() ? position : static_cast<std::size_t>(named);
    if (index >= parameters.size()) {
      const std::string which = name.empty() ? std::to_string(position + 1) : fmt::format("'{}'", name);
      throw InvalidError(fmt::format("a type is declared for parameter {}, which {} does not have", which, owner));
    }
    require_known_type(type, parameters[index]);
    types[index] = type;
  }
  return types;
}

ir::js::FunctionTypes types_for_gpu_js(const std::vector<ArgumentType>& parameters, std::string_view result) {
  ir::js::FunctionTypes types{.result = declared_type_named(result)};
  for (const auto& [name, type] : parameters) types.parameters.emplace_back(name, declared_type_named(type));
  return types;
}

/// None of it can change during a kernel's life, so it belongs to the source and not to a signature.
ir::js::GpuJsDialect gpu_js_dialect(const Settings& settings, const std::vector<Function>& device_functions) {
  const bool doubles = settings.precision == Precision::double_ || settings.return_type == DType::f64;
  ir::js::GpuJsDialect dialect{
      .kernel = types_for_gpu_js(settings.argument_types, settings.return_type),
      .result = doubles ? ir::Element::f64 : ir::Element::f32,
      .dynamic_output = settings.dynamic_output,
      .color_steps = settings.dialect == Dialect::gpu_js_canvas ? kCanvasSteps : kBlenderSteps};
  for (const std::vector<Function>* helpers : {&settings.functions, &device_functions}) {
    for (const Function& helper : *helpers)
      dialect.helpers.push_back(types_for_gpu_js(helper.argument_types, helper.return_type));
  }
  for (const auto& [name, value] : settings.constants) dialect.constants[name] = {};
  for (const auto& [name, type] : settings.constant_types) dialect.constants[name] = declared_type_named(type);
  return dialect;
}

class TextSource final : public KernelSource {
 public:
  TextSource(const ir::js::Sources& sources, const Settings& settings, const std::vector<Function>& device_functions)
      : program_(sources) {
    const std::vector<std::string> names = program_.parameters();
    for (std::size_t index = 0;
         const std::string& type : declared_types(names, settings.argument_types, "the kernel")) {
      parameters.push_back({names[index++], type == "Integer" || (settings.strict_integers && type != "Float")});
      if (sources.gpu_js) parameters.back().cell_axes = declared_type_named(type).cell.size();
    }
    for (std::size_t index = 0; const std::vector<Function>* helpers : {&settings.functions, &device_functions}) {
      for (const Function& helper : *helpers) {
        // A helper for gpu.js may not even have been parsed.
        if (!sources.gpu_js) declared_types(program_.helper_parameters(index++), helper.argument_types, "its helper");
        for (const auto& [name, type] : helper.argument_types)
          require_known_type(type, name.empty() ? "a helper" : name);
        result_type_named(helper.return_type);
      }
    }
    for (const std::string& name : settings.writable) {
      const auto found = std::ranges::find(names, name);
      if (found == names.end()) {
        throw InvalidError(
            fmt::format("`writable` names '{}', and the kernel takes ({})", name, fmt::join(names, ", ")));
      }
      writable_.push_back(static_cast<std::size_t>(found - names.begin()));
    }
    required_arguments = program_.required_arguments();
    for (const auto& [name, helper] : sources.map) {
      if (std::ranges::count(map_names, name) > 0) throw InvalidError(fmt::format("the map has '{}' twice", name));
      map_names.push_back(name);
    }
    live_values = program_.live_values();
    graphical = settings.graphical;
    gives_booleans = core::gives_booleans(settings);
    follows_arguments = keeps_wholes_in_f64 = true;
  }

  [[nodiscard]] std::vector<ir::Kernel> forms(const ir::Signature& given) const override try {
    const ir::Signature signature = with_writable(given);
    std::vector<ir::Kernel> kernels;
    if (kernels.emplace_back(program_.compile(signature)).native_source.empty()) return kernels;
    ir::Signature portable = signature;
    portable.portable = true;
    if (!kernels.emplace_back(program_.compile(portable)).native_source.empty()) kernels.pop_back();
    if (kernels.back().outputs != kernels.front().outputs) {
      throw InvalidError("the result has one shape with the native functions, and another with their portable bodies");
    }
    return kernels;
  } catch (const ir::js::SourceError& error) {
    throw_public(error);
  }

  [[nodiscard]] std::optional<ir::PrintingKernel> printing_form(const ir::Signature& given) const override try {
    ir::Signature signature = with_writable(given);
    signature.portable = true;
    return program_.compile_printing(signature);
  } catch (const ir::js::SourceError& error) {
    throw_public(error);
  }

  void refuse(ir::Position position, const std::string& problem) const override {
    throw_public(program_.error_at(position, problem));
  }

 private:
  [[nodiscard]] ir::Signature with_writable(ir::Signature signature) const {
    for (const std::size_t index : writable_) {
      if (index >= signature.arguments.size()) continue;  // It has its default value.
      auto* tensor = std::get_if<ir::TensorType>(&signature.arguments[index]);
      if (tensor == nullptr || tensor->input.shape.empty()) {
        throw InvalidError(
            fmt::format("argument '{}' is writable, so it takes a tensor with at least one axis, not a single value",
                        parameters[index].name));
      }
      tensor->writable = true;
    }
    return signature;
  }

  ir::js::Program program_;
  std::vector<std::size_t> writable_;  ///< The parameters' places.
};

}  // namespace

std::shared_ptr<const KernelSource> text_source(std::string_view text, const Settings& settings,
                                                const std::vector<Function>& device_functions) try {
  ir::js::Sources sources{.kernel = std::string(text), .native_prelude = settings.injected_native};
  for (const Function& helper : settings.functions) sources.functions.push_back(helper.source);
  for (const Function& helper : device_functions) sources.spare_functions.push_back(helper.source);
  for (const auto& [name, helper] : settings.map) {
    sources.map.emplace_back(name.empty() ? std::to_string(sources.map.size()) : name, helper);
  }
  for (const auto& [name, glsl, portable] : settings.native_functions)
    sources.natives.push_back({name, glsl, portable});
  for (const auto& [name, value] : settings.live_values) sources.live_values.push_back(name);
  if (settings.dialect != Dialect::strict) sources.gpu_js = gpu_js_dialect(settings, device_functions);
  return std::make_shared<const TextSource>(sources, settings, device_functions);
} catch (const ir::js::SourceError& error) {
  throw_public(error);
}

}  // namespace polykern::core
