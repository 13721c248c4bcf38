#include "backends/glsl/cross.hpp"

#include <spirv_cross_c.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <memory>
#include <new>
#include <utility>

#include "backends/glsl/compute.hpp"
#include "backends/gpu/runtime/refusal.hpp"

namespace polykern::glsl {
namespace {

/// SPIR-V keeps `precise` only on sums and products, which leaves a GL driver free to rewrite comparisons and choices.
/// SPIRV-Cross has no way to put it on a boolean, but starts an indented line with each local variable.
std::string with_precise_variables(std::string_view essl) {
  std::string text;
  bool in_main = false;
  while (!essl.empty()) {
    const std::string_view line = essl.substr(0, std::min(essl.find('\n'), essl.size() - 1) + 1);
    essl.remove_prefix(line.size());
    in_main = in_main || line.starts_with("void main");
    const std::string_view code = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    text += line.substr(0, line.size() - code.size());
    if (in_main && (code.starts_with("float ") || code.starts_with("bool "))) text += "precise ";
    text += code;
  }
  return text;
}

using CompilerOptions = std::initializer_list<std::pair<spvc_compiler_option, unsigned>>;

std::string translate(const std::string& source, Stage stage, spvc_backend language, CompilerOptions chosen) {
  const std::string spirv = compile_to_spirv(source, stage);
  spvc_context context = nullptr;
  if (spvc_context_create(&context) != SPVC_SUCCESS) throw std::bad_alloc();
  const std::unique_ptr<spvc_context_s, decltype(&spvc_context_destroy)> owner(context, spvc_context_destroy);
  const auto check = [&](spvc_result result) {
    if (result == SPVC_SUCCESS) return;
    if (result == SPVC_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();
    throw gpu::refusal(source,
                       std::string("the shader cannot be translated: ") + spvc_context_get_last_error_string(context));
  };

  spvc_parsed_ir parsed = nullptr;
  check(spvc_context_parse_spirv(context, reinterpret_cast<const SpvId*>(spirv.data()), spirv.size() / sizeof(SpvId),
                                 &parsed));
  spvc_compiler compiler = nullptr;
  check(spvc_context_create_compiler(context, language, parsed, SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &compiler));

  spvc_compiler_options options = nullptr;
  check(spvc_compiler_create_compiler_options(compiler, &options));
  for (const auto& [option, value] : chosen) check(spvc_compiler_options_set_uint(options, option, value));
  check(spvc_compiler_install_compiler_options(compiler, options));

  spvc_resources resources = nullptr;
  check(spvc_compiler_create_shader_resources(compiler, &resources));
  const spvc_reflected_resource* blocks = nullptr;
  std::size_t count = 0;
  check(spvc_resources_get_resource_list_for_type(resources, SPVC_RESOURCE_TYPE_PUSH_CONSTANT, &blocks, &count));
  if (count > 0) spvc_compiler_set_name(compiler, blocks->id, "constants");

  const char* text = nullptr;
  check(spvc_compiler_compile(compiler, &text));
  return text;
}

/// The words must occur once. A second match would lie in the user's own functions.
std::string replaced(std::string text, std::string_view old_words, std::string_view new_words) {
  const std::size_t at = text.find(old_words);
  if (at == std::string::npos || at != text.rfind(old_words))
    throw gpu::refusal(text, "the shader's shuffles cannot be translated");
  return text.replace(at, old_words.size(), new_words);
}

std::string translate_to_essl(const std::string& source, Stage stage, unsigned version) {
  const std::string text = translate(source, stage, SPVC_BACKEND_GLSL,
                                     {{SPVC_COMPILER_OPTION_GLSL_VERSION, version},
                                      {SPVC_COMPILER_OPTION_GLSL_ES, 1},
                                      {SPVC_COMPILER_OPTION_GLSL_ES_DEFAULT_FLOAT_PRECISION_HIGHP, 1},
                                      {SPVC_COMPILER_OPTION_GLSL_ES_DEFAULT_INT_PRECISION_HIGHP, 1}});
  return version >= 320 ? with_precise_variables(text) : text;
}

}  // namespace

// SPIRV-Cross writes shuffles only for Vulkan, and may take other built-ins for those of subgroups. So plain statements
// stand in for both on the way.
std::string to_essl(const std::string& source, Stage stage, unsigned version) {
  constexpr std::array<std::array<std::string_view, 2>, 2> kStandIns{
      {{kShuffleBody, "return shuffled ^ mask;"}, {kInvocationBody, "return gl_LocalInvocationIndex;"}}};
  if (source.find(kShuffleBody) == std::string::npos) return translate_to_essl(source, stage, version);
  std::string text = source;
  for (const auto& [real, stand_in] : kStandIns) text = replaced(std::move(text), real, stand_in);
  text = translate_to_essl(text, stage, version);
  for (const auto& [real, stand_in] : kStandIns) text = replaced(std::move(text), stand_in, real);
  return text.insert(text.find('\n') + 1, kShuffleExtension);
}

std::string to_msl(const std::string& source) {
  return translate(source, Stage::compute, SPVC_BACKEND_MSL,
                   {{SPVC_COMPILER_OPTION_MSL_VERSION, SPVC_MAKE_MSL_VERSION(2, 0, 0)},
                    {SPVC_COMPILER_OPTION_MSL_ENABLE_DECORATION_BINDING, 1}});
}

std::string to_hlsl(const std::string& source) {
  return translate(source, Stage::compute, SPVC_BACKEND_HLSL, {{SPVC_COMPILER_OPTION_HLSL_SHADER_MODEL, 50}});
}

}  // namespace polykern::glsl
