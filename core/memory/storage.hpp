// A tensor's numbers, with a copy on each device that has used them.
#pragma once

#include <atomic>
#include <concepts>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/device/demand.hpp"
#include "core/memory/borrowed_memory.hpp"
#include "core/memory/copies.hpp"
#include "core/memory/device_buffer.hpp"
#include "core/memory/host_data.hpp"

namespace polykern::core {

class Storage;

/// Numbers that lie among those of another storage. A call that meets one is given the base in its place.
struct View {
  /// Runs a kernel that copies a storage which is a view. Null if none will run.
  using CopyKernel = std::function<std::shared_ptr<Storage>(std::shared_ptr<Storage> view, const Shape& shape)>;

  /// No handle stands for it, so it never changes, unless it is borrowed.
  std::shared_ptr<Storage> base{};
  Layout layout{};
  bool is_borrowed = false;
  CopyKernel copy_kernel{};
};

/// Safe to use from several threads. A write starts a new version, and whoever holds a buffer of the old one goes on
/// seeing that. Borrowed memory is the exception: the program may change it between calls, so it has no versions and
/// no copies, and a write goes into it. A range that is lent to one call stays where it is until a device needs it.
/// A view stays one until something needs a dense buffer of it, or writes to it.
///
/// If the numbers are lost, or were never computed, that is thrown as a plain `Error`, since no backend could do
/// better. `BackendError` is for the device that they are going to.
class Storage {
 public:
  class Change;

  /// Zeros, which take no memory until they are needed.
  Storage(DType dtype, std::size_t count) : version_{.zeros = MemoryBlock{.dtype = dtype, .count = count}} {}
  /// `origin` is filled by the launches up to `timestamp` on its device. Without one, there are no numbers.
  explicit Storage(SharedBuffer origin, Timestamp timestamp = 0);

  /// Any use of the numbers throws this, until they are written.
  template <std::same_as<std::exception_ptr> Failure>
  explicit Storage(Failure failure) : version_{.lost = std::move(failure)} {}

  /// It stands for the program's own memory. It keeps the `owner` of that for as long as anything uses the memory.
  Storage(const BorrowedMemory& memory, bool writable, std::shared_ptr<void> owner = {});
  explicit Storage(View view);

  /// It has a range's numbers, and is destroyed before the range changes, unless `keep_range` is called first.
  explicit Storage(RangeView range)
      : copies_a_range(true), version_{.range = std::make_shared<const RangeView>(std::move(range))} {}

  /// Copies the range that it was lent, if there is one.
  void keep_range();
  /// The same, if the range shares any of this memory.
  void keep_range_apart_from(const MemoryBlock& memory);

  /// A part of the numbers that it has now, whose base is the shape that it is taken to have. Only borrowed memory is
  /// copied.
  [[nodiscard]] std::shared_ptr<Storage> part(DType dtype, const Layout& part, View::CopyKernel copy_kernel) const;
  /// Null unless it is a view now, and strides can give it this shape.
  [[nodiscard]] std::shared_ptr<const View> view(const Shape& shape) const;
  /// If it is a view of the other's numbers, it takes a copy, so that the other can be changed where it lies.
  void stop_viewing(const Storage& other);

  /// The program's own memory, with any gaps in it, if it stands for that.
  [[nodiscard]] std::optional<MemoryBlock> borrowed() const;
  /// The same, if a kernel's result can be put there as it is.
  [[nodiscard]] std::optional<MemoryBlock> borrowed_densely() const;
  /// Whether the two are one, or borrow some of the same memory.
  [[nodiscard]] bool aliases(const Storage& other) const;
  /// Whether it has buffers of its own, which nothing else holds.
  [[nodiscard]] bool holds_alone() const;
  /// Throws `InvalidError` if it was borrowed as `const`, or with elements that overlap.
  void require_writable() const;
  [[nodiscard]] bool is_writable() const;

  /// Adds where the numbers are to the demand of a call that uses them.
  void add_to(Demand& demand, std::size_t bytes) const;
  /// The copy on a device, which is made if there is none.
  SharedBuffer on(const std::shared_ptr<OpenDevice>& device);
  void read(void* into) const;
  /// The numbers as they are now, in a buffer that the host can read.
  [[nodiscard]] SharedBuffer readable() const;
  /// The same without a copy wherever that can be, and so with a layout in that buffer.
  [[nodiscard]] std::pair<SharedBuffer, Layout> in_host_memory(const Shape& shape) const;
  [[nodiscard]] bool has_numbers() const;
  /// Starts a new version, without the old one's copies. `origin` is in the host's memory, or null to release the
  /// numbers.
  void write(SharedBuffer origin);
  /// Starts a new version with the numbers that another has now.
  void write(const Storage& other);

