// The built-in backend `reference`: the interpreter, on the host's own memory.
#pragma once

#include <memory>

#include "core/device/raw_device.hpp"
#include "ir/interpret.hpp"

namespace polykern::core {

/// Its programs throw `ir::CellFailure`.
std::unique_ptr<RawDevice> make_reference_device();

/// A launch on the reference device's buffers, as the interpreter takes it.
ir::HostArguments host_arguments(const ir::Kernel& kernel, const polykern_launch& launch);

}  // namespace polykern::core
