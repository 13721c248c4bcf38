// Memory for tensors and for scratch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "backends/common/backend.hpp"
#include "backends/cpu/codegen/entry.hpp"

namespace polykern::cpu {

using Memory = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

inline constexpr std::size_t kHugePage = std::size_t{2} << 20U;

/// Aligned to `kAlignment`, with `kPadding` around it, and on huge pages if it fills one. Throws `std::bad_alloc`.
Memory allocate_memory(std::size_t bytes);

/// A thread keeps one huge page for all its tasks, so that a steady loop has no page faults. More goes into `own`.
std::byte* scratch_for(std::size_t bytes, Memory& own);

class Buffer : public backend::Buffer {
 public:
  Buffer(ir::Element element, std::uint64_t count);
  /// In the program's own memory. It copies the edges as they are now.
  Buffer(ir::Element element, std::uint64_t count, void* borrowed);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] bool is_borrowed() const { return edges_ != nullptr; }
  /// As `ArgumentLayout::input_edge` has them.
  [[nodiscard]] EdgeShifts edge_shifts() const;

  void upload(const void* data) override;
  void download(void* data) override;
  void* host_address() override { return memory_.get(); }

 private:
  std::size_t bytes_;
  Memory memory_;
  Memory edges_;
};

}  // namespace polykern::cpu
