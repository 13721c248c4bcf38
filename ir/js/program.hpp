// The JavaScript front end: text to a cell kernel, for one signature.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir::js {

/// A mistake in a kernel. `what()` is the whole message: the place, the problem, the line with a caret, and a hint.
class SourceError : public std::runtime_error {
 public:
  SourceError(const std::string& message, Position where) : std::runtime_error(message), position(where) {}

  Position position;
};

/// A kernel's text and that of the functions given with it.
struct Sources {
  std::string kernel{};
  std::vector<std::string> functions{};
  /// A kernel map: each output's name, and the helper whose last returned value it holds.
  std::vector<std::pair<std::string, std::string>> map{};
};

struct TensorType {
  Input input{};
  /// u8 of shape [rows, columns, 4] or [images, rows, columns, 4], top row first. The kernel sees components in 0..1,
  /// and row 0 at the bottom.
  bool image = false;

  bool operator==(const TensorType&) const = default;
};

/// A scalar is a boolean, an f32 fraction, or a whole number: i32, u32, or i64 within 2^53, with its bounds.
using ArgumentType = std::variant<Scalar, TensorType>;

/// Numbers and booleans are compiled in.
using ConstantValue = std::variant<double, bool, TensorType>;

/// All that a compiled kernel depends on, besides its text.
struct Signature {
  std::array<Bounds, 3> grid{Bounds::exactly(1), Bounds::exactly(1), Bounds::exactly(1)};  ///< x, y, z.
  std::vector<ArgumentType> arguments{};                                                   ///< One a parameter.
  std::vector<std::pair<std::string, ConstantValue>> constants{};
  Element result = Element::f32;
  /// If set, the shape that the kernel was declared to return.
  std::optional<std::vector<std::uint32_t>> cell_shape{};
  /// Output 0 is RGBA bytes from `this.color`, top row first.
  bool graphical = false;
  std::optional<std::uint32_t> loop_max_iterations{};
  // These go into the `Kernel` as they are.
  bool relaxed = true;
  bool report_out_of_range = false;
  FloatStorage float_storage = FloatStorage::automatic;
  bool dense_textures = false;

  bool operator==(const Signature&) const = default;
};

struct Module;

/// A parsed kernel. It is immutable, and cheap to copy.
class Program {
 public:
  /// Throws `SourceError` for every mistake that does not depend on the signature.
  explicit Program(Sources sources);

  /// The parameters' names. A destructured one has its text.
  [[nodiscard]] std::vector<std::string> parameters() const;
  /// How many arguments a call needs; the parameters after them have default values.
  [[nodiscard]] std::size_t required_arguments() const;

  /// Gives a verified kernel in `Form::general`, or throws `SourceError`.
  /// Its inputs are the tensor arguments in order, then the tensor constants in order. Its scalars are the scalar
  /// arguments in order. Its outputs are the result, then the map's in order.
  /// A kernel that needs a size at compile time, as `new Array(a.length)` does, is refused unless that size is fixed.
  [[nodiscard]] Kernel compile(const Signature& signature) const;

  /// An error about a place in these sources, with the line and a caret.
  [[nodiscard]] SourceError error_at(Position position, const std::string& problem) const;

 private:
  std::shared_ptr<const Module> module_;
};

}  // namespace polykern::ir::js
