#include "core/export/export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/export/cpp.hpp"
#include "core/plugin_driver.hpp"
#include "core/variants.hpp"
#include "ir/bytes.hpp"
#include "ir/passes/simplify.hpp"
#include "ir/print.hpp"

namespace polykern::core {
namespace {

struct Target {
  std::string_view name;
  std::string_view plugin;  ///< Empty if the library writes it.
};

constexpr auto kTargets = std::to_array<Target>({{"ir", ""},
                                                 {"cpp", ""},
                                                 {"asm", "cpu"},
                                                 {"spirv", "vulkan"},
                                                 {"glsl", "vulkan"},
                                                 {"essl310", "gl"},
                                                 {"essl300", "gl"},
                                                 {"msl", "gl"},
                                                 {"hlsl", "gl"},
                                                 {"essl100", "gles2"},
                                                 {"standalone", "gles2"}});

const Target& target_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Target& target : kTargets) {
    if (target.name == name) return target;
    names.push_back(target.name);
  }
  throw InvalidError(fmt::format("unknown target '{}'; the known ones are {}", name, fmt::join(names, ", ")));
}

std::string write(Candidates& candidates, const Target& target, const ir::Kernel& kernel) {
  if (target.name == "ir") return ir::print(kernel);
  if (!kernel.native_source.empty() && (target.name == "cpp" || target.name == "asm")) {
    throw BackendError(POLYKERN_UNSUPPORTED, "a native function has no portable body");
  }
  if (target.name == "cpp") return to_cpp(kernel);
  return export_with(candidates.plugin(target.plugin), std::string(target.name), ir::to_bytes(kernel));
}

}  // namespace

std::string export_code(Candidates& candidates, const Definition& definition, std::string_view target,
                        std::span<const Argument> arguments) {
  const Target& chosen = target_named(target);
  const std::vector<ir::Kernel> forms =
      definition.source->forms(widest_signature(definition, Call(definition, arguments)));
  for (auto form = forms.begin();; ++form) {
    try {
      return write(candidates, chosen, ir::simplify(*form));
    } catch (const BackendError& error) {
      if (form + 1 != forms.end()) continue;
      throw DeclinedError(fmt::format("cannot export as {}: {}", target, error.what()),
                          {{std::string(chosen.plugin.empty() ? Provider::kReference : chosen.plugin), error.what()}});
    }
  }
}

}  // namespace polykern::core
