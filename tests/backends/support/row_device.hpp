// A plugin's device, for tests that make single calls on rows of integers or ask for its capabilities.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/backends/support/plugin_device.hpp"

namespace polykern::test {

using Options = std::vector<polykern_option>;

using Row = std::vector<std::int32_t>;

Row counting(std::int32_t first, std::size_t count);
/// A kernel from a row of any length to another.
ir::Kernel add_one();

class RowDevice : public PluginDevice {
 public:
  using PluginDevice::PluginDevice;

  [[nodiscard]] std::string capability(const std::string& name) const;

  [[nodiscard]] Buffer filled(const std::vector<std::int32_t>& values) const;
  void write(const Buffer& buffer, const std::vector<std::int32_t>& values) const;
  [[nodiscard]] std::vector<std::int32_t> read(const Buffer& buffer, std::size_t count) const;
  /// Launches a kernel from one row to another of the same length, and does not wait.
  // NOLINTNEXTLINE(modernize-use-nodiscard): most callers have no use for the ticket.
  polykern_ticket start(const Program& program, const Buffer& input, const Buffer& output, std::int32_t count) const;
  /// Feeds such a kernel its own result. Each step gets a new buffer and frees its input at once.
  [[nodiscard]] Row chain(const Program& program, const Row& first, int steps) const;
};

/// Matches a call that fails with this status, and these words in its message.
inline auto fails_with(polykern_status status, const std::string& words) {
  return testing::Throws<PluginError>(testing::AllOf(testing::Field(&PluginError::status, status),
                                                     testing::Property(&PluginError::what, testing::HasSubstr(words))));
}

}  // namespace polykern::test
