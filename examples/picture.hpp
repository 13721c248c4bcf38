// Saves an image tensor as a PNG file, with libpng.
#pragma once

#include <png.h>
#include <polykern/tensor.hpp>

#include <stdexcept>

inline void save_picture(const polykern::Tensor& image, const char* path) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.height = static_cast<png_uint_32>(image.shape()[0]);
  png.width = static_cast<png_uint_32>(image.shape()[1]);
  png.format = PNG_FORMAT_RGBA;
  if (png_image_write_to_file(&png, path, 0, image.pixels().data(), 0, nullptr) == 0) throw std::runtime_error(png.message);
}
