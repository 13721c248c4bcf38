#include "core/export/js.hpp"

#include <fmt/ranges.h>

#include <array>
#include <ranges>

#include "core/export/js_integers.hpp"
#include "core/export/js_operations.hpp"
#include "core/export/sequential.hpp"
#include "core/kernel/scalars.hpp"
#include "ir/interpret.hpp"
#include "ir/lower/wide/narrow_offsets.hpp"
#include "ir/transform/flatten_accesses.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::core {
namespace {

using ir::Op;
using ir::Type;

/// The comment is inside, so that the text can follow a `return`.
constexpr std::string_view kJsHead =
    R"(function polykern_kernel(inputs = [], scalars = [], {cells = [], seed, call = 0} = {}) {
  // A kernel, exported by polykern as JavaScript. A tensor is {data, shape}, where data is a row-major typed array.
  // The inputs are the tensor arguments and then the tensor constants; an input's `name`, if any, is used in errors.
  // The scalars are the other arguments, then any live values. `cells` is [x, y, z], if the output's size may vary.
  // Random numbers depend on `seed`, and on `call`, which counts the earlier calls.
  // It returns a list of outputs, each of the shape [z, y, x, ...components], or throws an Error.
)";

struct JsHelper {
  std::string_view name;
  std::string_view definition;
};

/// Each may use those before it.
// clang-format off
constexpr auto kJsHelpers = std::to_array<JsHelper>({
    {"typed", R"((value, name, type) {
    if (typeof value !== type) throw new TypeError(`${name} must be a ${type}`);
    return value;
  })"},
    {"whole", R"((value, name, low, high) {
    if ((typeof value === 'bigint' || Number.isInteger(value)) && low <= value && value <= high) return BigInt(value);
    throw new RangeError(`${name} must be a whole number from ${low} to ${high}`);
  })"},
    // Offsets have 32 bits.
    {"count", R"((shape, name) {
    const product = shape.reduce((left, right) => left * right, 1);
    if (product < 2 ** 31) return product;
    throw new RangeError(`${name} must have fewer than 2^31 numbers`);
  })"},
    // The tag, unlike `instanceof`, also knows the arrays of another realm.
    {"input", R"((index, type, sizes) {
    const {data, shape, name = `input ${index}`} = inputs[index] ?? {};
    if (data?.[Symbol.toStringTag] !== type.name) throw new TypeError(`${name} must be held in a ${type.name}`);
    const fits = (size, axis) => (size === 'any' ? shape[axis] === shape[axis] >>> 0 : shape[axis] === size);
    if (shape?.length !== sizes.length || !sizes.every(fits))
      throw new RangeError(`${name} must have the shape [${sizes.join(', ')}], not [${shape?.join(', ')}]`);
    if (data.length !== count(shape, name)) throw new RangeError(`${name} does not have as many numbers as its shape`);
    return data;
  })"},
    {"output", R"((type, shape) {
    return {data: new type(count(shape, 'an output')), shape};
  })"},
    // As `ir::random_key`.
    {"random_key", R"((seed, call) {
    const step = 0x9E3779B97F4A7C15n;
    const fold = (bits, shift) => BigInt.asUintN(64, bits) ^ (BigInt.asUintN(64, bits) >> shift);
    const mix = bits => fold(fold(fold(bits, 30n) * 0xBF58476D1CE4E5B9n, 27n) * 0x94D049BB133111EBn, 31n);
    const key = mix(mix(whole(seed, 'seed', 0, 2n ** 64n - 1n) + step) + whole(call, 'call', 0, 2 ** 53) * step);
    return [Number(key & 0xFFFFFFFFn), Number(key >> 32n)];
  })"},
    // The bits that a Number would lose are kept as one, so that only `fround` rounds.
    {"to_float32", R"((a) {
    const is_exact = (a & 0x7FFn) === 0n || (-(2n ** 53n) < a && a < 2n ** 53n);
    return Math.fround(Number(is_exact ? a : (a & ~0x7FFn) | 0x800n));
  })"},
    {"saturate", R"((a, low, high) {
    return a !== a ? 0n : a <= low ? low : a >= high ? high : BigInt(Math.trunc(a));
  })"},
    {"clz64", R"((a) {
    return a === 0n ? 64n : BigInt(64 - BigInt.asUintN(64, a).toString(2).length);
  })"},
    {"bitcast", R"((a, from, to) {
    return new to(from.of(a).buffer)[0];
  })"},
});
// clang-format on

/// Adds the helpers that the code calls.
std::string with_js_helpers(std::string code) {
  for (const auto& [name, definition] : std::views::reverse(kJsHelpers)) {
    if (code.find(fmt::format("{}(", name)) != std::string::npos)
      code += fmt::format("  function {}{}\n", name, definition);
  }
  return code;
}

class JsEmitter : public SequentialEmitter {
 public:
  explicit JsEmitter(const ir::Kernel& kernel) : SequentialEmitter(kernel, {.else_after_brace = true}) {}

  std::string run(const JsRandomness& randomness) && {
    take_inputs();
    take_scalars(randomness);
    make_outputs();
    write_cells();
    line("return outputs;");
    return fmt::format("{}{}}}\n", kJsHead, with_js_helpers(take_text()));
  }

