// Computes the costly values that depend on x alone once for all rows, in a table. An FFT's twiddle factors are such.
//
//   t1[n, m] = emit (mul (read t0[y, x]), (cos x))      =>      t2[1, m] = emit (cos x)
//                                                               t1[n, m] = emit (mul (read t0[y, x]), (read t2[0, x]))
#include <algorithm>
#include <iterator>

#include "ir/analysis/dependence.hpp"
#include "ir/analysis/recomputable.hpp"
#include "ir/fusion/passes.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"
#include "ir/transform/recompute.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::ir {
namespace {

/// Below these, the table's launch costs more than it saves.
constexpr double kFewestTabulatedCells = 1 << 19;
constexpr double kFewestTabulatedRows = 32;
/// Each cell of a table computes all its values, and keeps one.
constexpr std::size_t kMostTabulatedValues = 8;

using Slice = std::vector<const Instruction*>;

/// For each such value, what computes it. None reads a tensor, so the table can be made before any other stage.
std::vector<Slice> column_values(const Kernel& kernel) {
  const Dependence dependence(kernel);
  const Recomputable recomputable(kernel);
  const auto needs_more = [](const Instruction* step) {
    return step->names(Names::input) || (step->names(Names::axis) && step->axis() > 0);
  };
  std::vector<Slice> slices;
  for (const Instruction& instruction : kernel.body) {
    if (!instruction.is(Trait::transcendental) || instruction.result.type != Type::f32 ||
        dependence.axes(instruction.result) != kAlongX) {
      continue;
    }
    Slice slice = recomputable.slice(instruction.result);
    if (!slice.empty() && std::ranges::none_of(slice, needs_more) && slices.size() < kMostTabulatedValues)
      slices.push_back(std::move(slice));
  }
  return slices;
}

Kernel table_kernel(const Kernel& kernel, const std::vector<Slice>& slices) {
  Builder builder({.grid = {kernel.grid[0], Bounds::exactly(std::ssize(slices)), Bounds::exactly(1)},
                   .scalars = kernel.scalars,
                   .outputs = {Output{}},
                   .relaxed = kernel.relaxed});
  Value chosen = builder.f32(0);
  for (double row = 0; const Slice& slice : slices) {
    const Value value = recompute(builder, slice, [](const Instruction&) { return Value{}; });
    chosen = builder.select(equal(term(builder, builder.cell(1)), row++).value, value, chosen);
  }
  builder.emit(0, 0, chosen);
  return remove_dead(std::move(builder).finish());
}

class TableReader : public Rewriter {
 public:
  TableReader(const Kernel& kernel, const std::vector<Slice>& slices) : Rewriter(kernel), slices_(slices) {
    builder().outline().inputs.push_back({Element::f32, {Bounds::exactly(std::ssize(slices)), kernel.grid[0]}});
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    const auto row = std::ranges::find(slices_, &instruction, [](const Slice& slice) { return slice.back(); });
    if (row == slices_.end()) return copy(instruction);
    const std::vector indices{builder().i32(static_cast<std::int32_t>(row - slices_.begin())), column(*row)};
    const auto table = static_cast<std::uint32_t>(source().inputs.size());
    replace(instruction.result, builder().read(table, indices, Indices::in_range));
  }

 private:
  /// A value that depends on only some of the bits of x is read where the others are 0, so that less of the table must
  /// stay in the cache.
  Value column(const Slice& slice) {
    const auto is_x = [&](Value value) { return mapped(value) == builder().cell(0); };
    std::vector<const Instruction*> users;
    std::ranges::copy_if(slice, std::back_inserter(users),
                         [&](const Instruction* step) { return std::ranges::any_of(step->operands, is_x); });
    const bool masks =
        users.size() == 1 && users[0]->op == Op::bit_and && builder().constant_of(mapped(users[0]->operands[1]));
    return masks ? mapped(users[0]->result) : builder().cell(0);
  }

  const std::vector<Slice>& slices_;
};

bool has_many_rows(const Kernel& kernel) {
  const double rows = static_cast<double>(kernel.grid[1].high) * static_cast<double>(kernel.grid[2].high);
  return rows >= kFewestTabulatedRows && rows * static_cast<double>(kernel.grid[0].high) >= kFewestTabulatedCells;
}

}  // namespace

Program tabulate_columns(Program program, const FusionTarget& target, KernelTable& kernels) {
  std::map<SharedKernel, std::vector<Slice>> found;
  std::vector<Stage> tables;
  for (Stage& stage : program.stages) {
    if (stage.kind != StageKind::cells || !kernels.facts(stage).transcendental ||
        stage.inputs.size() + stage.outputs.size() >= target.tensors ||
        (program.shuffle == 0 && !has_many_rows(*stage.kernel))) {
      continue;
    }
    const SharedKernel old = stage.kernel;
    const auto [entry, fresh] = found.try_emplace(old);
    if (fresh) entry->second = column_values(*old);
    const std::vector<Slice>& slices = entry->second;
    if (slices.empty()) continue;

    const ScalarId rows = program.fixed_size(std::ssize(slices));
    const TensorId table = program.add_tensor({Element::f32, {rows, stage.grid[0]}});
    tables.push_back({.kernel = kernels.derive(old, "table", {}, [&] { return table_kernel(*old, slices); }),
                      .grid = {stage.grid[0], rows, program.fixed_size(1)},
                      .scalars = stage.scalars,
                      .outputs = {table},
                      .softens = stage.softens,
                      .names = stage.names});
    stage.kernel = kernels.derive(old, "read table", {}, [&] { return remove_dead(TableReader(*old, slices).run()); });
    stage.inputs.push_back(table);
    stage.origin.reset();
  }
  program.stages.insert(program.stages.begin(), tables.begin(), tables.end());
  return program;
}

}  // namespace polykern::ir
