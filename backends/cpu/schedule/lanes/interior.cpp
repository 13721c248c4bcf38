// A check, clamp or test counts if it comes out one way in nearly all cells, and what it compares is a multiple of x,
// plus what the row has in common, plus something small. Wide steps look for any other border as they go.
//
//   %2 = max (add %x, -2), 0                cells:    read in0[(add %y, 1)!, (add %x, -2)!]
//   read in0[(add %y, 1), %2!]       =>     bounds:   from 2 on, or none unless %y + 1 < %height
#include "backends/cpu/schedule/lanes/interior.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <utility>

#include "ir/analysis/affine.hpp"
#include "ir/analysis/ranges.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"
#include "ir/transform/iterations.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

/// A border may take this part of what lies between the borders.
constexpr std::int64_t kBordersInAxis = 16;
/// Keeps every sum far from the end of 64 bits.
constexpr std::int64_t kLargestFactor = 1 << 16;

/// The sum `scale * x + row_terms`, and the length of an input's axis if one is named.
struct RowSum {
  std::int64_t scale = 0;
  decltype(Affine::terms) row_terms{};
  std::optional<std::pair<std::uint32_t, std::size_t>> length{};

  auto operator<=>(const RowSum&) const = default;
};

/// What each sum is at least, in the interior.
using Inequalities = std::map<RowSum, std::int64_t>;

/// The 32-bit integers and the booleans that follow from y, z, sizes and scalars.
std::vector<bool> row_values(const Kernel& kernel) {
  std::vector<bool> of_row(kernel.value_count);
  walk(kernel.body, [&](const Instruction& instruction) {
    const Op op = instruction.op;
    const Type type = instruction.result.type;
    if (type != Type::i32 && type != Type::u32 && type != Type::boolean) return;
    const bool is_given = op == Op::constant || op == Op::grid || op == Op::length || op == Op::scalar ||
                          (op == Op::cell && instruction.axis() != 0);
    of_row[instruction.result.id] =
        is_given || (info(op).typing != Typing::special &&
                     std::ranges::all_of(instruction.operands, [&](Value operand) { return of_row[operand.id]; }));
  });
  return of_row;
}

class BorderRemover : public Rewriter {
 public:
  BorderRemover(const Kernel& kernel, const std::vector<bool>& of_row, bool has_short_rows)
      : Rewriter(kernel),
        of_row_(of_row),
        has_short_rows_(has_short_rows),
        has_loops_(has_loops(kernel.body)),
        forms_(kernel),
        ranges_(kernel),
        defined_(definitions(kernel)) {}

  Inequalities inequalities;

 protected:
  void rewrite(const Instruction& instruction) override {
    const Op op = instruction.op;
    // What is in a branch may be guarded by it, and come out the other way in most cells.
    if (op == Op::if_ || branches_ > 0) {
      ++branches_;
      copy(instruction);
      --branches_;
    } else if (op == Op::read) {
      Instruction read = instruction;
      for (std::size_t axis = 0; axis < read.operands.size(); ++axis) {
        if (!read.in_range(axis) && require_in_range(read, axis)) read.set_in_range(axis);
      }
      copy(read);
    } else if (!settle(instruction)) {
      copy(instruction);
    }
  }

 private:
  /// A form with its factors in 64 bits. It equals the value wherever it fits an i32.
  struct ExactForm {
    RowSum sum{};
    Bounds offset{};      ///< The rest of it.
    Bounds all{};         ///< Every value that it takes.
    Bounds modest{};      ///< Those that it takes if each scalar is as near to 0 as it may be.
    bool is_size = true;  ///< Whether it has only constants and sizes.
  };

  [[nodiscard]] Affine form_of(Value value) const {
    Affine form = Affine{}.plus(forms_.of(value).constant);
    for (const auto& [id, factor] : forms_.of(value).terms) {
      const auto clamp = unclamped_.find(id);
      form = form.plus(clamp != unclamped_.end() ? clamp->second : Affine{.terms = {{id, 1}}}, factor);
    }
    return form;
  }

  [[nodiscard]] std::optional<ExactForm> exact_form(Value value) const {
    const Affine form = form_of(value);
    const Bounds constant = Bounds::exactly(form.constant);
    ExactForm exact{.offset = constant, .all = constant, .modest = constant};
    for (const auto& [id, factor] : form.terms) {
      if (std::abs(factor) > kLargestFactor) return std::nullopt;
      const Instruction& atom = *defined_[id];
      const Bounds range = ranges_.of(atom.result);
      const auto add = [by = factor](Bounds& sum, Bounds values) {
        const auto [low, high] = std::minmax({by * values.low, by * values.high});
        sum = {sum.low + low, sum.high + high};
      };
      add(exact.all, range);
      add(exact.modest,
          atom.op == Op::scalar ? Bounds::exactly(std::clamp<std::int64_t>(0, range.low, range.high)) : range);
      exact.is_size = exact.is_size && (atom.op == Op::length || atom.op == Op::grid);
      if (atom.op == Op::cell && atom.axis() == 0) {
        exact.sum.scale = factor;
      } else if (of_row_[id]) {
        exact.sum.row_terms[id] = factor;
      } else {
        add(exact.offset, range);
      }
    }
    // A border that each row has would leave a short row no wide step.
    if (has_short_rows_ && exact.sum.scale != 0 && exact.sum.row_terms.empty()) return std::nullopt;
    return bounds_of(Type::i32).contains(exact.all) ? std::optional(exact) : std::nullopt;
  }

