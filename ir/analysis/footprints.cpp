#include "ir/analysis/footprints.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_map>

#include "ir/analysis/affine.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/analysis/dependence.hpp"
#include "ir/analysis/ranges.hpp"

namespace polykern::ir {
namespace {

/// For a loop whose length depends on the data.
constexpr double kGuessedIterations = 32;

/// The values `scale * cell + low` to `scale * cell + high`. Doubles cannot overflow, and are exact as far as i32 goes.
struct Reach {
  std::uint32_t axis = 0;
  double scale = 0;
  double low = 0;
  double high = 0;
};

class FootprintFinder {
 public:
  explicit FootprintFinder(const Kernel& kernel)
      : kernel_(kernel), forms_(kernel), ranges_(kernel), dependence_(kernel), found_(kernel.inputs.size()) {}

  std::vector<Footprint> run() && {
    for (std::size_t input = 0; input < found_.size(); ++input)
      found_[input].axes.resize(kernel_.inputs[input].shape.size());
    visit(kernel_.body, 1);
    return std::move(found_);
  }

 private:
  void visit(const Region& region, double runs) {
    for (const Instruction& instruction : region) {
      if (instruction.op == Op::read) add(instruction, runs);
      if (instruction.result.type == Type::i32 && forms_.of(instruction.result).factor(instruction.result.id) != 0)
        atoms_[instruction.result.id] = reach_of_atom(instruction);
      double iterations = instruction.is(Trait::loop) ? iteration_bound(instruction, ranges_) : 1;
      if (std::isinf(iterations)) iterations = kGuessedIterations;
      for (const Region& nested : instruction.regions) visit(nested, runs * iterations);
    }
  }

  void add(const Instruction& read, double runs) {
    Footprint& footprint = found_[read.input()];
    for (std::size_t axis = 0; axis < read.operands.size(); ++axis) {
      const AxisFootprint own = of_index(read.operands[axis], kernel_.inputs[read.input()].shape[axis]);
      footprint.axes[axis] = footprint.reads == 0 ? own : joined(footprint.axes[axis], own);
    }
    ++footprint.reads;
    footprint.elements += runs;
  }

  [[nodiscard]] AxisFootprint of_index(Value index, Bounds length) const {
    const Reach reach = reach_of(index);
    const bool spans_axis = reach.high > reach.low && reach.high - reach.low + 1 >= static_cast<double>(length.high);
    if (!spans_axis) {
      const auto whole = [](double number) { return static_cast<std::int64_t>(number); };
      return {.axis = reach.axis, .scale = whole(reach.scale), .offset = {whole(reach.low), whole(reach.high)}};
    }
    return {.kind = dependence_.axes(index) == 0 ? AxisFootprint::Kind::whole : AxisFootprint::Kind::unknown};
  }

  static AxisFootprint joined(AxisFootprint one, const AxisFootprint& other) {
    using Kind = AxisFootprint::Kind;
    if (one.kind == Kind::affine && other.kind == Kind::affine && one.axis == other.axis && one.scale == other.scale) {
      one.offset = {std::min(one.offset.low, other.offset.low), std::max(one.offset.high, other.offset.high)};
      return one;
    }
    const bool differs = one.kind == Kind::unknown || other.kind == Kind::unknown || one.scale != 0 || other.scale != 0;
    return {.kind = differs ? Kind::unknown : Kind::whole};
  }

  [[nodiscard]] Reach range_of(Value value) const {
    const Bounds bounds = ranges_.of(value);
    return {.low = static_cast<double>(bounds.low), .high = static_cast<double>(bounds.high)};
  }

  /// The same values, as a distance from another multiple of a coordinate.
  [[nodiscard]] Reach measured_like(Reach reach, const Reach& other) const {
    const auto absorb = [&](std::uint32_t axis, double scale) {
      const double farthest = scale * static_cast<double>(kernel_.grid[axis].high - 1);
      reach.low += std::min(farthest, 0.0);
      reach.high += std::max(farthest, 0.0);
    };
    if (reach.axis == other.axis) {
      absorb(reach.axis, reach.scale - other.scale);
    } else {
      absorb(reach.axis, reach.scale);
      absorb(other.axis, -other.scale);
    }
    return {other.axis, other.scale, reach.low, reach.high};
  }

  [[nodiscard]] Reach reach_of(Value value) const {
    const Affine& form = forms_.of(value);
    Reach sum{.low = static_cast<double>(form.constant), .high = static_cast<double>(form.constant)};
    for (const auto& [id, multiple] : form.terms) {
      const auto atom = atoms_.find(id);
      if (atom == atoms_.end()) return range_of(value);
      Reach term = atom->second;
      if (sum.scale != 0 && term.axis != sum.axis) term = measured_like(term, {});
      const auto factor = static_cast<double>(multiple);
      if (term.scale != 0) sum.axis = term.axis;
      sum.scale += factor * term.scale;
      sum.low += factor * (factor > 0 ? term.low : term.high);
      sum.high += factor * (factor > 0 ? term.high : term.low);
    }
    if (sum.scale == 0) sum.axis = 0;
    // A form equals its value only modulo 2^32.
    const Reach all = measured_like(sum, {});
    return all.low >= INT32_MIN && all.high <= INT32_MAX ? sum : range_of(value);
  }

  [[nodiscard]] Reach reach_of_atom(const Instruction& atom) const {
    const std::vector<Value>& operands = atom.operands;
    if (atom.op == Op::cell) return {.axis = atom.axis(), .scale = 1};
    if (atom.op != Op::min && atom.op != Op::max && atom.op != Op::select && atom.op != Op::for_)
      return range_of(atom.result);

    Reach first = reach_of(operands[operands.size() - 2]);
    Reach second = reach_of(operands.back());
    if (first.scale == 0 && second.scale == 0) return range_of(atom.result);
    const Reach measure = first.scale != 0 ? first : second;
    first = measured_like(first, measure);
    second = measured_like(second, measure);
    const auto between = [&](double low, double high) { return Reach{measure.axis, measure.scale, low, high}; };
    switch (atom.op) {
      case Op::min: return between(std::min(first.low, second.low), std::min(first.high, second.high));
      case Op::max: return between(std::max(first.low, second.low), std::max(first.high, second.high));
      case Op::select: return between(std::min(first.low, second.low), std::max(first.high, second.high));
      default:
        if (atom.step() > 0) return between(first.low, std::max(first.low, second.high - 1));
        return between(std::min(second.low + 1, first.high), first.high);
    }
  }

  const Kernel& kernel_;
  AffineForms forms_;
  Ranges ranges_;
  Dependence dependence_;
  std::unordered_map<std::uint32_t, Reach> atoms_;  ///< Those of type i32, by id.
  std::vector<Footprint> found_;
};

}  // namespace

Bounds AxisFootprint::needed(Bounds cells, std::int64_t length) const {
  if (kind != Kind::affine) return {0, length - 1};
  const auto [first, last] = std::minmax({scale * cells.low, scale * cells.high});
  return {std::max<std::int64_t>(first + offset.low, 0), std::min(last + offset.high, length - 1)};
}

bool Footprint::is_own_cell(std::size_t rank) const {
  for (std::size_t axis = 0; axis < rank && reads > 0; ++axis) {
    if (!axes[rank - 1 - axis].is_own(static_cast<std::uint32_t>(axis))) return false;
  }
  return true;
}

std::vector<Footprint> footprints(const Kernel& kernel) { return FootprintFinder(kernel).run(); }

}  // namespace polykern::ir
