// Makes each short row one cell, whose components are the results of the row's cells. The grid {x, y, z} becomes
// {y, z, 1}, and each result keeps its place in the outputs. The lanes then hold points or pixels, x is a constant, and
// what a row has in common is computed once.
//
//                                                    %m = read in1[cell x]
//   emit out0.0, read in0[%y, %x] * read in1[%y]  =>  emit out0.0, read in0[cell x, 0] * %m
//                                                    emit out0.1, read in0[cell x, 1] * %m
#include "backends/cpu/schedule/lanes/tuples.hpp"

#include <algorithm>
#include <utility>

#include "ir/transform/coarsen.hpp"
#include "ir/transform/simplify/simplify.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

class RowUnroller : public Coarsener {
 public:
  using Coarsener::Coarsener;

 protected:
  void jam(const Instruction& instruction, const Members& members) override {
    if (instruction.op != Op::grid) return Coarsener::jam(instruction, members);
    const std::uint32_t axis = instruction.axis();
    const Value size =
        axis == 0 ? builder().i32(static_cast<std::int32_t>(source().grid[0].low)) : builder().grid(axis - 1);
    for (const std::size_t cell : members) replace(cell, instruction.result, size);
  }
};

}  // namespace

bool can_unroll_rows(const Kernel& kernel) {
  constexpr std::int64_t kMaxComponents = 16;
  constexpr std::int64_t kMaxInstructions = 2000;
  const Bounds width = kernel.grid[0];
  const auto fits = [&](const Output& output) { return width.high * output.components() <= kMaxComponents; };
  return width.fixed() && std::ranges::all_of(kernel.outputs, fits) &&
         width.high * static_cast<std::int64_t>(instruction_count(kernel.body)) <= kMaxInstructions;
}

Kernel unroll_rows(const Kernel& kernel) {
  Builder b(kernel);
  const auto width = static_cast<std::uint32_t>(kernel.grid[0].low);
  b.outline().grid = {kernel.grid[1], kernel.grid[2], Bounds::exactly(1)};
  for (Output& output : b.outline().outputs) output.cell_shape = {width * output.components()};
  std::vector<Cell> cells;
  cells.reserve(width);
  for (std::uint32_t x = 0; x < width; ++x) cells.push_back({{b.constant(Type::i32, x), b.cell(0), b.cell(1)}});
  for (const auto& [x, output, component, value] : RowUnroller(kernel, b, std::move(cells)).compute()) {
    b.emit(output, (static_cast<std::uint32_t>(x) * kernel.outputs[output].components()) + component, value);
  }
  // With x known, its tests fold, and a local array that it indexes can live in registers.
  return simplify(std::move(b).finish());
}

TupleLengths open_tuple_lengths(const Kernel& kernel, const HostArguments& launch) {
  TupleLengths lengths;
  if (!kernel.grid[0].fixed() && launch.grid[0] <= kLongestTuple) lengths[std::nullopt] = launch.grid[0];
  for (std::size_t input = 0; input < kernel.inputs.size(); ++input) {
    const std::vector<Bounds>& shape = kernel.inputs[input].shape;
    if (shape.size() < 2 || shape.back().fixed()) continue;
    if (const std::int64_t length = launch.inputs[input].shape.back(); length <= kLongestTuple) lengths[input] = length;
  }
  return lengths;
}

Kernel with_tuple_lengths(Kernel kernel, const TupleLengths& lengths) {
  for (const auto& [input, length] : lengths)
    (input ? kernel.inputs[*input].shape.back() : kernel.grid[0]) = Bounds::exactly(length);
  return simplify(std::move(kernel));
}

}  // namespace polykern::cpu
