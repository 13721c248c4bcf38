// How a test steers the mock plugin, and sees what was asked of it. The plugin is built from polykern/plugin.h alone,
// so it cannot read IR: whatever the kernel, a launch copies the first input to the first output.
#pragma once

#include <polykern/plugin.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

struct MockFault {
  polykern_status status = POLYKERN_OK;
  int times = INT32_MAX;
};

struct MockState {
  polykern_plugin_table table{};
  /// The host can address the memory of a `POLYKERN_HOST_CPU`.
  std::vector<polykern_device_kind> devices{};
  /// By an entry's name. The message is "injected into" and that name.
  std::map<std::string, MockFault> faults{};
  /// Waiting for this ticket, and for no other, fails.
  std::uint64_t failed_ticket = 0;
  bool must_wait = false;
  bool runs_groups = false;
  std::size_t memory_limit = SIZE_MAX;

  std::mutex mutex{};
  /// By an entry's name, failed calls included.
  std::map<std::string, int> calls{};
  std::map<std::string, std::string> options{};
  std::vector<std::uint32_t> opened{};
  std::size_t bytes = 0;
  /// Devices, buffers and programs that have not been given back.
  int live = 0;
  /// Whether a device was closed before its buffers and programs were given back.
  bool closed_early = false;
};

/// Each copy of the plugin's file has a state of its own.
extern "C" __attribute__((visibility("default"))) MockState* mock_state();
