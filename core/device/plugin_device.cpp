#include "core/device/plugin_device.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <new>
#include <optional>

#include "core/device/registry.hpp"
#include "core/process/api_scope.hpp"
#include "core/process/driver_handlers.hpp"
#include "core/process/log.hpp"
#include "host/exit_watch.hpp"
#include "ir/lower/wide/split_integers.hpp"
#include "ir/verify.hpp"

namespace polykern::core {
namespace {

[[noreturn]] void throw_failure(polykern_status status, const polykern_message& message) {
  const std::string text(message.text, strnlen(message.text, sizeof message.text));
  if (status < POLYKERN_FAULT) throw BackendError(status, text);
  // A status that this library does not know is a bug too.
  throw BackendError(POLYKERN_FAULT, text.starts_with(Fallback::kFault) ? text : Fallback::kFault + text);
}

/// Calls an entry whose last parameter is the message.
template <typename Entry, typename... Values>
void call(Entry entry, Values... values) {
  if (entry == nullptr) throw BackendError(POLYKERN_UNSUPPORTED, "its plugin cannot do that");
  polykern_message message;
  message.text[0] = '\0';
  if (const polykern_status status = entry(values..., &message); status != POLYKERN_OK) throw_failure(status, message);
}

/// The same, for work that has another way. Says whether the plugin did it.
template <typename Entry, typename... Values>
bool try_call(Entry entry, Values... values) {
  if (entry == nullptr) return false;
  polykern_message message;
  message.text[0] = '\0';
  const polykern_status status = entry(values..., &message);
  if (status != POLYKERN_OK && status != POLYKERN_UNSUPPORTED) throw_failure(status, message);
  return status == POLYKERN_OK;
}

/// For the libraries that a plugin loads or uses while it has no device.
constinit host::ExitWatch library_watch(before_drivers_exit);

/// An open device of a plugin's, through which all calls to it go.
struct Connection {
  [[nodiscard]] std::string_view gone() const { return is_gpu ? why_gpus_are_gone() : std::string_view(); }

  /// The device, for a call that may throw.
  [[nodiscard]] polykern_device* device() const {
    if (const std::string_view reason = gone(); !reason.empty())
      throw BackendError(POLYKERN_DEVICE_LOST, std::string(reason));
    return handle;
  }

  /// Calls an entry that frees `object`, unless the libraries behind it cannot be called. The end of the process frees
  /// it then, and it is kept in reach so that a leak checker stays quiet.
  template <typename Entry, typename... Handles>
  void release(void* object, Entry entry, Handles... handles) const noexcept {
    const ApiScope scope;
    if (!exiting() && gone().empty()) return entry(handle, handles...);
    struct Kept {
      void* object;
      const Kept* next;
    };
    static std::atomic<const Kept*> all = nullptr;
    if (auto* kept = new (std::nothrow) Kept{object, nullptr}) kept->next = all.exchange(kept);
  }

  /// A driver may compile as late as in a program's first launch, and on a thread of its own. So its statics are
  /// there only once that launch has been waited for.
  void after_first_launch() {
    exit_watch.renew();
    may_be_compiling = true;
  }
  void after_wait() {
    if (may_be_compiling && may_be_compiling.exchange(false)) exit_watch.renew();
  }

  polykern_plugin_table table;
  bool is_gpu;
  polykern_device* handle = nullptr;
  host::ExitWatch exit_watch{before_drivers_exit};
  std::atomic<bool> may_be_compiling = false;
};

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

DeviceKind kind_of(polykern_device_kind kind) {
  switch (kind) {
    case POLYKERN_DISCRETE_GPU: return DeviceKind::discrete_gpu;
    case POLYKERN_INTEGRATED_GPU: return DeviceKind::integrated_gpu;
    case POLYKERN_HOST_CPU: return DeviceKind::cpu;
    default: return DeviceKind::software_gpu;
  }
}

class PluginTimer final : public DeviceTimer {
 public:
  explicit PluginTimer(Connection& connection)
      : connection_(connection), timer_(connection.table.make_timer(connection.handle)) {}
  ~PluginTimer() override {
    if (timer_ != nullptr) connection_.release(timer_, connection_.table.free_timer, timer_);
  }

  /// Null if the device has no timers.
  [[nodiscard]] polykern_timer* handle() const { return timer_; }

  [[nodiscard]] std::optional<double> seconds() const override {
    const double time = connection_.gone().empty() ? connection_.table.read_timer(connection_.handle, timer_) : -1;
    return std::isfinite(time) && time >= 0 ? std::optional(time) : std::nullopt;
  }

