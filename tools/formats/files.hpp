// The tools' own text: the kernels, cases and suites that they read, and what they print.
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <system_error>

#include "core/io/bytes.hpp"
#include "core/io/errors.hpp"
#include "core/io/text.hpp"

namespace polykern::tools {

using formats::about;

/// As UTF-8. Throws, without reading on, if it is longer than `most` bytes.
inline std::string read_file(const std::filesystem::path& path, std::size_t most = SIZE_MAX) {
  return formats::decode_text(formats::read_bytes(path, most));
}

/// Throws if anything that was printed has not arrived.
inline void flush_standard_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

}  // namespace polykern::tools
