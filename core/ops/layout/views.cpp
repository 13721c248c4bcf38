// Each view is a layout in the tensor that it is taken of.
#include "core/ops/layout/views.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "core/access.hpp"
#include "core/graph/recorder.hpp"
#include "core/memory/storage.hpp"
#include "core/ops/common/runner.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/process/api_scope.hpp"
#include "core/process/log.hpp"
#include "core/profile/collector.hpp"

namespace polykern {
namespace core::ops {
namespace {

using detail::Access;

struct CopyElements {
  void operator()(KernelWriter& writer) const {
    writer.emit(writer.element(0), writer.read(0, writer.indices(writer.rank(0)), true));
  }
};

std::shared_ptr<Storage> copied(const Tensor& tensor) {
  // In double precision, since a backend without f64 must not stand in for it.
  const Tensor exact = Access::made_in(true, tensor);
  return Access::shared_storage(RoutineRunner({exact}).moving(CopyElements{}, {tensor.shape(), {exact}}));
}

View::CopyKernel copy_kernel_for(const Tensor& tensor) {
  return [device = Access::device(tensor), dtype = tensor.dtype()](std::shared_ptr<Storage> view, const Shape& shape) {
    const CopyScope copying("a view");
    try {
      // The numbers are needed now, so the call cannot be left to a replay.
      if (device && Recorder::current() == nullptr)
        return copied(Access::tensor(std::move(view), shape, dtype, device));
    } catch (const DeclinedError& error) {
      log_info("a view is copied by the host: {}", error.what());
    }
    return std::shared_ptr<Storage>();
  };
}

bool has_whole_pixels(const Layout& layout) {
  const std::size_t rank = layout.shape.rank();
  return (rank == 3 || rank == 4) && layout.is_whole(rank - 1) &&
         layout.axes.at(rank - 1).along + 1 == layout.base.rank();
}

Tensor view_of(const Tensor& tensor, const Layout& layout) {
  Tensor like = Access::reshaped(tensor, layout.shape);
  if (tensor.is_image() && has_whole_pixels(layout)) Access::mark_as_image(like);
  if (Recorder* recorder = Recorder::current()) {
    if (layout.is_dense()) return Access::tensor_like(like, Access::shared_storage(tensor.clone()));
    return recorder->add_view(tensor, like, layout, [layout](const Tensor& given) { return view_of(given, layout); });
  }
  return Access::tensor_like(like, Access::storage(tensor).part(tensor.dtype(), layout, copy_kernel_for(tensor)));
}

/// A layout in a shape that is given its axes one after another.
class AxisPicker {
 public:
  explicit AxisPicker(const Shape& base) : layout_{.base = base} {}

  void add(std::size_t along, std::int64_t length, std::int64_t step) {
    if (length > 1 && step != 0) layout_.axes.at(sizes_.size()) = {static_cast<std::uint32_t>(along), step};
    sizes_.push_back(length);
  }
  void keep(std::size_t along) { add(along, layout_.base[along], 1); }
  void repeat(std::int64_t length) { add(0, length, 0); }
  void start(std::size_t axis, std::int64_t index) { layout_.starts.at(axis) = index; }

  Layout finish() {
    layout_.shape = Shape(sizes_);
    return layout_;
  }

