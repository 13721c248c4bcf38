#include "backends/glsl/spirv.hpp"

#include <shaderc/shaderc.hpp>

#include <set>
#include <vector>

#include "backends/gpu/runtime/refusal.hpp"

namespace polykern::glsl {
namespace {

using Words = std::vector<std::uint32_t>;

/// Vulkan lets a driver round an `fma` once here and twice there unless it is decorated NoContraction, which glslang 12
/// does not do even under `precise`. The numbers are those of the SPIR-V and GLSL.std.450 specifications.
Words with_exact_fma(Words module) {
  constexpr std::size_t kHeaderWords = 5;
  constexpr std::uint32_t kOpExtInst = 12;
  constexpr std::uint32_t kOpDecorate = 71;
  constexpr std::uint32_t kFma = 50;
  constexpr std::uint32_t kNoContraction = 42;

  std::size_t decorations = 0;
  std::set<std::uint32_t> exact;
  Words added;
  for (std::size_t at = kHeaderWords; at < module.size(); at += module[at] >> 16U) {
    const std::uint32_t op = module[at] & 0xFFFFU;
    if (op == kOpDecorate) decorations = at;
    if (op == kOpDecorate && module[at + 2] == kNoContraction) exact.insert(module[at + 1]);
    if (op == kOpExtInst && module[at + 4] == kFma && !exact.contains(module[at + 2]))
      added.insert(added.end(), {3U << 16U | kOpDecorate, module[at + 2], kNoContraction});
  }
  module.insert(module.begin() + static_cast<std::ptrdiff_t>(decorations), added.begin(), added.end());
  return module;
}

}  // namespace

std::string compile_to_spirv(const std::string& source, Stage stage) {
  // glslang keeps its parsed built-ins, which are slow to make, for as long as one compiler lives.
  static const auto* const kCompiler = new shaderc::Compiler;
  // No optimisation is asked for: the driver does its own.
  shaderc::CompileOptions options;
  options.SetTargetEnvironment(shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_1);
  const shaderc_shader_kind kind = stage == Stage::compute ? shaderc_compute_shader : shaderc_fragment_shader;
  const shaderc::SpvCompilationResult result = kCompiler->CompileGlslToSpv(source, kind, "kernel", options);
  if (result.GetCompilationStatus() != shaderc_compilation_status_success) {
    throw gpu::refusal(source, "the shader does not compile: " + result.GetErrorMessage());
  }
  const Words module = with_exact_fma({result.begin(), result.end()});
  return {reinterpret_cast<const char*>(module.data()), sizeof(std::uint32_t) * module.size()};
}

}  // namespace polykern::glsl
