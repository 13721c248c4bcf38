#include "backends/glsl/compute.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

#include "backends/glsl/body.hpp"
#include "backends/glsl/expressions.hpp"
#include "backends/gpu/lower/passes.hpp"
#include "ir/emit/emitter.hpp"

namespace polykern::glsl {
namespace {

using gpu::ComputeOptions;
using gpu::ComputeShader;
using ir::Element;
using ir::find_or_add;
using ir::Type;
using Kind = gpu::ShaderParameter::Kind;

constexpr std::string_view kAxes = "xyz";

bool is_narrow(Element element) { return size_of(element) < 4; }

/// In place of a view's width: the view of narrow elements one by one. In the others, a buffer of them is whole words.
constexpr std::uint64_t kNarrowView = 0;

std::string narrow_type(Element element) {
  return fmt::format("{}int{}_t", is_unsigned(element) ? "u" : "", 8 * size_of(element));
}

std::string_view stored_type(Element element) {
  return is_narrow(element) && is_unsigned(element) ? "uint" : type_name(value_type(element));
}

/// Where a narrow element lies.
struct BitField {
  BitField(Element element, const std::string& offset)
      : bits(8 * size_of(element)),
        word(fmt::format("uint({}) / {}u", offset, 32 / bits)),
        first_bit(fmt::format("({} & {}) * {}", offset, 32 / bits - 1, bits)) {}

  std::size_t bits;
  std::string word;
  std::string first_bit;
};

std::string_view function_for(ir::Atomic what) {
  switch (what) {
    case ir::Atomic::exchange: return "atomicExchange";
    case ir::Atomic::compare_exchange: return "atomicCompSwap";
    case ir::Atomic::add: return "atomicAdd";
    case ir::Atomic::min: return "atomicMin";
    case ir::Atomic::max: return "atomicMax";
    case ir::Atomic::bit_and: return "atomicAnd";
    case ir::Atomic::bit_or: return "atomicOr";
    default: return "atomicXor";
  }
}

std::string atomic_on(const std::string& element, ir::Atomic what, std::span<const std::string> values) {
  if (what == ir::Atomic::load) return element;
  if (what == ir::Atomic::store) return fmt::format("{} = {}", element, values[0]);
  return fmt::format("{}({}, {})", function_for(what), element, fmt::join(values, ", "));
}

class ComputeFlavor : public Flavor {
 public:
  ComputeFlavor(const ir::Kernel& kernel, const ComputeOptions& options) : kernel_(kernel), options_(options) {
    ir::walk(kernel.body, [&](const ir::Instruction& access) {
      if (access.is(ir::Trait::wide) && access.names(ir::Names::slot) && !options.slow_components)
        vector_slots_.insert(access.slot());
      if (access.op == ir::Op::load && access.operands.empty()) variables_.insert(access.result.id);
      if (gpu::is_read_modify_write(access)) contended_.insert(access.input());
      if (access.op == ir::Op::shuffle_xor) shader_.shuffles = true;
    });
  }

  ComputeShader emit() {
    // Writing the code finds out what must be declared, and the origins come first.
    for (std::uint32_t axis = 0; axis < 3; ++axis) group(axis);
    std::string code = write_body(kernel_, *this);
    if (options_.tally) code += raise_tally();
    shader_.pushed = std::min(static_cast<std::uint32_t>(shader_.parameters.size()), options_.push_words);
    shader_.source = fmt::format("{}{}{}{}void main() {{\n{}}}\n", preamble(), native_functions(kernel_),
                                 declarations(), subgroup_functions(), code);
    return shader_;
  }

  std::string parameter(const ir::Instruction& instruction) override {
    switch (instruction.op) {
      case ir::Op::grid: return fmt::format("int({})", word({Kind::grid, instruction.axis()}));
      case ir::Op::length: return fmt::format("int({})", word({Kind::length, instruction.input(), instruction.axis()}));
      default: return scalar(instruction.scalar(), instruction.result.type);
    }
  }