 private:
  Layout layout_;
  std::vector<std::int64_t> sizes_;
};

std::vector<std::size_t> all_axes(const Tensor& tensor) {
  std::vector<std::size_t> axes(tensor.shape().rank());
  std::iota(axes.begin(), axes.end(), 0U);
  return axes;
}

}  // namespace

Layout sliced(std::string_view operation, const Shape& shape, const std::vector<Slice>& slices) {
  if (slices.size() > shape.rank())
    refuse(operation, "the shape {} cannot take {} slices", to_string(shape), slices.size());
  AxisPicker picker(shape);
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    const Slice given = axis < slices.size() ? slices[axis] : Slice{};
    if (given.step == 0) refuse(operation, "the step on axis {} is 0", axis);
    const std::int64_t size = shape[axis];
    const std::int64_t step = std::clamp(given.step, -ir::kMaxAxis, ir::kMaxAxis);
    const std::int64_t lowest = step > 0 ? 0 : -1;
    const auto place = [&](std::optional<std::int64_t> bound, bool is_low_end) {
      if (!bound) return is_low_end ? lowest : lowest + size;
      return std::clamp(*bound < 0 ? *bound + size : *bound, lowest, lowest + size);
    };
    const std::int64_t start = place(given.start, step > 0);
    const std::int64_t stop = place(given.stop, step < 0);
    const std::int64_t length =
        pieces(std::max<std::int64_t>(step > 0 ? stop - start : start - stop, 0), std::abs(step));
    picker.start(axis, length > 0 ? start : 0);
    picker.add(axis, length, step);
  }
  return picker.finish();
}

std::optional<MemoryOrder> in_memory_order(const Tensor& tensor) {
  const std::shared_ptr<const View> view = Access::storage(tensor).view(tensor.shape());
  if (!view || Recorder::current() != nullptr) return std::nullopt;
  const PerAxis strides = view->layout.strides();
  std::vector<std::size_t> moving = all_axes(tensor);
  std::erase_if(moving, [&](std::size_t axis) { return strides.at(axis) == 0; });
  std::vector<std::size_t> sorted = moving;
  std::ranges::sort(sorted, {}, [&](std::size_t axis) { return std::pair(-std::abs(strides.at(axis)), axis); });
  if (sorted == moving) return std::nullopt;

  MemoryOrder order{.places = all_axes(tensor)};
  AxisPicker picker(tensor.shape());
  for (std::size_t place = 0, next = 0; place < tensor.shape().rank(); ++place) {
    const std::size_t axis = strides.at(place) == 0 ? place : sorted[next++];
    picker.keep(axis);
    order.places[axis] = place;
  }
  const View turned{view->base, view->layout.then(picker.finish()), view->is_borrowed, copy_kernel_for(tensor)};
  const auto storage = turned.layout.is_dense() ? turned.base : std::make_shared<Storage>(turned);
  order.tensor = Access::reshaped(Access::tensor_like(tensor, storage), turned.layout.shape);
  return order;
}

}  // namespace core::ops

// NOLINTNEXTLINE(readability-const-return-type): the declaration says why.
const Tensor Tensor::operator[](std::int64_t index) const {
  const core::ApiScope scope;
  using namespace core::ops;
  const std::int64_t size = shape_.rank() > 0 ? shape_[0] : 0;
  if (index < -size || index >= size) refuse("tensor[i]", "the shape {} has no index {}", to_string(shape_), index);
  AxisPicker picker(shape_);
  picker.start(0, index < 0 ? index + size : index);
  for (std::size_t axis = 1; axis < shape_.rank(); ++axis) picker.keep(axis);
  return view_of(*this, picker.finish());
}

Tensor slice(const Tensor& tensor, const std::vector<Slice>& slices) {
  const core::ApiScope scope;
  return core::ops::view_of(tensor, core::ops::sliced("slice", tensor.shape(), slices));
}

Tensor transpose(const Tensor& tensor) {
  const core::ApiScope scope;
  return permute_dims(tensor, std::views::reverse(core::ops::all_axes(tensor)));
}

Tensor matrix_transpose(const Tensor& tensor) {
  const core::ApiScope scope;
  using namespace core::ops;
  std::vector<std::size_t> axes = all_axes(tensor);
  if (axes.size() < 2)
    refuse("matrix_transpose", "it takes two axes or more, not the shape {}", to_string(tensor.shape()));
  std::reverse(axes.end() - 2, axes.end());
  return permute_dims(tensor, axes);
}

Tensor permute_dims(const Tensor& tensor, const IntegerList& axes) {
  const core::ApiScope scope;
  using namespace core::ops;
  const Shape& shape = tensor.shape();
  if (axes.size() != shape.rank())
    refuse("permute_dims", "[{}] is no order of the axes of the shape {}", fmt::join(axes, ", "), to_string(shape));
  AxisPicker picker(shape);
  for (const std::size_t axis : distinct_axes("permute_dims", shape, shape.rank(), axes)) picker.keep(axis);
  return view_of(tensor, picker.finish());
}

