#include "backends/glsl/fragment.hpp"

#include <fmt/format.h>

#include <set>

#include "backends/glsl/body.hpp"
#include "backends/glsl/expressions.hpp"

namespace polykern::glsl {
namespace {

using ir::Element;

/// Where each number lies in the uniform block.
class WordLayout {
 public:
  static constexpr std::size_t kFirstPlace = 0;
  static constexpr std::size_t kTargetShift = 1;

  explicit WordLayout(const ir::Kernel& kernel) : inputs_{kScalars + kernel.scalars.size()} {
    for (const ir::Input& input : kernel.inputs) inputs_.push_back(inputs_.back() + 1 + input.shape.size());
  }

  static std::size_t grid(std::size_t axis) { return kGrid + axis; }
  static std::size_t scalar(std::size_t index) { return kScalars + index; }
  [[nodiscard]] std::size_t shift(std::size_t input) const { return inputs_[input]; }
  [[nodiscard]] std::size_t length(std::size_t input, std::size_t axis) const { return inputs_[input] + 1 + axis; }
  [[nodiscard]] std::size_t vectors() const { return (inputs_.back() + 3) / 4; }

 private:
  static constexpr std::size_t kGrid = 2;
  static constexpr std::size_t kScalars = 5;

  std::vector<std::size_t> inputs_;
};

/// NVIDIA's fragment compiler converts a `uint` as signed if it comes straight from a vector beside an `int`, and finds
/// the wrong texel for a constant offset. With `opaque_words`, the driver cannot know `zero`, and neither happens.
std::string opaque(std::string_view number) { return fmt::format("({} + zero)", number); }

std::string word(std::size_t index) { return opaque(fmt::format("words[{}][{}]", index / 4, index % 4)); }

/// What the names of vector and sampler types start with.
std::string_view prefix_for(Element element) { return element == Element::f32 ? "" : "u"; }

/// Integer textures hold an element's bits, without a sign.
std::string element_from(Element element, std::string_view channel) {
  if (element == Element::f32) return std::string(channel);
  if (size_of(element) < 4 && !is_unsigned(element)) {
    return fmt::format("int({0} << {1}) >> {1}", channel, 32 - 8 * size_of(element));
  }
  return fmt::format("{}({})", type_name(value_type(element)), opaque(channel));
}

class FragmentFlavor : public Flavor {
 public:
  FragmentFlavor(const ir::Kernel& kernel, const FragmentOptions& options)
      : kernel_(kernel), options_(options), words_(kernel) {}

  FragmentShader emit() {
    // Writing the body finds out what must be declared.
    const std::string body = write_body(kernel_, *this);
    std::string text =
        fmt::format("#version 450\n{}layout(std140, binding = 0) uniform Words {{ uvec4 words[{}]; }};\nuint zero;\n",
                    native_functions(kernel_), words_.vectors());
    for (const std::uint32_t input : inputs_) text += reader(input);
    text += declarations();
    text += fmt::format(
        "void compute(uint index) {{\n  uvec3 cell = uvec3(index % {0}, index / {0} % {1}, index / {0} / "
        "{1});\n{2}}}\n",
        grid(0), grid(1), body);
    return {text + main_function(), {inputs_.begin(), inputs_.end()}, may_fail_};
  }

  std::string parameter(const ir::Instruction& instruction) override {
    const ir::Type type = instruction.result.type;
    switch (instruction.op) {
      case ir::Op::cell: return fmt::format("int(cell[{}])", instruction.axis());
      case ir::Op::grid: return fmt::format("int({})", grid(instruction.axis()));
      case ir::Op::length: return fmt::format("int({})", word(words_.length(instruction.input(), instruction.axis())));
      default:
        return fmt::format("{}({})", type == ir::Type::f32 ? "uintBitsToFloat" : type_name(type),
                           word(WordLayout::scalar(instruction.scalar())));
    }
  }

  std::string fetch(std::uint32_t input, const std::string& offset) override {
    inputs_.insert(input);
    return fmt::format("read{}{}", input, opaque(fmt::format("uint({})", offset)));
  }

  std::string put(std::uint32_t output, const std::string&, const std::string& value) override {
    outputs_.insert(output);
    return fmt::format("result{} = {};", output, value);
  }

  std::string fail(ir::Failure failure) override {
    may_fail_ = true;
    return fmt::format("status = max(status, {}u);", static_cast<int>(failure));
  }

 private:
  [[nodiscard]] std::string grid(std::size_t axis) const {
    const ir::Bounds cells = kernel_.grid[axis];
    return cells.fixed() ? fmt::format("{}u", cells.low) : word(WordLayout::grid(axis));
  }

  [[nodiscard]] std::string reader(std::uint32_t input) const {
    const Element element = kernel_.inputs[input].element;
    const std::uint32_t run = options_.input_runs[input];
    return fmt::format(
        "layout(binding = {input}) uniform {prefix}sampler2DArray in{input};\n"
        "{type} read{input}(uint offset) {{\n"
        "  uint place = offset / {run}u, lane = offset % {run}u, row = place >> {shift};\n"
        "  ivec3 texel = ivec3(place - (row << {shift}), row % {side}u, row / {side}u * {planes}u + lane / 4u);\n"
        "  {prefix}vec4 channels = texelFetch(in{input}, texel, 0);\n"
        "  return {element};\n"
        "}}\n",
        fmt::arg("input", input), fmt::arg("prefix", prefix_for(element)),
        fmt::arg("type", type_name(value_type(element))), fmt::arg("run", run),
        fmt::arg("shift", word(words_.shift(input))), fmt::arg("side", options_.page_side),
        fmt::arg("planes", planes_of(run)),
        fmt::arg("element", element_from(element, run == 1 ? "channels.x" : "channels[lane % 4u]")));
  }

