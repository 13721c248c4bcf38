// Whole files in and out.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace polykern::tools {

/// Throws, without reading on, if it is longer than `most` bytes.
std::string read_file(const std::filesystem::path& path, std::size_t most = SIZE_MAX);

/// Replaces the file in one step. On any failure, what was there stays as it was.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Gives `work()`. If that throws, `subject` goes in front of the message.
template <typename Work>
auto about(const std::string& subject, const Work& work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(subject + ": " + error.what());
  }
}

}  // namespace polykern::tools