 protected:
  [[nodiscard]] std::string literal(ir::Constant constant) const override { return js_literal(constant); }
  [[nodiscard]] std::string zero(Type type) const override { return js_literal({type, 0}); }
  [[nodiscard]] std::string declared(Type /*type*/) const override { return "const"; }
  [[nodiscard]] std::string variable(Type /*type*/) const override { return "let"; }

  std::string computed(Op op, const ir::OperandTexts& operands, Type from, Type result) override {
    return js_operation(op, operands, from, result);
  }

  std::string stored(ir::Element element, const std::string& value) override {
    if (size_of(element) >= sizeof(std::int32_t)) return value;
    return fmt::format("(({0}) << {1} {2} {1})", value, 32 - (8 * size_of(element)),
                       is_unsigned(element) ? ">>>" : ">>");
  }

  [[nodiscard]] std::string same_bits(const std::string& one, const std::string& other) const override {
    return fmt::format("Object.is({}, {})", one, other);
  }

  void make_array(std::size_t index, const ir::Slot& slot) override {
    line("const s{} = new {}({});", index, js_array_of(element_holding(slot.type).value_or(ir::Element::u8)),
         slot.table.empty() ? std::to_string(slot.length) : fmt::format("[{}]", table_of(slot)));
  }

  void clear_array(std::size_t index, const ir::Slot& slot) override { line("s{}.fill({});", index, zero(slot.type)); }

  void write(const ir::Instruction& instruction, const ir::OperandTexts& operands) override {
    if (instruction.op == Op::fail) {
      return line("throw new Error({:?});",
                  instruction.is_mistake() ? describe(instruction.mistake()) : describe(instruction.failure()));
    }
    if (instruction.op != Op::for_) return SequentialEmitter::write(instruction, operands);
    // In a Number, the last step cannot overflow.
    write_nested(fmt::format("for (let {0} = {1}; {0} {2} {3}; {0} += {4})", name(instruction.result), operands[0],
                             instruction.step() > 0 ? '<' : '>', operands[1], instruction.step()),
                 instruction.regions[0]);
  }

 private:
  /// A value from the caller, checked.
  static std::string checked(const ir::Scalar& scalar, const std::string& value) {
    const auto [type, bounds] = scalar;
    if (!is_integer(type))
      return js_narrowed(type, fmt::format("typed({0}, '{0}', '{1}')", value, is_float(type) ? "number" : "boolean"));
    const std::string ends = type == Type::u64 ? "0, 2n ** 64n - 1n" : fmt::format("{}n, {}n", bounds.low, bounds.high);
    const std::string whole = fmt::format("whole({0}, '{0}', {1})", value, ends);
    return is_integer64(type) ? whole : fmt::format("Number({})", whole);
  }

  void take_inputs() {
    for (std::size_t index = 0; index < kernel().inputs.size(); ++index) {
      const auto& [element, shape] = kernel().inputs[index];
      std::vector<std::string> sizes;
      sizes.reserve(shape.size());
      for (const ir::Bounds size : shape) sizes.push_back(size.fixed() ? std::to_string(size.low) : "'any'");
      line("const in{0} = input({0}, {1}, [{2}]);", index, js_array_of(element), fmt::join(sizes, ", "));
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (!shape[axis].fixed()) line("const in{0}_size{1} = inputs[{0}].shape[{1}];", index, axis);
      }
    }
  }

  void take_scalars(const JsRandomness& randomness) {
    const std::size_t given = kernel().scalars.size() - (randomness.has_key ? ScalarLayout::kKeyWords : 0);
    for (std::size_t index = 0; index < given; ++index)
      line("const scalar{} = {};", index, checked(kernel().scalars[index], fmt::format("scalars[{}]", index)));
    if (!randomness.has_key) return;
    line("const [scalar{}, scalar{}] = random_key(seed ?? {}, call);", given, given + 1,
         randomness.seed ? fmt::format("{}n", *randomness.seed) : "Math.floor(Math.random() * 2 ** 53)");
  }

  void make_outputs() {
    for (std::size_t axis = 0; axis < kernel().grid.size(); ++axis) {
      if (const ir::Bounds cells = kernel().grid.at(axis); !cells.fixed())
        line("const {} = {};", grid(axis), checked({Type::i32, cells}, fmt::format("cells[{}]", axis)));
    }
    line("const outputs = [];");
    for (std::size_t index = 0; const ir::Output& output : kernel().outputs) {
      std::vector<std::string> shape{grid(2), grid(1), grid(0)};
      for (const std::uint32_t size : output.cell_shape) shape.push_back(std::to_string(size));
      line("outputs.push(output({}, [{}]));", js_array_of(output.element), fmt::join(shape, ", "));
      line("const out{0} = outputs[{0}].data;", index++);
    }
  }
};

}  // namespace

std::string to_js(const ir::Kernel& kernel, const JsRandomness& randomness) {
  const ir::Kernel flat = ir::narrow_offsets(ir::flatten_accesses(kernel));
  return JsEmitter(ir::remove_dead(with_safe_integers_in_f64(flat))).run(randomness);
}

}  // namespace polykern::core
