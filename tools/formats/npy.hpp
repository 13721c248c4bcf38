// NumPy's .npy files, versions 1 to 3.
#pragma once

#include <polykern/polykern.hpp>

#include <string>
#include <string_view>

namespace polykern::tools {

/// Floats become f32, but float64 stays in double precision. Booleans become u8, and 64-bit integers i32 or else u32.
/// Rank 0 gives a scalar.
Argument decode_npy(std::string_view bytes, const Device& device, Precision precision = Precision::automatic);
/// The same, but that rank 0 is a tensor too.
Tensor decode_npy_tensor(std::string_view bytes, const Device& device, Precision precision);

std::string encode_npy(const Tensor& tensor);

}  // namespace polykern::tools
