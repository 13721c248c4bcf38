// An i32 is printed as a float, which holds it exactly, so a conversion prints nothing.
#include "backends/gles2/shader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <stdexcept>
#include <string_view>

#include "backends/common/backend.hpp"

namespace polykern::gles2 {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Type;
using ir::Value;

constexpr std::string_view kChannels = "xyzw";

std::string_view pattern_of(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::add: return "{0} + {1}";
    case Op::sub: return "{0} - {1}";
    case Op::mul: return "{0} * {1}";
    case Op::div: return "{0} / {1}";
    case Op::abs: return "abs({0})";
    case Op::min: return "min({0}, {1})";
    case Op::max: return "max({0}, {1})";
    case Op::floor: return "floor({0})";
    case Op::ceil: return "ceil({0})";
    case Op::sqrt: return "sqrt({0})";
    case Op::rsqrt: return "inversesqrt({0})";
    case Op::exp: return "exp({0})";
    case Op::log: return "log({0})";
    case Op::log2: return "log2({0})";
    case Op::pow: return "exp2({1})";
    case Op::eq: return "{0} == {1}";
    case Op::ne: return "!({0} == {1})";
    case Op::lt: return "{0} < {1}";
    case Op::le: return "{0} <= {1}";
    case Op::bit_and: return "{0} && {1}";
    case Op::bit_or: return "{0} || {1}";
    case Op::bit_xor: return "{0} ^^ {1}";
    case Op::bit_not: return "!{0}";
    case Op::select: return "{0} ? {1} : {2}";
    default: throw std::logic_error(fmt::format("ESSL 1.00 has no {}", info(instruction.op).name));
  }
}

std::string_view keyword_for(Type type) { return type == Type::boolean ? "bool" : "float"; }

