#include "ir/analysis/access_patterns.hpp"

#include <algorithm>
#include <numeric>

#include "ir/analysis/recomputable.hpp"

namespace polykern::ir {
namespace {

using Kind = Stride::Kind;

constexpr Stride kFar{.kind = Kind::strided};

Stride by(std::int64_t elements) {
  if (elements == 0) return {};
  if (elements < INT32_MIN || elements > INT32_MAX) return kFar;
  return {elements == 1 ? Kind::consecutive : Kind::strided, elements};
}

bool is_exact(Stride stride) { return stride.kind == Kind::uniform || stride.elements != 0; }

/// `a * scale + b`
Stride scale_and_add(Stride a, std::int64_t scale, Stride b) {
  return is_exact(a) && is_exact(b) ? by(a.elements * scale + b.elements)
                                    : Stride{.kind = std::max({a.kind, b.kind, Kind::strided})};
}

}  // namespace

std::vector<const Instruction*> reads_in(const Region& region) {
  std::vector<const Instruction*> reads;
  walk(region, [&](const Instruction& instruction) {
    if (instruction.op == Op::read) reads.push_back(&instruction);
  });
  return reads;
}

bool needs_no_check(const Instruction& access) {
  for (std::size_t index = 0; index < access.index_count(); ++index) {
    if (!access.in_range(index)) return false;
  }
  return true;
}

AccessPatterns::AccessPatterns(const Kernel& kernel) : Dependence(kernel), kernel_(kernel), forms_(kernel) {}

Stride AccessPatterns::along_axis(const Instruction& read, std::uint32_t axis) const {
  return stride(read, [&](const Instruction& atom) -> std::optional<std::int64_t> {
    if ((axes(atom.result) & axis_bit(axis)) == 0) return 0;
    return atom.op == Op::cell ? std::optional(1) : std::nullopt;
  });
}

Stride AccessPatterns::along_loop(const Instruction& read, const Instruction& loop) const {
  return stride(read, [&](const Instruction& atom) { return change_in(loop, atom); });
}

std::optional<std::int64_t> AccessPatterns::change_in(const Instruction& loop, const Instruction& atom,
                                                      int depth) const {
  constexpr int kDeepest = 8;
  if (!varies_in(loop, atom.result)) return 0;
  if (&atom == &loop) return loop.step();
  if (const std::optional<ConstantDivision>& part = forms_.division(atom.result.id); part && is_period(loop, *part))
    return part->is_remainder ? loop.step() : 0;
  const auto stays = [&](Value operand) { return change_in(loop, definition(operand), depth + 1) == 0; };
  const bool follows =
      depth < kDeepest && info(atom.op).effect == Effect::pure && std::ranges::all_of(atom.operands, stays);
  return follows ? std::optional(0) : std::nullopt;
}

bool AccessPatterns::is_period(const Instruction& loop, const ConstantDivision& division) const {
  return division.divisor >= 4 * std::abs(loop.step()) && forms_.of(division.dividend) == forms_.of(loop.result);
}

std::vector<const Instruction*> AccessPatterns::transposed_reads() const {
  std::vector<const Instruction*> reads = reads_in(kernel_.body);
  const Recomputable recomputable(kernel_);
  std::erase_if(reads, [&](const Instruction* read) {
    return (axes(read->result) & kAlongX) == 0 || along_axis(*read, 0).dense() || !along_axis(*read, 1).dense() ||
           !recomputable.contains(read->result);
  });
  return reads;
}

std::optional<Affine> AccessPatterns::offset(const Instruction& read) const {
  const std::vector<Bounds>& shape = kernel_.inputs[read.input()].shape;
  Affine offset;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (offset != Affine{} && !shape[axis].fixed()) return std::nullopt;
    offset = forms_.of(read.operands[axis]).plus(offset, shape[axis].low);
  }
  return forms_.recombined(offset);
}

std::uint32_t AccessPatterns::width_along_axis(const Instruction& read, std::uint32_t axis) const {
  if (along_axis(read, axis).kind != Kind::consecutive) return 1;
  const Affine form = offset(read).value_or(Affine{});
  for (const auto& [id, factor] : form.terms) {
    const Instruction& atom = definition({.id = id});
    if (atom.op == Op::cell && atom.axis() == axis) return width(read, atom, {});
  }
  return 1;
}

std::uint32_t AccessPatterns::width_along_loop(const Instruction& read, const Instruction& loop) const {
  if (along_loop(read, loop).kind != Kind::consecutive) return 1;
  const Affine form = offset(read).value_or(Affine{});
  std::int64_t period = 0;
  const Instruction* mover = &loop;
  for (const auto& [id, factor] : form.terms) {
    const std::optional<ConstantDivision>& part = forms_.division(id);
    if (!part || !is_period(loop, *part)) continue;
    period = std::gcd(period, part->divisor);
    if (part->is_remainder) mover = &definition({.id = id});
  }
  return static_cast<std::uint32_t>(std::gcd(period, width(read, *mover, forms_.of(loop.operands[0]))));
}

std::uint32_t AccessPatterns::width(const Instruction& read, const Instruction& mover, const Affine& first) const {
  std::optional<Affine> start = offset(read);
  if (!start) return 1;
  // The elements of a run are all in range or all out of it, unless their own index is checked.
  const bool is_piecewise = mover.op != Op::for_ && mover.op != Op::cell;
  if (is_piecewise ? !read.in_range(read.index_count() - 1) : !needs_no_check(read)) return 1;
  const std::int64_t factor = start->factor(mover.result.id);
  start->terms.erase(mover.result.id);
  start = start->plus(first, factor);
  return static_cast<std::uint32_t>(std::gcd(std::gcd(forms_.alignment(*start), start->constant), 4));
}

Stride AccessPatterns::stride(const Instruction& read, const Change& change) const {
  const std::vector<Bounds>& shape = kernel_.inputs[read.input()].shape;
  Stride total;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (total.kind != Kind::uniform && !shape[axis].fixed()) total = scale_and_add(total, 1, kFar);
    total = scale_and_add(total, shape[axis].low, stride(forms_.of(read.operands[axis]), change));
  }
  // The indices may be the digits of one number.
  const std::optional<Affine> whole = total.kind == Kind::unknown ? offset(read) : std::nullopt;
  return whole ? stride(*whole, change) : total;
}

Stride AccessPatterns::stride(const Affine& index, const Change& change) const {
  Stride total;
  for (const auto& [id, factor] : index.terms) {
    const Instruction& atom = definition({.id = id});
    Stride moved{.kind = Kind::unknown};
    if (const auto known = change(atom)) {
      moved = by(*known);
    } else if (atom.op == Op::for_) {
      moved = stride(forms_.of(atom.operands[0]), change);
    } else if (atom.op == Op::mul &&
               std::ranges::any_of(atom.operands, [&](Value operand) { return change(definition(operand)) == 0; })) {
      moved = kFar;
    }
    total = scale_and_add(moved, factor, total);
  }
  return total;
}

}  // namespace polykern::ir
