// The reference interpreter: the oracle that passes and backends are held against.
#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

using Coordinates = std::array<std::int32_t, 3>;  ///< x, y, z.

struct HostInput {
  const void* data = nullptr;  ///< Written to, if the kernel changes this input.
  std::vector<std::int64_t> shape{};
};

/// One launch's values, each within what the kernel declares.
struct HostArguments {
  Coordinates grid{1, 1, 1};
  std::vector<HostInput> inputs{};
  std::vector<std::uint64_t> scalars{};  ///< As `Constant::bits`.
  /// The cells of each output of a scheduled kernel that runs several stages. If it is empty, they are the grid's.
  std::vector<std::size_t> output_cells{};
};

/// An `Op::fail`, or an access out of range under `Kernel::report_out_of_range`. `what()` says which.
class CellFailure : public std::runtime_error {
 public:
  CellFailure(const std::string& message, Position where, Coordinates which, Failure kind = Failure::mistake)
      : std::runtime_error(message), position(where), cell(which), failure(kind) {}

  Position position;
  Coordinates cell;
  Failure failure;
};

/// Runs every cell. `outputs` has room for each of the kernel's outputs. Throws `CellFailure`.
/// For a scheduled kernel it throws `InvalidKernel` at whatever a device would leave undefined: a race, a barrier or
/// a shuffle in divergent flow, a misaligned access, a result that is not put exactly once.
void interpret(const Kernel& kernel, const HostArguments& arguments, const std::vector<void*>& outputs);

struct Sample {
  double value = 0;
  /// What rounding error is measured against: for a sum of 64 terms or more, the sum of their magnitudes, and
  /// otherwise the value's own.
  double magnitude = 0;
};

/// Runs only these cells, and gives the components of output 0, if there is one, for each in turn.
/// Throws `CellFailure`.
std::vector<Sample> interpret_cells(const Kernel& kernel, const HostArguments& arguments,
                                    const std::vector<Coordinates>& cells);

/// What to tell the user about a failure.
std::string describe(Failure failure);
std::string describe(Mistake mistake);

}  // namespace polykern::ir
