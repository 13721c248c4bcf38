// Bounds the memory of an intermediate that is far larger than what comes of it. The stages from its producer to its
// last consumer run for one slab of the outermost axis at a time, and their small results are joined afterwards.
//
//   t1[n, n]  = k0(t0)                      t3[h, n] = k2(t0, 0);  t4[h] = k3(t3)
//   t2[n]     = k1(t1)              =>      t5[h, n] = k2(t0, 1);  t6[h] = k3(t5)
//                                           t2[n] = t4 and then t6
#include <algorithm>
#include <cmath>
#include <set>

#include "ir/fusion/passes.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"
#include "ir/transform/simplify/simplify.hpp"

namespace polykern::ir {
namespace {

/// Joining moves the results once more, so they must be this much smaller.
constexpr double kLeastShrinking = 4;
/// Thick slabs are whole tiles of any schedule.
constexpr std::int64_t kSlabAlignment = 128;
/// What the weakest device reads in one launch.
constexpr std::size_t kMostJoined = 8;

struct Slab {
  std::int64_t length = 0;     ///< Of the whole axis.
  std::int64_t spacing = 0;    ///< From the start of one slab to that of the next.
  std::int64_t thickness = 0;  ///< The last has less than the spacing.

  [[nodiscard]] std::int64_t count() const { return (length + spacing - 1) / spacing; }
};

/// A kernel for one slab, whose number is a further scalar. The `cut` inputs hold only that slab.
class SlabWriter : public Rewriter {
 public:
  SlabWriter(const Kernel& kernel, std::uint32_t axis, const std::vector<bool>& cut, Slab slab)
      : Rewriter(kernel), axis_(axis), cut_(cut), slab_(slab) {
    Kernel& outline = builder().outline();
    outline.grid.at(axis) = Bounds::exactly(slab.thickness);
    outline.scalars.push_back({Type::i32, numbers_of(slab)});
    for (std::size_t input = 0; input < cut.size(); ++input) {
      if (cut[input]) outline.inputs[input].shape.front() = outline.grid.at(axis);
    }
  }

  static Bounds numbers_of(Slab slab) {
    if (slab.thickness < slab.spacing) return Bounds::exactly(slab.count() - 1);
    return {0, (slab.length / slab.spacing) - 1};
  }

 protected:
  /// The sizes along the cut are fixed, so no `grid` or `length` asks for them.
  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::cell && instruction.axis() == axis_) {
      const Term number = term(builder(), builder().scalar(static_cast<std::uint32_t>(source().scalars.size())));
      const Term first = number * static_cast<double>(slab_.spacing);
      replace(instruction.result, (first + number.with(builder().cell(axis_))).value);
    } else if (instruction.op == Op::read && cut_[instruction.input()]) {
      Instruction read = remapped(instruction);
      read.operands.front() = builder().cell(axis_);
      read.set_in_range(0);
      replace(instruction.result, builder().append(std::move(read)));
    } else {
      copy(instruction);
    }
  }

 private:
  std::uint32_t axis_;
  const std::vector<bool>& cut_;
  Slab slab_;
};

/// One row that holds these rows, one after another.
Kernel joining_kernel(Element element, std::span<const std::int64_t> lengths) {
  Kernel outline{.outputs = {Output{element}}};
  std::int64_t total = 0;
  for (const std::int64_t length : lengths) {
    outline.inputs.push_back({element, {Bounds::exactly(length)}});
    total += length;
  }
  outline.grid[0] = Bounds::exactly(total);
  Builder builder(outline);
  Term place = term(builder, builder.cell(0));
  Term value = place.with(builder.constant(value_type(element), 0));
  for (std::uint32_t input = 0; const std::int64_t length : lengths) {
    value = select(place >= 0, place.with(builder.read(input++, {place.value})), value);
    place = place - static_cast<double>(length);
  }
  builder.emit(0, 0, value.value);
  return simplify(std::move(builder).finish());
}

/// The stages that are cut together.
struct SlabRun {
  std::vector<std::size_t> members{};
  std::set<TensorId> made{};
  std::vector<TensorId> results{};  ///< What they make that is needed whole.
  double largest = 0;               ///< In bytes.
};

