#include <png.h>

#include <algorithm>
#include <cmath>
#include <csetjmp>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "tools/formats/images.hpp"

namespace polykern::tools {
namespace {

/// libpng's simplified reader would apply the file's gamma, so this uses the full one.
class Reader {
 public:
  explicit Reader(std::string_view bytes)
      : rest_(bytes),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Pixels read() {
    if (info_ == nullptr) throw std::bad_alloc();
    guarded([&] {
      png_set_read_fn(png_, this, supply);
      png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      png_read_info(png_, info_);
    });
    // Deflate packs at most 1032 bits into one.
    const std::uint64_t bits = std::uint64_t{rest_.size()} * 8 * 1032;
    const std::size_t height = png_get_image_height(png_, info_);
    Pixels pixels(png_get_image_width(png_, info_), height,
                  bits / png_get_bit_depth(png_, info_) / png_get_channels(png_, info_));
    guarded([&] {
      png_set_expand(png_);
      png_set_scale_16(png_);
      png_set_gray_to_rgb(png_);
      png_set_add_alpha(png_, 255, PNG_FILLER_AFTER);
      const int passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
      for (int pass = 0; pass < passes; ++pass) {
        for (std::size_t y = 0; y < height; ++y) png_read_row(png_, pixels.row(y), nullptr);
      }
      png_read_end(png_, nullptr);
    });
    return pixels;
  }

 private:
  /// libpng reports an error by `longjmp`, so `calls` must hold nothing that has a destructor.
  template <typename Calls>
  void guarded(const Calls& calls) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
    if (setjmp(png_jmpbuf(png_)) != 0) throw std::runtime_error("bad PNG: " + problem_);
    calls();
  }

  static void fail(png_structp png, png_const_charp message) {
    static_cast<Reader*>(png_get_error_ptr(png))->problem_ = message;
    png_longjmp(png, 1);
  }

  static void supply(png_structp png, png_bytep into, std::size_t count) {
    std::string_view& rest = static_cast<Reader*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) png_error(png, "the file is cut short");
    std::memcpy(into, rest.data(), count);
    rest.remove_prefix(count);
  }

  std::string_view rest_;
  std::string problem_;
  png_structp png_;
  png_infop info_;
};

std::vector<std::uint8_t> to_bytes(const Tensor& tensor) {
  if (tensor.is_image()) return tensor.to_vector<std::uint8_t>();
  std::vector<std::uint8_t> bytes(tensor.shape().count());
  std::ranges::transform(tensor.to_vector<float>(), bytes.begin(), [](float level) {
    return static_cast<std::uint8_t>(level > 0 ? std::lround(std::min(level, 1.0F) * 255) : 0);
  });
  return bytes;
}

png_uint_32 format_of(const Shape& shape) {
  if (shape.rank() == 2) return PNG_FORMAT_GRAY;
  if (shape.rank() == 3 && shape[2] == 3) return PNG_FORMAT_RGB;
  if (shape.rank() == 3 && shape[2] == 4) return PNG_FORMAT_RGBA;
  throw std::runtime_error("a result of shape " + to_string(shape) +
                           " is not a picture; a PNG needs a 2-D output with 1, 3 or 4 numbers a cell");
}

}  // namespace

Tensor decode_png(std::string_view bytes, const Device& device) { return Reader(bytes).read().image(device); }

std::string encode_png(const Tensor& tensor) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.format = format_of(tensor.shape());
  image.height = static_cast<png_uint_32>(tensor.shape()[0]);
  image.width = static_cast<png_uint_32>(tensor.shape()[1]);
  const std::vector<std::uint8_t> samples = to_bytes(tensor);
  // A negative stride puts the first row at the bottom.
  const auto stride = static_cast<png_int_32>(PNG_IMAGE_ROW_STRIDE(image)) * (tensor.is_image() ? 1 : -1);

  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, samples.data(), stride, nullptr) == 0) {
    throw std::runtime_error(std::string("cannot make a PNG: ") + image.message);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace polykern::tools