std::string literal(double value) {
  std::string text = fmt::format("{:.9g}", value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return std::signbit(value) ? fmt::format("({})", text) : text;
}

std::size_t place_in(std::vector<std::uint32_t>& list, std::uint32_t entry) {
  const auto place = static_cast<std::size_t>(std::ranges::find(list, entry) - list.begin());
  if (place == list.size()) list.push_back(entry);
  return place;
}

class Emitter {
 public:
  explicit Emitter(const ir::Kernel& kernel)
      : kernel_(kernel), definitions_(ir::definitions(kernel)), names_(kernel.value_count) {}

  Shader run() && {
    // gl_FragCoord is only mediump, and so would arithmetic on it be.
    line("vec4 centre = gl_FragCoord;");
    line("vec2 cell = floor(centre.xy);");
    for (std::size_t index = 0; index < kernel_.outputs.size(); ++index) line("vec4 result{} = vec4(0.0);", index);
    for (std::size_t index = 0; const ir::Slot& slot : kernel_.slots) {
      const std::string zero = slot.type == Type::boolean ? " = false" : " = 0.0";
      line("{} slot{}{};", keyword_for(slot.type), index++, slot.length == 0 ? zero : fmt::format("[{}]", slot.length));
    }
    print(kernel_.body);
    for (std::size_t index = 0; index < kernel_.outputs.size(); ++index) {
      line("{} = result{}{};", kernel_.outputs.size() == 1 ? "gl_FragColor" : fmt::format("gl_FragData[{}]", index),
           index, kernel_.outputs[index].element == ir::Element::u8 ? " / 255.0" : "");
    }
    shader_.source = fmt::format("{}void main() {{\n{}}}\n", declarations(), body_);
    return std::move(shader_);
  }

 private:
  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    body_.append(2 * depth_, ' ');
    body_ += fmt::format(format, std::forward<Arguments>(arguments)...);
    body_ += '\n';
  }

  [[nodiscard]] std::string declarations() const {
    // NVIDIA has the extension only under its own name. Enabling one that a driver lacks is no error.
    constexpr auto kDrawBuffers = "#extension GL_EXT_draw_buffers : enable\n#extension GL_NV_draw_buffers : enable\n";
    std::string text =
        fmt::format("#version 100\n{}precision highp float;\nprecision highp int;\nprecision highp sampler2D;\n",
                    kernel_.outputs.size() > 1 ? kDrawBuffers : "");
    if (!shader_.scalars.empty()) text += fmt::format("uniform vec4 scalars[{}];\n", (shader_.scalars.size() + 3) / 4);
    for (const std::uint32_t input : shader_.inputs) {
      text += fmt::format("uniform sampler2D tensor{};\n", input);
      if (!has_fixed_size(input)) text += fmt::format("uniform vec2 pitch{};\n", input);
    }
    if (!kernel_.native_source.empty()) text += kernel_.native_source + '\n';
    return text;
  }

  [[nodiscard]] bool has_fixed_size(std::uint32_t input) const {
    return std::ranges::all_of(kernel_.inputs[input].shape, &ir::Bounds::fixed);
  }

  void print(const ir::Region& region) {
    for (const Instruction& instruction : region) print(instruction);
  }

  void print_nested(const ir::Region& region) {
    const auto texels = texels_;
    ++depth_;
    print(region);
    --depth_;
    texels_ = texels;
  }

  void print(const Instruction& instruction) {
    const auto operand = [&](std::size_t index) { return names_[instruction.operands[index].id]; };
    switch (instruction.op) {
      case Op::constant: return name(instruction, constant(instruction));
      case Op::cell: return name(instruction, fmt::format("cell.{}", kChannels[instruction.target]));
      case Op::scalar: return name(instruction, scalar(instruction.target));
      case Op::convert: return name(instruction, operand(0));
      case Op::read: return name(instruction, channel(instruction));
      case Op::native: return define(instruction, native_call(instruction));
      case Op::load: return define(instruction, slot(instruction));
      case Op::store: return line("{} = {};", slot(instruction), operand(instruction.operands.size() - 1));
      case Op::emit: return line("result{}.{} = {};", instruction.target, kChannels[instruction.immediate], operand(0));
      case Op::break_: return line("break;");
      case Op::continue_: return line("continue;");
      case Op::if_: return print_branch(instruction);
      case Op::for_: return print_loop(instruction);
      default: return define(instruction, formula(instruction, [&](Value value) { return names_[value.id]; }));
    }
  }

  void print_branch(const Instruction& branch) {
    line("if ({}) {{", names_[branch.operands[0].id]);
    print_nested(branch.regions[0]);
    if (!branch.regions[1].empty()) {
      line("}} else {{");
      print_nested(branch.regions[1]);
    }
    line("}}");
  }

  void print_loop(const Instruction& loop) {
    name(loop, fmt::format("i{}", loop.result.id));
    line("for (float {0} = {1}; {0} {2} {3}; {0} += {4}) {{", names_[loop.result.id], names_[loop.operands[0].id],
         loop.step() > 0 ? '<' : '>', names_[loop.operands[1].id], literal(static_cast<double>(loop.step())));
    print_nested(loop.regions[0]);
    line("}}");
  }

  void name(const Instruction& instruction, std::string text) { names_[instruction.result.id] = std::move(text); }

  void define(const Instruction& instruction, const std::string& text) {
    name(instruction, fmt::format("v{}", instruction.result.id));
    line("{} {} = {};", keyword_for(instruction.result.type), names_[instruction.result.id], text);
  }

  template <typename Text>
  static std::string formula(const Instruction& instruction, Text text_of) {
    std::array<std::string, 3> operands;
    const std::string_view pattern = pattern_of(instruction);
    std::ranges::transform(instruction.operands, operands.begin(), text_of);
    return fmt::format(fmt::runtime(pattern), operands[0], operands[1], operands[2]);
  }

  static std::string constant(const Instruction& instruction) {
    if (instruction.result.type == Type::boolean) return instruction.immediate != 0 ? "true" : "false";
    // The kernel's own such constants are uniforms, but lowering may fold finite ones into another.
    if (!std::isfinite(instruction.constant().real())) {
      throw backend::Error(POLYKERN_UNSUPPORTED,
                           "the shader needs a constant that is not finite, which ESSL 1.00 lacks");
    }
    return literal(instruction.constant().real());
  }

  [[nodiscard]] std::string native_call(const Instruction& call) const {
    std::vector<std::string> operands(call.operands.size());
    std::ranges::transform(call.operands, operands.begin(), [&](Value operand) { return names_[operand.id]; });
    return fmt::format("native_{}({})", call.target, fmt::join(operands, ", "));
  }

  std::string scalar(std::uint32_t index) {
    const std::size_t place = place_in(shader_.scalars, index);
    return fmt::format("scalars[{}].{}", place / 4, kChannels[place % 4]);
  }

  /// The channels of one texel share a lookup.
  std::string channel(const Instruction& read) {
    place_in(shader_.inputs, read.target);
    const ir::Input& input = kernel_.inputs[read.target];
    const std::string scale = has_fixed_size(read.target)
                                  ? fmt::format("/ vec2({}.0, {}.0)", input.shape[1].low, input.shape[0].low)
                                  : fmt::format("* pitch{}", read.target);
    std::string lookup = fmt::format("texture2D(tensor{}, (vec2({}, {}) + 0.5) {})", read.target,
                                     names_[read.operands[1].id], names_[read.operands[0].id], scale);
    if (input.element == ir::Element::u8) lookup = fmt::format("floor({} * 255.0 + 0.5)", lookup);
    const auto [texel, fresh] = texels_.try_emplace(lookup, read.result.id);
    if (fresh) line("vec4 texel{} = {};", texel->second, lookup);
    return fmt::format("texel{}.{}", texel->second, kChannels[definitions_[read.operands[2].id]->immediate]);
  }

  [[nodiscard]] std::string slot(const Instruction& access) const {
    if (access.index_count() == 0) return fmt::format("slot{}", access.target);
    return fmt::format("slot{}[int({})]", access.target, written_out(access.operands[0]));
  }

  /// An array's index must show that it is made of constants and counters, so it cannot come from a variable.
  [[nodiscard]] std::string written_out(Value index) const {
    const Instruction& maker = *definitions_[index.id];
    if (maker.op == Op::constant || maker.op == Op::for_) return names_[index.id];
    if (maker.op == Op::convert) return written_out(maker.operands[0]);
    return fmt::format("({})", formula(maker, [&](Value operand) { return written_out(operand); }));
  }

  const ir::Kernel& kernel_;
  std::vector<const Instruction*> definitions_;
  std::vector<std::string> names_;
  std::map<std::string, std::uint32_t> texels_;  ///< The lookups in sight.
  Shader shader_;
  std::string body_;
  std::size_t depth_ = 1;
};

}  // namespace

Shader emit_shader(const ir::Kernel& kernel) { return Emitter(kernel).run(); }

}  // namespace polykern::gles2
