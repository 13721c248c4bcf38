// All that a front end needs, besides the kernel itself, to make a cell kernel.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

struct TensorType {
  Input input{};
  /// u8 of shape [rows, columns, 4] or [images, rows, columns, 4], top row first. The kernel sees components in 0..1,
  /// and row 0 at the bottom.
  bool image = false;
  bool writable = false;

  bool operator==(const TensorType&) const = default;
};

/// A scalar is a boolean, an f32 or f64 fraction, or a whole number: i32, u32, or i64 within 2^53, with its bounds.
using ArgumentType = std::variant<Scalar, TensorType>;

/// Numbers and booleans are compiled in.
using ConstantValue = std::variant<double, bool, TensorType>;

struct Signature {
  std::array<Bounds, 3> grid{Bounds::exactly(1), Bounds::exactly(1), Bounds::exactly(1)};  ///< x, y, z.
  std::vector<ArgumentType> arguments{};                                                   ///< One a parameter.
  /// An output of more than three axes has all but the last two folded into z. These are their sizes, without the
  /// outermost one. Each is an i32 scalar of the kernel, after those of the arguments.
  std::vector<Bounds> folded{};
  std::vector<std::pair<std::string, ConstantValue>> constants{};
  /// If none is declared, it is the type of fractions, or a wider one where that would round a whole number.
  std::optional<Element> result{};
  /// The result is u8: 1 for what is true as a condition, and otherwise 0.
  bool boolean_result = false;
  /// If set, the shape that the kernel was declared to return.
  std::optional<std::vector<std::uint32_t>> cell_shape{};
  /// Output 0 is RGBA bytes from `this.color`, top row first.
  bool graphical = false;
  std::optional<std::uint32_t> loop_max_iterations{};
  /// A native function that has a portable body is replaced by that.
  bool portable = false;
  /// Fractions are f64, in place of f32.
  bool doubles = false;
  // These go into the `Kernel` as they are.
  bool relaxed = true;
  bool report_out_of_range = false;
  FloatStorage float_storage = FloatStorage::automatic;
  bool dense_textures = false;

  /// A kernel without a body or parameters, with this grid and these flags.
  [[nodiscard]] Kernel outline() const {
    return {.grid = grid,
            .relaxed = relaxed,
            .report_out_of_range = report_out_of_range,
            .float_storage = float_storage,
            .dense_textures = dense_textures,
            .doubles = doubles};
  }

  bool operator==(const Signature&) const = default;
};

}  // namespace polykern::ir