  std::string fetch(std::uint32_t input, const std::string& offset) override {
    find_or_add(shader_.inputs, input);
    const Element element = kernel_.inputs[input].element;
    if (!is_narrow(element)) return element_of(fmt::format("in{}", input), 1, offset);
    if (options_.narrow_storage) return load_narrow(fmt::format("in{}", input), element, offset);
    const BitField field(element, offset);
    return fmt::format("int(bitfieldExtract({}, {}, {}))", entry(fmt::format("in{}", input), 1, field.word),
                       field.first_bit, field.bits);
  }

  std::string put(std::uint32_t output, const std::string& offset, const std::string& value) override {
    const Element element = kernel_.outputs[output].element;
    if (!is_narrow(element)) return fmt::format("{} = {};", element_of(fmt::format("out{}", output), 1, offset), value);
    if (options_.narrow_storage) return store_narrow(fmt::format("out{}", output), element, offset, value) + ";";
    // Other cells write the rest of the word at the same time. Mesa's GL gets this wrong with `bitfieldInsert`.
    const BitField field(element, offset);
    return fmt::format("atomicAnd({0}, {4}(~({2} << ({1})))); atomicOr({0}, {4}(({3} & {2}) << ({1})));",
                       entry(fmt::format("out{}", output), 1, field.word), field.first_bit, (1 << field.bits) - 1,
                       value, stored_type(element));
  }

  /// After `gpu::expand_atomics`.
  std::string atomic(const ir::Instruction& instruction, const std::vector<std::string>& operands) override {
    const std::uint32_t input = instruction.input();
    const std::string buffer = changed_buffer(input);
    if (const Element element = kernel_.inputs[input].element; is_narrow(element)) {
      return instruction.result ? load_narrow(buffer, element, operands[0])
                                : store_narrow(buffer, element, operands[0], operands[2]);
    }
    const bool as_bits = is_seen_as_bits(input);
    std::vector<std::string> values(operands.begin() + 2, operands.end());
    for (std::string& value : values) value = as_bits ? fmt::format("doubleBitsToInt64({})", value) : value;
    std::string access = atomic_on(element_of(buffer, 1, operands[0]), instruction.atomic(), values);
    return as_bits && instruction.result ? fmt::format("int64BitsToDouble({})", access) : access;
  }

  std::string fail(ir::Failure failure) override {
    shader_.may_fail = true;
    return entry("control", 1, fmt::to_string(static_cast<int>(failure))) + " = 1u;";
  }

  std::string scheduled(const ir::Instruction& instruction, const std::vector<std::string>& operands) override {
    switch (instruction.op) {
      case ir::Op::group: return group(instruction.axis());
      case ir::Op::invocation: return shader_.shuffles ? "subgroup_order()" : "gl_LocalInvocationID.x";
      case ir::Op::shuffle_xor: return fmt::format("subgroup_shuffle({}, {})", operands[0], operands[1]);
      case ir::Op::barrier: return "barrier();";
      case ir::Op::part: return fmt::format("{}.{}", operands[0], "xyzw"[instruction.component()]);
      case ir::Op::load: return shared(instruction.slot(), operands[0]);
      case ir::Op::store: return fmt::format("{} = {};", shared(instruction.slot(), operands[0]), operands[1]);
      case ir::Op::atomic_shared:
        return atomic_on(shared(instruction.slot(), operands[0]), instruction.atomic(), std::span(operands).subspan(1));
      case ir::Op::overwrite_wide:
        return fmt::format("if ({}) {}", operands[1],
                           store_wide(changed_buffer(instruction.input()), kernel_.inputs[instruction.input()].element,
                                      operands[0], std::span(operands).subspan(2)));
      case ir::Op::load_wide:
      case ir::Op::store_wide: return shared_wide(instruction.slot(), operands[0], std::span(operands).subspan(1));
      case ir::Op::put_wide:
        return store_wide(fmt::format("out{}", instruction.output()), kernel_.outputs[instruction.output()].element,
                          operands[0], std::span(operands).subspan(1), factor_for(instruction));
      default: {
        std::string elements = fetch_wide(instruction.input(), instruction.width(), operands[0]);
        if (operands[1] == "true") return elements;
        return fmt::format("{} ? {} : {}(0)", operands[1], elements,
                           vector_name(instruction.result.type, instruction.width()));
      }
    }
  }

