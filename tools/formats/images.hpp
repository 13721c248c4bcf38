// PNG and JPEG files. Samples are taken as they are stored: gamma, colour profiles and EXIF orientation are ignored.
#pragma once

#include <polykern/polykern.hpp>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>

namespace polykern::tools {

/// Room for RGBA pixels. It is not cleared, so a file that ends early costs no real memory for what is missing.
class Pixels {
 public:
  static constexpr std::uint64_t kMost = std::uint64_t{1} << 28U;

  /// Refuses more than `kMost` pixels, and more than the `held` that the file has room for at its format's densest.
  Pixels(std::size_t width, std::size_t height, std::uint64_t held) : shape_{height, width, 4} {
    const std::uint64_t count = std::uint64_t{width} * height;
    const std::string size = std::to_string(width) + " x " + std::to_string(height) + " pixels";
    if (count > held) throw std::runtime_error("the file is cut short: it is too small to hold " + size);
    if (count > kMost)
      throw std::runtime_error("an image may have " + std::to_string(kMost) + " pixels at most, and this has " + size);
    bytes_.reset(static_cast<std::uint8_t*>(std::malloc(shape_.count())));
    if (!bytes_) throw std::bad_alloc();
  }

  [[nodiscard]] std::uint8_t* row(std::size_t y) { return bytes_.get() + y * static_cast<std::size_t>(shape_[1]) * 4; }
  [[nodiscard]] Tensor image(const Device& device) const {
    return device.image({bytes_.get(), shape_.count()}, shape_);
  }

 private:
  struct Free {
    void operator()(std::uint8_t* bytes) const { std::free(bytes); }
  };

  Shape shape_;
  std::unique_ptr<std::uint8_t, Free> bytes_;
};

Tensor decode_png(std::string_view bytes, const Device& device);
Tensor decode_jpeg(std::string_view bytes, const Device& device);

/// An image is written as it is. So is a 2-D result of greys, RGB triples or RGBA quadruples from 0 to 1, with y = 0 at
/// the bottom as `this.color` would have it.
std::string encode_png(const Tensor& tensor);

}  // namespace polykern::tools