  /// Has the interior keep to `low + gap <= high`.
  void require(const ExactForm& low, const ExactForm& high, std::int64_t gap) {
    RowSum sum = high.sum;
    sum.scale -= low.sum.scale;
    for (const auto& [id, factor] : low.sum.row_terms) sum.row_terms[id] -= factor;
    const std::int64_t least = low.offset.high + gap - high.offset.low;
    std::int64_t& known = inequalities.emplace(sum, least).first->second;
    known = std::max(known, least);
  }

  /// Whether few of a form's values lie outside these bounds, and few cells have any such.
  /// Most of a scalar's range is large numbers, but most scalars are small, as in `min(pixel + amount, 255)`.
  static bool is_mostly_within(const ExactForm& form, Bounds bounds) {
    const std::int64_t inside = std::min(form.all.high, bounds.high) - std::max(form.all.low, bounds.low);
    const std::int64_t outside = form.all.high - form.all.low - inside;
    const std::int64_t middle = std::midpoint(form.modest.low, form.modest.high);
    return std::max(outside, form.offset.high - form.offset.low) * kBordersInAxis <= inside &&
           bounds.contains(Bounds::exactly(middle));
  }

  /// A size that is given at launch is taken to be its largest, and so as large as the grid.
  bool require_in_range(const Instruction& read, std::size_t axis) {
    const std::optional<ExactForm> index = exact_form(read.operands[axis]);
    if (!index || !is_mostly_within(*index, {0, source().inputs[read.input()].shape[axis].high - 1})) return false;
    require({}, *index, 0);
    require(*index, {.sum = {.length = std::pair(read.input(), axis)}}, 1);
    return true;
  }

  /// Whether it has had the interior keep to `low + gap <= high`, because most cells do.
  bool require_order(const ExactForm& low, const ExactForm& high, std::int64_t gap) {
    const bool usual = high.is_size ? is_mostly_within(low, {INT32_MIN, high.all.high - gap})
                                    : low.is_size && is_mostly_within(high, {low.all.high + gap, INT32_MAX});
    if (usual) require(low, high, gap);
    return usual;
  }

  /// Replaces a comparison or a clamp by its usual result, and says whether it has one.
  bool settle(const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::select && instruction.result.type == Type::i32) {
      if (const auto known = builder().constant_of(mapped(instruction.operands[0])))
        unclamped_[instruction.result.id] = form_of(instruction.operands[known->bits != 0 ? 1 : 2]);
    }
    const bool clamps = op == Op::min || op == Op::max;
    if ((!clamps && op != Op::lt && op != Op::le) || instruction.operands[0].type != Type::i32) return false;
    const std::optional<ExactForm> first = exact_form(instruction.operands[0]);
    const std::optional<ExactForm> second = exact_form(instruction.operands[1]);
    if (!first || !second || first->is_size == second->is_size) return false;
    // Beside a loop, a test that the whole row shares costs less than a row of narrow steps would.
    if (has_loops_ && first->sum.scale == second->sum.scale) return false;
    const bool rises = require_order(*first, *second, op == Op::lt ? 1 : 0);
    if (!rises && !require_order(*second, *first, op == Op::le ? 1 : 0)) return false;
    const Value chosen = instruction.operands[rises == (op == Op::min) ? 0 : 1];
    if (clamps) unclamped_[instruction.result.id] = form_of(chosen);
    replace(instruction.result, clamps ? mapped(chosen) : builder().boolean(rises));
    return true;
  }

  const std::vector<bool>& of_row_;
  bool has_short_rows_;
  bool has_loops_;
  AffineForms forms_;
  Ranges ranges_;
  std::vector<const Instruction*> defined_;
  std::map<std::uint32_t, Affine> unclamped_;
  int branches_ = 0;
};

class StretchWriter : public Rewriter {
 public:
  StretchWriter(const Kernel& kernel, const std::vector<bool>& of_row, const Inequalities& inequalities)
      : Rewriter(kernel), of_row_(of_row), inequalities_(inequalities) {
    builder().outline().outputs = {{Element::i32, {2}}};
  }

 protected:
  void rewrite_region(const Region& body) override {
    Builder& b = builder();
    walk(body, [&](const Instruction& instruction) {
      if (instruction.result && of_row_[instruction.result.id]) copy(instruction);
    });
    const auto wide = [&](Value value) { return term(b, value).to(Type::i64); };
    const Term width = wide(b.grid(0));
    Term first = width.like(0);
    Term end = width;
    for (const auto& [sum, least] : inequalities_) {
      Term spare = width.like(static_cast<double>(-least));
      for (const auto& [id, factor] : sum.row_terms) spare = spare + wide(mapped({id})) * static_cast<double>(factor);
      if (sum.length) spare = spare + wide(b.length(sum.length->first, sum.length->second));
      const auto steep = static_cast<double>(std::abs(sum.scale));
      if (sum.scale > 0) first = greater(first, (steep - 1 - spare) / steep);
      if (sum.scale < 0) end = lesser(end, greater(spare + steep, 0) / steep);
      if (sum.scale == 0) end = select(spare < 0, 0, end);
    }
    b.emit(0, 0, lesser(first, width).to(Type::i32).value);
    b.emit(0, 1, end.to(Type::i32).value);
  }

 private:
  const std::vector<bool>& of_row_;
  const Inequalities& inequalities_;
};

}  // namespace

std::optional<RowInterior> find_interior(const Kernel& kernel, bool has_short_rows) {
  const std::vector<bool> of_row = row_values(kernel);
  BorderRemover remover(kernel, of_row, has_short_rows);
  Kernel cells = remover.run();
  if (remover.inequalities.empty()) return std::nullopt;
  return RowInterior{std::move(cells), remove_dead(StretchWriter(kernel, of_row, remover.inequalities).run())};
}

}  // namespace polykern::cpu
