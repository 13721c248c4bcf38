// The JavaScript front end: text to a cell kernel, for one signature.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/frontend/printing.hpp"
#include "ir/frontend/signature.hpp"
#include "ir/js/syntax/dialect.hpp"

namespace polykern::ir::js {

/// A mistake in a kernel. `what()` is the whole message: the place, the problem, the line with a caret, and a hint.
class SourceError : public std::runtime_error {
 public:
  SourceError(const std::string& message, Position where) : std::runtime_error(message), position(where) {}

  Position position;
};

/// A function in GLSL.
struct NativeSource {
  std::string name{};
  std::string glsl{};
  std::string portable{};  ///< The same function in JavaScript, if there is one.
};

/// A kernel's text and that of the functions given with it.
struct Sources {
  std::string kernel{};
  std::vector<std::string> functions{};
  /// More helpers, each of which gives way to one of its name among the others.
  std::vector<std::string> spare_functions{};
  /// A kernel map: each output's name, and the helper whose last returned value it holds.
  std::vector<std::pair<std::string, std::string>> map{};
  std::vector<NativeSource> natives{};
  /// GLSL that comes before the natives'.
  std::string native_prelude{};
  /// The names of functions without parameters, whose values are given at each launch.
  std::vector<std::string> live_values{};
  /// If set, the texts are in the dialect of gpu.js.
  std::optional<GpuJsDialect> gpu_js{};
};

/// The name of the function in a text, even if its body has a mistake. Empty if it has none.
std::string function_name(std::string_view text);

struct Module;

/// A parsed kernel. It is immutable, and cheap to copy.
class Program {
 public:
  /// Throws `SourceError` for every mistake that does not depend on the signature.
  explicit Program(Sources sources);

  /// The parameters' names. A destructured one has its text.
  [[nodiscard]] std::vector<std::string> parameters() const;
  /// The same for a helper, by its place in `Sources::functions` followed by `spare_functions`.
  [[nodiscard]] std::vector<std::string> helper_parameters(std::size_t index) const;
  /// Those that the text names, in the order of their scalars.
  [[nodiscard]] std::vector<std::string> live_values() const;
  /// How many arguments a call needs; the parameters after them have default values.
  [[nodiscard]] std::size_t required_arguments() const;

  /// Gives a verified kernel in `Form::general`, or throws `SourceError`.
  /// Its inputs are the tensor arguments in order, then the tensor constants in order. Its scalars are the scalar
  /// arguments in order, then the folded sizes, then the live values, then those of a `RandomStream` if it draws from
  /// one. Its outputs are the result, then the map's in order. A kernel that needs a size at compile time, as `new
  /// Array(a.length)` does, is refused unless that size is fixed.
  [[nodiscard]] Kernel compile(const Signature& signature) const;
  /// The same with a log for `console.log`, which `compile` leaves out; nothing if the kernel has no such call.
  [[nodiscard]] std::optional<PrintingKernel> compile_printing(const Signature& signature) const;

  /// An error about a place in these sources, with the line and a caret.
  [[nodiscard]] SourceError error_at(Position position, const std::string& problem) const;

 private:
  [[nodiscard]] PrintingKernel translate(const Signature& signature, bool prints) const;

  std::shared_ptr<const Module> module_;
};

}  // namespace polykern::ir::js
