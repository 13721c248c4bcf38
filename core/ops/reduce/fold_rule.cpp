#include "core/ops/reduce/fold_rule.hpp"

#include <limits>

#include "core/ops/common/shapes.hpp"

namespace polykern::core::ops {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// Where the estimate of a product stops growing, so that a later factor of 0 still makes it 0.
constexpr double kLargestEstimate = 0x1p66;

bool seeks_least(Fold fold) { return fold == Fold::min || fold == Fold::argmin; }

Terms join_indexed(bool least, const Terms& one, const Terms& other) {
  const Term is_nan = unequal(one[0], one[0]);
  const Term other_is_nan = unequal(other[0], other[0]);
  const Term better = (least ? other[0] < one[0] : other[0] > one[0]) | (other_is_nan & !is_nan);
  const Term level = equal(one[0], other[0]) | (other_is_nan & is_nan);
  const Term wins = better | (level & (other[1] < one[1]));
  return {select(wins, other[0], one[0]), select(wins, other[1], one[1])};
}

}  // namespace

std::vector<Element> FoldRule::results() const {
  switch (fold) {
    case Fold::sum: return {widened(element)};
    case Fold::real_sum: return {element == Element::f64 ? element : Element::f32};
    case Fold::wide_sum: return {summed(element)};
    case Fold::count: return {Element::i64};
    case Fold::long_sum: return {summed(element), Element::i64};
    case Fold::long_product: return {summed(element), Element::f32};
    case Fold::argmin:
    case Fold::argmax: return {element, Element::i32};
    case Fold::any:
    case Fold::all: return {Element::u8};
    default: return {element};
  }
}

Type FoldRule::total_type() const {
  const bool is_short = (fold == Fold::wide_sum || fold == Fold::count) && size_of(element) < 4;
  return is_short ? Type::i32 : value_type(results().front());
}

Terms FoldRule::identity(KernelWriter& writer) const {
  double first = is_sum(fold) || fold == Fold::any ? 0 : 1;
  if (fold == Fold::min || fold == Fold::max || is_search(fold)) {
    first = seeks_least(fold) ? kInfinity : -kInfinity;
    // An integer's infinity is its own type's limit, since a lane may emit it.
    if (const auto dtype = static_cast<DType>(element); !is_real(dtype))
      first = static_cast<double>(seeks_least(fold) ? whole_range(dtype).high : whole_range(dtype).low);
  }
  Terms terms{writer.constant(total_type(), first)};
  if (has_two_parts(fold))
    terms.push_back(writer.constant(value_type(results().back()), is_search(fold) ? kInfinity : first));
  return terms;
}

Terms FoldRule::of(Term x, Term place) const {
  if (is_logical(fold)) return {select(unequal(x, 0), place.like(1), 0)};
  const Term value = x.to(total_type());
  if (fold == Fold::long_sum) return {value, select(value < 0, place.like(-1).to(Type::i64), 0)};
  if (fold == Fold::long_product) return {value, x.to(Type::f32)};
  return is_search(fold) ? Terms{value, place} : Terms{value};
}

Terms FoldRule::join(const Terms& one, const Terms& other) const {
  switch (fold) {
    case Fold::long_sum: {
      const Term low = one[0] + other[0];
      return {low, one[1] + other[1] + select(low.to(Type::u64) < one[0].to(Type::u64), one[1].like(1), 0)};
    }
    case Fold::product: return {one[0] * other[0]};
    case Fold::long_product:
      return {one[0] * other[0], greater(lesser(one[1] * other[1], kLargestEstimate), -kLargestEstimate)};
    case Fold::min:
    case Fold::all: return {lesser(one[0], other[0])};
    case Fold::max:
    case Fold::any: return {greater(one[0], other[0])};
    case Fold::argmin:
    case Fold::argmax: return join_indexed(seeks_least(fold), one, other);
    default: return {one[0] + other[0]};
  }
}

}  // namespace polykern::core::ops