 private:
  /// After the barriers, every invocation of the group has written its results.
  std::string raise_tally() {
    shader_.tally = true;
    return fmt::format(
        "  memoryBarrierBuffer();\n  barrier();\n  if (gl_LocalInvocationID.x == 0u) atomicAdd({}, 1u);\n",
        entry("tally", 1, "0"));
  }

  /// Doubles are exchanged as the integers with their bits.
  [[nodiscard]] bool is_seen_as_bits(std::uint32_t input) const {
    return kernel_.inputs[input].element == Element::f64 && contended_.contains(input);
  }

  [[nodiscard]] bool contends_for(Element element) const {
    return std::ranges::any_of(contended_,
                               [&](std::uint32_t input) { return kernel_.inputs[input].element == element; });
  }

  std::string group(std::uint32_t axis) {
    std::string text = fmt::format("gl_WorkGroupID.{}", kAxes[axis]);
    if (options_.reversible[axis]) text += " * " + word({Kind::step, axis});
    return options_.split[axis] ? text + " + " + word({Kind::origin, axis}) : text;
  }

  static std::string vector(Type type, std::span<const std::string> parts) {
    return fmt::format("{}({})", vector_name(type, parts.size()), fmt::join(parts, ", "));
  }

  /// Stores the values, or loads if there are none.
  [[nodiscard]] std::string shared_wide(std::uint32_t slot, const std::string& index,
                                        std::span<const std::string> values) const {
    const Type type = kernel_.slots[slot].type;
    if (vector_slots_.contains(slot))
      return fmt::format("s{}[{} >> 2]{}", slot, index, values.empty() ? "" : " = " + vector(type, values) + ";");
    std::array<std::string, 4> parts;
    for (std::size_t part = 0; part < parts.size(); ++part)
      parts.at(part) =
          fmt::format("s{}[{} + {}]{}", slot, index, part, values.empty() ? "" : " = " + values[part] + ";");
    return values.empty() ? vector(type, parts) : fmt::to_string(fmt::join(parts, " "));
  }

  [[nodiscard]] std::string shared(std::uint32_t slot, const std::string& index) const {
    return vector_slots_.contains(slot) ? fmt::format("s{0}[{1} >> 2][{1} & 3]", slot, index)
                                        : fmt::format("s{}[{}]", slot, index);
  }

  /// A buffer has a view for each width that it is accessed by.
  std::string entry(const std::string& buffer, std::uint64_t width, const std::string& index) {
    views_.emplace(buffer, width);
    return fmt::format("{}[{}]", view_name(buffer, width), index);
  }

  static std::string view_name(const std::string& buffer, std::uint64_t width) {
    if (width == kNarrowView) return buffer + "_narrow";
    return width == 1 ? buffer : fmt::format("{}_by{}", buffer, width);
  }

  std::string element_of(const std::string& buffer, std::uint64_t width, const std::string& offset) {
    // GLSL rejects a negative constant index even in code that never runs.
    if (offset.starts_with("0x")) return entry(buffer, width, "0");
    return entry(buffer, width, width <= 1 ? offset : fmt::format("uint({}) / {}u", offset, width));
  }

  std::string changed_buffer(std::uint32_t input) {
    find_or_add(shader_.inputs, input);
    find_or_add(shader_.changed, input);
    return fmt::format("in{}", input);
  }

