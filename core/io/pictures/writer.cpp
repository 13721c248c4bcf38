#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/io/elements.hpp"
#include "core/io/errors.hpp"
#include "core/io/pictures.hpp"
#include "core/io/pictures/magick.hpp"

namespace polykern::formats {
namespace {

/// Pages of samples, top row first.
struct Raster {
  std::size_t pages = 1;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t channels = 0;
  std::size_t depth = 8;
  std::vector<std::byte> samples{};
};

Raster raster_of_image(const Tensor& image) {
  const Shape& shape = image.shape();
  const auto from_end = [&](std::size_t axis) { return static_cast<std::size_t>(shape[shape.rank() - axis]); };
  Raster raster{shape.rank() == 4 ? from_end(4) : 1, from_end(3), from_end(2), 4, 8 * size_of(image.dtype())};
  raster.samples.resize(shape.count() * size_of(image.dtype()));
  image.read_bytes(raster.samples);
  return raster;
}

Raster raster_of_levels(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  const std::int64_t channels = shape.rank() == 3 ? shape[2] : 1;
  if (shape.rank() < 2 || shape.rank() > 3 || (channels != 1 && channels != 3 && channels != 4)) {
    refuse("a result of shape {} is not a picture; a .png and its like need a 2-D output with 1, 3 or 4 numbers a cell",
           to_string(shape));
  }
  Raster raster{1, static_cast<std::size_t>(shape[0]), static_cast<std::size_t>(shape[1]),
                static_cast<std::size_t>(channels)};
  const DType dtype = tensor.dtype();
  std::vector<std::byte> levels(shape.count() * (dtype == DType::u16 ? 2 : 1));
  if (dtype == DType::u8 || dtype == DType::u16) {
    raster.depth = 8 * size_of(dtype);
    tensor.read_bytes(levels);
  } else {
    with_element_type(dtype, [&]<typename T>(T) {
      std::ranges::transform(tensor.to_vector<T>(), levels.begin(), [](T number) {
        const auto share = static_cast<float>(number);
        return static_cast<std::byte>(share > 0 ? std::lround(std::min(share, 1.0F) * 255) : 0);
      });
    });
  }
  for (std::size_t row = raster.rows; row-- > 0;) {
    const std::size_t stride = levels.size() / raster.rows;
    std::ranges::copy(std::span(levels).subspan(row * stride, stride), std::back_inserter(raster.samples));
  }
  return raster;
}

/// The plain PNG coder would choose a palette, or fewer channels or bits, wherever the pixels allow.
std::string_view coder_for(PictureFormat format, const Raster& raster) {
  switch (format) {
    case PictureFormat::jpeg: return "JPEG";
    case PictureFormat::tiff: return "TIFF";
    case PictureFormat::bmp: return "BMP";
    case PictureFormat::webp: return "WEBP";
    default: break;
  }
  if (raster.channels == 4) return raster.depth == 16 ? "PNG64" : "PNG32";
  if (raster.channels == 3) return raster.depth == 16 ? "PNG48" : "PNG24";
  return "PNG";
}

std::string encode_raster(const Raster& raster, PictureFormat format) {
  constexpr auto kMaps = std::to_array({"", "I", "", "RGB", "RGBA"});
  constexpr std::array kTypes{UndefinedType, GrayscaleType, UndefinedType, TrueColorType, TrueColorMatteType};
  Coder coder(coder_for(format, raster));
  coder.info->type = kTypes.at(raster.channels);
  coder.info->depth = raster.depth;
  if (format == PictureFormat::jpeg) coder.info->quality = 95;
  if (format == PictureFormat::tiff) coder.info->compression = LZWCompression;
  // PNG64 is known only once the plain coder has been asked for.
  if (format == PictureFormat::png) magick().GetMagickInfo("PNG", &coder.problem);
  magick().AddDefinitions(coder.info.get(), "webp:lossless=true,webp:exact=true", &coder.problem);

  MagickPointer<::Image> list;
  ::Image* last = nullptr;
  for (std::size_t index = 0; index < raster.pages; ++index) {
    ::Image* const page = magick().ConstituteImage(
        raster.columns, raster.rows, kMaps.at(raster.channels), raster.depth == 8 ? CharPixel : ShortPixel,
        &raster.samples[index * (raster.samples.size() / raster.pages)], &coder.problem);
    coder.require(page != nullptr);
    page->depth = static_cast<unsigned>(raster.depth);
    std::ranges::copy(coder.info->magick, +page->magick);
    if (last == nullptr) {
      list.reset(page);
    } else {
      last->next = page;
      page->previous = last;
    }
    last = page;
  }
  std::size_t size = 0;
  const MagickPointer<char> bytes(
      static_cast<char*>(magick().ImageToBlob(coder.info.get(), list.get(), &size, &coder.problem)));
  coder.require(bytes != nullptr, list.get());
  return {bytes.get(), size};
}

}  // namespace

std::string encode_picture(const Tensor& tensor, PictureFormat format) {
  const Raster raster = tensor.is_image() ? raster_of_image(tensor) : raster_of_levels(tensor);
  if (raster.samples.empty()) refuse("a picture needs at least one pixel");
  if (raster.pages > 1 && format != PictureFormat::tiff) refuse("only a .tif holds several images");
  if (raster.depth > 8 && format != PictureFormat::png && format != PictureFormat::tiff)
    refuse("only a .png or a .tif holds 16 bits");
  std::string bytes;
  with_magick([&] { bytes = encode_raster(raster, format); });
  return bytes;
}

}  // namespace polykern::formats
