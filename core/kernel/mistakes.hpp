// Finds the place in a kernel at which a call failed. A device only says that some cell made a mistake.
#pragma once

#include <memory>

#include "core/device/open_device.hpp"
#include "core/kernel/call.hpp"
#include "core/kernel/definition.hpp"

namespace polykern::core {

/// For a call that has just failed on this device. Throws the error for the place, or returns if it cannot tell.
void refuse_mistake(const Definition& definition, const ir::Kernel& kernel, const std::shared_ptr<OpenDevice>& device,
                    Call& call);

}  // namespace polykern::core
