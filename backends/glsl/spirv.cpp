#include "backends/glsl/spirv.hpp"

#include <shaderc/shaderc.hpp>

#include "backends/gpu/runtime/refusal.hpp"

namespace polykern::glsl {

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
  return {reinterpret_cast<const char*>(result.begin()), reinterpret_cast<const char*>(result.end())};
}

}  // namespace polykern::glsl
