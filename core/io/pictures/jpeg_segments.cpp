#include "core/io/pictures/jpeg_segments.hpp"

#include <algorithm>

#include "core/io/errors.hpp"

namespace polykern::formats {
namespace {

constexpr unsigned kEndOfImage = 0xD9;
constexpr unsigned kStartOfScan = 0xDA;
constexpr unsigned kJfif = 0xE0;
constexpr unsigned kColourProfile = 0xE2;

unsigned byte_at(std::string_view bytes, std::size_t place) {
  return place < bytes.size() ? static_cast<unsigned char>(bytes[place]) : 0;
}

std::size_t word_at(std::string_view bytes, std::size_t place) {
  return (byte_at(bytes, place) * 256) + byte_at(bytes, place + 1);
}

/// Three of these sixteen codes are other things.
bool starts_frame(unsigned marker) { return marker / 16 == 0xC && (marker == 0xC0 || marker % 4 != 0); }

/// Removes and gives all before the next segment's marker. Restart markers belong to the scan that they are in.
std::string_view take_up_to_marker(std::string_view& bytes) {
  std::size_t place = bytes.find('\xFF');
  for (; place != std::string_view::npos; place = bytes.find('\xFF', place + 1)) {
    const unsigned code = byte_at(bytes, place + 1);
    if (code >= 0xC0 && code != 0xFF && (code < 0xD0 || code > 0xD7)) break;
  }
  const std::string_view before = bytes.substr(0, place);
  bytes.remove_prefix(before.size());
  return before;
}

}  // namespace

TidyJpeg tidy_jpeg(std::string_view file) {
  TidyJpeg jpeg{.bytes = std::string(file.substr(0, 2))};
  file.remove_prefix(jpeg.bytes.size());
  bool sequential = false;
  // Whether the first scan has every component, so that the picture needs no other.
  bool single_scan = false;
  unsigned components = 0;
  for (take_up_to_marker(file); !file.empty() && byte_at(file, 1) != kEndOfImage; take_up_to_marker(file)) {
    const unsigned marker = byte_at(file, 1);
    const std::size_t length = 2 + std::max<std::size_t>(word_at(file, 2), 2);
    if (length > file.size()) refuse("bad JPEG: the file is cut short");
    std::string segment(file.substr(0, length));
    file.remove_prefix(length);
    if (starts_frame(marker) && components == 0) {
      sequential = marker % 4 < 2;
      jpeg.rows = word_at(segment, 5);
      jpeg.columns = word_at(segment, 7);
      components = byte_at(segment, 9);
    } else if (marker == kJfif && length > 9 && segment.compare(4, 4, "JFIF") == 0) {
      segment[9] = 1;
    } else if (marker == kStartOfScan && sequential && length > 7) {
      segment.replace(length - 3, 3, {0, 63, 0});
      single_scan = byte_at(segment, 4) == components;
    }
    if (marker != kColourProfile) jpeg.bytes += segment;
    if (marker == kStartOfScan) jpeg.bytes += take_up_to_marker(file);
  }
  jpeg.unfinished = file.empty();
  if (jpeg.unfinished && !single_scan) refuse("bad JPEG: the file is cut short");
  jpeg.bytes += "\xFF\xD9";
  return jpeg;
}

}  // namespace polykern::formats
