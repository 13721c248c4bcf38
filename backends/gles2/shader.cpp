// An i32 is printed as a float, which holds it exactly, so a conversion prints nothing.
#include "backends/gles2/shader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>

#include "backends/common/errors.hpp"
#include "backends/gles2/texels/emulate/target.hpp"
#include "ir/emit/emitter.hpp"

namespace polykern::gles2 {
namespace {

using ir::Instruction;
using ir::Op;
using ir::OperandTexts;

constexpr std::string_view kChannels = "xyzw";

std::string_view pattern(Op op) {
  switch (op) {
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
    case Op::ne: return "!({0} == {1})";
    case Op::bit_xor: return "{0} ^^ {1}";
    default: return operator_pattern(op, true);
  }
}

class EsslEmitter : public ir::Emitter {
 public:
  explicit EsslEmitter(const ir::Kernel& kernel) : Emitter(kernel, {.slot_prefix = "slot", .else_after_brace = true}) {}

  EsslShader run() && {
    const std::vector<ir::Output>& outputs = kernel().outputs;
    // gl_FragCoord is only mediump, and so would arithmetic on it be.
    line("vec4 centre = gl_FragCoord;");
    line("vec2 cell = floor(centre.xy);");
    for (std::size_t index = 0; index < outputs.size(); ++index) line("vec4 result{} = vec4(0.0);", index);
    for (std::size_t index = 0; index < kernel().slots.size(); ++index) declare_slot(index);
    write_region(kernel().body);
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      line("{} = result{}{};", outputs.size() == 1 ? "gl_FragColor" : fmt::format("gl_FragData[{}]", index), index,
           outputs[index].element == ir::Element::u8 ? " / 255.0" : "");
    }
    shader_.source = fmt::format("{}void main() {{\n{}}}\n", declarations(), take_text());
    return std::move(shader_);
  }

 protected:
  [[nodiscard]] std::string literal(ir::Constant constant) const override {
    if (constant.type == ir::Type::boolean) return constant.bits != 0 ? "true" : "false";
    // The kernel's own such constants are uniforms, but lowering may fold finite ones into another.
    if (!std::isfinite(constant.real()))
      backend::decline("the shader needs an infinite or NaN constant, which ESSL 1.00 lacks");
    std::string text = fmt::format("{:.9g}", constant.real());
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    return std::signbit(constant.real()) ? fmt::format("({})", text) : text;
  }

  [[nodiscard]] std::string declared(ir::Type type) const override {
    return type == ir::Type::boolean ? "bool" : "float";
  }

  std::string expression(const Instruction& instruction, const OperandTexts& operands) override {
    return spell(instruction.op, pattern(instruction.op), operands);
  }

  std::string subscript(const Instruction& access) override {
    return fmt::format("int({})", written_out(access.operands[0]));
  }

  void write(const Instruction& instruction, const OperandTexts& operands) override {
    const ir::Value result = instruction.result;
    switch (instruction.op) {
      case Op::cell: return alias(result, fmt::format("cell.{}", kChannels[instruction.axis()]));
      // ANGLE keeps a choice as a branch if one of its sides reads a uniform, and branches in loops compile slowly.
      case Op::scalar: return define(result, scalar(instruction.scalar()));
      case Op::convert: return alias(result, operands[0]);
      case Op::read: return alias(result, channel(instruction, operands));
      case Op::emit:
        return line("result{}.{} = {};", instruction.output(), kChannels[instruction.component()], operands[0]);
      case Op::for_: return write_counted_loop(instruction, operands[0], operands[1]);
      default: return Emitter::write(instruction, operands);
    }
  }

  void write_region(const ir::Region& region) override {
    auto outer_texels = texels_;
    Emitter::write_region(region);
    texels_ = std::move(outer_texels);
  }

 private:
  [[nodiscard]] std::string declarations() const {
    // NVIDIA has the extension only under its own name. Enabling one that a driver lacks is no error.
    constexpr auto kDrawBuffers = "#extension GL_EXT_draw_buffers : enable\n#extension GL_NV_draw_buffers : enable\n";
    std::string text =
        fmt::format("#version 100\n{}precision highp float;\nprecision highp int;\nprecision highp sampler2D;\n",
                    kernel().outputs.size() > 1 ? kDrawBuffers : "");
    if (!shader_.scalars.empty()) text += fmt::format("uniform vec4 scalars[{}];\n", shader_.scalar_vectors());
    for (const std::uint32_t input : shader_.inputs) {
      text += fmt::format("uniform sampler2D tensor{};\n", input);
      if (!texels::is_fixed(kernel().inputs[input].shape)) text += fmt::format("uniform vec2 pitch{};\n", input);
    }
    if (!kernel().native_source.empty()) text += kernel().native_source + '\n';
    return text;
  }

  void write_counted_loop(const Instruction& loop, const std::string& begin, const std::string& end) {
    alias(loop.result, fmt::format("i{}", loop.result.id));
    write_nested(
        fmt::format("for (float {0} = {1}; {0} {2} {3}; {0} += {4})", name(loop.result), begin,
                    loop.step() > 0 ? '<' : '>', end, literal(ir::Constant::of_integer(ir::Type::i32, loop.step()))),
        loop.regions[0]);
  }

  std::string scalar(std::uint32_t index) {
    const std::size_t place = ir::find_or_add(shader_.scalars, index);
    return fmt::format("scalars[{}].{}", place / 4, kChannels[place % 4]);
  }

  /// The channels of one texel share a lookup.
  std::string channel(const Instruction& read, const OperandTexts& indices) {
    ir::find_or_add(shader_.inputs, read.input());
    const ir::Input& input = kernel().inputs[read.input()];
    const std::string scale = texels::is_fixed(input.shape)
                                  ? fmt::format("/ vec2({}.0, {}.0)", input.shape[1].low, input.shape[0].low)
                                  : fmt::format("* pitch{}", read.input());
    std::string lookup =
        fmt::format("texture2D(tensor{}, (vec2({}, {}) + 0.5) {})", read.input(), indices[1], indices[0], scale);
    if (input.element == ir::Element::u8) lookup = fmt::format("floor({} * 255.0 + 0.5)", lookup);
    const auto [texel, fresh] = texels_.try_emplace(lookup, read.result.id);
    if (fresh) line("vec4 texel{} = {};", texel->second, lookup);
    return fmt::format("texel{}.{}", texel->second, kChannels[definition(read.operands[2]).constant().bits]);
  }

  /// An array's index must show that it is made of constants and counters, so it cannot come from a variable.
  std::string written_out(ir::Value index) {
    const Instruction& source = definition(index);
    if (source.op == Op::constant || source.op == Op::for_) return name(index);
    OperandTexts operands;
    operands.reserve(source.operands.size());
    for (const ir::Value operand : source.operands) operands.push_back(written_out(operand));
    return source.op == Op::convert ? operands[0] : fmt::format("({})", expression(source, operands));
  }

  std::map<std::string, std::uint32_t> texels_;  ///< The lookups in sight.
  EsslShader shader_;
};

}  // namespace

EsslShader emit_shader(const ir::Kernel& kernel) { return EsslEmitter(kernel).run(); }

}  // namespace polykern::gles2
