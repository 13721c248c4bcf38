#include "tools/measure/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <random>

namespace polykern::tools {
namespace {

using Grid = std::array<std::size_t, Shape::kMaxRank>;

constexpr std::size_t kBatch = 128;
constexpr std::size_t kMostCells = 16 * kBatch;
/// The interpreter can take a tenth of a second for one cell of a large benchmark.
constexpr std::chrono::seconds kTimeBudget{3};

/// The first eight are the corners. After them, every other one lies on an edge, and the edges alternate.
Kernel::Cell pick_cell(const Grid& grid, std::size_t number, std::mt19937& generator) {
  Grid place{};
  std::vector<std::size_t> long_axes;
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    place[axis] = number < 8 ? ((number >> axis) & 1) * (grid[axis] - 1) : generator() % grid[axis];
    if (grid[axis] > 1) long_axes.push_back(axis);
  }
  if (number >= 8 && number % 2 == 0 && !long_axes.empty()) {
    const std::size_t axis = long_axes[number / 4 % long_axes.size()];
    // A line has only two edge cells, so there the cells near its ends stand in.
    const std::size_t depth = long_axes.size() == 1 ? place[axis] % 64 : 0;
    place[axis] = number % 4 == 0 ? depth : grid[axis] - 1 - depth;
  }
  const auto at = [&](std::size_t axis) { return static_cast<std::int32_t>(place[axis]); };
  return {at(0), at(1), at(2), at(3), at(4)};
}

std::size_t index_of(const Grid& grid, const Kernel::Cell& cell) {
  std::size_t index = 0;
  for (std::size_t axis = grid.size(); const std::int32_t place : {cell.v, cell.w, cell.z, cell.y, cell.x})
    index = (index * grid[--axis]) + static_cast<std::size_t>(place);
  return index;
}

bool agrees(double got, const Kernel::Sample& want) {
  if (std::isnan(want.value)) return std::isnan(got);
  if (std::isinf(want.value)) return got == want.value;
  return std::abs(got - want.value) <= 1e-4 * std::max(1.0, want.magnitude);
}

/// Moves each fraction by a few units in its last place, up or down at random.
std::vector<Argument> perturbed(const Device& device, std::span<const Operand> operands, float direction) {
  std::mt19937 generator;  // NOLINT(bugprone-random-generator-seed): a check must repeat.
  const auto perturb = [&](float& number) { number *= 1 + (generator() % 2 == 0 ? direction : -direction) * 0x1p-21F; };
  std::vector<Operand> moved(operands.begin(), operands.end());
  for (Operand& operand : moved) {
    if (auto* const fraction = std::get_if<float>(&operand)) perturb(*fraction);
    if (auto* const tensor = std::get_if<Tensor>(&operand)) {
      std::vector<float> numbers = tensor->to_vector<float>();
      std::ranges::for_each(numbers, perturb);
      *tensor = device.tensor(numbers, tensor->shape());
    }
  }
  return to_arguments(moved);
}

/// Whether rounding could explain these cells: the interpreter's own answer for one of them jumps when the arguments
/// move by no more than rounding would move them. With no argument to move, that cannot be ruled out.
bool depends_on_rounding(const Device& device, const Kernel& kernel, std::span<const Operand> operands,
                         std::span<const Kernel::Cell> cells) {
  if (std::ranges::all_of(operands, [](const Operand& operand) { return std::holds_alternative<Argument>(operand); })) {
    return true;
  }
  const std::vector<Kernel::Sample> exact = kernel.sample(to_arguments(operands), cells);
  return std::ranges::any_of(std::array{1.0F, -1.0F}, [&](float direction) {
    const std::vector<Kernel::Sample> moved = kernel.sample(perturbed(device, operands, direction), cells);
    return !std::ranges::equal(moved, exact, agrees, &Kernel::Sample::value);
  });
}

}  // namespace

std::vector<Argument> to_arguments(std::span<const Operand> operands) {
  std::vector<Argument> arguments;
  for (const Operand& operand : operands) {
    arguments.push_back(std::visit([](const auto& value) { return Argument(value); }, operand));
  }
  return arguments;
}

Check check_result(const Device& device, const Kernel& kernel, const Output& output, std::span<const Operand> operands,
                   const Tensor& result) {
  const auto size = [](std::optional<std::int64_t> axis) { return static_cast<std::size_t>(axis.value_or(1)); };
  const Grid grid{size(output.x), size(output.y), size(output.z), size(output.w), size(output.v)};
  const std::vector<Argument> arguments = to_arguments(operands);
  const std::vector<float> numbers = result.to_vector<float>();
  const auto deadline = std::chrono::steady_clock::now() + kTimeBudget;

  Check check;
  std::mt19937 generator;  // NOLINT(bugprone-random-generator-seed): a check must repeat.
  std::vector<Kernel::Cell> wrong_cells;
  do {
    std::array<Kernel::Cell, kBatch> cells{};
    for (Kernel::Cell& cell : cells) cell = pick_cell(grid, check.sampled++, generator);
    const std::vector<Kernel::Sample> samples = kernel.sample(arguments, cells);
    const std::size_t components = samples.size() / kBatch;
    if (numbers.size() != grid[0] * grid[1] * grid[2] * grid[3] * grid[4] * components) {
      return {.first_wrong = "the result has the wrong shape, " + to_string(result.shape())};
    }
    for (std::size_t index = 0; index < kBatch; ++index) {
      const Kernel::Cell& cell = cells[index];
      const auto computed = std::span(numbers).subspan(index_of(grid, cell) * components, components);
      const auto [got, want] =
          std::ranges::mismatch(computed, std::span(samples).subspan(index * components, components), agrees);
      if (got == computed.end()) continue;
      if (wrong_cells.empty()) {
        const std::string outer = output.w ? fmt::format(", w = {}, v = {}", cell.w, cell.v) : "";
        check.first_wrong = fmt::format("at x = {}, y = {}, z = {}{} it gave {}, expected {}", cell.x, cell.y, cell.z,
                                        outer, *got, want->value);
      }
      wrong_cells.push_back(cell);
    }
  } while (check.sampled < kMostCells && std::chrono::steady_clock::now() < deadline);

  check.wrong = wrong_cells.size();
  check.passed = check.wrong == 0 ||
                 (check.wrong * 100 <= check.sampled && depends_on_rounding(device, kernel, operands, wrong_cells));
  return check;
}

}  // namespace polykern::tools
