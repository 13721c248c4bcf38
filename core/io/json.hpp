// Values as JSON text.
#pragma once

#include <polykern/io.hpp>

#include <string>
#include <string_view>

#include "core/io/elements.hpp"

namespace polykern::formats {

/// A boolean, a number, nested arrays, or an object with `dtype`, `shape`, `data` and perhaps `image`.
POLYKERN_API Contents decode_json(std::string_view text, const Device& device, const ReadOptions& options);

/// Nested arrays on one line. NaN and the infinities are strings.
POLYKERN_API std::string encode_json(const Tensor& tensor);

/// The JSON that the tensor was read from, with the numbers that have changed since.
POLYKERN_API std::string update_json(std::string_view text, const Tensor& tensor);

}  // namespace polykern::formats
