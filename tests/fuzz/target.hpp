// What the fuzz targets share. A target catches the errors that its reader promises; any other exception is a finding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace polykern::fuzz {

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

}  // namespace polykern::fuzz
