// Prepares a JPEG file for GraphicsMagick, which hands on only libjpeg's first warning. A harmless one would hide that
// pixels are missing further on, so what causes those is put right beforehand.
#pragma once

#include <polykern/detail/api.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace polykern::formats {

struct TidyJpeg {
  std::string bytes{};
  std::size_t columns = 0;
  std::size_t rows = 0;
  /// The file stops without its end marker. Only decoding shows whether more is missing.
  bool unfinished = false;
};

/// Without stray bytes between segments or a colour profile, and with a known JFIF version, the standard's parameters
/// for a sequential scan, and an end marker. Throws for a file that is certainly cut short.
POLYKERN_API TidyJpeg tidy_jpeg(std::string_view file);

}  // namespace polykern::formats
