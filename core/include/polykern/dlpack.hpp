// Tensors to and from other libraries, through DLPack. Only a program that calls these needs <dlpack/dlpack.h>. They
// take `DLManagedTensor`, and `DLManagedTensorVersioned` where that header has it.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/device.hpp>
#include <polykern/error.hpp>
#include <polykern/tensor.hpp>

#include <cstdint>
#include <functional>
#include <memory>

struct DLManagedTensor;

namespace polykern {
namespace detail {

/// What a managed tensor says, in DLPack's numbers and without its types.
struct DlpackArray {
  static constexpr std::uint32_t kMajorVersion = 1;
  static constexpr std::uint64_t kReadOnly = 1;

  std::uint32_t major_version = kMajorVersion;
  std::uint64_t flags = 0;
  void* data = nullptr;
  std::uint64_t byte_offset = 0;
  int device_type = 0;
  std::uint8_t code = 0;
  std::uint8_t bits = 0;
  std::uint16_t lanes = 1;
  int rank = 0;
  std::int64_t* shape = nullptr;
  std::int64_t* strides = nullptr;
};

POLYKERN_API Tensor import_dlpack(const Device& device, const DlpackArray& array, std::function<void()> release);
/// It owns all that it points to.
POLYKERN_API std::shared_ptr<const DlpackArray> export_dlpack(const Tensor& tensor);

}  // namespace detail

/// A tensor that borrows the memory, as from `Device::borrow`. It calls the deleter once nothing uses that any more.
/// For memory that is not the host's, or elements of a type that tensors lack, it throws `InvalidError`, and the caller
/// keeps the managed tensor.
template <typename Managed>
[[nodiscard]] Tensor from_dlpack(const Device& device, Managed* managed) {
  if (managed == nullptr) throw InvalidError("from_dlpack: the managed tensor is null");
  detail::DlpackArray array;
  if constexpr (requires { managed->version; }) {
    array.major_version = managed->version.major;
    array.flags = managed->flags;
  }
  if (array.major_version == detail::DlpackArray::kMajorVersion) {
    const auto& given = managed->dl_tensor;
    array.data = given.data;
    array.byte_offset = given.byte_offset;
    array.device_type = static_cast<int>(given.device.device_type);
    array.code = given.dtype.code;
    array.bits = given.dtype.bits;
    array.lanes = given.dtype.lanes;
    array.rank = given.ndim;
    array.shape = given.shape;
    array.strides = given.strides;
  }
  return detail::import_dlpack(device, array, [managed] {
    if (managed->deleter != nullptr) managed->deleter(managed);
  });
}

template <typename Managed>
Tensor Device::from_dlpack(Managed* managed) const {
  return polykern::from_dlpack(*this, managed);
}

/// The numbers as they are now, in the host's memory, until the caller calls the deleter. Only numbers on a GPU are
/// copied. The tensor's clones and views may share that memory, so it is for reading, unless the tensor is borrowed.
template <typename Managed = ::DLManagedTensor>
[[nodiscard]] Managed* to_dlpack(const Tensor& tensor) {
  struct Export {
    std::shared_ptr<const detail::DlpackArray> array;
    Managed managed{};  // NOLINT(bugprone-invalid-enum-default-initialization): the device is set below.
  };
  auto* made = new Export{detail::export_dlpack(tensor)};
  const detail::DlpackArray& array = *made->array;
  Managed& managed = made->managed;
  managed.manager_ctx = made;
  managed.deleter = [](Managed* self) { delete static_cast<Export*>(self->manager_ctx); };
  if constexpr (requires { managed.version; }) {
    managed.version.major = array.major_version;
    managed.flags = array.flags;
  }
  auto& given = managed.dl_tensor;
  given.data = array.data;
  given.device.device_type = static_cast<decltype(given.device.device_type)>(array.device_type);
  given.dtype = {array.code, array.bits, array.lanes};
  given.ndim = array.rank;
  given.shape = array.shape;
  given.strides = array.strides;
  return &managed;
}

}  // namespace polykern
