#include "core/export/export.hpp"

#include <fmt/ranges.h>

#include "core/device/plugin_device.hpp"
#include "core/export/cpp.hpp"
#include "core/export/js.hpp"
#include "core/kernel/variants.hpp"
#include "ir/bytes.hpp"
#include "ir/frontend/axes.hpp"
#include "ir/print.hpp"

namespace polykern::core {
namespace {

struct ExportTarget {
  std::string_view name;
  std::string_view plugin;  ///< Empty if the library writes it.
};

constexpr auto kTargets = std::to_array<ExportTarget>({{"ir", ""},
                                                       {"cpp", ""},
                                                       {"js", ""},
                                                       {"asm", "cpu"},
                                                       {"spirv", "vulkan"},
                                                       {"glsl", "vulkan"},
                                                       {"essl310", "gl"},
                                                       {"essl300", "gl"},
                                                       {"msl", "gl"},
                                                       {"hlsl", "gl"},
                                                       {"essl100", "gles2"},
                                                       {"standalone", "gles2"}});

const ExportTarget& target_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const ExportTarget& target : kTargets) {
    if (target.name == name) return target;
    names.push_back(target.name);
  }
  throw InvalidError(fmt::format("unknown target '{}'; the known ones are {}", name, fmt::join(names, ", ")));
}

/// A comment for each parameter that a shader without 64 bits declares as 32-bit words.
std::string notes_on_words(const ir::Kernel& kernel) {
  std::string notes;
  const auto note = [&](std::string_view role, const auto& tensors) {
    for (std::size_t index = 0; index < tensors.size(); ++index) {
      if (size_of(tensors[index].element) != sizeof(std::uint64_t)) continue;
      notes += fmt::format("// {} {} is {}: each element is two u32 here, the low one first.\n", role, index,
                           name_of(tensors[index].element));
    }
  };
  note("Input", kernel.inputs);
  note("Output", kernel.outputs);
  for (std::size_t index = 0; const ir::Scalar& scalar : kernel.scalars) {
    const bool wide = is_integer64(scalar.type) || scalar.type == ir::Type::f64;
    if (wide)
      notes += fmt::format("// Scalars {} and {} are the low and the high word of one {}.\n", index, index + 1,
                           name_of(scalar.type));
    index += wide ? 2 : 1;
  }
  return notes;
}

/// Exported code takes only those folded sizes that may vary.
ir::Kernel without_fixed_sizes(ir::Kernel kernel, const Call& call) {
  auto scalar = static_cast<std::uint32_t>(call.scalars.size());
  for (std::size_t left = folded_sizes(call.cells).size(); left > 0; --left) {
    if (const ir::Bounds size = kernel.scalars[--scalar].bounds; size.fixed())
      kernel = ir::with_scalar_fixed(std::move(kernel), scalar, static_cast<std::int32_t>(size.low));
  }
  return kernel;
}

std::string write(Candidates& candidates, const ExportTarget& target, KernelCode code, const JsRandomness& randomness) {
  const ir::Kernel kernel = ir::from_plugin_bytes(code.simplified());
  if (target.name == "ir") return ir::print(kernel);
  if (!kernel.native_source.empty() && (target.plugin.empty() || target.name == "asm")) {
    throw BackendError(POLYKERN_UNSUPPORTED, "a native function has no portable body");
  }
  if (target.name == "cpp") return to_cpp(kernel);
  if (target.name == "js") return to_js(kernel, randomness);
  const polykern_plugin_table& plugin = candidates.plugin(target.plugin);
  for (const auto form : {&KernelCode::simplified, &KernelCode::softened}) {
    try {
      return export_with(plugin, std::string(target.name), (code.*form)());
    } catch (const BackendError& error) {
      if (error.status != POLYKERN_UNSUPPORTED || code.split().empty()) throw;
    }
  }
  std::string text = export_with(plugin, std::string(target.name), code.split());
  // The first line may have to stay the first.
  return text.insert(text.find('\n') + 1, notes_on_words(kernel));
}

}  // namespace

std::string export_code(Candidates& candidates, const Definition& definition, std::string_view target,
                        std::span<const Argument> arguments) {
  const ExportTarget& chosen = target_named(target);
  const Call call(definition, arguments);
  const std::vector<ir::Kernel> forms = definition.source->forms(widest_signature(definition, call));
  for (auto form = forms.begin();; ++form) {
    try {
      const ScalarLayout scalars(*form, call.scalars.size(), definition.live_values.size());
      return write(candidates, chosen, KernelCode(without_fixed_sizes(*form, call), definition.softens(call.doubles)),
                   {scalars.has(ScalarRole::random_key), definition.settings.random_seed});
    } catch (const BackendError& error) {
      if (error.status != POLYKERN_FAULT && form + 1 != forms.end()) continue;
      throw DeclinedError(fmt::format("cannot export as {}: {}", target, error.what()),
                          {{std::string(chosen.plugin.empty() ? Backend::kReference : chosen.plugin), error.what()}});
    }
  }
}

}  // namespace polykern::core
