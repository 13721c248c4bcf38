// PNG, JPEG, TIFF, BMP and WebP files. Samples are taken as they are stored: gamma and colour profiles are ignored.
#pragma once

#include <polykern/io.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace polykern::formats {

enum class PictureFormat : std::uint8_t { png, jpeg, tiff, bmp, webp };

/// Going by the first bytes.
std::optional<PictureFormat> picture_format_of(std::string_view head);

/// An image of u8 or u16, turned as its orientation says. `page` counts from 1. If it is empty, the pages of a TIFF
/// file are an array of images.
Tensor decode_picture(std::string_view bytes, PictureFormat format, std::string_view page, const Device& device);

/// An image is written as it is. So is a 2-D tensor of greys, RGB triples or RGBA quadruples from 0 to 1, with y = 0 at
/// the bottom as `this.color` would have it.
std::string encode_picture(const Tensor& tensor, PictureFormat format);

}  // namespace polykern::formats
