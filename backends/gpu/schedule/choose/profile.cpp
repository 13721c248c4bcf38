#include "backends/gpu/schedule/choose/profile.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>

#include "backends/gpu/schedule/passes/interior.hpp"
#include "backends/gpu/schedule/passes/shared_tiles.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/features.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/split_reduction.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// For a loop whose length depends on the data.
constexpr double kUnknownIterations = 32;

/// A size that is given at launch is taken to be large, since that is when the schedule matters.
double typical(Bounds size, double usual = 2048, double large = 0x1p20) {
  constexpr std::int64_t kSmall = 1 << 15;
  return std::clamp(size.high > kSmall ? large : usual, static_cast<double>(size.low), static_cast<double>(size.high));
}

class Profiler {
 public:
  Profiler(const Kernel& kernel, KernelProfile& profile) : kernel_(kernel), patterns_(kernel), profile_(profile) {}

  void run() {
    profile_.work = total_cost(
        kernel_.body, [&](const Instruction& instruction, double inside) { return work_of(instruction, inside); });
    const std::vector<const Instruction*> reads = reads_in(kernel_.body);
    walk(kernel_.body, [&](const Instruction& instruction) {
      profile_.length += cost_of(instruction);
      if (instruction.is(Trait::loop)) note_flow(instruction);
    });
    profile_.width = width_along_x(reads);
    for (std::uint32_t axis = 0; axis < 3; ++axis)
      profile_.shares[axis] = profile_.grid[axis] > 1 && shares(reads, axis);
    profile_.transposed = static_cast<std::uint32_t>(transposable_reads(patterns_).size());
    profile_.vector_cells = std::ranges::any_of(reads, [&](const Instruction* read) {
      const Stride stride = patterns_.along_axis(*read, 0);
      return stride.dense() && stride.elements > 1;
    });
    if (heaviest_ != nullptr) describe_loop(*heaviest_, profile_.loop);
  }

 private:
  void note_flow(const Instruction& loop) {
    const Axes first = axis_bit(profile_.first_axis);
    profile_.diverges = profile_.diverges || (patterns_.flow_within(loop) & first) != 0;
    for (const Instruction* read : reads_in(loop.regions[0])) {
      if ((patterns_.axes(read->result) & first) != 0) profile_.reads_in_loops = true;
    }
  }

  double work_of(const Instruction& instruction, double inside) {
    const double iterations = iterations_of(instruction);
    const double work = cost_of(instruction) + iterations * inside;
    if (instruction.is(Trait::loop) && !has_loops(instruction.regions[0]))
      profile_.innermost = std::max(profile_.innermost, work / iterations);
    if (instruction.op == Op::for_) note_if_heaviest(instruction, work * runs_of(instruction));
    return work;
  }

  /// A loop around the heaviest takes its place, unless the inner one has reads to cache.
  void note_if_heaviest(const Instruction& loop, double work) {
    if (work <= most_work_) return;
    if (heaviest_ != nullptr && patterns_.encloses(loop, *heaviest_) && !cacheable_reads(patterns_, *heaviest_).empty())
      return;
    heaviest_ = &loop;
    most_work_ = work;
  }

  /// How often a cell comes to an instruction.
  [[nodiscard]] double runs_of(const Instruction& instruction) const {
    const Instruction* around = patterns_.parent(instruction);
    return around != nullptr ? runs_of(*around) * iterations_of(*around) : 1;
  }

  [[nodiscard]] Affine span_of(const Instruction& loop) const {
    return patterns_.forms().of(loop.operands[1]).plus(patterns_.forms().of(loop.operands[0]), -1);
  }

  /// For a loop over one of the rows that share a list, as in a sparse matrix, whose start is read from a table.
  [[nodiscard]] std::optional<double> mean_row_length(const Instruction& loop) const {
    const Instruction& start = patterns_.definition(loop.operands[0]);
    if (start.op != Op::read) return std::nullopt;
    double rows = 1;
    for (const Bounds axis : kernel_.inputs[start.input()].shape) rows *= typical(axis);
    for (const Instruction* read : reads_in(loop.regions[0])) {
      if (!read->operands.empty() && read->operands[0] == loop.result)
        return std::max(typical(kernel_.inputs[read->input()].shape[0]) / rows, 1.0);
    }
    return std::nullopt;
  }

