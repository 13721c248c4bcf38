// A tensor's numbers, with a copy on each device that has used them.
#pragma once

#include <concepts>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/device/demand.hpp"
#include "core/memory/device_buffer.hpp"
#include "core/memory/host_data.hpp"

namespace polykern::core {

/// Safe to use from several threads. A write starts a new version, and whoever holds a buffer of the old one goes on
/// seeing that. Borrowed memory is the exception: the program may change it between calls, so it has no versions and
/// no copies, and a write goes into it. A range that is lent to one call stays where it is until a device needs it.
///
/// If the numbers are lost, or were never computed, that is thrown as a plain `Error`, since no backend could do
/// better. `BackendError` is for the device that they are going to.
class Storage {
 public:
  class Change;

  /// Zeros, which take no memory until they are needed.
  Storage(DType dtype, std::size_t count) : version_{.zeros = MemoryBlock{.dtype = dtype, .count = count}} {}
  /// `origin` is filled by the launches up to `timestamp` on its device. Without one, there are no numbers.
  explicit Storage(SharedBuffer origin, Timestamp timestamp = 0) : version_{std::move(origin), timestamp} {}

  /// Any use of the numbers throws this, until they are written.
  template <std::same_as<std::exception_ptr> Failure>
  explicit Storage(Failure failure) : version_{.lost = std::move(failure)} {}

  /// It stands for the program's own memory.
  Storage(const MemoryBlock& memory, bool writable)
      : version_{.origin = borrow(host_device(), memory), .read_only = !writable} {}

  /// It has a range's numbers, and is destroyed before the range changes, unless `keep_range` is called first.
  explicit Storage(RangeView range)
      : copies_a_range(true), version_{.range = std::make_shared<const RangeView>(std::move(range))} {}

  /// Copies the range that it was lent, if there is one.
  void keep_range();
  /// The same, if the range shares any of this memory.
  void keep_range_apart_from(const MemoryBlock& memory);

  /// The program's own memory, if it stands for that.
  [[nodiscard]] std::optional<MemoryBlock> borrowed() const;
  /// Whether the two are one, or borrow some of the same memory.
  [[nodiscard]] bool aliases(const Storage& other) const;
  /// Whether it has buffers of its own, which nothing else holds.
  [[nodiscard]] bool holds_alone() const;
  /// Throws `InvalidError` if it was borrowed as `const`.
  void require_writable() const;

  /// Adds where the numbers are to the demand of a call that uses them.
  void add_to(Demand& demand, std::size_t bytes) const;
  /// The copy on a device, which is made if there is none.
  SharedBuffer on(const std::shared_ptr<OpenDevice>& device);
  void read(void* into) const;
  /// The numbers as they are now, in a buffer that the host can read.
  [[nodiscard]] SharedBuffer readable() const;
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
    std::vector<SharedBuffer> copies{};
    bool read_only = false;
    // Without an origin:
    std::optional<MemoryBlock> zeros{};
    std::shared_ptr<const RangeView> range{};  ///< It may have copies.
    std::exception_ptr lost{};

    [[nodiscard]] bool is_borrowed() const { return origin && origin->block().borrowed; }
  };

  /// Afterwards there is an origin.
  void require_numbers() const;
  /// For one call: the borrowed memory itself, if that is allowed and the device can, and otherwise a copy.
  [[nodiscard]] SharedBuffer lend(const std::shared_ptr<OpenDevice>& device, bool in_place) const;
  /// Writes into the borrowed memory.
  void fill(const DeviceBuffer& source, Timestamp timestamp);
  /// The range itself, if that is large and the device can work on it, and otherwise a copy made straight from it.
  SharedBuffer range_on(const std::shared_ptr<OpenDevice>& device);
  /// Null if there is none.
  [[nodiscard]] const SharedBuffer* find_copy(const std::shared_ptr<OpenDevice>& device) const;
  const SharedBuffer& find_or_copy(const std::shared_ptr<OpenDevice>& device);
  /// A buffer of its own for the numbers, which the version does not keep.
  SharedBuffer duplicate(const DeviceBuffer& source);
  /// A copy that the host can read directly, if there is one.
  [[nodiscard]] SharedBuffer addressable() const;
  const SharedBuffer& copy_to(const std::shared_ptr<OpenDevice>& device);

  mutable std::mutex mutex_;
  mutable Version version_;
};

/// A buffer with a storage's numbers, for a launch to change. Nothing else can use the storage meanwhile. The buffer is
/// the storage's own, unless someone else holds that, or the launch `may_corrupt` the only copy.
class Storage::Change {
 public:
  Change(Storage& storage, const std::shared_ptr<OpenDevice>& device, bool may_corrupt);

  [[nodiscard]] const MemoryBlock& block() const { return buffer_->block(); }
  /// Starts a new version with the buffer.
  void commit(Timestamp timestamp);
  /// Drops the buffer, which the launch may have corrupted. If it was the only copy, the numbers are lost.
  void abandon(const std::string& reason);

 private:
  Storage* storage_;
  std::unique_lock<std::mutex> lock_;
  SharedBuffer buffer_;
};

}  // namespace polykern::core
