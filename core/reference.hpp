// The built-in backend `reference`: the interpreter, on the host's own memory.
#pragma once

#include <memory>

#include "core/driver.hpp"
#include "ir/interpret.hpp"

namespace polykern::core {

/// Its programs throw `ir::CellFailure`.
std::unique_ptr<Driver> make_reference_driver();

/// A launch on the reference driver's buffers, as the interpreter takes it.
ir::HostArguments host_arguments(const ir::Kernel& kernel, const polykern_launch& launch);

}  // namespace polykern::core
