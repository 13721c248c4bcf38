// A tensor's numbers, with a copy on each backend that has used them.
#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/backend.hpp"

namespace polykern::core {

/// A block on loan from a backend. Once it is filled, it never changes.
class Buffer {
 public:
  Buffer(std::shared_ptr<Backend> backend, DType dtype, std::size_t count)
      : backend_(std::move(backend)), block_(backend_->take(dtype, count)) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { backend_->give_back(block_); }

  [[nodiscard]] const std::shared_ptr<Backend>& backend() const { return backend_; }
  [[nodiscard]] const Block& block() const { return block_; }

 private:
  std::shared_ptr<Backend> backend_;
  Block block_;
};

using SharedBuffer = std::shared_ptr<const Buffer>;

/// Safe to use from several threads. A write starts a new version in a new buffer, so whoever holds a buffer of the old
/// one goes on seeing that.
///
/// If the numbers are lost, or were never computed, that is thrown as a plain `Error`, since no backend could do
/// better. `BackendError` is for the backend that they are going to.
class Storage {
 public:
  /// `origin` is filled by the launches up to `moment` on its backend. Without one, there are no numbers.
  explicit Storage(SharedBuffer origin, Moment moment = 0) : version_{std::move(origin), moment} {}

  /// The copy on a backend, which is made if there is none.
  SharedBuffer on(const std::shared_ptr<Backend>& backend);
  void read(void* into) const;
  [[nodiscard]] bool has_numbers() const;
  /// Starts a new version, without the old one's copies.
  void write(SharedBuffer origin);
  /// Starts a new version with the numbers that another has now.
  void write(const Storage& other);

 private:
  struct Version {
    SharedBuffer origin;
    Moment moment = 0;
    std::vector<SharedBuffer> copies{};
  };

  void require_numbers() const;
  /// A copy that the host can read directly, if there is one.
  [[nodiscard]] SharedBuffer addressable() const;
  SharedBuffer copy_to(const std::shared_ptr<Backend>& backend);

  mutable std::mutex mutex_;
  Version version_;
};

}  // namespace polykern::core
