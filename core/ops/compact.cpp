// Each kept element is found by bisecting the running count of the mask.
#include <polykern/operations/arrays.hpp>
#include <polykern/operations/layout.hpp>

#include <algorithm>

#include "core/graph/recorder.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/ops/scan.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

struct Flags {
  void operator()(KernelWriter& writer) const {
    Term value = writer.read(0, {writer.cell(1), writer.cell(0)}, true);
    writer.emit(Element::i32, select(unequal(value, 0), writer.whole(1), 0));
  }
};

struct KeptIndices {
  void operator()(KernelWriter& writer) const {
    const Term kept = writer.cell(0);
    // No more can have been dropped before it than are dropped in all.
    const Term latest = kept + (writer.length(0, 1) - writer.grid(0));
    writer.emit(Element::i32, writer.bisect(kept, latest, [&](Term place) {
      return writer.read(0, {writer.whole(0), place}, true) <= kept;
    }));
  }
};

struct Take {
  void operator()(KernelWriter& writer) const {
    writer.emit(writer.element(0), writer.read(0, {writer.read(1, {writer.cell(1)}, true), writer.cell(0)}));
  }
};

}  // namespace
}  // namespace core::ops

Tensor compact(const Tensor& tensor, const Tensor& mask) {
  const core::ApiScope scope;
  using namespace core::ops;
  core::Recorder::refuse("call compact, whose result's size depends on the numbers");
  const Shape& shape = tensor.shape();
  const std::size_t masked = mask.shape().rank();
  if (masked == 0 || masked > shape.rank() || !std::equal(mask.shape().begin(), mask.shape().end(), shape.begin())) {
    refuse("compact", "a mask of shape {} does not fit {}", to_string(mask.shape()), to_string(shape));
  }
  const std::int64_t length = product(shape, 0, masked);
  require_size("compact", "the number of elements in the mask", length, 0);

  const RoutineRunner run({tensor, mask});
  const Tensor flags = run(Flags{}, {{1, length}, {reshape(mask, {1, length})}});
  const Tensor counts = run.by_capability([&](const RoutineRunner& one) { return scan_rows(one, flags, false); });
  const std::int64_t kept = length > 0 ? submatrix(counts, {.column = length - 1}).item<std::int32_t>() : 0;

  const std::int64_t inner = product(shape, masked, shape.rank());
  const Tensor taken =
      run.moving(Take{}, {{kept, inner}, {reshape(tensor, {length, inner}), run(KeptIndices{}, {{kept}, {counts}})}});
  std::vector<std::int64_t> sizes{kept};
  sizes.insert(sizes.end(), shape.begin() + masked, shape.end());
  return reshape(taken, Shape(sizes));
}

}  // namespace polykern
