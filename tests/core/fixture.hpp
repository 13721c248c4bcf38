// What the tests of the library share.
#pragma once

#include <polykern/polykern.hpp>

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "mock_plugin.hpp"

namespace pk = polykern;
using Floats = std::vector<float>;
using Names = std::vector<std::string>;

/// The one kernel that the mock plugin computes rightly.
inline constexpr auto kCopy = "function (a) { return a[this.thread.x]; }";

pk::Device reference();
Floats floats(const pk::Tensor& tensor);
/// Each as "backend: reason".
Names described(const std::vector<pk::Fallback>& fallbacks);

/// Fails the test unless `work` throws exactly this type of error, with these words in its message.
void expect_error(const std::type_info& type, const std::string& words, const std::function<void()>& work);
#define EXPECT_ERROR(Type, words, ...) expect_error(typeid(pk::Type), words, [&] { static_cast<void>(__VA_ARGS__); })

/// A machine of mock plugins, which hide the real ones. "vulkan" has a discrete GPU, "cpu" a CPU, and "gl" and "gles2"
/// a software driver each.
class MockMachine : public testing::Test {
 protected:
  MockMachine();
  /// Checks that every plugin got back all that it gave out, and in order.
  ~MockMachine() override;

  MockState& add_plugin(const std::string& name, std::vector<polykern_device_kind> devices);
  [[nodiscard]] std::filesystem::path file_of(const std::string& name) const;
  [[nodiscard]] pk::Device device(const std::string& backend = "") const;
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