class SlabCutter {
 public:
  SlabCutter(Program& program, const Program& fused, KernelTable& kernels)
      : program_(program), kernels_(kernels), uses_(program), stored_(Uses(fused).producer) {
    // In a test, even a small program is cut at times.
    if (program.shuffle % 4 == 1) limit_ = static_cast<double>(128 + (program.shuffle % 2039));
  }

  bool run() {
    old_ = std::exchange(program_.stages, {});
    bool any = false;
    for (std::size_t place = 0; place < old_.size(); ++place) {
      const std::optional<SlabRun> found = run_from(place);
      if (!found) {
        program_.stages.push_back(old_[place]);
        continue;
      }
      for (; place < found->members.back(); ++place) {
        if (!std::ranges::binary_search(found->members, place)) program_.stages.push_back(old_[place]);
      }
      cut(*found);
      any = true;
    }
    return any;
  }

 private:
  [[nodiscard]] bool is_large(TensorId tensor) const { return program_.most_bytes(tensor) > kMostSlabsUncut * limit_; }
  [[nodiscard]] ScalarId cut_size(const Stage& stage) const { return stage.grid.at(grid_rank(program_, stage) - 1); }

  [[nodiscard]] bool has_fixed_rows(const Stage& stage) const {
    return stage.kind == StageKind::cells && grid_rank(program_, stage) > 0 &&
           std::ranges::all_of(stage.kernel->grid, &Bounds::fixed);
  }

  /// Whether each slab of the stage needs only the same slab of what the run has made.
  bool keeps_to_its_slab(const Stage& stage, const SlabRun& run) {
    if (!has_fixed_rows(stage) || cut_size(stage) != cut_size(old_[run.members.front()])) return false;
    const auto axis = static_cast<std::uint32_t>(grid_rank(program_, stage) - 1);
    for (std::size_t input = 0; const Footprint& footprint : kernels_.facts(stage).footprints) {
      if (run.made.contains(stage.inputs[input++]) && footprint.reads > 0 && !footprint.axes.front().is_own(axis))
        return false;
    }
    return true;
  }

  std::optional<SlabRun> run_from(std::size_t first) {
    const auto is_stored_and_large = [&](TensorId id) { return stored_[id] && is_large(id); };
    if (!has_fixed_rows(old_[first]) || std::ranges::none_of(old_[first].outputs, is_stored_and_large))
      return std::nullopt;
    SlabRun run;
    std::size_t last = first;
    for (std::size_t place = first; place <= last; ++place) {
      const Stage& stage = old_[place];
      if (!stage.changed.empty()) return std::nullopt;
      if (place > first && std::ranges::none_of(stage.inputs, [&](TensorId id) { return run.made.contains(id); }))
        continue;
      run.members.push_back(place);
      if (!keeps_to_its_slab(stage, run)) return std::nullopt;
      for (const TensorId output : stage.outputs) {
        run.made.insert(output);
        run.largest = std::max(run.largest, program_.most_bytes(output));
        const bool shrinks = kLeastShrinking * program_.most_bytes(output) <= run.largest;
        if (!shrinks && !uses_.consumers[output].empty()) last = std::max(last, uses_.consumers[output].back());
      }
    }
    for (const TensorId tensor : run.made) {
      const std::vector<std::size_t>& readers = uses_.consumers[tensor];
      if (!uses_.is_output[tensor] && (readers.empty() || readers.back() <= last)) continue;
      if (kLeastShrinking * program_.most_bytes(tensor) > run.largest || elements_of(tensor) > kMaxAxis)
        return std::nullopt;
      run.results.push_back(tensor);
    }
    return run;
  }

  [[nodiscard]] std::int64_t elements_of(TensorId tensor) const {
    return std::llround(program_.most_bytes(tensor) / static_cast<double>(size_of(program_.tensors[tensor].element)));
  }

