#include "backends/cpu/codegen/fetches.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <cstdlib>

#include "backends/cpu/codegen/operations.hpp"

namespace polykern::cpu {
namespace {

using ir::Op;
using llvm::Value;

/// Whether loads of whole vectors and shuffles beat a load for each lane.
bool is_dense(std::int64_t stride, ir::Element element) {
  // Pairs of narrow elements are loaded as one, and taken apart by shifts.
  if (stride == 2 && ir::size_of(element) < 4) return false;
  return stride != 0 && std::abs(stride) <= (ir::size_of(element) == 1 ? 3 : 2);
}

/// One of the narrow elements in each lane's 32 bits.
Value* unpacked(Code& code, Value* words, ir::Element element, std::int64_t place) {
  const std::size_t bits = 8 * ir::size_of(element);
  const auto low = static_cast<std::size_t>(place) * bits;
  if (is_unsigned(element)) {
    return code.CreateAnd(code.CreateLShr(words, low), (std::uint64_t{1} << bits) - 1);
  }
  return code.CreateAShr(code.CreateShl(words, 32 - bits - low), 32 - bits);
}

/// Whether it is an i32 sum, difference or product that has the same value in 64 bits.
bool never_overflows(const ir::Instruction& instruction, const ir::Ranges& ranges) {
  const Op op = instruction.op;
  if (instruction.result.type != ir::Type::i32 || (op != Op::add && op != Op::sub && op != Op::mul)) return false;
  const ir::Bounds left = ranges.of(instruction.operands[0]);
  const ir::Bounds right = ranges.of(instruction.operands[1]);
  const auto fits = [&](std::int64_t one, std::int64_t other) {
    const std::int64_t sum = op == Op::add ? one + other : one - other;
    return std::in_range<std::int32_t>(op == Op::mul ? one * other : sum);
  };
  return fits(left.low, right.low) && fits(left.low, right.high) && fits(left.high, right.low) &&
         fits(left.high, right.high);
}

}  // namespace

Fetches::Fetches(Code& code, const LoopNest& nest, StepValues& values, const Permutations& permutations)
    : code_(code),
      kernel_(values.lanes().kernel()),
      borrows_(nest.borrows),
      values_(values),
      lanes_(values.lanes()),
      permutations_(permutations),
      forms_(kernel_),
      groups_(group_fetches(kernel_, forms_)) {}

Vectors Fetches::fetch(const ir::Instruction& fetch) {
  const ir::Element element = kernel_.inputs[fetch.input()].element;
  ArrayPointer array{code_.input_address(fetch.input()), code_.type_of(element),
                     code_.argument(ArgumentLayout::input_count(fetch.input()), code_.getInt64Ty())};
  for (std::size_t end = 0; borrows_ && end < array.edges.size(); ++end)
    array.edges.at(end) = code_.argument(ArgumentLayout::input_edge(fetch.input(), end), code_.getInt64Ty());
  const ir::Value offset = fetch.operands[0];
  const ir::Value valid = fetch.operands[1];
  const LanePattern pattern = lanes_.of(offset);
  if (lanes_.of(fetch.result).uniform() && lanes_.holds_one_cell()) {
    // Scalar code is short of issue slots, and a branch that is never taken needs fewer than a choice of address.
    const auto element_at = [&] {
      const bool is_read = lanes_.definition(offset).op == Op::fetch;
      Value* place = is_read ? code_.CreateZExt(values_.lane(offset), code_.getInt64Ty()) : widened(offset);
      return load_one(code_, array, place, code_.getTrue());
    };
    Value* loaded = code_.choose(values_.lane(valid), element_at, [&] { return Code::zero(array.element); });
    return {extended(code_, loaded, element)};
  }
  if (lanes_.of(fetch.result).uniform()) {
    return {extended(code_, load_one(code_, array, widened(offset), values_.lane(valid)), element)};
  }
  const bool valid_alike = lanes_.of(valid).uniform();
  // Some lane is running, and the padding is long enough for the others.
  const auto span = static_cast<std::size_t>(std::abs(pattern.stride)) * values_.vectors() * code_.isa().lanes();
  const bool near = values_.all_running() || (pattern.stride > 0 && 2 * span * ir::size_of(element) <= kPadding);
  const bool inside = values_.all_running() && std::abs(pattern.stride) == 1;
  if (pattern.linear() && is_dense(pattern.stride, element) && valid_alike && (borrows_ ? inside : near)) {
    Vectors run = load_run(code_, array, widened(offset), pattern.stride, values_.lane(valid), values_.vectors());
    for (Value*& vector : run) vector = extended(code_, vector, element);
    return run;
  }
  const bool always_valid = valid_alike && values_.lane(valid) == code_.getTrue();
  return values_.each([&](unsigned vector) {
    Value* loaded = load(fetch, {.array = array,
                                 .offset = offset,
                                 .vector = vector,
                                 .all_inside = always_valid && values_.all_running(),
                                 .first_inside = always_valid && values_.first_running()});
    if (always_valid) return loaded;
    return code_.CreateSelect(values_.vector(valid, vector), loaded, Code::zero(loaded->getType()));
  });
}

void Fetches::prefetch_beyond(const ir::Instruction& fetch, Value* distance) {
  llvm::Type* element = code_.type_of(kernel_.inputs[fetch.input()].element);
  Value* moved = code_.CreateGEP(element, code_.input_address(fetch.input()), distance);
  prefetch(code_, code_.CreateGEP(element, moved, widened(fetch.operands[0])));
}

Value* Fetches::load(const ir::Instruction& fetch, const VectorFetch& access) {
  const ir::Element element = kernel_.inputs[fetch.input()].element;
  const LanePattern pattern = lanes_.of(access.offset);
  const std::int64_t span = pattern.stride * (code_.isa().lanes() - 1);
  if (pattern.linear() && is_dense(pattern.stride, element)) {
    Value* lowest = address_of(access, 0, std::min<std::int64_t>(span, 0), std::abs(span) + 1);
    return extended(code_, load_strided(code_, access.array, access.array.element, lowest, pattern.stride), element);
  }
  const PlaceInPiece member = groups_.at(&fetch);
  if (const auto found = permutations_.find(&fetch); found != permutations_.end() && values_.all_running())
    return load_permuted(access, member, found->second);
  if (pattern.stride == 1) {
    if (Value* clamped = load_clamped(access, 0, access.array.element, 1)) return extended(code_, clamped, element);
    if (ir::size_of(element) >= 4) return load_likely_dense(access);
  }
  if (ir::size_of(element) > 4 || (ir::size_of(element) == 4 && member.alone && !pattern.linear())) {
    return gather(code_, access.array, nearby(code_, access.array, values_.vector(access.offset, access.vector), 0));
  }
  if (ir::size_of(element) == 1 && pattern.linear() && pattern.stride == 2) {
    const std::int64_t place = member.place % 2;
    Value* first = address_of(access, 0, -place, std::int64_t{2} * code_.isa().lanes());
    Value* pairs = load_strided(code_, access.array, code_.getInt16Ty(), first, 1);
    return unpacked(code_, extended(code_, pairs, ir::Element::u16), element, place);
  }
  Vectors& piece = pieces_[{member.piece, access.vector}];
  if (ir::size_of(element) < 4) {
    if (piece.empty()) piece = {load_words(access, member.place)};
    return unpacked(code_, piece.front(), element, member.place);
  }
  // From a stride of four on, transposing takes fewer shuffles.
  const bool is_interleaved = pattern.linear() && pattern.stride > 0 && pattern.stride < 4;
  if (piece.empty()) piece = is_interleaved ? load_interleaved(access, member.place) : load_quads(access, member.place);
  return piece[static_cast<std::size_t>(member.place)];
}

Value* Fetches::load_words(const VectorFetch& access, std::int64_t back) {
  const LanePattern pattern = lanes_.of(access.offset);
  const std::int64_t unit = 4 / Code::bytes_of(access.array.element);
  if (pattern.linear() && pattern.stride == unit) {
    return load_strided(code_, access.array, code_.getInt32Ty(),
                        address_of(access, 0, -back, unit * code_.isa().lanes()), 1);
  }
  if (Value* clamped = load_clamped(access, back, code_.getInt32Ty(), unit)) return clamped;
  Value* offsets = values_.vector(access.offset, access.vector);
  offsets = code_.CreateSub(offsets, Code::integer(offsets, back));
  return gather(code_, access.array, access.all_inside ? offsets : nearby(code_, access.array, offsets, unit),
                code_.getInt32Ty());
}

Vectors Fetches::load_quads(const VectorFetch& access, std::int64_t back) {
  Vectors addresses;
  if (access.all_inside || lanes_.of(access.offset).kind != LanePattern::Kind::varying) {
    for (unsigned lane = 0; lane < code_.isa().lanes(); ++lane) addresses.push_back(address_of(access, lane, -back, 4));
    return load_transposed(code_, access.array, addresses);
  }
  // Offsets from data are made safe all at once: lane by lane, each would take a branch.
  Value* offsets = values_.vector(access.offset, access.vector);
  offsets = nearby(code_, access.array, code_.CreateSub(offsets, Code::integer(offsets, back)), 4);
  for (std::uint64_t lane = 0; lane < code_.isa().lanes(); ++lane) {
    addresses.push_back(
        code_.CreateGEP(access.array.element, access.array.address, code_.CreateExtractElement(offsets, lane)));
  }
  return load_transposed(code_, access.array, addresses);
}

Vectors Fetches::load_interleaved(const VectorFetch& access, std::int64_t back) {
  const unsigned lanes = code_.isa().lanes();
  const auto stride = static_cast<unsigned>(lanes_.of(access.offset).stride);
  // LLVM loads only the vectors that a shuffle takes something from.
  Value* stretch = load_stretch(code_, access.array, access.array.element,
                                address_of(access, 0, -back, std::int64_t{4} * lanes), 4 * lanes);
  Vectors piece;
  for (unsigned place = 0; place < 4; ++place)
    piece.push_back(code_.CreateShuffleVector(stretch, llvm::createStrideMask(place, stride, lanes)));
  return piece;
}

Value* Fetches::load_clamped(const VectorFetch& access, std::int64_t back, llvm::Type* element, std::int64_t unit) {
  if (code_.isa().permute.empty() || Code::bytes_of(element) > 4) return nullptr;
  ir::Value index;
  for (const auto& [atom, factor] : forms_.of(access.offset).terms) {
    const ir::Value term = lanes_.definition({.id = atom}).result;
    if (lanes_.of(term).uniform()) continue;
    if (index || factor != unit || term.type != ir::Type::i32 || !rises_by_at_most_one(term)) return nullptr;
    index = term;
  }
  if (!index) return nullptr;
  Value* places = code_.CreateSub(values_.vector(index, access.vector),
                                  code_.splat(values_.lane(index, access.vector * code_.isa().lanes())));
  Value* window =
      load_strided(code_, access.array, element, address_of(access, 0, -back, unit * code_.isa().lanes()), 1);
  return permute(code_, window, places);
}

bool Fetches::rises_by_at_most_one(ir::Value value) const {
  const LanePattern pattern = lanes_.of(value);
  if (pattern.linear()) return pattern.stride == 0 || (pattern.stride == 1 && !lanes_.may_wrap(value));
  const ir::Instruction& maker = lanes_.definition(value);
  // Going on through one operand only keeps the search from branching.
  const auto is_linear = [&](ir::Value operand) { return lanes_.of(operand).linear(); };
  return (maker.op == Op::min || maker.op == Op::max) && std::ranges::any_of(maker.operands, is_linear) &&
         std::ranges::all_of(maker.operands, [&](ir::Value operand) { return rises_by_at_most_one(operand); });
}

Value* Fetches::load_likely_dense(const VectorFetch& access) {
  const unsigned lanes = code_.isa().lanes();
  Value* offsets = values_.vector(access.offset, access.vector);
  Value* uneven =
      code_.any(code_.CreateICmpNE(offsets, code_.ramp(values_.lane(access.offset, access.vector * lanes), 1)));
  return code_.choose(
      code_.CreateNot(uneven),
      [&] { return load_strided(code_, access.array, access.array.element, address_of(access, 0, 0, lanes), 1); },
      [&] { return gather(code_, access.array, nearby(code_, access.array, offsets, 0)); });
}

Value* Fetches::load_permuted(const VectorFetch& access, PlaceInPiece member, const std::vector<int>& places) {
  const unsigned length = kVectorsInStretch * code_.isa().lanes();
  Value*& stretch = stretches_[{member.piece, access.vector}];
  if (stretch == nullptr) {
    std::map<std::uint32_t, Value*> known;
    Value* first = recomputed(access.offset, access.vector * code_.isa().lanes(), known);
    const std::int64_t back = places.front() + member.place;
    if (!access.all_inside)
      first = nearby(code_, access.array, code_.CreateSub(first, Code::integer(first, back)), length);
    Value* address = code_.CreateGEP(access.array.element, access.array.address, first);
    // LLVM loads only the vectors that a shuffle takes something from.
    stretch = load_stretch(code_, access.array, access.array.element,
                           advanced(code_, access.array.element, address, access.all_inside ? -back : 0), length);
  }
  std::vector<int> picks = places;
  for (int& pick : picks) pick += static_cast<int>(member.place);
  return code_.CreateShuffleVector(stretch, picks);
}

Value* Fetches::recomputed(ir::Value value, unsigned index, std::map<std::uint32_t, Value*>& known) {
  if (lanes_.of(value).linear()) return values_.lane(value, index);
  if (known.contains(value.id)) return known[value.id];
  const ir::Instruction& maker = lanes_.definition(value);
  Vectors operands;
  for (const ir::Value operand : maker.operands) operands.push_back(recomputed(operand, index, known));
  return known[value.id] = compute(code_, maker.op, maker.operands.back().type, operands, value.type);
}

Value* Fetches::address_of(const VectorFetch& access, unsigned lane, std::int64_t shift, std::int64_t reach) {
  const ArrayPointer& array = access.array;
  const LanePattern pattern = lanes_.of(access.offset);
  const unsigned index = (access.vector * code_.isa().lanes()) + lane;
  const bool inside = access.all_inside || (access.first_inside && index == 0);
  if (inside && pattern.linear()) {
    return advanced(code_, array.element, code_.CreateGEP(array.element, array.address, widened(access.offset)),
                    (index * pattern.stride) + shift);
  }
  Value* offset = lane_of(access.offset, index);
  if (inside) return advanced(code_, array.element, code_.CreateGEP(array.element, array.address, offset), shift);
  offset = nearby(code_, array, code_.CreateAdd(offset, Code::integer(offset, shift)), reach);
  return code_.CreateGEP(array.element, array.address, offset);
}

Value* Fetches::lane_of(ir::Value offset, unsigned index) {
  if (offset.type != ir::Type::i32 || lanes_.of(offset).linear()) return values_.lane(offset, index);
  const ir::Affine& form = forms_.of(offset);
  Value* sum = code_.getInt32(0);
  for (const auto& [atom, factor] : form.terms) {
    sum = code_.CreateAdd(
        sum, code_.CreateMul(values_.lane(lanes_.definition({.id = atom}).result, index), Code::integer(sum, factor)));
  }
  return code_.CreateAdd(sum, Code::integer(sum, form.constant));
}

Value* Fetches::widened(ir::Value value, unsigned depth) {
  constexpr unsigned kMaxDepth = 6;
  const ir::Instruction& maker = lanes_.definition(value);
  const auto is_linear = [&](ir::Value operand) { return lanes_.of(operand).linear(); };
  // A range holds only for the lanes that are running, so the first must not be able to wrap on its way from those.
  const auto may_wrap = [&](ir::Value part) { return part.type == ir::Type::i32 && lanes_.may_wrap(part); };
  const bool in_range = values_.first_running() || (!may_wrap(value) && std::ranges::none_of(maker.operands, may_wrap));
  if (depth == kMaxDepth || !in_range || !never_overflows(maker, lanes_.ranges()) ||
      !std::ranges::all_of(maker.operands, is_linear)) {
    return code_.CreateSExt(values_.lane(value), code_.getInt64Ty());
  }
  Value* left = widened(maker.operands[0], depth + 1);
  Value* right = widened(maker.operands[1], depth + 1);
  if (maker.op == Op::mul) return code_.CreateMul(left, right);
  return maker.op == Op::add ? code_.CreateAdd(left, right) : code_.CreateSub(left, right);
}

}  // namespace polykern::cpu
