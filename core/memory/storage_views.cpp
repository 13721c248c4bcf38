// The members of `Storage` that make views, and make them dense.
#include "core/memory/storage.hpp"
#include "host/bulk_memory.hpp"

namespace polykern::core {
namespace {

/// The host picks this many elements in about the time of a launch, and compiles nothing for it.
constexpr std::size_t kMostGathered = std::size_t{1} << 14U;
/// From this length on, rows that lie in one piece are copied as fast as memory goes.
constexpr std::int64_t kLongRow = 64;

bool is_small(const Layout& layout) { return layout.shape.count() <= kMostGathered; }

bool has_long_rows(const Layout& layout) {
  const std::size_t rank = layout.shape.rank();
  return rank > 0 && layout.strides().at(rank - 1) == 1 && layout.shape[rank - 1] >= kLongRow;
}

}  // namespace

Storage::Storage(View view) {
  if (view.is_borrowed) version_.origin = view.base->on_host();
  version_.view = std::make_shared<const View>(std::move(view));
}

std::shared_ptr<Storage> Storage::part(DType dtype, const Layout& part, View::CopyKernel copy_kernel) const {
  if (part.shape.count() == 0) return std::make_shared<Storage>(dtype, 0);
  const std::scoped_lock lock(mutex_);
  const std::optional<Layout> whole = version_.view ? version_.view->layout.reshaped(part.base) : Layout::of(part.base);
  View view{.layout = part, .copy_kernel = std::move(copy_kernel)};
  if (whole && version_.is_borrowed() && part.shape.count() < part.base.count())
    return std::make_shared<Storage>(gather(version_.origin->block(), whole->then(part), host_device()));
  if (whole && version_.view && !version_.is_borrowed()) {
    view.base = version_.view->base;
    view.layout = whole->then(part);
  } else {
    require_numbers();
    view.base = std::make_shared<Storage>(nullptr);
    view.base->version_ = snapshot();
  }
  if (!view.layout.is_dense()) return std::make_shared<Storage>(std::move(view));
  auto clone = std::make_shared<Storage>(nullptr);
  clone->write(*view.base);
  return clone;
}

std::shared_ptr<const View> Storage::view(const Shape& shape) const {
  if (is_plain_) return nullptr;
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<const View>& own = version_.view;
  if (!own || own->layout.shape == shape) return own;
  const std::optional<Layout> layout = own->layout.reshaped(shape);
  return layout ? std::make_shared<const View>(View{own->base, *layout, own->is_borrowed}) : nullptr;
}

void Storage::stop_viewing(const Storage& other) {
  const auto origin_of = [](const Storage& storage) {
    const std::scoped_lock lock(storage.mutex_);
    return storage.version_.origin.get();
  };
  const DeviceBuffer* others = origin_of(other);
  const std::scoped_lock lock(mutex_);
  if (version_.view && origin_of(*version_.view->base) == others) require_numbers();
}

SharedBuffer Storage::on_host() const {
  const std::scoped_lock lock(mutex_);
  return version_.origin ? addressable() : nullptr;
}

std::pair<SharedBuffer, Layout> Storage::in_host_memory(const Shape& shape) const {
  if (const std::shared_ptr<const View> own = view(shape)) {
    if (SharedBuffer base = own->base->on_host()) return {std::move(base), own->layout};
  }
  SharedBuffer own = borrowed_densely() ? on_host() : readable();
  return {std::move(own), Layout::of(shape)};
}

SharedBuffer Storage::gather(const MemoryBlock& base, const Layout& layout, const std::shared_ptr<OpenDevice>& device) {
  auto buffer = std::make_shared<const DeviceBuffer>(device, base.dtype, layout.shape.count());
  if (void* address = buffer->block().address) {
    copy_elements(base.dtype, base.address, layout, address, Layout::of(layout.shape));
  } else {
    device->upload(buffer->block(), gather(base, layout, host_device())->block().address);
  }
  return buffer;
}

std::shared_ptr<Storage> Storage::dense(const View& view) {
  if (!is_small(view.layout) || !view.base->on_host()) {
    if (auto copy = view.copy_kernel(std::make_shared<Storage>(view), view.layout.shape)) return copy;
  }
  return std::make_shared<Storage>(gather(view.base->readable()->block(), view.layout, host_device()));
}

void Storage::read(const View& view, void* into) {
  const Layout& layout = view.layout;
  const SharedBuffer base = view.base->on_host();
  if (!base || !(view.is_borrowed || is_small(layout) || has_long_rows(layout))) return dense(view)->read(into);
  const MemoryBlock& from = base->block();
  const MemoryBlock to{.address = into, .dtype = from.dtype, .count = layout.shape.count()};
  if (!to.overlaps(from)) return copy_elements(from.dtype, from.address, layout, into, Layout::of(layout.shape));
  host::copy_memory(into, gather(from, layout, host_device())->block().address, to.bytes());
}

}  // namespace polykern::core
