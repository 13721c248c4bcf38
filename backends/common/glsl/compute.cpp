#include "backends/common/glsl/compute.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/common/glsl/body.hpp"
#include "backends/common/glsl/expressions.hpp"

namespace polykern::glsl {
namespace {

using ir::Element;
using ir::Type;
using Kind = Parameter::Kind;

constexpr std::string_view kAxes = "xyz";

bool is_narrow(Element element) { return size_of(element) < 4; }

/// Narrow elements are reached through whole words, since few devices have 8-bit storage.
std::string_view stored_type(Element element) {
  return element == Element::u8 || element == Element::u16 ? "uint" : type_name(value_type(element));
}

/// Where a narrow element lies.
struct Field {
  Field(Element element, const std::string& offset)
      : bits(8 * size_of(element)),
        word(fmt::format("uint({}) / {}u", offset, 32 / bits)),
        first_bit(fmt::format("({} & {}) * {}", offset, 32 / bits - 1, bits)) {}

  std::size_t bits;
  std::string word;
  std::string first_bit;
};

template <typename Item>
std::size_t find_or_add(std::vector<Item>& items, const Item& item) {
  const auto index = static_cast<std::size_t>(std::ranges::find(items, item) - items.begin());
  if (index == items.size()) items.push_back(item);
  return index;
}

class ComputeFlavour : public Flavour {
 public:
  ComputeFlavour(const ir::Kernel& kernel, const ComputeOptions& options) : kernel_(kernel), options_(options) {}

  ComputeShader emit() {
    // Writing the code finds out what must be declared, and the origins come first.
    std::string code = find_cell();
    code += write_body(kernel_, *this);
    shader_.pushed = std::min(static_cast<std::uint32_t>(shader_.parameters.size()), options_.push_words);
    shader_.source = fmt::format("{}{}void main() {{\n{}}}\n", preamble(), declarations(), code);
    return shader_;
  }

  std::string parameter(const ir::Instruction& instruction) override {
    const std::uint32_t target = instruction.target;
    switch (instruction.op) {
      case ir::Op::cell: return fmt::format("int(cell.{})", kAxes[target]);
      case ir::Op::grid: return fmt::format("int({})", word({Kind::grid, target}));
      case ir::Op::length:
        return fmt::format("int({})", word({Kind::length, target, static_cast<std::uint32_t>(instruction.immediate)}));
      default: return scalar(target, instruction.result.type);
    }
  }

  std::string fetch(std::uint32_t input, const std::string& offset) override {
    find_or_add(shader_.inputs, input);
    const Element element = kernel_.inputs[input].element;
    if (!is_narrow(element)) return fmt::format("in{}[{}]", input, index(offset));
    const Field field(element, offset);
    return fmt::format("int(bitfieldExtract(in{}[{}], {}, {}))", input, field.word, field.first_bit, field.bits);
  }

  std::string put(std::uint32_t output, const std::string& offset, const std::string& value) override {
    const Element element = kernel_.outputs[output].element;
    if (!is_narrow(element)) return fmt::format("out{}[{}] = {};", output, index(offset), value);
    // Other cells write the rest of the word at the same time.
    const Field field(element, offset);
    return fmt::format(
        "atomicAnd(out{0}[{1}], {5}(bitfieldInsert(-1, 0, {2}, {3}))); "
        "atomicOr(out{0}[{1}], {5}(bitfieldInsert(0, {4}, {2}, {3})));",
        output, field.word, field.first_bit, field.bits, value, stored_type(element));
  }

  std::string fail(ir::Failure failure) override {
    shader_.may_fail = true;
    return fmt::format("control[{}] = 1u;", static_cast<int>(failure));
  }

 private:
  std::string scalar(std::uint32_t index, Type type) {
    const std::string low = word({Kind::scalar, index, 0});
    if (type == Type::f32) return fmt::format("uintBitsToFloat({})", low);
    if (type != Type::f64 && type != Type::i64) return fmt::format("{}({})", type_name(type), low);
    const std::string high = word({Kind::scalar, index, 1});
    if (type == Type::f64) return fmt::format("packDouble2x32(uvec2({}, {}))", low, high);
    return fmt::format("packInt2x32(ivec2({}, {}))", low, high);
  }

  std::string word(Parameter parameter) {
    const std::size_t index = find_or_add(shader_.parameters, parameter);
    if (index < options_.push_words) return fmt::format("pushed[{}]", index);
    return fmt::format("control[{}]", kStatusWords + index - options_.push_words);
  }

  /// GLSL rejects a negative constant index even in code that never runs.
  static std::string index(const std::string& offset) { return offset.starts_with("0x") ? "0" : offset; }

  std::string find_cell() {
    std::string code = "  uvec3 cell = gl_GlobalInvocationID;\n";
    for (std::uint32_t axis = 0; axis < 3; ++axis) {
      if (options_.split[axis]) code += fmt::format("  cell.{} += {};\n", kAxes[axis], word({Kind::origin, axis}));
    }
    for (std::uint32_t axis = 0; axis < 3; ++axis) {
      const ir::Bounds cells = kernel_.grid[axis];
      if (options_.group[axis] == 1 || (cells.fixed() && cells.low % options_.group[axis] == 0)) continue;
      const std::string end = cells.fixed() ? fmt::format("{}u", cells.low) : word({Kind::grid, axis});
      code += fmt::format("  if (cell.{} >= {}) return;\n", kAxes[axis], end);
    }
    return code;
  }

  [[nodiscard]] std::string preamble() const {
    std::string text =
        "#version 450\n#extension GL_ARB_gpu_shader_int64 : enable\n#extension GL_EXT_spirv_intrinsics : enable\n";
    for (const int width : options_.preserving_widths) {
      // 4466 is the capability SignedZeroInfNanPreserve, and 4461 the execution mode.
      text += fmt::format(
          "spirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], capabilities = [4466], 4461, {});\n", width);
    }
    const auto [x, y, z] = options_.group;
    return text + fmt::format("layout(local_size_x = {}, local_size_y = {}, local_size_z = {}) in;\n", x, y, z);
  }

  [[nodiscard]] std::string declarations() const {
    std::string text;
    if (shader_.pushed > 0)
      text += fmt::format("layout(push_constant) uniform Pushed {{ uint pushed[{}]; }};\n", shader_.pushed);
    int binding = 0;
    const auto buffer = [&](std::string_view access, std::string_view type, const std::string& name) {
      text += fmt::format("layout(std430, binding = {0}) restrict {1}buffer Buffer{0} {{ {2} {3}[]; }};\n", binding++,
                          access, type, name);
    };
    for (const std::uint32_t input : shader_.inputs) {
      buffer("readonly ", stored_type(kernel_.inputs[input].element), fmt::format("in{}", input));
    }
    for (std::size_t output = 0; output < kernel_.outputs.size(); ++output) {
      buffer("", stored_type(kernel_.outputs[output].element), fmt::format("out{}", output));
    }
    if (shader_.has_control_buffer()) buffer(shader_.may_fail ? "" : "readonly ", "uint", "control");
    return text;
  }

  const ir::Kernel& kernel_;
  const ComputeOptions& options_;
  ComputeShader shader_;
};

}  // namespace

ComputeShader emit_compute(const ir::Kernel& kernel, const ComputeOptions& options) {
  return ComputeFlavour(kernel, options).emit();
}

}  // namespace polykern::glsl
