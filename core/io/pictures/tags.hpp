// The few tags of a picture that GraphicsMagick does not hand on.
#pragma once

#include <polykern/detail/api.hpp>

#include <cstdint>
#include <string_view>
#include <vector>

namespace polykern::formats {

enum class Tag : std::uint16_t {
  bits_per_sample = 258,
  compression = 259,
  photometric = 262,
  orientation = 274,
  sample_format = 339
};

/// The tag's first value in each directory that has it, of a TIFF file or an EXIF block, which is built alike. What is
/// damaged is passed over.
POLYKERN_API std::vector<std::uint64_t> tag_values(std::string_view tiff, Tag tag);

/// The data of a PNG file's first chunk with that name; nothing if it has none.
POLYKERN_API std::string_view png_chunk(std::string_view png, std::string_view name);

}  // namespace polykern::formats
