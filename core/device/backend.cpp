#include "core/device/backend.hpp"

#include <algorithm>

#include "core/device/plugin_device.hpp"
#include "core/device/plugin_files.hpp"
#include "core/device/registry.hpp"
#include "core/process/api_scope.hpp"
#include "core/process/log.hpp"

namespace polykern::core {

Candidate::Candidate(std::string name, std::size_t index, std::optional<DeviceInfo> info, Open open)
    : name_(std::move(name)), index_(index), info_(std::move(info)), open_(std::move(open)) {}

void Candidate::open() {
  const ApiScope scope;
  const std::scoped_lock lock(opening_);
  if (tried_) return;
  try {
    device_ = open_();
    log_info("opened {}:{}, {} ({})", name_, index_, info_->name, to_string(info_->kind));
  } catch (const BackendError& error) {
    unopened_ = std::make_shared<const std::string>(error.what());
    misconfigured_ = error.status == POLYKERN_INVALID;
    log_info("{} is not usable: {}", name_, error.what());
  }
  tried_ = true;
}

Reason Candidate::why_unusable() {
  if (!tried_) open();
  return device_ ? device_->retired() : unopened_;
}

void Candidate::wait() {
  if (!tried_ || !device_ || device_->is_gone()) return;
  try {
    device_->wait_until(device_->latest());
  } catch (const BackendError& error) {
    if (!failure_reported_.exchange(true)) throw Error(fmt::format("{}: {}", name_, error.what()));
  }
}

Backend::Backend(std::string name, std::filesystem::path file, std::string searched, Options options)
    : name_(std::move(name)), file_(std::move(file)), searched_(std::move(searched)), options_(std::move(options)) {}

const std::vector<Candidate*>& Backend::candidates(Listing wanted) {
  if (listing_ >= wanted) return listed_;
  const ApiScope scope;
  listing_ = wanted;
  try {
    if (name_ == kReference) {
      add_reference();
    } else {
      add_plugin_devices();
    }
  } catch (const BackendError& error) {
    listing_ = Listing::all;
    if (listed_.empty()) listed_.push_back(&absent(0, error.what()));
  }
  return listed_;
}

Candidate& Backend::candidate(std::size_t index) {
  const std::vector<Candidate*>& known = candidates(Listing::hardware);
  const std::vector<Candidate*>& all = index < known.size() ? known : candidates(Listing::all);
  if (!all.front()->info()) return *all.front();
  if (index < all.size()) return *all[index];
  return absent(index, fmt::format("it has no device {}; the last is {}:{}", index, name_, all.size() - 1));
}

void Backend::add_reference() {
  listing_ = Listing::all;
  add_device({.name = "IR interpreter", .driver = "built in", .kind = DeviceKind::interpreter}, [this] {
    if (options_.empty()) return host_device();
    throw BackendError(POLYKERN_INVALID, fmt::format("unknown option '{}'", options_.begin()->first));
  });
}

polykern_plugin_table Backend::plugin() const {
  if (file_.empty()) {
    throw BackendError(POLYKERN_UNSUPPORTED, fmt::format("libpolykern_{}.so is not in {}", name_, searched_));
  }
  return load_plugin(file_);
}

void Backend::add_plugin_devices() {
  // Only a listing tells what kind a plugin's devices are, and that may call the driver.
  if (const std::string_view reason = why_gpus_are_gone(); !reason.empty() && name_ != kCpu)
    throw BackendError(POLYKERN_UNSUPPORTED, std::string(reason));
  const polykern_plugin_table table = plugin();
  if (table.list_hardware == nullptr) listing_ = Listing::all;
  const std::vector<DeviceInfo> devices =
      list_devices(listing_ == Listing::all ? table.list_devices : table.list_hardware);
  if (listing_ == Listing::all && devices.empty()) throw BackendError(POLYKERN_UNSUPPORTED, "it has no devices");
  for (auto index = static_cast<std::uint32_t>(listed_.size()); index < devices.size(); ++index) {
    add_device(devices[index], [this, table, index, kind = devices[index].kind] {
      Options options = options_;
      // If it is loaded only now, it cannot know that it may share an LLVM that a driver's exit has torn down.
      if (exiting() && name_ == kCpu) options["exiting"] = "yes";
      return open_shared({file_, index, options_}, std::ranges::count(kGlBackends, name_) > 0, [&] {
        return std::make_shared<OpenDevice>(name_, open_plugin_device(table, index, kind, options));
      });
    });
  }
}

void Backend::add_device(const DeviceInfo& info, Candidate::Open open) {
  listed_.push_back(&owned_.emplace_back(name_, listed_.size(), info, std::move(open)));
}

Candidate& Backend::absent(std::size_t index, const std::string& reason) {
  return owned_.emplace_back(name_, index, std::nullopt, [reason]() -> std::shared_ptr<OpenDevice> {
    throw BackendError(POLYKERN_UNSUPPORTED, reason);
  });
}

}  // namespace polykern::core
