// Converts runs of numbers between the formats that a program may hold them in.
#pragma once

#include <polykern/host_array.hpp>
#include <polykern/shape.hpp>

#include <cstddef>

namespace polykern::core {

constexpr detail::Format format_of(DType type) { return static_cast<detail::Format>(type); }

/// f64 to f32 rounds. Throws `InvalidError` if any other conversion would change a value.
void convert(detail::Format from, const void* source, detail::Format to, void* destination, std::size_t count);

/// The type that a tensor of these numbers has. 64-bit integers get u32 if one is too large for i32.
DType dtype_for(const detail::HostArray& array, std::size_t count);

}  // namespace polykern::core
