// NumPy's .npz files: zip archives of .npy files.
#pragma once

#include <polykern/detail/api.hpp>

#include <string>
#include <string_view>

namespace polykern::formats {

/// Whether the bytes start as a zip archive does.
bool is_zip(std::string_view head);

/// The .npy file of the array with this name, or without a name, of the only one.
POLYKERN_API std::string extract_npy(std::string_view archive, std::string_view name);

/// The archive, which may be no bytes at all, with that array added or replaced.
POLYKERN_API std::string insert_npy(std::string_view archive, std::string_view name, std::string_view npy);

}  // namespace polykern::formats
