// Keeps a driver's exit handlers out of forked children.
#pragma once

namespace polykern::core {

/// Exit handlers that its thread registers while it lives run in this process alone. Mesa's joins the driver's threads,
/// and so hangs or crashes in a child, which has none of them.
class DriverStart {
 public:
  DriverStart() noexcept;
  DriverStart(const DriverStart&) = delete;
  DriverStart& operator=(const DriverStart&) = delete;
  ~DriverStart();
};

}  // namespace polykern::core
