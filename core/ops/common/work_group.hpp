// The invocations that work on one tile of a row together, in an operation's scheduled kernel.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/ops/common/kernel_writer.hpp"

namespace polykern::core::ops {

/// What every Vulkan and ES 3.1 device allows in a group.
inline constexpr std::int32_t kGpuInvocations = 128;

class WorkGroup {
 public:
  struct Sums {
    Term before;  ///< Of the invocations before this one.
    Term total;
  };

  /// Makes the kernel a scheduled one, with a group for every `tile` cells of each row of its grid.
  WorkGroup(KernelWriter& writer, std::int32_t invocations, std::int32_t tile, const std::vector<Element>& outputs);

  [[nodiscard]] Term tile() const { return tile_; }
  [[nodiscard]] Term row() const { return row_; }
  [[nodiscard]] Term invocation() const { return invocation_; }

  [[nodiscard]] SlotArray shared(Type type, std::int32_t length) const;
  void barrier() const;
  /// Adds up a value over the group, always in one order. All invocations must come here together.
  Sums add_up(Term value);
  /// Joins the invocations' values as a fixed tree, and calls `use` in the first alone. All must come here together.
  void join(const Terms& own, const std::function<Terms(const Terms&, const Terms&)>& both,
            const std::function<void(const Terms&)>& use) const;
  /// Gives any cell of the row its result.
  void put(std::uint32_t output, Term column, Term value) const;

 private:
  KernelWriter& writer_;
  std::int32_t invocations_;
  Term tile_;
  Term row_;
  Term invocation_;
  std::vector<SlotArray> sums_;  ///< Two that alternate, made on first need.
};

}  // namespace polykern::core::ops