  [[nodiscard]] double iterations_of(const Instruction& loop) const {
    if (loop.op != Op::for_) return loop.op == Op::loop ? kUnknownIterations : 1;
    const Affine span = span_of(loop);
    auto distance = static_cast<double>(span.constant);
    for (const auto& [id, factor] : span.terms) {
      const Instruction& atom = patterns_.definition({.id = id});
      double value = 0;
      switch (atom.op) {
        case Op::cell: value = profile_.grid[atom.axis()] / 2; break;
        case Op::grid: value = profile_.grid[atom.axis()]; break;
        case Op::length: value = typical(kernel_.inputs[atom.input()].shape[atom.axis()]); break;
        case Op::scalar: value = typical(kernel_.scalars[atom.scalar()].bounds); break;
        default: return mean_row_length(loop).value_or(kUnknownIterations);
      }
      distance += static_cast<double>(factor) * value;
    }
    double iterations = std::max(1.0, distance / static_cast<double>(loop.step()));
    if (span.terms.empty()) return iterations;
    // A loop seldom runs past the end of what it reads.
    for (const Instruction* read : reads_in(loop.regions[0])) {
      for (std::size_t axis = 0; axis < read->operands.size(); ++axis) {
        if (read->operands[axis] != loop.result) continue;
        iterations =
            std::min(iterations, std::max(1.0, static_cast<double>(kernel_.inputs[read->input()].shape[axis].high)));
      }
    }
    return iterations;
  }

  void describe_loop(const Instruction& loop, LoopProfile& profile) const {
    profile.iterations = iterations_of(loop);
    profile.iterations_known = span_of(loop).terms.empty();
    profile.work = most_work_;
    profile.join_bytes = join_bytes();
    profile.spreadable = std::ranges::count(reduction_loops(kernel_), &loop) > 0;
    profile.splittable = profile.spreadable && splittable_loop(kernel_) == &loop;
    const std::vector<const Instruction*> cached = cacheable_reads(patterns_, loop);
    for (const Instruction* read : cached) {
      const std::uint32_t axis = (patterns_.axes(read->result) & kAlongX) != 0 ? 0 : 1;
      ++profile.cacheable[axis];
      if (runs_downward(patterns_, *read, loop, axis)) ++profile.downward[axis];
      // With borders, a read may be free of checks only in the interior, which shared tiles rule out.
      const std::uint32_t width =
          std::max(patterns_.width_along_axis(*read, axis), patterns_.width_along_loop(*read, loop));
      profile.caches_wide = profile.caches_wide && width == 4 && !profile_.has_borders;
      if (size_of(read->result.type) == 8) profile.element_bytes = 8;
    }
    std::set<std::uint32_t> variables;
    bool extremes = false;
    walk(loop.regions[0], [&](const Instruction& instruction) {
      if (instruction.op == Op::store && patterns_.parent(instruction) == &loop) variables.insert(instruction.slot());
      if (instruction.result && (~patterns_.axes(instruction.result) & (kAlongX | kAlongY)) == 0) {
        profile.pair_work += cost_of(instruction);
      } else if (instruction.op != Op::read) {
        profile.index_work += cost_of(instruction);
      }
      // A running minimum keeps a second variable for NaN.
      if ((instruction.op == Op::min || instruction.op == Op::max) && is_float(instruction.result.type))
        extremes = true;
      if (instruction.op == Op::read && patterns_.varies_in(loop, instruction.result))
        describe_read(instruction, loop, profile);
    });
    profile.variables = static_cast<std::uint32_t>(variables.size()) + (extremes ? 1 : 0);
  }

  [[nodiscard]] std::uint32_t join_bytes() const {
    std::size_t bytes = 0;
    for (const Instruction* loop : reduction_loops(kernel_)) {
      const LoopReductions found = *reductions_of(kernel_, *loop);
      for (const std::uint32_t slot : found.variables()) bytes += size_of(kernel_.slots[slot].type);
      bytes += found.searches.size() * size_of(Type::u32);
    }
    return static_cast<std::uint32_t>(bytes);
  }

  void describe_read(const Instruction& read, const Instruction& loop, LoopProfile& profile) const {
    const Axes axes = patterns_.axes(read.result);
    // Where rows of cells are very short, 32 neighbours span several.
    const bool spans_rows = profile_.grid[0] < 8 && (axes & kAlongX) == 0;
    const std::uint32_t first = std::max(profile_.first_axis, spans_rows ? 1U : 0U);
    const bool alone = profile_.cells() == 1;
    bool own = true;
    for (std::uint32_t axis = 0; axis < 3; ++axis)
      own = own && (profile_.grid[axis] == 1 || (axes & axis_bit(axis)) != 0);
    profile.streams = profile.streams || own;
    const bool apart = (axes & axis_bit(first)) != 0 && !patterns_.along_axis(read, first).dense();
    if ((alone || apart) && patterns_.along_loop(read, loop).dense()) {
      profile.row_width = std::max(profile.row_width, patterns_.width_along_loop(read, loop));
    }
  }