  std::string load_narrow(const std::string& buffer, Element element, const std::string& offset) {
    return fmt::format("int({}({}))", stored_type(element), element_of(buffer, kNarrowView, offset));
  }

  std::string store_narrow(const std::string& buffer, Element element, const std::string& offset,
                           const std::string& value) {
    return fmt::format("{} = {}({}({}))", element_of(buffer, kNarrowView, offset), narrow_type(element),
                       stored_type(element), value);
  }

  std::string fetch_wide(std::uint32_t input, std::uint64_t width, const std::string& offset) {
    find_or_add(shader_.inputs, input);
    const Element element = kernel_.inputs[input].element;
    const std::string buffer = fmt::format("in{}", input);
    if (!is_narrow(element)) return element_of(buffer, width, offset);
    const BitField field(element, offset);
    std::vector<std::string> parts;
    parts.reserve(width);
    for (std::uint64_t part = 0; part < width; ++part) {
      parts.push_back(
          fmt::format("bitfieldExtract({}, {}, {})", entry(buffer, 1, field.word), part * field.bits, field.bits));
    }
    return vector(Type::i32, parts);
  }

  /// A wide store takes four registers in a row, as a wide load does. Sums that go straight into one would lie in the
  /// same register banks as their terms from shared memory, which costs a product a tenth of its speed on NVIDIA. A
  /// multiplication by 1 between them leaves the driver free to place the sums.
  std::string factor_for(const ir::Instruction& put) {
    const ir::Value first = put.operands[1];
    if (first.type != Type::f32 || vector_slots_.empty() || !variables_.contains(first.id)) return {};
    return fmt::format(" * uintBitsToFloat({})", word({Kind::one}));
  }

  std::string store_wide(const std::string& buffer, Element element, const std::string& offset,
                         std::span<const std::string> values, const std::string& factor = {}) {
    if (!is_narrow(element)) {
      return fmt::format("{} = {}{};", element_of(buffer, values.size(), offset), vector(value_type(element), values),
                         factor);
    }
    const BitField field(element, offset);
    std::string packed = "0";
    for (std::size_t part = 0; part < values.size(); ++part) {
      packed += fmt::format(" | ({} & {}) << {}", values[part], (1 << field.bits) - 1, part * field.bits);
    }
    return fmt::format("{} = {}({});", entry(buffer, 1, field.word), stored_type(element), packed);
  }

  std::string scalar(std::uint32_t index, Type type) {
    const std::string low = word({Kind::scalar, index, 0});
    if (type == Type::f32) return fmt::format("uintBitsToFloat({})", low);
    if (size_of(type) == 4) return fmt::format("{}({})", type_name(type), low);
    const std::string high = word({Kind::scalar, index, 1});
    if (type == Type::f64) return fmt::format("packDouble2x32(uvec2({}, {}))", low, high);
    if (type == Type::u64) return fmt::format("packUint2x32(uvec2({}, {}))", low, high);
    return fmt::format("packInt2x32(ivec2({}, {}))", low, high);
  }

  std::string word(gpu::ShaderParameter parameter) {
    const std::size_t index = find_or_add(shader_.parameters, parameter);
    if (index < options_.push_words) return fmt::format("pushed[{}]", index);
    return entry("control", 1, fmt::to_string(gpu::kStatusWords + index - options_.push_words));
  }

  [[nodiscard]] std::string preamble() const {
    std::string text =
        "#version 450\n#extension GL_ARB_gpu_shader_int64 : enable\n#extension GL_EXT_spirv_intrinsics : enable\n"
        "#extension GL_EXT_control_flow_attributes : enable\n";
    if (contends_for(Element::f32)) text += "#extension GL_EXT_shader_atomic_float : require\n";
    if (contends_for(Element::f64) || contends_for(Element::i64) || contends_for(Element::u64))
      text += "#extension GL_EXT_shader_atomic_int64 : require\n";
    if (std::ranges::any_of(views_, [](const auto& view) { return view.second == kNarrowView; }))
      text += "#extension GL_EXT_shader_8bit_storage : require\n#extension GL_EXT_shader_16bit_storage : require\n";
    if (shader_.shuffles) text += kShuffleExtension;
    for (const int width : options_.preserving_widths) {
      // 4466 is the capability SignedZeroInfNanPreserve, and 4461 the execution mode.
      text += fmt::format(
          "spirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], capabilities = [4466], 4461, {});\n", width);
    }
    return text + fmt::format("layout(local_size_x = {}) in;\n", kernel_.group.invocations);
  }

