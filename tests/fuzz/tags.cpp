// The readers of TIFF and EXIF tags, PNG chunks and JPEG segments. Each must come to an end, and stay within the bytes.
#include "core/io/pictures/tags.hpp"

#include <polykern/error.hpp>

#include "core/io/pictures/jpeg_segments.hpp"
#include "target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace polykern;
  const std::string_view file(reinterpret_cast<const char*>(data), size);
  for (const std::string_view block : {file, formats::png_chunk(file, "eXIf")}) {
    fuzz::require(formats::tag_values(block, formats::Tag::orientation).size() <= block.size() / 12,
                  "there are no more values than entries");
  }
  try {
    fuzz::require(formats::tidy_jpeg(file).bytes.size() <= size + 2, "tidying adds an end marker at most");
  } catch (const InvalidError&) {
    return 0;
  }
  return 0;
}
