#include "core/provider.hpp"

#include <map>
#include <tuple>

#include "core/log.hpp"
#include "core/plugin_driver.hpp"
#include "core/plugin_files.hpp"

namespace polykern::core {
namespace {

/// A plugin's file, a device's index, and the options.
using DeviceKey = std::tuple<std::filesystem::path, std::size_t, Options>;

/// Every `Device` that asks for the same thing shares it. Opening a GPU is slow, and a tensor would otherwise keep a
/// copy for each `Device` that it ever met.
std::shared_ptr<Backend> open_shared(const DeviceKey& key, const Candidate::Open& open) {
  struct Registry {
    std::mutex mutex;
    std::map<DeviceKey, std::weak_ptr<Backend>> backends;
  };
  static Registry& registry = *new Registry;  // Never destroyed, since the destructors of statics may use it.

  const std::scoped_lock lock(registry.mutex);
  std::erase_if(registry.backends, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Backend>& known = registry.backends[key];
  std::shared_ptr<Backend> backend = known.lock();
  if (!backend || backend->retired()) known = backend = open();
  return backend;
}

}  // namespace

Candidate::Candidate(std::string name, std::size_t index, std::optional<DeviceInfo> device, Open open)
    : name_(std::move(name)), index_(index), device_(std::move(device)), open_(std::move(open)) {}

void Candidate::open() {
  const std::scoped_lock lock(opening_);
  if (tried_) return;
  try {
    backend_ = open_();
    log_info("opened {}:{}, {} ({})", name_, index_, device_->name, to_string(device_->kind));
  } catch (const BackendError& error) {
    unopened_ = std::make_shared<const std::string>(error.what());
    misconfigured_ = error.status == POLYKERN_INVALID;
    log_info("{} is not usable: {}", name_, error.what());
  }
  tried_ = true;
}

Refusal Candidate::refusal() {
  if (!tried_) open();
  return backend_ ? backend_->retired() : unopened_;
}

void Candidate::wait() {
  if (!tried_ || !backend_) return;
  try {
    backend_->settle(backend_->latest());
  } catch (const BackendError& error) {
    if (!failure_reported_.exchange(true)) throw Error(fmt::format("{}: {}", name_, error.what()));
  }
}

Provider::Provider(std::string name, std::filesystem::path file, std::string searched, Options options)
    : name_(std::move(name)), file_(std::move(file)), searched_(std::move(searched)), options_(std::move(options)) {}

const std::vector<Candidate*>& Provider::candidates() {
  if (!listed_.empty()) return listed_;
  try {
    if (name_ == kReference) {
      add_reference();
    } else {
      add_plugin_devices();
    }
  } catch (const BackendError& error) {
    listed_.push_back(&absent(0, error.what()));
  }
  return listed_;
}

Candidate& Provider::candidate(std::size_t index) {
  const std::vector<Candidate*>& all = candidates();
  if (!all.front()->device()) return *all.front();
  if (index < all.size()) return *all[index];
  return absent(index, fmt::format("it has no device {}; the last is {}:{}", index, name_, all.size() - 1));
}

void Provider::add_reference() {
  add_device({.name = "IR interpreter", .driver = "built in", .kind = DeviceKind::interpreter}, [this] {
    if (options_.empty()) return host();
    throw BackendError(POLYKERN_INVALID, fmt::format("unknown option '{}'", options_.begin()->first));
  });
}

polykern_plugin_table Provider::plugin() const {
  if (file_.empty()) {
    throw BackendError(POLYKERN_UNSUPPORTED, fmt::format("libpolykern_{}.so is not in {}", name_, searched_));
  }
  return load_plugin(file_);
}

void Provider::add_plugin_devices() {
  const polykern_plugin_table table = plugin();
  for (const DeviceInfo& device : list_devices(table)) {
    add_device(device, [this, table, index = static_cast<std::uint32_t>(listed_.size())] {
      return open_shared({file_, index, options_},
                         [&] { return std::make_shared<Backend>(name_, open_driver(table, index, options_)); });
    });
  }
}

void Provider::add_device(const DeviceInfo& device, Candidate::Open open) {
  listed_.push_back(&owned_.emplace_back(name_, listed_.size(), device, std::move(open)));
}

Candidate& Provider::absent(std::size_t index, const std::string& reason) {
  return owned_.emplace_back(name_, index, std::nullopt, [reason]() -> std::shared_ptr<Backend> {
    throw BackendError(POLYKERN_UNSUPPORTED, reason);
  });
}

}  // namespace polykern::core