  void cut(const SlabRun& run) {
    Slab slab{.length = program_.size(cut_size(old_[run.members.front()])).low};
    const auto length = static_cast<double>(slab.length);
    slab.spacing =
        std::llround(std::ceil(length / std::ceil(length / std::max(std::floor(length * limit_ / run.largest), 1.0))));
    if (slab.spacing > kSlabAlignment) slab.spacing -= slab.spacing % kSlabAlignment;

    std::map<TensorId, std::vector<TensorId>> pieces;
    for (std::int64_t number = 0; number < slab.count(); ++number) {
      slab.thickness = std::min(slab.spacing, slab.length - (number * slab.spacing));
      const ScalarId scalar = program_.add_constant(number, SlabWriter::numbers_of(slab));
      for (const std::size_t member : run.members) add_slab_of(old_[member], slab, scalar, pieces);
    }
    for (const TensorId result : run.results) join(pieces[result], result);
  }

  void add_slab_of(const Stage& whole, Slab slab, ScalarId number, std::map<TensorId, std::vector<TensorId>>& pieces) {
    const auto axis = static_cast<std::uint32_t>(grid_rank(program_, whole) - 1);
    Stage stage{.grid = whole.grid,
                .scalars = whole.scalars,
                .softens = whole.softens,
                .names = whole.names,
                .problem = whole.problem};
    stage.grid.at(axis) = program_.fixed_size(slab.thickness);
    stage.scalars.push_back(number);
    std::vector<bool> cut;
    for (const TensorId input : whole.inputs) {
      cut.push_back(pieces.contains(input));
      stage.inputs.push_back(cut.back() ? pieces[input].back() : input);
    }
    for (const TensorId output : whole.outputs) {
      Tensor piece = program_.tensors[output];
      piece.shape.front() = stage.grid.at(axis);
      stage.outputs.push_back(pieces[output].emplace_back(program_.add_tensor(std::move(piece))));
    }
    std::vector<std::int64_t> numbers(cut.begin(), cut.end());
    numbers.insert(numbers.end(), {axis, slab.spacing, slab.thickness});
    stage.kernel = kernels_.derive(whole.kernel, "slab", std::move(numbers),
                                   [&] { return simplify(SlabWriter(*whole.kernel, axis, cut, slab).run()); });
    program_.stages.push_back(std::move(stage));
  }

  TensorId add_row(Element element, std::int64_t length) {
    return program_.add_tensor({element, {program_.fixed_size(length)}});
  }

  void join(std::vector<TensorId> rows, TensorId result) {
    const Element element = program_.tensors[result].element;
    for (TensorId& piece : rows) {
      const TensorId row = add_row(element, elements_of(piece));
      program_.stages.push_back({.kind = StageKind::reshape, .inputs = {std::exchange(piece, row)}, .outputs = {row}});
    }
    while (rows.size() > 1) {
      const std::vector<TensorId> shorter = std::exchange(rows, {});
      for (std::size_t first = 0; first < shorter.size(); first += kMostJoined)
        rows.push_back(joined(std::span(shorter).subspan(first, std::min(kMostJoined, shorter.size() - first))));
    }
    program_.stages.push_back({.kind = StageKind::reshape, .inputs = rows, .outputs = {result}});
  }

  TensorId joined(std::span<const TensorId> rows) {
    if (rows.size() == 1) return rows.front();
    const Element element = program_.tensors[rows.front()].element;
    std::vector<std::int64_t> lengths(rows.size());
    std::ranges::transform(rows, lengths.begin(), [&](TensorId row) { return elements_of(row); });
    const SharedKernel kernel =
        kernels_.derive(nullptr, name_of(element), lengths, [&] { return joining_kernel(element, lengths); });
    const TensorId all = add_row(element, kernel->grid[0].low);
    const ScalarId one = program_.fixed_size(1);
    program_.stages.push_back({.kernel = kernel,
                               .grid = {program_.tensors[all].shape.front(), one, one},
                               .inputs = {rows.begin(), rows.end()},
                               .outputs = {all},
                               .names = {"concat"}});
    return all;
  }

  Program& program_;
  KernelTable& kernels_;
  Uses uses_;
  std::vector<std::optional<std::size_t>> stored_;  ///< Set for the tensors that a launch still writes.
  std::vector<Stage> old_;
  double limit_ = kSlabBytes;
};

}  // namespace

std::optional<Program> cut_into_slabs(Program program, const Program& fused, KernelTable& kernels) {
  if (!SlabCutter(program, fused, kernels).run()) return std::nullopt;
  return program;
}

}  // namespace polykern::ir
