#include "ir/js/syntax/native.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "ir/js/syntax/characters.hpp"
#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {
namespace {

using Base = NativeType::Base;
using Words = std::vector<std::string_view>;

constexpr auto kTypes = std::to_array<NativeType>({
    {"float"},
    {"vec2", Base::real, 2},
    {"vec3", Base::real, 3},
    {"vec4", Base::real, 4},
    {"int", Base::integer},
    {"ivec2", Base::integer, 2},
    {"ivec3", Base::integer, 3},
    {"ivec4", Base::integer, 4},
    {"bool", Base::boolean},
    {"mat2", Base::real, 2, 2},
    {"mat3", Base::real, 3, 3},
    {"mat4", Base::real, 4, 4},
});
constexpr auto kQualifiers = std::to_array<std::string_view>({"const", "in", "lowp", "mediump", "highp", "void"});

/// The names and signs that stand outside comments and braces.
Words outer_words(std::string_view glsl) {
  Words words;
  for (int depth = 0; !glsl.empty();) {
    const auto through = [&](std::string_view end) { return std::min(glsl.find(end, 2), glsl.size()) + end.size(); };
    std::size_t size = 0;
    while (size < glsl.size() && is_name_part(glsl.substr(size, 1))) ++size;
    if (glsl.starts_with("//")) {
      size = through("\n");
    } else if (glsl.starts_with("/*")) {
      size = through("*/");
    } else {
      size = std::max<std::size_t>(size, 1);
      if (depth == 0 && static_cast<unsigned char>(glsl[0]) > ' ') words.push_back(glsl.substr(0, size));
      depth += static_cast<int>(glsl[0] == '{') - static_cast<int>(glsl[0] == '}');
    }
    glsl.remove_prefix(std::min(size, glsl.size()));
  }
  return words;
}

NativeType type_named(std::string_view word, const std::string& function) {
  const auto* found = std::ranges::find(kTypes, word, &NativeType::name);
  if (found != kTypes.end()) return *found;
  throw Problem({}, fmt::format("the native function {} has {} in its signature, where a kernel can only use float, "
                                "int, bool, vec, ivec and mat",
                                backquoted(function), backquoted(word)));
}

NativeSignature read_signature(const std::string& name, std::string_view glsl) {
  const Words words = outer_words(glsl);
  const auto head = std::ranges::search(words, std::array<std::string_view, 2>{name, "("});
  if (head.empty() || head.begin() == words.begin()) {
    throw Problem(
        {}, fmt::format("the source of the native function {} defines no function of that name", backquoted(name)));
  }
  NativeSignature function{.result = type_named(*(head.begin() - 1), name)};
  // A parameter is its qualifiers, its type and its name.
  int seen = 0;
  for (const std::string_view word : std::span(head.end(), std::find(head.end(), words.end(), ")"))) {
    if (std::ranges::find(kQualifiers, word) != kQualifiers.end()) continue;
    seen = word == "," ? 0 : seen + 1;
    if (seen == 1 || seen > 2) function.parameters.push_back(type_named(word, name));
  }
  return function;
}

/// The GLSL for one argument, from the next floats of an entry.
std::string argument_of(const NativeType& type, int& floats) {
  std::vector<std::string> components(type.components());
  for (std::string& component : components) {
    component = type.base == Base::integer
                    ? fmt::format("int(native_a{}) * 65536 + int(native_a{})", floats, floats + 1)
                    : fmt::format("native_a{}", floats);
    floats += type.base == Base::integer ? 2 : 1;
  }
  return fmt::format("{}({})", type.name, fmt::join(components, ", "));
}

}  // namespace

std::vector<std::uint32_t> NativeType::shape() const {
  std::vector<std::uint32_t> sizes{columns, rows};
  std::erase(sizes, 0);
  return sizes;
}

std::uint32_t NativeType::components() const { return std::max(rows, 1U) * std::max(columns, 1U); }

NativeSignature NativeLibrary::add(const std::string& name, std::string_view glsl) {
  NativeSignature function = read_signature(name, glsl);
  function.first_entry = entry_count_;
  source_.append("\n").append(glsl);

  int floats = 0;
  std::vector<std::string> arguments;
  arguments.reserve(function.parameters.size());
  for (const NativeType& type : function.parameters) arguments.push_back(argument_of(type, floats));
  std::string parameters = "float native_a0";
  for (int index = 1; index < floats; ++index) parameters += fmt::format(", float native_a{}", index);
  const auto add_entry = [&](const std::string& value) {
    entries_ += fmt::format("float native_{}({}) {{ return float({}); }}\n", entry_count_++, parameters, value);
  };

  const NativeType& result = function.result;
  for (std::uint32_t component = 0; component < result.components(); ++component) {
    std::string value = fmt::format("{}({})", name, fmt::join(arguments, ", "));
    if (result.columns > 0) value += fmt::format("[{}]", component / result.rows);
    if (result.rows > 0) value += fmt::format("[{}]", component % result.rows);
    if (result.base == Base::integer) add_entry(value + " / 65536");
    add_entry(result.base == Base::integer ? fmt::format("{0} - {0} / 65536 * 65536", value) : value);
  }
  return function;
}

}  // namespace polykern::ir::js