 private:
  Connection& connection_;
  polykern_timer* timer_;
};

class PluginProgram final : public DeviceProgram {
 public:
  PluginProgram(Connection& connection, std::span<const std::uint8_t> bytes) : connection_(connection) {
    const polykern_plugin_table& table = connection.table;
    polykern_device* device = connection.device();
    call(table.compile, device, bytes.data(), bytes.size(), &program_);
    may_fail = table.may_fail == nullptr || table.may_fail(device, program_) != 0;
    if (logs(LogLevel::info) && table.summary != nullptr) {
      const std::string summary = text_of(table.summary(device, program_));
      if (!summary.empty()) write_log_once(summary);
    }
    if (logs(LogLevel::debug) && table.generated_code != nullptr) {
      write_log("generated code:\n" + text_of(table.generated_code(device, program_)));
    }
  }
  ~PluginProgram() override { connection_.release(program_, connection_.table.release, program_); }

  [[nodiscard]] polykern_ticket launch(const polykern_launch& launch, DeviceTimer* timer) const override {
    polykern_ticket ticket{};
    if (timer == nullptr) {
      call(connection_.table.launch, connection_.device(), program_, &launch, &ticket);
    } else {
      polykern_timer* handle = static_cast<PluginTimer*>(timer)->handle();
      call(connection_.table.launch_timed, connection_.device(), program_, &launch, handle, &ticket);
    }
    if (!launched_ && !launched_.exchange(true)) connection_.after_first_launch();
    return ticket;
  }

 private:
  Connection& connection_;
  polykern_program* program_ = nullptr;
  mutable std::atomic<bool> launched_ = false;
};

/// Runs what a backend compiled from `ir::split_integers` of a kernel, on launches that are laid out for the kernel.
class SplitProgram final : public DeviceProgram {
 public:
  SplitProgram(const ir::Kernel& kernel, std::unique_ptr<DeviceProgram> of_words)
      : kernel_(kernel), of_words_(std::move(of_words)) {
    may_fail = of_words_->may_fail;
  }

  [[nodiscard]] polykern_ticket launch(const polykern_launch& given, DeviceTimer* timer) const override {
    std::vector<polykern_input> inputs(given.inputs, given.inputs + kernel_.inputs.size());
    std::vector<std::array<std::int64_t, ir::kMaxInputRank>> shapes(inputs.size());
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const ir::Input& declared = kernel_.inputs[index];
      if (size_of(declared.element) != 8) continue;
      *std::copy_n(inputs[index].shape, declared.shape.size(), shapes[index].begin()) = 2;
      inputs[index].shape = shapes[index].data();
    }
    const std::vector<std::uint64_t> scalars = ir::split_scalars(kernel_, given.scalars);
    polykern_launch split = given;
    split.inputs = inputs.data();
    split.scalars = scalars.data();
    return of_words_->launch(split, timer);
  }

 private:
  const ir::Kernel& kernel_;
  std::unique_ptr<DeviceProgram> of_words_;
};

class PluginDevice final : public RawDevice {
 public:
  PluginDevice(const polykern_plugin_table& table, std::uint32_t index, DeviceKind kind, const Options& options)
      : connection_{.table = table, .is_gpu = kind != DeviceKind::cpu} {
    if (!gone().empty()) throw BackendError(POLYKERN_UNSUPPORTED, std::string(gone()));
    std::vector<polykern_option> named;
    for (const auto& [name, value] : options) named.push_back({name.c_str(), value.c_str()});
    const DriverStart start;
    call(table.open, index, named.data(), named.size(), &connection_.handle);
    connection_.exit_watch.renew();
    if (connection_.is_gpu) note_gpu_driver();
  }
  ~PluginDevice() override { connection_.release(connection_.handle, table().close); }

  [[nodiscard]] std::string_view gone() const override { return connection_.gone(); }

  Capabilities capabilities() override {
    const auto found = [](void* context, const polykern_option* option) {
      static_cast<Capabilities*>(context)->emplace_back(text_of(option->name), text_of(option->value));
    };
    Capabilities all;
    call(table().capabilities, device(), +found, &all);
    return all;
  }

  polykern_buffer* allocate(DType dtype, std::size_t count) override {
    polykern_buffer* buffer = nullptr;
    const auto [element, elements] = as_known(dtype, count);
    call(table().allocate, device(), element, elements, &buffer);
    return buffer;
  }

  polykern_buffer* borrow(DType dtype, std::size_t count, void* memory) override {
    polykern_buffer* buffer = nullptr;
    const auto [element, elements] = as_known(dtype, count);
    return try_call(table().borrow, device(), element, elements, memory, &buffer) ? buffer : nullptr;
  }

