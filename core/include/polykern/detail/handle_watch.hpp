// How a pipeline learns what becomes of the handles that its function captured. Not for direct use.
#pragma once

#include <polykern/detail/api.hpp>

#include <memory>

namespace polykern {

namespace core {
class Captures;
struct HandleState;
}  // namespace core

namespace detail {

/// A member of each handle. It belongs to that one object, and so a copy gets nothing of it.
class POLYKERN_API HandleWatch {
 public:
  HandleWatch() noexcept;
  HandleWatch(const HandleWatch& other);
  HandleWatch(HandleWatch&& other) noexcept;
  HandleWatch& operator=(const HandleWatch& other);
  HandleWatch& operator=(HandleWatch&& other) noexcept;
  ~HandleWatch();

  /// Tells the pipeline that this thread is recording, if any, that it depends on the handle. Copying does so too.
  void note_use() const;

 private:
  friend class core::Captures;

  /// Null until a recording has used the handle.
  mutable std::shared_ptr<core::HandleState> state_;
};

}  // namespace detail

}  // namespace polykern
