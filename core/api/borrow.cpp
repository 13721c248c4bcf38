// Tensors that are the program's own memory, or another library's.
#include <fmt/format.h>
#include <polykern/device.hpp>
#include <polykern/dlpack.hpp>

#include <algorithm>
#include <array>
#include <tuple>

#include "core/access.hpp"
#include "core/element.hpp"
#include "core/graph/recorder.hpp"
#include "core/memory/host_data.hpp"
#include "core/memory/storage.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace {

using detail::Access;

constexpr int kDlpackCpu = 1;
/// Besides that, pinned memory of CUDA and of ROCm.
constexpr std::array kDlpackHostMemories{kDlpackCpu, 3, 11};

/// DLPack's `DLDataTypeCode`.
std::uint8_t dlpack_code(DType dtype) {
  if (dtype == DType::boolean) return 6;
  const ir::Element element = core::element_of(dtype);
  if (is_float(value_type(element))) return 2;
  return is_unsigned(element) ? 1 : 0;
}

DType dtype_in(const detail::DlpackArray& array) {
  using enum DType;
  for (const DType dtype : {u8, i8, u16, i16, i32, u32, f32, f64, i64, u64, boolean}) {
    if (array.lanes == 1 && array.code == dlpack_code(dtype) && array.bits == 8 * size_of(dtype)) return dtype;
  }
  constexpr std::array<std::string_view, 7> kCodes{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const std::string code =
      array.code < kCodes.size() ? std::string(kCodes.at(array.code)) : fmt::format("code {}, bits ", array.code);
  throw InvalidError(fmt::format("from_dlpack: a tensor cannot hold elements of {}{}{}", code, array.bits,
                                 array.lanes == 1 ? "" : fmt::format("x{}", array.lanes)));
}

/// For a shape that is not empty.
core::BorrowedMemory memory_at(std::string_view operation, void* first, DType dtype, const Shape& shape,
                               const core::PerAxis& strides) {
  if (first == nullptr || reinterpret_cast<std::uintptr_t>(first) % size_of(dtype) != 0) {
    throw InvalidError(
        fmt::format("{}: the address {} is null, or is not aligned for {}", operation, first, to_string(dtype)));
  }
  return core::BorrowedMemory::strided(first, dtype, shape, strides);
}

/// Gives a producer's memory back when it is destroyed.
struct DlpackOwner {
  DlpackOwner() = default;
  DlpackOwner(const DlpackOwner&) = delete;
  DlpackOwner& operator=(const DlpackOwner&) = delete;
  ~DlpackOwner() {
    if (release) release();
  }

  std::function<void()> release;
};

struct DlpackExport {
  detail::DlpackArray array{};
  core::PerAxis shape{};
  core::PerAxis strides{};
  /// While it is held, no pool reuses it, and a write to the tensor goes to another buffer.
  core::SharedBuffer buffer{};
};

}  // namespace

Tensor Device::lent(const detail::HostArray& array, const Shape& shape, bool writable) const {
  const core::ApiScope scope;
  core::require_count(shape, static_cast<std::size_t>(array.sizes.front()));
  const DType dtype = array.dtype;
  if (shape.count() == 0) return tensor(std::span<const std::byte>(), dtype, shape);
  const core::BorrowedMemory memory{{.address = const_cast<void*>(array.data), .dtype = dtype, .count = shape.count()}};
  return Access::tensor(std::make_shared<core::Storage>(memory, writable), shape, dtype, state_);
}

Tensor Device::lent(const detail::HostArray& array, const Shape& shape, const IntegerList* strides,
                    bool writable) const {
  const core::ApiScope scope;
  core::PerAxis steps = core::Layout::of(shape).strides();
  if (strides == nullptr) {
    steps.front() = static_cast<std::int64_t>(core::Rows(shape, array.row_stride).stride);
  } else if (strides->size() == shape.rank()) {
    std::ranges::copy(*strides, steps.begin());
  } else {
    throw InvalidError(
        fmt::format("borrow: the shape {} takes {} strides, not {}", to_string(shape), shape.rank(), strides->size()));
  }
  if (shape.count() == 0) return tensor(std::span<const std::byte>(), array.dtype, shape);
  const core::BorrowedMemory memory = memory_at("borrow", const_cast<void*>(array.data), array.dtype, shape, steps);
  return Access::tensor(std::make_shared<core::Storage>(memory, writable), shape, array.dtype, state_);
}

