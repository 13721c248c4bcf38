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
  return stride(read, [&](const Instruction& atom) -> std::optional<std::int64_t> {
    if (!varies_in(loop, atom.result)) return 0;
    return &atom == &loop ? std::optional(loop.step()) : std::nullopt;
  });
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
  return offset;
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
  return along_loop(read, loop).kind == Kind::consecutive ? width(read, loop, forms_.of(loop.operands[0])) : 1;
}

std::uint32_t AccessPatterns::width(const Instruction& read, const Instruction& mover, const Affine& first) const {
  std::optional<Affine> start = offset(read);
  if (!start || !needs_no_check(read)) return 1;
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
    total = scale_and_add(total, shape[axis].low, stride(read.operands[axis], change));
  }
  return total;
}

Stride AccessPatterns::stride(Value index, const Change& change) const {
  Stride total;
  for (const auto& [id, factor] : forms_.of(index).terms) {
    const Instruction& atom = definition({.id = id});
    Stride moved{.kind = Kind::unknown};
    if (const auto known = change(atom)) {
      moved = by(*known);
    } else if (atom.op == Op::for_) {
      moved = stride(atom.operands[0], change);
    } else if (atom.op == Op::mul &&
               std::ranges::any_of(atom.operands, [&](Value operand) { return change(definition(operand)) == 0; })) {
      moved = kFar;
    }
    total = scale_and_add(moved, factor, total);
  }
  return total;
}

}  // namespace polykern::ir
