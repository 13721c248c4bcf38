// A backend's name and the devices behind it, each loaded and opened on first need.
#pragma once

#include <polykern/device.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/device/open_device.hpp"

namespace polykern::core {

/// Those that run on EGL. They can share the objects of the caller's context, and `eglTerminate` can destroy theirs.
inline constexpr std::array kGlBackends{"gl", "gles2"};

/// One device that a kernel might run on. Safe to use from several threads.
class Candidate {
 public:
  /// Throws `BackendError`.
  using Open = std::function<std::shared_ptr<OpenDevice>()>;

  /// `info` is empty for one that only says why there is no such device.
  Candidate(std::string name, std::size_t index, std::optional<DeviceInfo> info, Open open);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::size_t index() const { return index_; }
  [[nodiscard]] const std::optional<DeviceInfo>& info() const { return info_; }
  /// Whether it is the processor itself, and so finishes a launch in the call.
  [[nodiscard]] bool is_host() const {
    return info_ && (info_->kind == DeviceKind::cpu || info_->kind == DeviceKind::interpreter);
  }

  /// Opens the device the first time, and says why it cannot be used.
  Reason why_unusable();
  /// Whether that reason is a mistake in the user's options.
  [[nodiscard]] bool misconfigured() const { return misconfigured_; }
  /// After `why_unusable` gave null.
  [[nodiscard]] const std::shared_ptr<OpenDevice>& device() const { return device_; }
  /// Waits for its work, if it was ever opened. Throws `Error` the first time that this shows a failure.
  void wait();
  /// As `OpenDevice::finish_timing`, if it was ever opened.
  void finish_timing() const {
    if (tried_ && device_) device_->finish_timing();
  }

 private:
  void open();

  std::string name_;
  std::size_t index_;
  std::optional<DeviceInfo> info_;
  Open open_;
  std::mutex opening_;
  // These three are set once, before `tried_`.
  std::shared_ptr<OpenDevice> device_;
  Reason unopened_;
  bool misconfigured_ = false;
  std::atomic<bool> tried_ = false;
  std::atomic<bool> failure_reported_ = false;
};

/// For one thread at a time. Candidates live as long as it does.
class Backend {
 public:
  static constexpr std::string_view kReference = "reference";
  static constexpr std::string_view kCpu = "cpu";

  /// How much is known of its devices. `hardware` may leave out software GPUs, whose drivers then stay unloaded.
  enum class Listing : std::uint8_t { none, hardware, all };

  /// `file` is empty for `reference`, and for a plugin that was not found in `searched`.
  Backend(std::string name, std::filesystem::path file, std::string searched, Options options);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Throws `BackendError`.
  [[nodiscard]] polykern_plugin_table plugin() const;
  /// Loads the plugin the first time. Gives its devices in their order, or else one candidate that says what is wrong.
  const std::vector<Candidate*>& candidates(Listing wanted = Listing::all);
  /// The device with this index, or else a candidate that says what is wrong.
  Candidate& candidate(std::size_t index);

 private:
  void add_reference();
  void add_plugin_devices();
  void add_device(const DeviceInfo& info, Candidate::Open open);
  Candidate& absent(std::size_t index, const std::string& reason);

  std::string name_;
  std::filesystem::path file_;
  std::string searched_;
  Options options_;
  Listing listing_ = Listing::none;
  std::deque<Candidate> owned_;
  std::vector<Candidate*> listed_;
};

}  // namespace polykern::core