Tensor detail::import_dlpack(const Device& device, const DlpackArray& array, std::function<void()> release) {
  const auto owner = std::make_shared<DlpackOwner>();  // The producer's deleter runs outside the scope.
  const core::ApiScope scope;
  if (array.major_version != DlpackArray::kMajorVersion)
    throw InvalidError(fmt::format("from_dlpack: the tensor is of DLPack {}, not 1", array.major_version));
  if (std::ranges::count(kDlpackHostMemories, array.device_type) == 0) {
    throw InvalidError(
        fmt::format("from_dlpack: the tensor is on a device of type {}; copy it to kDLCPU first", array.device_type));
  }
  if (array.rank < 0 || (array.rank > 0 && array.shape == nullptr))
    throw InvalidError("from_dlpack: the tensor has no shape");
  const DType dtype = dtype_in(array);
  const Shape shape(std::span<const std::int64_t>(array.shape, static_cast<std::size_t>(array.rank)));
  auto storage = std::make_shared<core::Storage>(dtype, 0);
  if (shape.count() > 0) {
    core::PerAxis strides = core::Layout::of(shape).strides();
    if (array.strides != nullptr) std::copy_n(array.strides, shape.rank(), strides.begin());
    void* first = array.data != nullptr ? static_cast<std::byte*>(array.data) + array.byte_offset : nullptr;
    storage = std::make_shared<core::Storage>(memory_at("from_dlpack", first, dtype, shape, strides),
                                              (array.flags & DlpackArray::kReadOnly) == 0, owner);
  }
  if (dtype == DType::boolean) {
    const core::SharedBuffer copy = storage->readable();
    const std::span bytes(static_cast<const std::uint8_t*>(copy->block().address), shape.count());
    if (std::ranges::any_of(bytes, [](std::uint8_t byte) { return byte > 1; }))
      throw InvalidError("from_dlpack: the booleans have other bytes than 0 and 1");
  }
  owner->release = std::move(release);
  return Access::tensor(std::move(storage), shape, dtype, Access::state(device));
}

std::shared_ptr<const detail::DlpackArray> detail::export_dlpack(const Tensor& tensor) {
  const core::ApiScope scope;
  core::Recorder::refuse("read a tensor");
  const core::Storage& storage = Access::storage(tensor);
  const Shape& shape = tensor.shape();
  const auto made = std::make_shared<DlpackExport>();
  core::Layout layout;
  std::tie(made->buffer, layout) = storage.in_host_memory(shape);
  std::ranges::copy(shape, made->shape.begin());
  made->strides = layout.strides();
  // An axis of length 1 may have any stride, but consumers know dense tensors by the usual one.
  std::int64_t dense = 1;
  for (std::size_t axis = shape.rank(); axis-- > 0; dense *= std::max<std::int64_t>(shape[axis], 1)) {
    if (shape[axis] <= 1 || shape.count() == 0) made->strides.at(axis) = dense;
  }
  const std::size_t bytes = size_of(tensor.dtype());
  const core::MemoryBlock& block = made->buffer->block();
  made->array = {.flags = block.borrowed && storage.is_writable() ? 0 : DlpackArray::kReadOnly,
                 .data = static_cast<std::byte*>(block.address) + (static_cast<std::size_t>(layout.offset()) * bytes),
                 .device_type = kDlpackCpu,
                 .code = dlpack_code(tensor.dtype()),
                 .bits = static_cast<std::uint8_t>(8 * bytes),
                 .rank = static_cast<int>(shape.rank()),
                 .shape = made->shape.data(),
                 .strides = made->strides.data()};
  return {made, &made->array};
}

}  // namespace polykern