  void free(polykern_buffer* buffer) noexcept override { connection_.release(buffer, table().free, buffer); }

  void* host_address(polykern_buffer* buffer) noexcept override {
    return table().host_address != nullptr ? table().host_address(connection_.handle, buffer) : nullptr;
  }

  void upload(polykern_buffer* buffer, const void* data) override { call(table().upload, device(), buffer, data); }

  void download(polykern_buffer* buffer, void* data) override {
    call(table().download, device(), buffer, data);
    connection_.after_wait();
  }

  bool copy(polykern_buffer* from, polykern_buffer* to) override { return try_call(table().copy, device(), from, to); }

  std::unique_ptr<DeviceProgram> compile(KernelCode& code) override {
    std::optional<KernelCode> with_checks;
    if (code.written().report_out_of_range) with_checks = code.with_bounds_checks();
    KernelCode& offered = with_checks ? *with_checks : code;
    try {
      return std::make_unique<PluginProgram>(connection_, offered.simplified());
    } catch (const BackendError& error) {
      if (error.status != POLYKERN_UNSUPPORTED || offered.split().empty()) throw;
      log_info("the kernel is offered again, in 32-bit words: {}", error.what());
    }
    return std::make_unique<SplitProgram>(code.written(),
                                          std::make_unique<PluginProgram>(connection_, offered.split()));
  }

  void require_fusible(std::span<const std::uint8_t> stages) override {
    call(table().fuses, device(), stages.data(), stages.size());
  }
  std::unique_ptr<DeviceProgram> compile_fused(std::span<const std::uint8_t> stages) override {
    return std::make_unique<PluginProgram>(connection_, stages);
  }

  void read_texture(const polykern_texture& texture, polykern_buffer* buffer) override {
    call(table().read_texture, device(), &texture, buffer);
  }
  void write_texture(polykern_buffer* buffer, polykern_texture& texture) override {
    call(table().write_texture, device(), buffer, &texture);
  }

  void gather(bool on) noexcept override {
    if (table().gather != nullptr && gone().empty()) table().gather(connection_.handle, on ? 1 : 0);
  }

  std::unique_ptr<DeviceTimer> make_timer() override {
    if (table().make_timer == nullptr || !gone().empty()) return nullptr;
    auto timer = std::make_unique<PluginTimer>(connection_);
    return timer->handle() != nullptr ? std::move(timer) : nullptr;
  }

  void wait(std::uint64_t ticket) override {
    call(table().wait, device(), ticket);
    connection_.after_wait();
  }

 private:
  /// The same bytes, in an element that the plugin knows.
  [[nodiscard]] std::pair<polykern_element, std::size_t> as_known(DType dtype, std::size_t count) const {
    if (dtype <= DType::f64 || static_cast<std::uint32_t>(dtype) < table().element_count)
      return {static_cast<polykern_element>(dtype), count};
    return {POLYKERN_U32, count * size_of(dtype) / sizeof(std::uint32_t)};
  }

  [[nodiscard]] const polykern_plugin_table& table() const { return connection_.table; }
  [[nodiscard]] polykern_device* device() const { return connection_.device(); }

  Connection connection_;
};

}  // namespace

std::vector<DeviceInfo> list_devices(decltype(polykern_plugin_table::list_devices) entry) {
  const auto found = [](void* context, const polykern_device_info* device) {
    static_cast<std::vector<DeviceInfo>*>(context)->push_back(
        {.name = text_of(device->name), .driver = text_of(device->driver), .kind = kind_of(device->kind)});
  };
  std::vector<DeviceInfo> devices;
  const DriverStart start;
  call(entry, +found, &devices);
  library_watch.renew();
  if (std::ranges::any_of(devices, [](const DeviceInfo& device) { return device.kind != DeviceKind::cpu; }))
    note_gpu_driver();
  return devices;
}

std::string export_with(const polykern_plugin_table& table, const std::string& target,
                        std::span<const std::uint8_t> ir) {
  const auto written = [](void* context, const char* code, std::size_t size) {
    static_cast<std::string*>(context)->assign(code, size);
  };
  if (exiting()) throw BackendError(POLYKERN_UNSUPPORTED, std::string(why_gpus_are_gone()));
  std::string code;
  call(table.export_code, target.c_str(), ir.data(), ir.size(), +written, &code);
  library_watch.renew();
  return code;
}

std::unique_ptr<RawDevice> open_plugin_device(const polykern_plugin_table& table, std::uint32_t index, DeviceKind kind,
                                              const Options& options) {
  return std::make_unique<PluginDevice>(table, index, kind, options);
}

}  // namespace polykern::core
