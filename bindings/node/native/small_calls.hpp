// Runs a kernel's small calls without making tensors, which would take several times as long as the work.
#pragma once

#include <polykern/prepared_call.hpp>

#include <optional>
#include <span>

#include "bindings/node/native/kernels.hpp"
#include "bindings/node/native/operands.hpp"

namespace polykern::node {

class SmallCalls {
 public:
  /// Gives no results if the call has to be made plainly.
  std::span<const PreparedCall::Array> run(const ConfiguredKernel& kernel, const Device& device,
                                           std::span<const Operand> operands);

 private:
  /// Says whether they are like those that the call was prepared for.
  bool load(std::span<const Operand> operands);

  std::optional<PreparedCall> prepared_;
  /// A kernel that could not be prepared is likely to stay so, and is left alone for this many calls.
  unsigned pause_ = 0;
};

}  // namespace polykern::node
