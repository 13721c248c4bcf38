// A kernel's settings. They keep gpu.js's names, in snake_case.
#pragma once

#include <polykern/argument.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace polykern {

/// The number of cells on each axis. The axes that are given make the result's rank: `{.x = 4, .y = 3}` has shape
/// `{3, 4}`. A size must be at least 1. Any `Shape` converts to an output.
struct Output {
  std::optional<std::int64_t> x{};
  std::optional<std::int64_t> y{};
  std::optional<std::int64_t> z{};
  std::optional<std::int64_t> w{};
  std::optional<std::int64_t> v{};
  /// Set by the conversion from a `Shape`. A size may then be 0, and an output without axes is a single cell.
  bool is_shape = false;
};

/// The name of a type, which a `DType` can give too. It is a `std::string`, and converts to one.
class TypeName : public std::string {
 public:
  using std::string::string;
  using std::string::operator=;  // NOLINT(misc-unconventional-assign-operator)
  TypeName() = default;
  template <std::convertible_to<std::string> Text>
  TypeName(Text&& name)
      : std::string(as_string(std::forward<Text>(name))) {}  // NOLINT(bugprone-forwarding-reference-overload)
  TypeName(DType type) : std::string(to_string(type)) {}

  template <std::same_as<DType> Type>
  friend bool operator==(const TypeName& name, Type type) {
    return name == to_string(type);
  }

 private:
  static std::string as_string(std::string name) { return name; }
};

/// How much rounding may differ from the written order, for speed.
enum class Tactic : std::uint8_t {
  speed,      ///< The same as `balanced`.
  balanced,   ///< A multiply may fuse with an add, and the terms of a sum over a loop may be reordered.
  precision,  ///< Keeps the written order and rounding.
};

/// How fractions are held. `single` and `unsigned_` are float32: they refuse an f64 tensor, and choose how the GL
/// backends keep results.
enum class Precision : std::uint8_t {
  automatic,  ///< As `double_` in a call that is given f64 or returns "f64", and otherwise in float32.
  single,     ///< In float textures, where the device has them.
  unsigned_,  ///< Packed in RGBA8.
  double_,    ///< In float64. A backend without it declines.
};

/// Whose rules a JavaScript kernel follows, where polykern's and those of gpu.js differ.
enum class Dialect : std::uint8_t {
  strict,         ///< A kernel means what it does in JavaScript, or it is refused.
  gpu_js,         ///< Also takes what programs for gpu.js rely on: see docs/language.md.
  gpu_js_canvas,  ///< As `gpu_js`, but `this.color` rounds down, as gpu.js's `cpu` mode does on a canvas.
};

/// A type that is declared for a parameter: `"Integer"` for the one at this position, or `{"n", "Integer"}` by name.
struct ArgumentType {
  /// By position, or by name.
  ArgumentType(const char* type_name) : type(type_name) {}
  ArgumentType(std::string type_name) : type(std::move(type_name)) {}
  ArgumentType(std::string parameter, std::string type_name) : name(std::move(parameter)), type(std::move(type_name)) {}

  /// Empty for a type that goes by position.
  std::string name{};
  /// One of gpu.js's type names.
  std::string type;
};

/// A helper in JavaScript. Its types are inferred at each call, so those that are declared count only for gpu.js.
struct Function {
  /// From its text, with or without declared types.
  Function(const char* text) : source(text) {}
  Function(std::string text, std::vector<ArgumentType> parameters = {}, std::string result = {})
      : source(std::move(text)), argument_types(std::move(parameters)), return_type(std::move(result)) {}

  /// A named function, or `const name = ...`.
  std::string source;
  /// As in `Settings`.
  std::vector<ArgumentType> argument_types{};
  /// One of gpu.js's type names.
  std::string return_type{};
};

/// An output of a kernel map: what a helper last returned in each cell, or 0. It is `{"name", source}`, or just the
/// source, and then its name is its position: "0", "1" and so on.
struct MapOutput {
  /// By position, or by name.
  MapOutput(const char* helper) : source(helper) {}
  MapOutput(std::string helper) : source(std::move(helper)) {}
  MapOutput(std::string output, std::string helper) : name(std::move(output)), source(std::move(helper)) {}

