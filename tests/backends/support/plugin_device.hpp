// Drives one device of a plugin through the C interface alone.
#pragma once

#include <polykern/plugin.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "ir/interpret.hpp"
#include "tests/backends/support/array.hpp"

namespace polykern::test {

/// A call that did not return POLYKERN_OK.
class PluginError : public std::runtime_error {
 public:
  PluginError(polykern_status code, const std::string& message) : std::runtime_error(message), status(code) {}

  polykern_status status;
};

/// Calls an entry of the table that takes a message last. Throws `PluginError`.
template <typename Entry, typename... Arguments>
void checked(Entry entry, Arguments... arguments) {
  polykern_message message{};
  const polykern_status status = entry(arguments..., &message);
  if (status != POLYKERN_OK) throw PluginError(status, message.text);
}

/// One launch's values.
struct Call {
  ir::Coordinates grid{1, 1, 1};
  std::vector<Array> inputs{};
  std::vector<std::uint64_t> scalars{};
};

/// Room for what the call gives, filled with a pattern that shows a cell that was left out.
std::vector<Array> blank_outputs(const ir::Kernel& kernel, const Call& call);

/// Every method throws `PluginError`. Programs and buffers must go before their device.
class PluginDevice {
 public:
  using Program = std::shared_ptr<polykern_program>;
  using Buffer = std::shared_ptr<polykern_buffer>;

  PluginDevice(const std::string& path, const std::vector<polykern_option>& options, std::uint32_t index = 0);

  [[nodiscard]] Program compile(const ir::Kernel& kernel) const;
  [[nodiscard]] Buffer allocate(ir::Element element, std::uint64_t count) const;
  /// Launches and waits.
  void launch(const Program& program, const polykern_launch& launch) const;
  /// Uploads, launches `program`, which was compiled from `kernel`, and downloads.
  [[nodiscard]] std::vector<Array> run(const Program& program, const ir::Kernel& kernel, const Call& call) const;
  [[nodiscard]] std::vector<Array> run(const ir::Kernel& kernel, const Call& call) const {
    return run(compile(kernel), kernel, call);
  }

  [[nodiscard]] const polykern_plugin_table& table() const { return *table_; }
  [[nodiscard]] polykern_device* handle() const { return device_.get(); }

 private:
  [[nodiscard]] Buffer upload(const Array& array) const;

  const polykern_plugin_table* table_;
  std::shared_ptr<polykern_device> device_;
};

}  // namespace polykern::test
