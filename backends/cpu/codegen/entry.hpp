// What generated code and the host agree on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "ir/verify.hpp"

namespace polykern::cpu {

/// Buffers and scratch memory start at a multiple of this.
inline constexpr std::size_t kAlignment = 64;

/// This many bytes before and after an input can be read, so that a load of a whole vector needs no mask.
inline constexpr std::size_t kPadding = 1024;

/// Borrowed memory has no padding. A load that would leave it goes to a padded copy of this many bytes from each end,
/// which is at least the widest load.
inline constexpr std::size_t kEdge = 512;
using EdgeShifts = std::array<std::uint64_t, 2>;

/// Runs a rectangle of cells, which is not empty. `y_begin` is a multiple of the loop nest's rows, and unless it is
/// ragged, `x_begin` is one of its step. The result has bit n set if a cell ran into the `ir::Failure` n.
using Entry = std::uint32_t (*)(const std::uint64_t* arguments, std::byte* scratch, std::int32_t x_begin,
                                std::int32_t x_end, std::int32_t y_begin, std::int32_t y_end, std::int32_t z);

/// The symbols of a program's routines: each one's `Entry`, and a 64-bit count of the scratch bytes that it needs.
inline std::string entry_name(std::size_t routine) { return "polykern_cells" + std::to_string(routine); }
inline std::string scratch_name(std::size_t routine) { return "polykern_scratch" + std::to_string(routine); }

/// The place of each of a launch's values among the words of `arguments`.
class ArgumentLayout {
 public:
  explicit ArgumentLayout(const ir::Kernel& kernel)
      : scalars_(input_address(kernel.inputs.size())),
        outputs_(scalars_ + kernel.scalars.size()),
        size_(outputs_ + kernel.outputs.size()) {}

  static std::size_t grid(std::size_t axis) { return axis; }
  /// 1 if the outputs are to bypass the cache. The caller then needs a fence before another thread reads them.
  static std::size_t streams() { return 3; }
  /// The address of the words that `ReadAheadLayout` describes, for a loop nest that reads ahead.
  static std::size_t read_ahead() { return 4; }
  static std::size_t input_address(std::size_t input) { return 5 + (input * (5 + ir::kMaxInputRank)); }
  static std::size_t input_count(std::size_t input) { return input_address(input) + 1; }
  /// The bytes from the input's start (0) or end (1) to the copy of that edge; 0 for an input with padding.
  static std::size_t input_edge(std::size_t input, std::size_t end) { return input_address(input) + 2 + end; }
  /// 1 if no other thread uses the elements that this one changes, so that its atomics need no lock.
  static std::size_t input_exclusive(std::size_t input) { return input_address(input) + 4; }
  static std::size_t input_length(std::size_t input, std::size_t axis) { return input_address(input) + 5 + axis; }
  [[nodiscard]] std::size_t output_address(std::size_t output) const { return outputs_ + output; }
  [[nodiscard]] std::size_t scalar(std::size_t index) const { return scalars_ + index; }
  /// Of an input's window, in a kernel with so many windows that has been through `read_through_windows`.
  [[nodiscard]] std::size_t origin(std::size_t input, std::size_t windows) const {
    return outputs_ - (3 * (windows - input));
  }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::size_t scalars_;
  std::size_t outputs_;
  std::size_t size_;
};

/// A list of the addresses of cache lines, which routines prefetch bit by bit as they work.
struct ReadAheadLayout {
  static constexpr std::size_t kCursor = 0;  ///< The next line's number, with `kFractionBits`. Routines advance it.
  static constexpr std::size_t kLast = 1;    ///< The last line's number.
  static constexpr std::size_t kShift = 2;   ///< What is added to each address.
  static constexpr std::size_t kLines = 3;   ///< The addresses, and then `kMostAtOnce` spare ones.
  static constexpr unsigned kFractionBits = 8;
  static constexpr std::size_t kMostAtOnce = 6;
};

/// What generated code calls for the rare operands that its own formula does not cover. `values` holds a vector of
/// `lanes` floats for each operand. In each lane that `chosen` has a bit for, the first one is replaced by the result.
void evaluate_lanes(std::uint32_t op, std::uint32_t type, std::uint32_t lanes, std::uint32_t chosen, std::byte* values);
inline constexpr const char* kEvaluateName = "polykern_evaluate_lanes";

}  // namespace polykern::cpu
