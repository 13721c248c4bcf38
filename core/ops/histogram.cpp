// Counts with atomics where the backend has them, and otherwise by bisecting the sorted elements at each edge.
#include <polykern/operations/arrays.hpp>
#include <polykern/operations/layout.hpp>
#include <polykern/operations/reductions.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/ops/common/runner.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/process/api_scope.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern {
namespace core::ops {
namespace {

constexpr std::int64_t kMaxBins = 1 << 24;

// The places of the arguments.
constexpr std::size_t kElements = 0;
constexpr std::size_t kEdges = 1;
constexpr std::size_t kCounts = 2;
constexpr std::size_t kEstimate = 3;

/// An element's bin is about `(element - low) * scale + shift`. It is the whole part of that, if the fraction is less
/// than `trust` away from a half.
struct BinEstimate {
  float low = 0;
  float scale = 0;
  float shift = 0;
  float trust = 0;
};

/// What an element may have to be held against.
enum class Doubt : std::uint8_t { none, nearest_edge, all_edges };

Doubt doubt_of(const BinEstimate& estimate) {
  if (estimate.trust > 0.5F) return Doubt::none;
  return estimate.trust > 0 ? Doubt::nearest_edge : Doubt::all_edges;
}

struct CountAtomically {
  Doubt doubt{};

