#include "ir/frontend/sampling.hpp"

#include <limits>

namespace polykern::ir {
namespace {

bool repeats(Edge edge) { return edge != Edge::zero && edge != Edge::clamp; }

/// For any index, in its own type, which holds twice the length. It is all `min` and `max` once the ranges have dropped
/// the remainder, so a mirrored stencil has a small footprint.
Term folded_back(Edge edge, Term index, Term length) {
  const bool is_signed = !is_unsigned(index.type());
  if (edge == Edge::wrap) {
    const Term rest = index % greater(length, 1);
    return is_signed ? select(rest < 0, rest + length, rest) : rest;
  }
  const double doubled = edge == Edge::mirror ? 1 : 0;  // Whether the element at an end appears twice.
  const Term period = greater((length + doubled - 1) * 2, 1);
  const Term rest = index % period;
  const Term forward = is_signed ? greater(rest, -rest - doubled) : rest;
  return lesser(forward, period - doubled - forward);
}

/// The same for an i32, which may not hold twice the length. A u32 does, but hides the index from the analyses.
Term folded_back_i32(Edge edge, Term index, Term length) {
  const Term usual = folded_back(edge, index, length);
  if (edge == Edge::wrap) return usual;
  const Term forward = greater(index, -index - (edge == Edge::mirror ? 1 : 0)).to(Type::u32);
  return select(length < 0x1p30, usual, folded_back(edge, forward, length.to(Type::u32)).to(Type::i32));
}

Term clamped(Term index, Term length) { return lesser(greater(index, 0), length.to(index.type()) - 1); }

/// A position with the same element, whose neighbours an i32 can index. An infinity on an axis that repeats has none,
/// and gives NaN. The exact remainder of a float is slow, so it is in a branch that few cells take.
Term brought_near(Edge edge, Term position, Term length) {
  if (!repeats(edge)) return position;
  Builder& builder = *position.builder;
  const double highest = position.type() == Type::f32 ? 0x1p30 * (2 - 0x1p-23) : INT32_MAX;
  const std::uint32_t near = builder.add_slot({.type = position.type()});
  builder.if_(((position >= INT32_MIN) & (position <= highest)).value, [&] { builder.store(near, position.value); },
              [&] { builder.store(near, folded_back(edge, position, length.to(position.type())).value); });
  return position.with(builder.load(near));
}

/// For an integer, or a whole position that has been `brought_near`. For NaN it is any index.
Term index_for(Sampling sampling, Term position, Term length) {
  Term index = position;
  if (position.type() != Type::number) {
    index = edge_index(sampling.edge, is_float(position.type()) ? position.to(Type::i32) : position, length);
  } else if (repeats(sampling.edge)) {
    const Term low_bits = position.with(position.builder->cast(Op::wrap, Type::i32, position.value));
    index = edge_index(sampling.edge, low_bits, length).to(Type::number);
  } else if (sampling.edge == Edge::clamp) {
    index = clamped(position, length);
  }
  return sampling.from_end ? length.to(index.type()) - 1 - index : index;
}

/// The elements on both sides of a position. At a whole position they are one, so that `debug` sees no read past it.
struct Neighbours {
  Term position;
  Term below;
  Term above;
  Value index_below;
  Value index_above;
};

Neighbours neighbours_of(const SamplePoint& point) {
  const auto& [sampling, given, length] = point;
  if (!sampling.linear) return {given, given, given, given.value, given.value};
  const Term position = brought_near(sampling.edge, given, length);
  const Term below = position.apply(Op::floor);
  const Term above = position.apply(Op::ceil);
  return {position, below, above, index_for(sampling, below, length).value, index_for(sampling, above, length).value};
}

/// `indices` are those of the axes before the first of `axes`.
Term blend(std::span<const Neighbours> axes, std::vector<Value> indices,
           const std::function<Term(const std::vector<Value>&)>& read) {
  if (axes.empty()) return read(indices);
  const auto& [position, below, above, index_below, index_above] = axes.front();
  indices.push_back(index_below);
  const Term first = blend(axes.subspan(1), indices, read);
  if (index_below == index_above) return first;
  indices.back() = index_above;
  const Term second = blend(axes.subspan(1), indices, read);
  // The weights add up to 1 even where a large position has rounded. Neither is 0, so an infinity stays one.
  constexpr double kLeast = std::numeric_limits<float>::min();
  const Term share = lesser(greater((position - below).to(first.type()), kLeast), 1);
  const Term sum = first * greater(1 - share, kLeast) + second * share;
  // Equal elements give themselves, which the rounded sum might not.
  return select(equal(below, above) | equal(first, second), first, sum);
}

}  // namespace

Term edge_index(Edge edge, Term index, Term length) {
  if (edge == Edge::zero) return index;
  if (edge == Edge::clamp) return clamped(index, length).to(Type::i32);
  if (index.type() != Type::i32) return folded_back(edge, index, length.to(index.type())).to(Type::i32);
  // The test changes no index, but a scheduler can take it out of the interior, and the rest with it.
  return select((index >= 0) & (index < length), index, folded_back_i32(edge, index, length));
}

Term sampled_index(Sampling sampling, Term position, Term length) {
  if (!is_float(position.type()) || !repeats(sampling.edge)) return index_for(sampling, position, length);
  const Term near = brought_near(sampling.edge, position, length);
  return select(equal(near, near), index_for(sampling, near, length), -1);
}

Term interpolate(std::span<const SamplePoint> point, const std::function<Term(const std::vector<Value>&)>& read) {
  std::vector<Neighbours> axes;
  axes.reserve(point.size());
  for (const SamplePoint& place : point) axes.push_back(neighbours_of(place));
  Term result = blend(axes, {}, read);
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    const Term position = axes[axis].position;
    if (point[axis].sampling.linear)
      result = select(equal(position, position), result, std::numeric_limits<double>::quiet_NaN());
  }
  return result;
}

}  // namespace polykern::ir
