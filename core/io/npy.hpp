// NumPy's .npy files, versions 1 to 3.
#pragma once

#include <polykern/io.hpp>

#include <cstdint>
#include <string>
#include <string_view>

#include "core/io/elements.hpp"

namespace polykern::formats {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// The length of the whole file, going by the header that these bytes start with.
std::uint64_t npy_length(std::string_view head);

/// Elements keep their type, but that booleans become u8, and float16 becomes f32.
POLYKERN_API Contents decode_npy(std::string_view bytes, const Device& device);

/// With the type of `original`, the file that the tensor was read from, if that type holds all of its numbers.
POLYKERN_API std::string encode_npy(const Tensor& tensor, std::string_view original = {});

}  // namespace polykern::formats
