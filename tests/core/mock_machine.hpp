// A machine whose backends are all the mock plugin.
#pragma once

#include <polykern/polykern.hpp>

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tests/core/expect.hpp"
#include "tests/core/mock_plugin.hpp"

/// The one kernel that the mock plugin computes rightly.
inline constexpr auto kCopy = "function (a) { return a[this.thread.x]; }";

/// It copies numbers that are not negative, too, but looks like hours of work.
inline constexpr auto kHeavyCopy = R"(function (a) {
  let v = a[this.thread.x];
  if (v < 0) for (let i = 0; i < 1e9; i++) v = Math.sin(v);
  return v;
})";

/// A machine of mock plugins, which hide the real ones. "vulkan" has a discrete GPU, "cpu" a CPU, and "gl" and "gles2"
/// a software driver each.
class MockMachine : public testing::Test {
 protected:
  MockMachine();
  /// Checks that every plugin got back all that it gave out, and in order.
  ~MockMachine() override;

  MockState& add_plugin(const std::string& name, std::vector<polykern_device_kind> devices);
  [[nodiscard]] std::filesystem::path file_of(const std::string& name) const;
  /// Unless told otherwise, it is given the order of the ranking as its list, so that small calls go to the GPU too.
  [[nodiscard]] pk::Device device(const std::string& backend = "vulkan,cpu,gl,gles2,reference") const;
  [[nodiscard]] pk::BackendInfo info_on(const std::string& name) const;

  MockState& gpu() { return *plugins_[0]; }
  MockState& cpu() { return *plugins_[1]; }
  MockState& gl() { return *plugins_[2]; }
  MockState& gles2() { return *plugins_[3]; }
  [[nodiscard]] const std::filesystem::path& directory() const { return directory_; }

 private:
  std::filesystem::path directory_;
  std::vector<MockState*> plugins_;
};
