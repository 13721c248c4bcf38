#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "core/io/errors.hpp"
#include "core/io/literals.hpp"
#include "core/io/pictures.hpp"
#include "core/io/pictures/jpeg_segments.hpp"
#include "core/io/pictures/magick.hpp"
#include "core/io/pictures/tags.hpp"

namespace polykern::formats {
namespace {

using namespace std::string_view_literals;
using Pages = std::vector<::Image*>;

constexpr std::uint64_t kMostPixels = std::uint64_t{1} << 28U;

constexpr std::string_view kHowToPick = "name one after the file's name, as in FILE.tif:1";

/// In the order of `PictureFormat`.
constexpr auto kCoders = std::to_array<std::string_view>({"PNG", "JPEG", "TIFF", "BMP", "WEBP"});

/// The most pixels that a byte can stand for. Deflate packs at most 1032 bits into one, and Huffman coding spends at
/// least a bit on each block of 8 x 8. The other formats set no bound.
constexpr std::uint64_t kPngDensity = std::uint64_t{8} * 1032;
constexpr std::uint64_t kJpegDensity = std::uint64_t{8} * 64;

bool has_tag(std::string_view tiff, Tag tag, std::uint64_t least, std::uint64_t most = UINT64_MAX) {
  return std::ranges::any_of(tag_values(tiff, tag),
                             [&](std::uint64_t value) { return value >= least && value <= most; });
}

/// Without a word, GraphicsMagick would clamp or cut these to 16 bits, take Lab for RGB, or turn a picture twice.
void require_plain_tiff(std::string_view tiff) {
  constexpr std::string_view kAdvice = "a picture has unsigned integers of up to 16 bits, so save it as .npy";
  constexpr std::uint64_t kSigned = 2;
  constexpr std::uint64_t kFloats = 3;
  constexpr std::uint64_t kYCbCr = 6;
  constexpr std::uint64_t kJpeg = 7;
  if (has_tag(tiff, Tag::sample_format, kFloats, kFloats)) refuse("its samples are floats; {}", kAdvice);
  if (has_tag(tiff, Tag::sample_format, kSigned, kSigned)) refuse("its samples are signed; {}", kAdvice);
  if (has_tag(tiff, Tag::bits_per_sample, 17)) refuse("its samples have more than 16 bits; {}", kAdvice);
  if (has_tag(tiff, Tag::photometric, kYCbCr + 1))
    refuse("its colours are Lab or a camera's raw ones; convert it to RGB");
  if (has_tag(tiff, Tag::photometric, kYCbCr) && has_tag(tiff, Tag::orientation, 2) &&
      !has_tag(tiff, Tag::compression, kJpeg, kJpeg))
    refuse("its colours are YCbCr, and it is stored turned; convert it to RGB");
}

bool has_at(std::string_view bytes, std::size_t place, std::string_view magic) {
  return bytes.size() > place && bytes.substr(place).starts_with(magic);
}

Pages pages_of(::Image* list) {
  Pages pages;
  for (::Image* page = list; page != nullptr; page = page->next) pages.push_back(page);
  return pages;
}

/// From the headers alone, before any memory is taken for pixels. The file has room for `held` of them.
void require_size(std::uint64_t columns, std::uint64_t rows, std::uint64_t held) {
  if (columns * rows > held) refuse("the file is cut short: it is too small to hold {} x {} pixels", columns, rows);
  if (columns * rows > kMostPixels)
    refuse("an image may have {} pixels at most, and this has {} x {}", kMostPixels, columns, rows);
}

/// Sets the coder to read the page, if one is named, and checks the sizes of all that it will read.
void choose_pages(Coder& coder, std::string_view bytes, std::string_view page, std::uint64_t held) {
  const MagickPointer<::Image> headers(magick().PingBlob(coder.info.get(), bytes.data(), bytes.size(), &coder.problem));
  coder.require(headers != nullptr);
  Pages pages = pages_of(headers.get());
  if (!page.empty()) {
    const std::optional<Literal> literal = parse_literal(page);
    const auto* number = literal ? std::get_if<std::int64_t>(&*literal) : nullptr;
    if (number == nullptr || *number < 1 || *number > std::ssize(pages))
      refuse("it has no page '{}'; its pages are 1 to {}", page, pages.size());
    coder.info->subimage = static_cast<std::size_t>(*number - 1);
    coder.info->subrange = 1;
    pages = {pages[coder.info->subimage]};
  }
  std::uint64_t total = 0;
  for (const ::Image* header : pages) {
    require_size(header->columns, header->rows, held);
    total += header->columns * header->rows;
  }
  if (total > kMostPixels)
    refuse("an image may have {} pixels at most, and its {} pages have {}; {}", kMostPixels, pages.size(), total,
           kHowToPick);
}

OrientationType orientation_of(const ::Image* page, std::string_view bytes, PictureFormat format) {
  if (page->orientation != UndefinedOrientation) return page->orientation;
  std::size_t size = 0;
  const auto* profile = reinterpret_cast<const char*>(magick().GetImageProfile(page, "EXIF", &size));
  const std::string_view exif =
      format == PictureFormat::png ? png_chunk(bytes, "eXIf") : std::string_view(profile, size);
  const std::vector<std::uint64_t> values = tag_values(exif, Tag::orientation);
  return values.empty() || values[0] > LeftBottomOrientation ? UndefinedOrientation
                                                             : static_cast<OrientationType>(values[0]);
}

/// RGBA of 8 or 16 bits.
struct Decoded {
  Shape shape{};
  std::vector<std::uint8_t> shallow{};
  std::vector<std::uint16_t> deep{};
};

/// Of 8 bits, the high byte is the stored one, whether a palette's entry repeats it in the low byte or not.
template <typename Component>
void append_pixels(std::vector<Component>& pixels, const ::Image* page, Coder& coder) {
  std::vector<std::uint16_t> row(page->columns * 4);
  for (long y = 0; std::cmp_less(y, page->rows); ++y) {
    coder.require(magick().DispatchImage(page, 0, y, page->columns, 1, "RGBA", ShortPixel, row.data(),
                                         &coder.problem) == MagickPass);
    pixels.resize(pixels.size() + row.size());
    std::ranges::transform(row, std::span(pixels).last(row.size()).begin(), [](std::uint16_t level) {
      return static_cast<Component>(level >> (16 - (8 * sizeof(Component))));
    });
  }
}

/// An RGB PNG may name one colour as transparent, which GraphicsMagick overlooks at 8 bits.
void apply_colour_key(std::vector<std::uint8_t>& pixels, std::string_view png) {
  constexpr std::string_view kRgb = "\2";
  const std::string_view key = png_chunk(png, "tRNS");
  if (key.size() != 6 || !has_at(png_chunk(png, "IHDR"), 9, kRgb)) return;
  for (std::size_t place = 0; place < pixels.size(); place += 4) {
    const auto matches = [&](std::size_t channel) {
      return static_cast<char>(pixels[place + channel]) == key[(2 * channel) + 1];
    };
    if (matches(0) && matches(1) && matches(2)) pixels[place + 3] = 0;
  }
}

Decoded gather(const Pages& pages, std::string_view bytes, PictureFormat format, Coder& coder) {
  // The entries of a TIFF file's palette have 16 bits, whatever its samples have.
  const bool deep = std::ranges::any_of(pages, [](const ::Image* page) { return page->depth > 8; }) &&
                    (format != PictureFormat::tiff || has_tag(bytes, Tag::bits_per_sample, 9));
  // Without bit fields, the fourth byte of a BMP's pixel is padding, and mostly 0.
  if (format == PictureFormat::bmp && has_at(bytes, 28, "\x20\0\0\0\0\0"sv)) pages.front()->matte = MagickFalse;
  Decoded decoded;
  for (::Image* const stored : pages) {
    if (const ColorspaceType colours = stored->colorspace; colours != RGBColorspace && colours != GRAYColorspace)
      coder.require(magick().TransformColorspace(stored, RGBColorspace) == MagickPass, stored);
    MagickPointer<::Image> turned;
    if (const OrientationType orientation = orientation_of(stored, bytes, format); orientation > TopLeftOrientation) {
      turned.reset(magick().AutoOrientImage(stored, orientation, &coder.problem));
      coder.require(turned != nullptr);
    }
    const ::Image* const page = turned ? turned.get() : stored;
    const Shape shape =
        pages.size() > 1 ? Shape(pages.size(), page->rows, page->columns, 4) : Shape(page->rows, page->columns, 4);
    if (stored != pages.front() && shape != decoded.shape)
      refuse("its {} pages differ in size; {}", pages.size(), kHowToPick);
    decoded.shape = shape;
    if (deep) {
      append_pixels(decoded.deep, page, coder);
    } else {
      append_pixels(decoded.shallow, page, coder);
    }
  }
  if (format == PictureFormat::png) apply_colour_key(decoded.shallow, bytes);
  return decoded;
}

Decoded decode_pages(std::string_view bytes, PictureFormat format, std::string_view page) {
  Coder coder(kCoders.at(static_cast<std::size_t>(format)));
  TidyJpeg jpeg;
  if (format == PictureFormat::jpeg) {
    // Asking the library for the size of a progressive one would decode it.
    jpeg = tidy_jpeg(bytes);
    bytes = jpeg.bytes;
    require_size(jpeg.columns, jpeg.rows, bytes.size() * kJpegDensity);
  } else {
    choose_pages(coder, bytes, page, format == PictureFormat::png ? bytes.size() * kPngDensity : UINT64_MAX);
  }
  const MagickPointer<::Image> images(
      magick().BlobToImage(coder.info.get(), bytes.data(), bytes.size(), &coder.problem));
  if (jpeg.unfinished && coder.problem.severity != UndefinedException) refuse("bad JPEG: the file is cut short");
  coder.require(images != nullptr, images.get());
  return gather(pages_of(images.get()), bytes, format, coder);
}

}  // namespace

std::optional<PictureFormat> picture_format_of(std::string_view head) {
  const auto has = [&](std::size_t place, std::string_view magic) { return has_at(head, place, magic); };
  if (has(0, "\x89PNG\r\n\x1A\n")) return PictureFormat::png;
  if (has(0, "\xFF\xD8\xFF")) return PictureFormat::jpeg;
  if (has(0, "II*\0"sv) || has(0, "MM\0*"sv) || has(0, "II+\0"sv) || has(0, "MM\0+"sv)) return PictureFormat::tiff;
  // The length of its header tells it from a table whose first column is "BMI".
  if (has(0, "BM") && has(15, "\0\0\0"sv)) return PictureFormat::bmp;
  if (has(0, "RIFF") && has(8, "WEBP")) return PictureFormat::webp;
  return std::nullopt;
}

Tensor decode_picture(std::string_view bytes, PictureFormat format, std::string_view page, const Device& device) {
  if (format == PictureFormat::tiff) require_plain_tiff(bytes);
  if (format == PictureFormat::webp && has_at(bytes, 12, "VP8X") && bytes.size() > 20 && (bytes[20] & 2) != 0)
    refuse("it is an animation; save one frame, or the frames as the pages of a TIFF file");
  if (format != PictureFormat::tiff && !page.empty()) refuse("it is no TIFF file, so it has no page '{}'", page);
  Decoded decoded;
  with_magick([&] { decoded = decode_pages(bytes, format, page); });
  return decoded.deep.empty() ? device.image(decoded.shallow, decoded.shape)
                              : device.image(decoded.deep, decoded.shape);
}

}  // namespace polykern::formats
