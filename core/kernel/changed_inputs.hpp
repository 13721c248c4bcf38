// The tensors that one launch changes.
#pragma once

#include <memory>
#include <vector>

#include "core/kernel/call.hpp"

namespace polykern::core {

/// Holds each of them against all other use until the launch has been made, which gives the call its place in order.
class ChangedInputs {
 public:
  /// Puts a buffer for each input that the program changes into `inputs`, which has bound the others, so that those see
  /// the old numbers. Throws `InvalidError` for an argument that cannot be written to.
  ChangedInputs(const Definition& definition, const Call& call, const DeviceProgram& program,
                const std::shared_ptr<OpenDevice>& device, BoundInputs& inputs);

  /// Whether the host can use the buffers directly.
  [[nodiscard]] bool addressable() const;
  /// The launch up to this timestamp gives the tensors their new numbers.
  void commit(Timestamp timestamp);
  /// The launch failed, and may have done part of its work.
  void abandon(const std::string& reason);

 private:
  std::vector<Storage::Change> changes_;
};

}  // namespace polykern::core
