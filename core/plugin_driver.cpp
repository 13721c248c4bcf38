#include "core/plugin_driver.hpp"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>

#include "core/log.hpp"

namespace polykern::core {
namespace {

void check(polykern_status status, const polykern_message& message) {
  if (status == POLYKERN_OK) return;
  throw BackendError(status, std::string(message.text, strnlen(message.text, sizeof message.text)));
}

/// Calls an entry whose last parameter is the message.
template <typename Entry, typename... Values>
void call(Entry entry, Values... values) {
  if (entry == nullptr) throw BackendError(POLYKERN_UNSUPPORTED, "its plugin cannot do that");
  polykern_message message;
  message.text[0] = '\0';
  check(entry(values..., &message), message);
}

/// The same, for work that has another way. Says whether the plugin did it.
template <typename Entry, typename... Values>
bool try_call(Entry entry, Values... values) {
  if (entry == nullptr) return false;
  polykern_message message;
  message.text[0] = '\0';
  const polykern_status status = entry(values..., &message);
  if (status != POLYKERN_UNSUPPORTED) check(status, message);
  return status == POLYKERN_OK;
}

/// A static handle that was made before its driver was loaded dies after that driver has torn itself down, and NVIDIA's
/// then crashes. So from that moment nothing is given back; the end of the process does that.
std::atomic<bool> exiting = false;

/// Exit handlers run last to first, so this one comes before those that a driver has registered so far.
void watch_for_exit() {
  std::atexit([] { exiting = true; });
}

/// Calls an entry that frees `object`. At the exit it is kept in reach instead, so that a leak checker stays quiet.
template <typename Entry, typename... Handles>
void give_back(void* object, Entry entry, Handles... handles) noexcept {
  if (!exiting) return entry(handles...);
  struct Kept {
    void* object;
    const Kept* next;
  };
  static std::atomic<const Kept*> all = nullptr;
  if (auto* kept = new (std::nothrow) Kept{object, nullptr}) kept->next = all.exchange(kept);
}

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

DeviceKind kind_of(polykern_device_kind kind) {
  switch (kind) {
    case POLYKERN_DISCRETE_GPU: return DeviceKind::discrete_gpu;
    case POLYKERN_INTEGRATED_GPU: return DeviceKind::integrated_gpu;
    case POLYKERN_HOST_CPU: return DeviceKind::cpu;
    default: return DeviceKind::software_gpu;
  }
}

class PluginProgram final : public Program {
 public:
  PluginProgram(const polykern_plugin_table& table, polykern_device* device, std::span<const std::uint8_t> bytes)
      : table_(table), device_(device) {
    call(table_.compile, device_, bytes.data(), bytes.size(), &program_);
    may_fail = table_.may_fail == nullptr || table_.may_fail(device_, program_) != 0;
    if (logs(Level::info) && table_.summary != nullptr) {
      const std::string summary = text_of(table_.summary(device_, program_));
      if (!summary.empty()) write_log(summary);
    }
    if (logs(Level::debug) && table_.generated_code != nullptr) {
      write_log("generated code:\n" + text_of(table_.generated_code(device_, program_)));
    }
  }
  PluginProgram(const PluginProgram&) = delete;
  PluginProgram& operator=(const PluginProgram&) = delete;
  ~PluginProgram() override { give_back(program_, table_.release, device_, program_); }

  [[nodiscard]] polykern_ticket launch(const polykern_launch& launch) const override {
    polykern_ticket ticket{};
    call(table_.launch, device_, program_, &launch, &ticket);
    return ticket;
  }

 private:
  const polykern_plugin_table& table_;
  polykern_device* device_;
  polykern_program* program_ = nullptr;
};

class PluginDriver final : public Driver {
 public:
  PluginDriver(const polykern_plugin_table& table, std::uint32_t index, const Options& options) : table_(table) {
    std::vector<polykern_option> named;
    for (const auto& [name, value] : options) named.push_back({name.c_str(), value.c_str()});
    call(table_.open, index, named.data(), named.size(), &device_);
    watch_for_exit();
  }
  PluginDriver(const PluginDriver&) = delete;
  PluginDriver& operator=(const PluginDriver&) = delete;
  ~PluginDriver() override { give_back(device_, table_.close, device_); }

  Capabilities capabilities() override {
    const auto found = [](void* context, const polykern_option* option) {
      static_cast<Capabilities*>(context)->emplace_back(text_of(option->name), text_of(option->value));
    };
    Capabilities all;
    call(table_.capabilities, device_, +found, &all);
    return all;
  }

  polykern_buffer* allocate(DType dtype, std::size_t count) override {
    polykern_buffer* buffer = nullptr;
    call(table_.allocate, device_, static_cast<polykern_element>(dtype), count, &buffer);
    return buffer;
  }

  polykern_buffer* borrow(DType dtype, std::size_t count, void* memory) override {
    polykern_buffer* buffer = nullptr;
    const auto element = static_cast<polykern_element>(dtype);
    return try_call(table_.borrow, device_, element, count, memory, &buffer) ? buffer : nullptr;
  }

  void free(polykern_buffer* buffer) noexcept override { give_back(buffer, table_.free, device_, buffer); }

  void* host_address(polykern_buffer* buffer) noexcept override {
    return table_.host_address != nullptr ? table_.host_address(device_, buffer) : nullptr;
  }

  void upload(polykern_buffer* buffer, const void* data) override { call(table_.upload, device_, buffer, data); }
  void download(polykern_buffer* buffer, void* data) override { call(table_.download, device_, buffer, data); }

  bool copy(polykern_buffer* from, polykern_buffer* to) override { return try_call(table_.copy, device_, from, to); }

  std::unique_ptr<Program> compile(Code& code) override {
    return std::make_unique<PluginProgram>(table_, device_, code.simplified());
  }

  void read_texture(const polykern_texture& texture, polykern_buffer* buffer) override {
    call(table_.read_texture, device_, &texture, buffer);
  }
  void write_texture(polykern_buffer* buffer, polykern_texture& texture) override {
    call(table_.write_texture, device_, buffer, &texture);
  }

  void gather(bool on) noexcept override {
    if (table_.gather != nullptr) table_.gather(device_, on ? 1 : 0);
  }

  void wait(std::uint64_t ticket) override { call(table_.wait, device_, ticket); }

 private:
  polykern_plugin_table table_;
  polykern_device* device_ = nullptr;
};

}  // namespace

std::vector<DeviceInfo> list_devices(const polykern_plugin_table& table) {
  const auto found = [](void* context, const polykern_device_info* device) {
    static_cast<std::vector<DeviceInfo>*>(context)->push_back(
        {.name = text_of(device->name), .driver = text_of(device->driver), .kind = kind_of(device->kind)});
  };
  std::vector<DeviceInfo> devices;
  call(table.list_devices, +found, &devices);
  if (devices.empty()) throw BackendError(POLYKERN_UNSUPPORTED, "it has no devices");
  return devices;
}

std::string export_with(const polykern_plugin_table& table, const std::string& target,
                        std::span<const std::uint8_t> ir) {
  const auto written = [](void* context, const char* code, std::size_t size) {
    static_cast<std::string*>(context)->assign(code, size);
  };
  std::string code;
  call(table.export_code, target.c_str(), ir.data(), ir.size(), +written, &code);
  return code;
}

std::unique_ptr<Driver> open_driver(const polykern_plugin_table& table, std::uint32_t index, const Options& options) {
  return std::make_unique<PluginDriver>(table, index, options);
}

}  // namespace polykern::core