  void operator()(KernelWriter& writer) const {
    const auto edge = [&](Term index) { return writer.read(kEdges, {index}); };
    const auto estimate = [&](std::size_t member) { return writer.number(kEstimate + member); };
    const Term value = writer.read(kElements, {writer.cell(0)}, true);
    const Term bins = writer.length(kEdges, 0) - 1;
    const auto nearest_bin = [&](Term place) {
      return lesser(nearest_whole(place).integer.to(Type::u32), (bins - 1).to(Type::u32)).to(Type::i32);
    };
    writer.if_((value >= edge(writer.whole(0))) & (value <= edge(bins)), [&] {
      const Term place = ((value.to(Type::f32) - estimate(0)) * estimate(1)) + estimate(2);
      const Term whole = place.apply(ir::Op::floor);
      const Term guess = nearest_bin(whole);
      const SlotVariable bin(guess);
      if (doubt == Doubt::nearest_edge) {
        writer.if_(!(abs(place - whole - 0.5) < estimate(3)), [&] {
          const Term nearest = nearest_bin(place);
          bin.set(select(value < edge(nearest), nearest - 1, nearest));
        });
      } else if (doubt == Doubt::all_edges) {
        writer.if_((value < edge(guess)) | ((guess + 1 < bins) & (value >= edge(guess + 1))), [&] {
          bin.set(writer.bisect(writer.whole(1), bins, [&](Term index) { return edge(index) <= value; }) - 1);
        });
      }
      writer.add_atomically(kCounts, {bin.get()}, writer.whole(1));
    });
  }
};

struct Zeros {
  void operator()(KernelWriter& writer) const { writer.emit(Element::i32, writer.whole(0)); }
};

/// The cells may be more than the bins that have edges.
struct CountSorted {
  void operator()(KernelWriter& writer) const {
    const Term bins = writer.length(kEdges, 0) - 1;
    const auto below = [&](Term index) {
      const Term edge = writer.read(kEdges, {lesser(index, bins)});
      return writer.bisect(writer.whole(0), writer.length(kElements, 0), [&](Term place) {
        const Term value = writer.read(kElements, {place}, true);
        return select(index < bins, value < edge, value <= edge);
      });
    };
    const Term before = below(writer.cell(0));
    writer.emit(Element::i32, below(writer.cell(0) + 1) - before);
  }
};

/// From the first edge to the last.
struct EdgeRange {
  long double low;
  long double high;
};

/// The bins' lower edges and the last one's upper edge, as the elements' type holds them: rounded to nearest as in
/// NumPy, or for integers inward. Bins that begin beyond the type's greatest value are left out.
template <typename T, typename Real>
std::vector<T> edges_computed_in(std::int64_t bins, EdgeRange span) {
  const auto least = static_cast<Real>(std::numeric_limits<T>::lowest());
  const long double most = std::numeric_limits<T>::max();
  const auto high = static_cast<Real>(std::min(std::integral<T> ? std::floor(span.high) : span.high, most));
  const auto low = static_cast<Real>(span.low);
  const Real step = (static_cast<Real>(span.high) - low) / static_cast<Real>(bins);
  std::vector<T> edges;
  edges.reserve(static_cast<std::size_t>(bins) + 1);
  for (std::int64_t bin = 0; bin < bins; ++bin) {
    const Real exact = low + (static_cast<Real>(bin) * step);
    const Real edge = std::max(std::integral<T> ? std::ceil(exact) : exact, least);
    if (edge <= high) edges.push_back(static_cast<T>(edge));
  }
  edges.push_back(static_cast<T>(std::max(high, least)));
  return edges;
}

/// They are computed in double as in NumPy, unless that would lose whole numbers.
template <typename T>
std::vector<T> edges_for(std::int64_t bins, EdgeRange span) {
  const bool is_long = std::integral<T> && std::max(-span.low, span.high) > ir::kMaxWhole;
  return is_long ? edges_computed_in<T, long double>(bins, span) : edges_computed_in<T, double>(bins, span);
}

/// Whether an estimate without a shift, rounded as a device rounds it, steps up exactly at each edge. It does so for
/// bins whose width is a power of two, where many elements may lie on the edges.
bool steps_at_edges(const BinEstimate& estimate, const std::vector<float>& edges) {
  const auto place = [&](float value) { return (value - estimate.low) * estimate.scale; };
  for (std::size_t bin = 1; bin + 1 < edges.size(); ++bin) {
    const float before = std::nextafter(edges[bin], edges.front());
    const auto number = static_cast<float>(bin);
    if (!std::isnormal(before) || place(before) >= number || place(edges[bin]) < number) return false;
  }
  return edges.front() == estimate.low;
}

/// The estimate rises with the element, so it strays furthest on the two sides of an edge.
template <typename T>
BinEstimate estimate_for(const std::vector<T>& edges, std::int64_t bins, EdgeRange span) {
  BinEstimate estimate{static_cast<float>(span.low), static_cast<float>(bins / (span.high - span.low))};
  double least = 0;
  double most = -1;
  for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
    const auto error = [&](double value) {
      return ((value - estimate.low) * estimate.scale) - static_cast<double>(bin);
    };
    const auto edge = static_cast<double>(edges[bin]);
    least = std::min(least, error(edge));
    most = std::max(most, error(std::integral<T> ? edge - 1 : edge));
  }
  // What rounding to f32 may add, at each step and on any device, and what taking a subnormal number for 0 may.
  const double largest = std::max(-static_cast<double>(edges.front()), static_cast<double>(edges.back()));
  const double converted = std::same_as<T, float> || (std::integral<T> && largest <= 0x1p24) ? 0 : largest;
  const double rounding =
      (0x1p-21 * (static_cast<double>(bins + 1) + (converted * estimate.scale))) + (0x1p-124 * estimate.scale);
  const double trust = 0.5 - ((most - least) / 2) - rounding;
  if (!std::isnormal(estimate.scale) || largest > 1e38 || !(trust > 0)) return estimate;
  estimate.shift = static_cast<float>(-(most + least) / 2);
  estimate.trust = static_cast<float>(trust);
  if constexpr (std::same_as<T, float>) {
    if (steps_at_edges(estimate, edges)) return {estimate.low, estimate.scale, 0, 1};
  }
  return estimate;
}

long double exact_item(const Tensor& one) {
  return with_cpp_type(element_of(one.dtype()), [&]<typename T>(T) { return static_cast<long double>(one.item<T>()); });
}

EdgeRange span_for(const Tensor& elements, const HistogramOptions& options) {
  const bool empty = elements.shape().count() == 0;
  const long double low = options.low || empty ? options.low.value_or(0) : exact_item(min(elements));
  const long double high = options.high || empty ? options.high.value_or(1) : exact_item(max(elements));
  if (!std::isfinite(static_cast<double>(high - low)) || low > high) {
    refuse("histogram", "the range from {} to {} must be finite, and rise", static_cast<double>(low),
           static_cast<double>(high));
  }
  return low < high ? EdgeRange{low, high} : EdgeRange{low - 0.5L, high + 0.5L};
}

Tensor count(const Tensor& elements, const HistogramOptions& options) {
  const EdgeRange span = span_for(elements, options);
  const RoutineRunner run({elements});
  BinEstimate estimate;
  const Tensor edges = with_cpp_type(element_of(elements.dtype()), [&]<typename T>(T) {
    const std::vector<T> numbers = edges_for<T>(options.bins, span);
    estimate = estimate_for(numbers, options.bins, span);
    return run.tensor(numbers, widened(elements.dtype()));
  });
  if (edges.shape().count() == 1) return run(Zeros{}, {{options.bins}});

  return run.by_capability([&](const RoutineRunner& one) {
    if (one.invocations() == 0) return one(CountSorted{}, {{options.bins}, {sort(elements), edges}});
    Tensor counts = one(Zeros{}, {{options.bins}});
    one(CountAtomically{doubt_of(estimate)},
        {.cells = elements.shape(),
         .arguments = {elements, edges, counts, estimate.low, estimate.scale, estimate.shift, estimate.trust},
         .outputs = 0,
         .numbers = Type::f32});
    return counts;
  });
}

}  // namespace
}  // namespace core::ops

Tensor histogram(const Tensor& tensor, const HistogramOptions& options) {
  const core::ApiScope scope;
  using namespace core::ops;
  if (options.bins < 1 || options.bins > kMaxBins)
    refuse("histogram", "bins is {}; it must be from 1 to {}", options.bins, kMaxBins);
  const std::int64_t length = product(tensor.shape(), 0, tensor.shape().rank());
  require_size("histogram", "the number of elements", length, 0);
  return as_one_step(reshape(tensor, {length}), {options.bins}, DType::i32,
                     [options](const Tensor& elements) { return reshape(count(elements, options), {options.bins}); });
}

}  // namespace polykern