  /// Rows must start aligned, in the output and in each input that is read along them.
  [[nodiscard]] std::uint32_t width_along_x(const std::vector<const Instruction*>& reads) const {
    std::int64_t width = 4;
    if (profile_.cells() > profile_.grid[0]) width = kernel_.grid[0].fixed() ? std::gcd(width, kernel_.grid[0].low) : 1;
    for (const Instruction* read : reads) {
      const Stride stride = patterns_.along_axis(*read, 0);
      if (!stride.dense()) continue;
      // A cell that is a vector already makes part of a wide access.
      width = std::min(width, 4 / std::gcd(stride.elements, 4));
      std::optional<Affine> offset = patterns_.offset(*read);
      if (!offset) return 1;
      // Unrolling aligns a counter that moves along the row.
      std::erase_if(offset->terms, [&](const auto& entry) {
        const Instruction& atom = patterns_.definition({.id = entry.first});
        return (atom.op == Op::cell && atom.axis() == 0) || (atom.op == Op::for_ && std::abs(entry.second) == 1);
      });
      width = std::min(width, patterns_.forms().alignment(*offset));
    }
    return static_cast<std::uint32_t>(width);
  }

  [[nodiscard]] bool shares(const std::vector<const Instruction*>& reads, std::uint32_t axis) const {
    using Place = std::vector<std::pair<std::map<std::uint32_t, std::int64_t>, std::int64_t>>;
    const auto place_of = [&](const Instruction& read, std::int64_t cells_further) {
      Place place{{{}, read.input()}};
      for (const Value index : read.operands) {
        const Affine& form = patterns_.forms().of(index);
        place.emplace_back(form.terms, form.constant);
        for (const auto& [id, factor] : form.terms) {
          const Instruction& atom = patterns_.definition({.id = id});
          if (atom.op == Op::cell && atom.axis() == axis) place.back().second += factor * cells_further;
        }
      }
      return place;
    };
    std::set<Place> places;
    for (const Instruction* read : reads) places.insert(place_of(*read, 0));
    return std::ranges::any_of(reads, [&](const Instruction* read) {
      const Axes axes = patterns_.axes(read->result);
      if ((axes & axis_bit(axis)) == 0) return axes != 0 || axis == profile_.first_axis;
      const Place next = place_of(*read, 1);
      return next != place_of(*read, 0) && places.contains(next);
    });
  }

  const Kernel& kernel_;
  AccessPatterns patterns_;
  KernelProfile& profile_;
  const Instruction* heaviest_ = nullptr;
  double most_work_ = 0;
};

/// Takes it that no number is NaN, so that code which mends one does not count.
class WithoutRareLoops : public Rewriter {
 public:
  explicit WithoutRareLoops(const Kernel& kernel) : Rewriter(kernel), definitions_(definitions(kernel)) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op != Op::if_ || !has_loops(instruction.regions[0])) return copy(instruction);
    if (!tests_for_nan(*definitions_[instruction.operands[0].id])) return copy(instruction);
    rewrite_region(instruction.regions[1]);
  }

 private:
  std::vector<const Instruction*> definitions_;
};

}  // namespace

double cost_of(const Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::constant || (instruction.names(Names::slot) && instruction.index_count() == 0)) return 0;
  if (op == Op::exp || op == Op::log || op == Op::rsqrt) return 3;
  if (instruction.is(Trait::transcendental)) return op == Op::pow ? 100 : 30;
  if (op == Op::div || op == Op::rem || op == Op::sqrt) return 10;
  if (!is_float(instruction.result.type)) return 1;
  // Most products fuse with a sum.
  if (op == Op::mul) return 0.25;
  return op == Op::min || op == Op::max ? 2 : 1;
}

KernelProfile profile_of(const Kernel& kernel) {
  KernelProfile profile;
  const bool is_line = kernel.grid[1].high == 1 && kernel.grid[2].high == 1;
  profile.grid = {typical(kernel.grid[0], is_line ? 16384 : 2048, has_loops(kernel.body) ? 0x1p17 : 0x1p22),
                  typical(kernel.grid[1]), typical(kernel.grid[2], 16)};
  while (profile.first_axis < 2 && profile.grid[profile.first_axis] == 1) ++profile.first_axis;
  profile.has_arrays = features_of(kernel).local_bytes > 0;
  profile.wide_results = kernel.grid[0].fixed() && kernel.grid[0].low % 4 == 0;
  const Kernel usual = WithoutRareLoops(kernel).run();
  const Interior interior(usual);
  profile.has_borders = !interior.is_everywhere();
  Profiler(interior.kernel(), profile).run();
  return profile;
}

}  // namespace polykern::gpu