  [[nodiscard]] std::string_view target_prefix(std::size_t target) const {
    if (target == options_.targets.size()) return "u";
    return prefix_for(kernel_.outputs[options_.targets[target].front().output].element);
  }

  [[nodiscard]] std::string declarations() const {
    std::string text = may_fail_ ? "uint status = 0u;\n" : "";
    for (const std::uint32_t output : outputs_) {
      text += fmt::format("{} result{};\n", type_name(value_type(kernel_.outputs[output].element)), output);
    }
    for (std::size_t target = 0; target < options_.targets.size() + (may_fail_ ? 1 : 0); ++target) {
      text += fmt::format("layout(location = {0}) out {1}vec4 target{0};\n", target, target_prefix(target));
    }
    return text;
  }

  /// The cells are written out, since a driver that cuts loops short could cut one over them unnoticed.
  [[nodiscard]] std::string main_function() const {
    std::string text = fmt::format(
        "void main() {{\n  zero = {};\n"
        "  uint first = ({} + (uint(gl_FragCoord.y) << {}) + uint(gl_FragCoord.x)) * {}u;\n",
        options_.opaque_words ? "uint(gl_FragCoord.x) >> 24" : "0u", word(WordLayout::kFirstPlace),
        word(WordLayout::kTargetShift), options_.cells);
    std::vector<std::string> copies(options_.cells);
    for (std::size_t target = 0; target < options_.targets.size(); ++target) {
      text += fmt::format("  target{} = {}vec4(0);\n", target, target_prefix(target));
      for (int lane = 0; const Channel channel : options_.targets[target]) {
        copies[channel.cell] += fmt::format("    target{}[{}] = result{};\n", target, lane++, channel.output);
      }
    }
    for (std::uint32_t cell = 0; cell < options_.cells; ++cell) {
      if (copies[cell].empty()) continue;
      text += fmt::format("  if (first + {0}u < {1} * {2} * {3}) {{\n    compute(first + {0}u);\n{4}  }}\n", cell,
                          grid(0), grid(1), grid(2), copies[cell]);
    }
    if (may_fail_) text += fmt::format("  target{} = uvec4(status);\n", options_.targets.size());
    return text + "}\n";
  }

  const ir::Kernel& kernel_;
  const FragmentOptions& options_;
  WordLayout words_;
  std::set<std::uint32_t> inputs_;
  std::set<std::uint32_t> outputs_;
  bool may_fail_ = false;
};

}  // namespace

FragmentShader emit_fragment(const ir::Kernel& kernel, const FragmentOptions& options) {
  return FragmentFlavor(kernel, options).emit();
}

std::vector<std::uint32_t> fragment_words(const ir::Kernel& kernel, const backend::Launch& launch,
                                          std::span<const std::uint64_t> added_scalars, const Placement& placement) {
  const WordLayout where(kernel);
  std::vector<std::uint32_t> words(4 * where.vectors());
  const auto set = [&](std::size_t index, auto value) { words[index] = static_cast<std::uint32_t>(value); };
  set(WordLayout::kFirstPlace, placement.first_place);
  set(WordLayout::kTargetShift, placement.target_shift);
  for (std::size_t axis = 0; axis < 3; ++axis) set(WordLayout::grid(axis), launch.grid()[axis]);
  const std::size_t given = kernel.scalars.size() - added_scalars.size();
  for (std::size_t index = 0; index < kernel.scalars.size(); ++index) {
    set(WordLayout::scalar(index), index < given ? launch.scalar(index) : added_scalars[index - given]);
  }
  for (std::size_t input = 0; input < kernel.inputs.size(); ++input) {
    set(where.shift(input), placement.input_shifts[input]);
    for (std::size_t axis = 0; axis < kernel.inputs[input].shape.size(); ++axis) {
      set(where.length(input, axis), launch.shape(input)[axis]);
    }
  }
  return words;
}

std::string describe_words(const ir::Kernel& kernel, std::span<const std::uint64_t> added_scalars) {
  const WordLayout where(kernel);
  std::string text = fmt::format("// The uniform block is u32[{}]:\n", 4 * where.vectors());
  const auto say = [&](std::size_t index, std::string_view meaning) {
    text += fmt::format("//   {}: {}\n", index, meaning);
  };
  say(WordLayout::kFirstPlace, "the first run of the page that is drawn");
  say(WordLayout::kTargetShift, "s of the outputs");
  for (std::size_t axis = 0; axis < 3; ++axis)
    say(WordLayout::grid(axis), fmt::format("the number of cells along {}", "xyz"[axis]));
  const std::size_t given = kernel.scalars.size() - added_scalars.size();
  for (std::size_t index = 0; index < kernel.scalars.size(); ++index) {
    say(WordLayout::scalar(index),
        index < given ? fmt::format("the bits of scalar {} ({})", index, name_of(kernel.scalars[index].type))
                      : fmt::to_string(added_scalars[index - given]));
  }
  for (std::size_t input = 0; input < kernel.inputs.size(); ++input) {
    say(where.shift(input), fmt::format("s of input {}", input));
    for (std::size_t axis = 0; axis < kernel.inputs[input].shape.size(); ++axis) {
      say(where.length(input, axis), fmt::format("the size of input {} on its axis {}", input, axis));
    }
  }
  return text;
}

}  // namespace polykern::glsl
