// An index counts if it is a multiple of x, plus what the row has in common, plus something small, and if it leaves its
// axis only near the ends.
//
//                                               cells:    read in0[(add %y, 1)!, (add %x, -2)!]
//   read in0[(add %y, 1), (add %x, -2)]   =>    bounds:   from 2 up to %width + 2, or none unless %y + 1 < %height
#include "backends/cpu/schedule/lanes/interior.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include "ir/analysis/affine.hpp"
#include "ir/analysis/ranges.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

/// An index may pass the ends of its axis by this part of it.
constexpr std::int64_t kBordersInAxis = 8;
/// Keeps every sum far from the end of 64 bits.
constexpr std::int64_t kLargestFactor = 1 << 16;

/// The indices `scale * x + row_terms + offset` on one axis of an input, for some offsets.
struct IndexFamily {
  std::uint32_t input = 0;
  std::size_t axis = 0;
  std::int64_t scale = 0;
  decltype(Affine::terms) row_terms{};

  auto operator<=>(const IndexFamily&) const = default;
};

using Families = std::map<IndexFamily, Bounds>;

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

class CheckRemover {
 public:
  CheckRemover(const Kernel& kernel, const std::vector<bool>& of_row, bool is_one_step)
      : kernel_(kernel),
        of_row_(of_row),
        is_one_step_(is_one_step),
        forms_(kernel),
        ranges_(kernel),
        defined_(definitions(kernel)) {}

  /// The region is a copy of one of the kernel's. A read in a branch may be guarded by it, and be seldom in range.
  void visit(Region& region) {
    for (Instruction& instruction : region) {
      if (instruction.is(Trait::loop)) visit(instruction.regions[0]);
      for (std::size_t axis = 0; instruction.op == Op::read && axis < instruction.operands.size(); ++axis) {
        if (!instruction.in_range(axis) && add(instruction, axis)) instruction.set_in_range(axis);
      }
    }
  }

  Families families;

 private:
  bool add(const Instruction& read, std::size_t axis) {
    const Affine& form = forms_.of(read.operands[axis]);
    IndexFamily family{read.input(), axis};
    Bounds offset = Bounds::exactly(form.constant);
    for (const auto& [id, factor] : form.terms) {
      const Instruction& atom = *defined_[id];
      if (std::abs(factor) > kLargestFactor) return false;
      if (atom.op == Op::cell && atom.axis() == 0) {
        family.scale = factor;
      } else if (of_row_[id]) {
        family.row_terms[id] = factor;
      } else {
        const Bounds range = ranges_.of(atom.result);
        offset.low += factor * (factor > 0 ? range.low : range.high);
        offset.high += factor * (factor > 0 ? range.high : range.low);
      }
    }
    const Bounds index = ranges_.of(read.operands[axis]);
    const std::int64_t length = kernel_.inputs[read.input()].shape[axis].high;
    const std::int64_t outside =
        std::max<std::int64_t>(-index.low, 0) + std::max<std::int64_t>(index.high + 1 - length, 0);
    const std::int64_t border = length / kBordersInAxis;
    if (family.scale < 0 || outside > border || offset.high - offset.low > border) return false;
    if (is_one_step_ && family.scale != 0 && family.row_terms.empty()) return false;
    Bounds& offsets = families.emplace(family, offset).first->second;
    offsets = {std::min(offsets.low, offset.low), std::max(offsets.high, offset.high)};
    return true;
  }

  const Kernel& kernel_;
  const std::vector<bool>& of_row_;
  bool is_one_step_;  ///< A border that each row has would then leave no step for the interior.
  AffineForms forms_;
  Ranges ranges_;
  std::vector<const Instruction*> defined_;
};

/// An index equals its form modulo 2^32, so it is in range wherever the form is, in 64 bits.
class StretchWriter : public Rewriter {
 public:
  StretchWriter(const Kernel& kernel, const std::vector<bool>& of_row, const Families& families)
      : Rewriter(kernel), of_row_(of_row), families_(families) {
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
    for (const auto& [family, offsets] : families_) {
      Term start = width.like(0);
      for (const auto& [id, factor] : family.row_terms)
        start = start + wide(mapped({id})) * static_cast<double>(factor);
      const Term before = -(start + static_cast<double>(offsets.low));
      const Term room = wide(b.length(family.input, family.axis)) - (start + static_cast<double>(offsets.high));
      const auto scale = static_cast<double>(family.scale);
      if (family.scale == 0) {
        end = select((before <= 0) & (room > 0), end, 0);
      } else {
        first = greater(first, (before + (scale - 1)) / scale);
        end = lesser(end, (greater(room, 0) + (scale - 1)) / scale);
      }
    }
    b.emit(0, 0, lesser(first, width).to(Type::i32).value);
    b.emit(0, 1, end.to(Type::i32).value);
  }

 private:
  const std::vector<bool>& of_row_;
  const Families& families_;
};

}  // namespace

std::optional<RowInterior> find_interior(const Kernel& kernel, std::int32_t step) {
  const std::vector<bool> of_row = row_values(kernel);
  CheckRemover remover(kernel, of_row, kernel.grid[0].high <= step);
  Kernel cells = kernel;
  remover.visit(cells.body);
  if (remover.families.empty()) return std::nullopt;
  return RowInterior{std::move(cells), remove_dead(StretchWriter(kernel, of_row, remover.families).run())};
}

}  // namespace polykern::cpu