Tensor broadcast_to(const Tensor& tensor, const Shape& shape) {
  const core::ApiScope scope;
  using namespace core::ops;
  const Shape& own = tensor.shape();
  if (!broadcasts_to(own, shape))
    refuse("broadcast_to", "the shape {} cannot be broadcast to {}", to_string(own), to_string(shape));
  const std::size_t added = shape.rank() - own.rank();
  AxisPicker picker(own);
  for (std::size_t axis = 0; axis < added; ++axis) picker.repeat(shape[axis]);
  for (std::size_t axis = 0; axis < own.rank(); ++axis) picker.add(axis, shape[added + axis], own[axis] == 1 ? 0 : 1);
  return view_of(tensor, picker.finish());
}

Tensor flip(const Tensor& tensor, const IntegerList& axes) {
  const core::ApiScope scope;
  const Shape& shape = tensor.shape();
  std::vector<Slice> slices(shape.rank());
  for (const std::size_t axis : core::ops::distinct_axes("flip", shape, shape.rank(), axes)) slices[axis].step = -1;
  return slice(tensor, slices);
}

Tensor flip(const Tensor& tensor) { return flip(tensor, core::ops::all_axes(tensor)); }

Tensor squeeze(const Tensor& tensor, const IntegerList& axes) {
  const core::ApiScope scope;
  using namespace core::ops;
  const Shape& shape = tensor.shape();
  const std::vector<std::size_t> dropped = distinct_axes("squeeze", shape, shape.rank(), axes);
  AxisPicker picker(shape);
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (std::ranges::count(dropped, axis) == 0) {
      picker.keep(axis);
    } else if (shape[axis] != 1) {
      refuse("squeeze", "axis {} of the shape {} does not have length 1", axis, to_string(shape));
    }
  }
  return view_of(tensor, picker.finish());
}

Tensor squeeze(const Tensor& tensor) {
  std::vector<std::size_t> axes = core::ops::all_axes(tensor);
  std::erase_if(axes, [&](std::size_t axis) { return tensor.shape()[axis] != 1; });
  return squeeze(tensor, axes);
}

Tensor expand_dims(const Tensor& tensor, const IntegerList& axes) {
  const core::ApiScope scope;
  using namespace core::ops;
  const Shape& shape = tensor.shape();
  const std::size_t rank = shape.rank() + axes.size();
  if (rank > Shape::kMaxRank)
    refuse("expand_dims", "the shape {} would get more than {} axes", to_string(shape), Shape::kMaxRank);
  const std::vector<std::size_t> added = distinct_axes("expand_dims", shape, rank, axes);
  AxisPicker picker(shape);
  for (std::size_t axis = 0, own = 0; axis < rank; ++axis) {
    if (std::ranges::count(added, axis) > 0) {
      picker.repeat(1);
    } else {
      picker.keep(own++);
    }
  }
  return view_of(tensor, picker.finish());
}

Tensor reshape(const Tensor& tensor, const IntegerList& sizes) {
  using namespace core::ops;
  const Shape& own = tensor.shape();
  if (std::ranges::equal(sizes, own)) return tensor;
  core::PerAxis all{};
  const std::span wanted(all.begin(), std::ranges::copy(sizes, all.begin()).out);
  if (const auto open = std::ranges::find(wanted, -1); open != wanted.end()) {
    *open = 1;
    const std::size_t known = std::ranges::min(wanted) > 0 ? Shape(wanted).count() : 0;
    if (known == 0 || own.count() % known != 0)
      refuse("reshape", "the shape {} cannot become [{}]", to_string(own), fmt::join(sizes, ", "));
    *open = static_cast<std::int64_t>(own.count() / known);
  }
  const Shape shape(wanted);
  if (shape.count() != own.count()) {
    refuse("reshape", "the shape {} has {} elements, and {} has {}", to_string(own), own.count(), to_string(shape),
           shape.count());
  }
  return shape == own ? tensor : Access::reshaped(tensor, shape);
}

Tensor contiguous(const Tensor& tensor) {
  const core::ApiScope scope;
  return detail::Access::tensor_like(tensor, core::ops::copied(tensor));
}

}  // namespace polykern
