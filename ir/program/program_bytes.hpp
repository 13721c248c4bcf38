// A program as bytes: the form in which a group of stages crosses to a plugin. It is never stored.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ir/program/program.hpp"

namespace polykern::ir {

/// For a program whose stages all run cells. Their origins and parts stay behind.
std::vector<std::uint8_t> to_bytes(const Program& program);

/// Tells programs apart as their bytes do, but quickly, since it takes each kernel for its address.
std::string identity_of(const Program& program);

/// Whether the bytes are meant as a program, and not as a kernel.
bool holds_program(std::span<const std::uint8_t> bytes);

/// The program and its kernels come back verified. Throws `InvalidKernel`.
Program program_from_bytes(std::span<const std::uint8_t> bytes);

}  // namespace polykern::ir