  /// Its key in `Results::map`; empty for one that goes by position.
  std::string name{};
  /// The helper, which the kernel calls by its own name.
  std::string source;
};

/// A helper in GLSL, over `float`, `int`, `bool`, `vec`, `ivec` and `mat`. Its results are the driver's own.
struct NativeFunction {
  /// As the kernel calls it, and as the GLSL defines it.
  std::string name{};
  /// Its definition.
  std::string glsl{};
  /// The same helper in JavaScript, for backends that cannot compile the GLSL. A helper of its name among the
  /// `functions` serves too. Without either, they decline.
  std::string portable{};
};

/// Functions that a kernel can call by name, without arguments. Each is asked for its value once before every call, on
/// the calling thread.
using LiveValues = std::map<std::string, std::function<double()>>;

/// All that makes a kernel, besides its text.
struct Settings {
  /// Left empty, it is the size of the first array argument of each call; for an image, its width and height.
  Output output{};
  /// `this.constants`. Numbers and booleans are compiled in.
  std::map<std::string, Argument> constants{};
  /// Helpers that the kernel may call.
  std::vector<Function> functions{};
  /// Helpers whose results are further outputs, as in gpu.js's `createKernelMap`.
  std::vector<MapOutput> map{};
  /// Helpers in GLSL.
  std::vector<NativeFunction> native_functions{};
  /// GLSL that goes before the native functions.
  std::string injected_native{};
  /// Numbers from the program, as gpu.js's plugins give them.
  LiveValues live_values{};
  /// The result is an image, drawn with `this.color`.
  bool graphical = false;
  /// A `DType` or its name, or one of gpu.js's type names. Left empty, the result has the shape that the kernel
  /// returns, and is f32, or a wider type where that would round a whole number, or f64 in double precision. So it is
  /// for gpu.js's names, but "Integer" gives i32. `DType::boolean` holds whether the value is true. `graphical` wins.
  TypeName return_type{};
  /// A value's own rank and type win over a declared one, so few declarations change anything: "Integer" passes a
  /// `float` or `double` that is whole as a whole number. An unknown type or parameter is an error.
  std::vector<ArgumentType> argument_types{};
  /// The same for constants, by name. They are compiled in with their exact values, so these are only checked.
  std::map<std::string, std::string> constant_types{};
  /// Passes every `float` or `double` that is whole as a whole number.
  bool strict_integers = false;
  /// If set, a loop that would make more iterations fails the call. In the dialect of gpu.js it ends there.
  std::optional<std::uint32_t> loop_max_iterations{};
  /// With it, the nth call of a kernel always draws the same random numbers, on every backend.
  std::optional<std::uint64_t> random_seed{};
  /// Changes nothing: a quotient that float32 can hold is always exact.
  bool fix_integer_division_accuracy = true;
  /// Whether rounding must follow the written order.
  Tactic tactic = Tactic::balanced;
  /// Whether fractions are float32 or float64.
  Precision precision = Precision::automatic;
  /// On the fragment backends, keeps four numbers in a texel in place of one.
  bool optimize_float_memory = false;
  /// Compile once for every output size, in place of once for each.
  bool dynamic_output = false;
  /// Compile once for every size of the arguments, in place of once for each.
  bool dynamic_arguments = false;
  /// On every backend, the first access out of range throws a `SourceError` with its line and cell. And a kernel's
  /// `console.log` or `print` writes to standard output.
  bool debug = false;
  /// The parameters whose tensors the kernel may change, by `a[i] = v` and `Atomics`. Earlier calls see the old
  /// numbers, and later ones the new, through every handle.
  std::vector<std::string> writable{};
  /// What logs, errors and profiles call the kernel. Left empty, it is the name of its JavaScript function, or else the
  /// file and line where it was made.
  std::string name{};
  /// For a kernel from text.
  Dialect dialect = Dialect::strict;
};

}  // namespace polykern
