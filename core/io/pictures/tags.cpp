#include "core/io/pictures/tags.hpp"

#include <algorithm>

namespace polykern::formats {
namespace {

/// 0 if it is not wholly within the bytes.
std::uint64_t integer_at(std::string_view bytes, std::uint64_t place, std::size_t size, bool big_endian) {
  if (place > bytes.size() || size > bytes.size() - place) return 0;
  std::uint64_t value = 0;
  for (std::size_t index = 0; index < size; ++index)
    value = (value << 8U) | static_cast<unsigned char>(bytes[place + (big_endian ? index : size - 1 - index)]);
  return value;
}

}  // namespace

std::vector<std::uint64_t> tag_values(std::string_view tiff, Tag tag) {
  constexpr std::string_view kExifPrefix("Exif\0\0", 6);
  constexpr std::uint64_t kBigTiff = 43;
  constexpr std::uint64_t kShort = 3;
  while (tiff.starts_with(kExifPrefix)) tiff.remove_prefix(kExifPrefix.size());
  const auto at = [&](std::uint64_t place, std::size_t size) {
    return integer_at(tiff, place, size, tiff.starts_with('M'));
  };
  const std::size_t word = at(2, 2) == kBigTiff ? 8 : 4;
  const std::size_t count_size = word == 8 ? 8 : 2;
  // An entry has the tag and its type, the number of values, and the values or else their place.
  const std::size_t entry_size = 4 + (2 * word);

  std::vector<std::uint64_t> values;
  // Directories can lead in a circle, so no more entries are visited than the file has room for.
  std::uint64_t room = tiff.size() / entry_size;
  for (std::uint64_t directory = at(word, word); directory != 0;) {
    const std::uint64_t entries = std::min(at(directory, count_size), room);
    if (entries == 0) break;
    room -= entries;
    const std::uint64_t end = directory + count_size + (entries * entry_size);
    for (std::uint64_t entry = directory + count_size; entry < end; entry += entry_size) {
      if (at(entry, 2) != static_cast<std::uint16_t>(tag)) continue;
      const std::size_t size = at(entry + 2, 2) == kShort ? 2 : 4;
      const std::uint64_t field = entry + 4 + word;
      values.push_back(at(at(entry + 4, word) <= word / size ? field : at(field, word), size));
    }
    directory = at(end, word);
  }
  return values;
}

std::string_view png_chunk(std::string_view png, std::string_view name) {
  // After 8 bytes of signature, each chunk has its length, its name, its data and a checksum.
  for (std::uint64_t chunk = 8; chunk + 8 <= png.size();) {
    const std::uint64_t length = integer_at(png, chunk, 4, true);
    if (png.substr(chunk + 4, 4) == name) return png.substr(chunk + 8, length);
    chunk += length + 12;
  }
  return {};
}

}  // namespace polykern::formats
