#include <turbojpeg.h>

#include <stdexcept>

#include "tools/formats/images.hpp"

namespace polykern::tools {
namespace {

struct Destroy {
  void operator()(tjhandle decoder) const { tjDestroy(decoder); }
};

}  // namespace

Tensor decode_jpeg(std::string_view bytes, const Device& device) {
  const std::unique_ptr<void, Destroy> decoder(tjInitDecompress());
  if (!decoder) throw std::bad_alloc();
  const auto require = [&](int status) {
    if (status != 0) throw std::runtime_error(std::string("bad JPEG: ") + tjGetErrorStr2(decoder.get()));
  };
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  int width = 0;
  int height = 0;
  int subsampling = 0;
  int colour_space = 0;
  require(tjDecompressHeader3(decoder.get(), data, bytes.size(), &width, &height, &subsampling, &colour_space));
  if (width < 1 || height < 1) throw std::runtime_error("bad JPEG: it holds no image");
  if (colour_space == TJCS_CMYK || colour_space == TJCS_YCCK) {
    throw std::runtime_error("a CMYK JPEG is not supported; convert it to RGB");
  }
  // Huffman coding spends at least a bit on each block of 8 x 8.
  Pixels pixels(static_cast<std::size_t>(width), static_cast<std::size_t>(height),
                std::uint64_t{bytes.size()} * 8 * 64);
  // For a truncated file libjpeg only warns, and makes up the missing pixels.
  require(tjDecompress2(decoder.get(), data, bytes.size(), pixels.row(0), width, 0, height, TJPF_RGBA,
                        TJFLAG_ACCURATEDCT | TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS));
  return pixels.image(device);
}

}  // namespace polykern::tools