  /// It was made for one argument, so no handle could show a change. Set before it is shared.
  bool copies_a_range = false;

 private:
  struct Version {
    SharedBuffer origin{};
    Timestamp timestamp = 0;
    std::shared_ptr<Copies> copies{};  ///< Null until there is one, or they are shared.
    std::string_view why_read_only{};
    /// It has no origin, unless it is borrowed. That is then the origin of its base too.
    std::shared_ptr<const View> view{};
    // Without an origin:
    std::optional<MemoryBlock> zeros{};
    std::shared_ptr<const RangeView> range{};  ///< It may have copies.
    std::exception_ptr lost{};

    [[nodiscard]] bool is_borrowed() const { return origin && origin->block().borrowed; }
    /// Null if there is none.
    template <typename Predicate>
    [[nodiscard]] SharedBuffer find_copy(const Predicate& is_wanted) const {
      return copies ? copies->find(is_wanted) : nullptr;
    }
  };

  /// The present version, for another storage to have.
  [[nodiscard]] Version snapshot() const;
  /// A storage that has an origin, with the numbers of a view that is not borrowed.
  static std::shared_ptr<Storage> dense(const View& view);
  static void read(const View& view, void* into);
  /// A dense copy on a device of some of the elements in the host's memory.
  static SharedBuffer gather(const MemoryBlock& base, const Layout& layout, const std::shared_ptr<OpenDevice>& device);
  /// A buffer that the host can read with no copy being made. Null if there is none.
  [[nodiscard]] SharedBuffer on_host() const;
  [[nodiscard]] std::optional<BorrowedMemory> memory() const;

  /// Afterwards there is an origin.
  void require_numbers() const;
  /// For one call: the borrowed memory itself, if that is allowed and the device can, and otherwise a copy.
  [[nodiscard]] SharedBuffer lend(const std::shared_ptr<OpenDevice>& device, bool in_place) const;
  /// Writes into the borrowed memory, from a buffer that is dense, or else is a copy of a view's base.
  void fill(const DeviceBuffer& source, Timestamp timestamp, bool from_base = false);
  /// The range itself, if that is large and the device can work on it, and otherwise a copy made straight from it.
  SharedBuffer range_on(const std::shared_ptr<OpenDevice>& device);
  /// Null if there is none.
  [[nodiscard]] SharedBuffer find_copy(const std::shared_ptr<OpenDevice>& device) const;
  SharedBuffer keep_copy(SharedBuffer copy);
  SharedBuffer find_or_copy(const std::shared_ptr<OpenDevice>& device);
  /// A buffer of its own for the numbers, which the version does not keep.
  SharedBuffer duplicate(const DeviceBuffer& source);
  /// A copy that the host can read directly, if there is one.
  [[nodiscard]] SharedBuffer addressable() const;
  SharedBuffer copy_to(const std::shared_ptr<OpenDevice>& device);

  mutable std::mutex mutex_;
  mutable Version version_;
  /// Set for as long as it is only the buffer in host memory that it was made with. A call then need not lock it to
  /// learn that it is no view, and is not on a GPU.
  mutable std::atomic<bool> is_plain_ = false;
};

/// A buffer with a storage's numbers, for a launch to change. Nothing else can use the storage meanwhile. The buffer is
/// the storage's own, unless someone else holds that, or the launch `may_corrupt` the only copy.
class Storage::Change {
 public:
  /// If the launch writes `through` the view that borrowed memory is, the buffer is that of the view's base.
  Change(Storage& storage, const std::shared_ptr<OpenDevice>& device, bool may_corrupt, const View* through = nullptr);

  [[nodiscard]] const MemoryBlock& block() const { return buffer_->block(); }
  /// Starts a new version with the buffer.
  void commit(Timestamp timestamp);
  /// Drops the buffer, which the launch may have corrupted. If it was the only copy, the numbers are lost.
  void abandon(const std::string& reason);

 private:
  Storage* storage_;
  std::unique_lock<std::mutex> lock_;
  SharedBuffer buffer_;
  bool is_base_;
};

}  // namespace polykern::core
