// Pooling and patches: square windows that slide over an image.
#include <polykern/operations/layout.hpp>
#include <polykern/operations/windows.hpp>

#include "core/ops/common/runner.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

struct MaxPool {
  std::int32_t size;
  std::int32_t stride;

  void operator()(KernelWriter& writer) const {
    const auto at = [&](Term down, Term across) {
      return writer.read(0, {(writer.cell(2) * stride) + down, (writer.cell(1) * stride) + across, writer.cell(0)},
                         true);
    };
    const SlotVariable greatest(at(writer.whole(0), writer.whole(0)));
    writer.for_(writer.whole(0), writer.whole(size), [&](Term down) {
      writer.for_(writer.whole(0), writer.whole(size),
                  [&](Term across) { greatest.set(greater(greatest.get(), at(down, across))); });
    });
    writer.emit(writer.element(0), greatest.get());
  }
};

/// It sees an image's rows with their channels interleaved, so that a patch's row is one stretch of memory.
struct Patches {
  std::int32_t size;
  std::int32_t stride;
  std::int32_t margin;
  std::int32_t channels;

  void operator()(KernelWriter& writer) const {
    const Term stretch = writer.whole(size) * channels;
    const Term row = (writer.cell(2) * stride) - margin + (writer.cell(0) / stretch);
    const Term column = (((writer.cell(1) * stride) - margin) * channels) + (writer.cell(0) % stretch);
    writer.emit(writer.element(0), writer.read(0, {row, column}));
  }
};

/// With an axis of channels.
Shape image_shape(std::string_view operation, const Tensor& image, std::int64_t size, std::int64_t margin) {
  const Shape& shape = image.shape();
  if (shape.rank() != 2 && shape.rank() != 3) {
    refuse(operation, "it takes [rows, columns, channels] or [rows, columns], not the shape {}", to_string(shape));
  }
  if (size > std::min(shape[0], shape[1]) + (2 * margin)) {
    refuse(operation, "a window of [{0}, {0}] does not fit the shape {1}", size, to_string(shape));
  }
  return {shape[0], shape[1], shape.rank() == 3 ? shape[2] : 1};
}

std::int32_t narrow(std::int64_t size) { return static_cast<std::int32_t>(size); }

}  // namespace
}  // namespace core::ops

Tensor max_pool(const Tensor& image, const PoolOptions& options) {
  const core::ApiScope scope;
  using namespace core::ops;
  const std::int64_t size = options.size;
  const std::int64_t stride = options.stride.value_or(size);
  require_size("max_pool", "size", size);
  require_size("max_pool", "stride", stride);
  const Shape shape = image_shape("max_pool", image, size, 0);
  const Shape cells{((shape[0] - size) / stride) + 1, ((shape[1] - size) / stride) + 1, shape[2]};
  const Tensor pooled =
      RoutineRunner({image}).moving(MaxPool{narrow(size), narrow(stride)}, {cells, {reshape(image, shape)}});
  return image.shape().rank() == 3 ? pooled : reshape(pooled, {cells[0], cells[1]});
}

Tensor im2col(const Tensor& image, const PatchOptions& options) {
  const core::ApiScope scope;
  using namespace core::ops;
  const auto [size, stride, margin] = options;
  require_size("im2col", "size", size);
  require_size("im2col", "stride", stride);
  require_size("im2col", "margin", margin, 0);
  const Shape shape = image_shape("im2col", image, size, margin);
  const std::int64_t channels = shape[2];
  // Within these limits no index overflows.
  require_size("im2col", "a side with its margins and a stride", std::max(shape[0], shape[1]) + (2 * margin) + stride);
  require_size("im2col", "a row with its margins and a stride", (shape[1] + (2 * margin) + stride) * channels, 0);

  const Shape cells{pieces(shape[0] + (2 * margin) - size, stride) + 1,
                    pieces(shape[1] + (2 * margin) - size, stride) + 1, size * (size * channels)};
  const Patches patches{narrow(size), narrow(stride), narrow(margin), narrow(channels)};
  return reshape(RoutineRunner({image}).moving(patches, {cells, {reshape(image, {shape[0], shape[1] * channels})}}),
                 {cells[0] * cells[1], cells[2]});
}

}  // namespace polykern