  /// No specification says which invocations make up a subgroup, so a shader that shuffles numbers them by subgroups.
  [[nodiscard]] std::string subgroup_functions() const {
    if (!shader_.shuffles) return {};
    return fmt::format("uint subgroup_order() {{ {} }}\nuint subgroup_shuffle(uint shuffled, uint mask) {{ {} }}\n",
                       kInvocationBody, kShuffleBody);
  }

  [[nodiscard]] std::string declarations() const {
    std::string text;
    if (shader_.pushed > 0)
      text += fmt::format("layout(push_constant) uniform Pushed {{ uint pushed[{}]; }};\n", shader_.pushed);
    int binding = 0;
    const auto buffer = [&](std::string_view access, Element element, const std::string& name, bool as_bits = false) {
      const std::string_view single = as_bits ? type_name(Type::i64) : stored_type(element);
      for (const auto& [viewed, width] : views_) {
        if (viewed != name) continue;
        std::string type = width > 1 ? vector_name(value_type(element), width) : std::string(single);
        if (width == kNarrowView) type = narrow_type(element);
        text += fmt::format("layout(std430, binding = {0}) {1}buffer Buffer_{3} {{ {2} {3}[]; }};\n", binding, access,
                            type, view_name(name, width));
      }
      ++binding;
    };
    for (const std::uint32_t input : shader_.inputs) {
      // A read before an atomic must see what other cells did, or a loop that tries again might never end. Without
      // `restrict`, a read through one view stays before a write through another.
      const std::string_view changing = contended_.contains(input) ? "coherent volatile " : "";
      buffer(shader_.changes(input) ? changing : "restrict readonly ", kernel_.inputs[input].element,
             fmt::format("in{}", input), is_seen_as_bits(input));
    }
    for (std::size_t output = 0; output < kernel_.outputs.size(); ++output) {
      buffer("restrict ", kernel_.outputs[output].element, fmt::format("out{}", output));
    }
    if (shader_.tally) buffer("restrict coherent ", Element::u32, "tally");
    buffer(shader_.may_fail ? "restrict " : "restrict readonly ", Element::u32, "control");
    return text + shared_declarations();
  }

  [[nodiscard]] std::string shared_declarations() const {
    std::string text;
    for (std::uint32_t index = 0; index < kernel_.slots.size(); ++index) {
      const ir::Slot& slot = kernel_.slots[index];
      if (!slot.shared) continue;
      text += vector_slots_.contains(index)
                  ? fmt::format("shared {} s{}[{}];\n", vector_name(slot.type, 4), index, (slot.length + 3) / 4)
                  : fmt::format("shared {} s{}[{}];\n", type_name(slot.type), index, slot.length);
    }
    return text;
  }

  const ir::Kernel& kernel_;
  const ComputeOptions& options_;
  ComputeShader shader_;
  std::set<std::uint32_t> vector_slots_;  ///< The shared slots that have wide accesses.
  std::set<std::uint32_t> variables_;     ///< The values that are loads of variables.
  std::set<std::uint32_t> contended_;     ///< The inputs with atomics other than loads and stores.
  std::set<std::pair<std::string, std::uint64_t>> views_;
};

}  // namespace

gpu::ComputeShader emit_compute(const ir::Kernel& kernel, const gpu::ComputeOptions& options) {
  return ComputeFlavor(kernel, options).emit();
}

}  // namespace polykern::glsl
