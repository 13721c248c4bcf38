// Counts with atomics where the backend has them, and otherwise by bisecting the sorted elements at each edge.
#include <polykern/operations.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/ops/common/shapes.hpp"
#include "core/ops/fold.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

constexpr std::int64_t kMaxBins = 1 << 24;
/// Neighbouring stretches of elements count in different copies of the bins, so that they seldom wait for each other.
constexpr std::int32_t kStretch = 4096;
constexpr std::int64_t kMostCounters = 1 << 16;

// The places of the arguments.
constexpr std::size_t kElements = 0;
constexpr std::size_t kEdges = 1;

/// Besides the elements and the edges, it takes what turns an element into a guess at its bin, and the counters.
struct CountAtomically {
  void operator()(KernelWriter& writer) const {
    const auto edge = [&](Term index) { return writer.read(kEdges, {index}); };
    const Term value = writer.read(kElements, {writer.cell(0)}, true);
    const Term bins = writer.length(kEdges, 0) - 1;
    writer.if_((value >= edge(writer.whole(0))) & (value <= edge(bins)), [&] {
      const Term scale = writer.number(3);
      const Term guess = ((value.to(scale.type()) - writer.number(2)) * scale).to(Type::i32);
      const SlotVariable bin(greater(lesser(guess, bins - 1), 0));
      const Term first = bin.get();
      writer.if_((value < edge(first)) | ((first + 1 < bins) & (value >= edge(first + 1))), [&] {
        bin.set(writer.bisect(writer.whole(1), bins, [&](Term index) { return edge(index) <= value; }) - 1);
      });
      writer.add_atomically(4, {writer.cell(0) / kStretch % writer.length(4, 0), bin.get()}, writer.whole(1));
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

/// The bins' lower edges, computed in double as in NumPy, unless that would lose whole numbers.
std::vector<long double> lower_edges(std::int64_t bins, EdgeRange span, bool whole) {
  std::vector<long double> edges(static_cast<std::size_t>(bins));
  const auto fill = [&]<typename Real>(Real low, Real high) {
    const Real step = (high - low) / static_cast<Real>(bins);
    for (Real bin = 0; long double& edge : edges) edge = low + (bin++ * step);
  };
  const bool is_long = whole && std::max(-span.low, span.high) > ir::kMaxWhole;
  is_long ? fill(span.low, span.high) : fill(static_cast<double>(span.low), static_cast<double>(span.high));
  return edges;
}

/// The bins' lower edges and the last one's upper edge, as the elements' type holds them: rounded to nearest as in
/// NumPy, or for integers inward. Bins that begin beyond the type's greatest value are left out.
template <typename T>
std::vector<T> edges_for(std::int64_t bins, EdgeRange span) {
  const long double least = std::numeric_limits<T>::lowest();
  const long double most = std::numeric_limits<T>::max();
  const long double high = std::min(std::integral<T> ? std::floor(span.high) : span.high, most);
  std::vector<T> edges;
  for (const long double exact : lower_edges(bins, span, std::integral<T>)) {
    const long double edge = std::max(std::integral<T> ? std::ceil(exact) : exact, least);
    if (edge <= high) edges.push_back(static_cast<T>(edge));
  }
  edges.push_back(static_cast<T>(std::max(high, least)));
  return edges;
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
  const Tensor edges = with_cpp_type(element_of(elements.dtype()), [&]<typename T>(T) {
    return run.tensor(edges_for<T>(options.bins, span), widened(elements.dtype()));
  });
  if (edges.shape().count() == 1) return run(Zeros{}, {{options.bins}});

  return run.by_capability([&](const RoutineRunner& one) {
    if (one.invocations() == 0) return one(CountSorted{}, {{options.bins}, {sort(elements), edges}});
    const std::int64_t most = std::max<std::int64_t>(kMostCounters / options.bins, 1);
    const Tensor counters =
        one(Zeros{}, {{std::clamp<std::int64_t>(elements.shape()[0] / kStretch, 1, most), options.bins}});
    const long double scale = options.bins / (span.high - span.low);
    one(CountAtomically{},
        {.cells = elements.shape(),
         .arguments = {elements, edges, static_cast<float>(span.low), static_cast<float>(scale), counters},
         .outputs = 0,
         .numbers = Type::f32});
    return fold_all(one, Fold::sum, {reshape(counters, {1, counters.shape()[0], options.bins})}).front();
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
