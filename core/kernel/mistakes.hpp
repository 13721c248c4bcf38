// Finds the place in a kernel at which a call failed. A device only says that some cell made a mistake.
#pragma once

#include <memory>
#include <vector>

#include "core/device/open_device.hpp"
#include "core/kernel/call.hpp"
#include "core/kernel/definition.hpp"

namespace polykern::core {

/// A call's values for the interpreter, with copies of the tensors that the kernel changes.
class Rehearsal {
 public:
  Rehearsal(const ir::Kernel& kernel, Call& call);

  /// Host memory that lasts as long as this.
  MemoryBlock scratch(DType dtype, const Shape& shape);

  ir::HostArguments arguments;

 private:
  std::vector<std::unique_ptr<const DeviceBuffer>> scratch_;
  BoundInputs inputs_;
};

/// For a call that has just failed on this device. Throws the error for the place, or returns if it cannot tell.
void refuse_mistake(const Definition& definition, const ir::Kernel& kernel, const std::shared_ptr<OpenDevice>& device,
                    Call& call);

}  // namespace polykern::core
