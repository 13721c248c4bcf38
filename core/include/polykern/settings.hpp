// A kernel's settings. They keep gpu.js's names, in snake_case.
#pragma once

#include <polykern/argument.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace polykern {

/// The number of cells on each axis. The axes that are given make the result's rank: `{.x = 4, .y = 3}` has shape
/// `{3, 4}`. A size must be at least 1.
struct Output {
  std::optional<std::int64_t> x{};
  std::optional<std::int64_t> y{};
  std::optional<std::int64_t> z{};
};

/// How much rounding may differ from the written order, for speed.
enum class Tactic : std::uint8_t {
  speed,      ///< The same as `balanced`.
  balanced,   ///< A multiply may fuse with an add, and the terms of a sum over a loop may be reordered.
  precision,  ///< Keeps the written order and rounding.
};

/// How `gles2` holds a kernel's float32 results. The numbers are the same either way.
enum class Precision : std::uint8_t {
  automatic,
  single,     ///< In float textures, where the device has them.
  unsigned_,  ///< Packed in RGBA8.
};

/// A type that is declared for a parameter: `"Integer"` for the one at this position, or `{"n", "Integer"}` by name.
struct ArgumentType {
  ArgumentType(const char* type_name) : type(type_name) {}
  ArgumentType(std::string type_name) : type(std::move(type_name)) {}
  ArgumentType(std::string parameter, std::string type_name) : name(std::move(parameter)), type(std::move(type_name)) {}

  /// Empty for a type that goes by position.
  std::string name{};
  /// One of gpu.js's type names.
  std::string type;
};

/// All that makes a kernel, besides its text.
struct Settings {
  /// Left empty, it is the size of the first array argument of each call; for an image, its width and height.
  Output output{};
  /// `this.constants`. Numbers and booleans are compiled in.
  std::map<std::string, Argument> constants{};
  /// Helper functions, each as source text.
  std::vector<std::string> functions{};
  /// A kernel map: an output's name, and the source of the helper whose last returned value in a cell it holds.
  std::map<std::string, std::string> map{};
  /// The result is an image, drawn with `this.color`.
  bool graphical = false;
  /// "Number" or "Float", "Integer", "Boolean", "Array(2)" to "Array(4)", "Matrix(2)" to "Matrix(4)", or the name of a
  /// `DType`. Left empty, the result is f32, of the shape that the kernel returns. "Integer" gives i32, and
  /// gpu.js's other names f32. `graphical` overrides it.
  std::string return_type{};
  /// A value's own rank and type win over a declared one, so few declarations change anything: "Integer" passes a
  /// `float` or `double` that is whole as a whole number. An unknown type or parameter is an error.
  std::vector<ArgumentType> argument_types{};
  /// The same for constants, by name. They are compiled in with their exact values, so these are only checked.
  std::map<std::string, std::string> constant_types{};
  /// Passes every `float` or `double` that is whole as a whole number.
  bool strict_integers = false;
  /// If set, a loop that would make more turns fails the call.
  std::optional<std::uint32_t> loop_max_iterations{};
  Tactic tactic = Tactic::balanced;
  Precision precision = Precision::automatic;
  /// On `gl`'s fragment path, keeps four numbers in a texel in place of one.
  bool optimize_float_memory = false;
  /// Compile once for every output size, in place of once for each.
  bool dynamic_output = false;
  /// Compile once for every size of the arguments, in place of once for each.
  bool dynamic_arguments = false;
  /// On `reference`, the first access out of range throws a `SourceError` with its line and cell.
  bool debug = false;
};

}  // namespace polykern
