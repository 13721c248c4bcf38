// Makes the plugin's C table from a backend's classes. No exception passes it.
#include <fmt/ranges.h>

#include <functional>
#include <mutex>
#include <new>
#include <string_view>
#include <utility>

#include "backends/common/backend.hpp"
#include "backends/common/cache.hpp"
#include "backends/common/errors.hpp"
#include "host/resources.hpp"
#include "ir/atomics.hpp"
#include "ir/bytes.hpp"
#include "ir/features.hpp"
#include "ir/program/program_bytes.hpp"

struct polykern_device {
  std::unique_ptr<polykern::backend::Device> device;
  /// What the keys of its programs in the disk cache start with; empty if it saves none.
  std::string cache_prefix;
  std::once_flag asking_for_timers{};
  bool has_timers = false;
};

struct polykern_program {
  std::unique_ptr<polykern::backend::Program> program;
  std::string summary;
};

struct polykern_timer {
  std::shared_ptr<polykern::backend::Timer> timer;
};

namespace polykern::backend {
namespace {

/// A driver's compiler crashes if it runs out of memory, so it is given work only while this much is to be had.
constexpr std::size_t kMemoryToCompile = std::size_t{32} << 20U;

polykern_status report(polykern_status status, std::string_view text, polykern_message* message) {
  message->text[text.copy(message->text, sizeof message->text - 1)] = '\0';
  return status;
}

template <typename Call>
polykern_status guarded(polykern_message* message, Call call) noexcept {
  try {
    call();
    return POLYKERN_OK;
  } catch (const Error& error) {
    return report(error.status, error.what(), message);
  } catch (const std::bad_alloc&) {
    return report(POLYKERN_OUT_OF_MEMORY, "out of host memory", message);
  } catch (const std::exception& error) {
    return report(POLYKERN_FAULT, error.what(), message);
  } catch (...) {
    return report(POLYKERN_FAULT, "the backend threw an exception of unknown type", message);
  }
}

Device* unwrap(polykern_device* device) { return device->device.get(); }
Buffer* unwrap(polykern_buffer* buffer) { return reinterpret_cast<Buffer*>(buffer); }
Program* unwrap(polykern_program* program) { return program->program.get(); }

template <std::vector<DeviceInfo> (*Devices)()>
polykern_status list(void (*found)(void*, const polykern_device_info*), void* context, polykern_message* message) {
  return guarded(message, [&] {
    for (const DeviceInfo& device : Devices()) {
      const polykern_device_info info{sizeof info, device.kind, device.name.c_str(), device.driver.c_str()};
      found(context, &info);
    }
  });
}

polykern_status open_one(std::uint32_t index, const polykern_option* options, std::size_t count,
                         polykern_device** device, polykern_message* message) {
  return guarded(message, [&] {
    Properties named;
    for (const polykern_option& option : std::span(options, count)) named.emplace_back(option.name, option.value);
    std::unique_ptr<Device> opened = open_device(index, named);
    std::string prefix = opened->identity();
    if (!prefix.empty()) prefix = fmt::format("program {} {}", prefix, named);
    *device = new polykern_device{std::move(opened), std::move(prefix)};
  });
}

polykern_status capabilities(polykern_device* device, void (*found)(void*, const polykern_option*), void* context,
                             polykern_message* message) {
  return guarded(message, [&] {
    Properties properties = unwrap(device)->capabilities();
    properties.emplace_back("groups", unwrap(device)->runs_groups() ? "yes" : "no");
    properties.emplace_back("scatter", unwrap(device)->changes_inputs() ? "yes" : "no");
    for (const auto& [name, value] : properties) {
      const polykern_option option{name.c_str(), value.c_str()};
      found(context, &option);
    }
  });
}

polykern_status allocate(polykern_device* device, polykern_element element, std::uint64_t count,
                         polykern_buffer** buffer, polykern_message* message) {
  return guarded(message, [&] {
    *buffer = reinterpret_cast<polykern_buffer*>(
        unwrap(device)->allocate(static_cast<ir::Element>(element), count).release());
  });
}

polykern_status borrow(polykern_device* device, polykern_element element, std::uint64_t count, void* memory,
                       polykern_buffer** buffer, polykern_message* message) {
  const polykern_status status = guarded(message, [&] {
    *buffer = reinterpret_cast<polykern_buffer*>(
        unwrap(device)->borrow(static_cast<ir::Element>(element), count, memory).release());
  });
  if (status != POLYKERN_OK || *buffer != nullptr) return status;
  return report(POLYKERN_UNSUPPORTED, "it cannot work on that memory", message);
}

/// The library may be newer than the plugin, and know operations that it does not. That is no fault of the backend.
template <typename Read>
auto read_or_decline(Read read, std::span<const std::uint8_t> bytes) {
  try {
    return read(bytes);
  } catch (const ir::InvalidKernel& error) {
    decline("{}", error.what());
  }
}

polykern_status export_code(const char* target, const std::uint8_t* bytes, std::size_t size,
                            void (*written)(void*, const char*, std::size_t), void* context,
                            polykern_message* message) {
  return guarded(message, [&] {
    const std::string code = export_kernel(read_or_decline(ir::from_plugin_bytes, {bytes, size}), target);
    written(context, code.data(), code.size());
  });
}

using Load = std::function<std::unique_ptr<Program>(std::string_view saved)>;

std::unique_ptr<Program> from_cache(std::string_view key, const Load& load) {
  const std::optional<std::string> saved = cached(key);
  try {
    return saved ? load(*saved) : nullptr;
  } catch (const std::exception&) {
    return nullptr;  // A driver may refuse its own earlier output.
  }
}

polykern_program* load_or_make(const polykern_device& device, std::span<const std::uint8_t> bytes, const Load& load,
                               const std::function<std::unique_ptr<Program>()>& make) {
  const bool caches = !device.cache_prefix.empty();
  const std::string key = device.cache_prefix + std::string(bytes.begin(), bytes.end());
  std::unique_ptr<Program> made = caches ? from_cache(key, load) : nullptr;
  const bool loaded = made != nullptr;
  if (!loaded) made = make();
  if (const std::string saved = caches && !loaded ? made->save() : ""; !saved.empty()) remember(key, saved);
  if (caches) made->set_cache_key(key);
  std::string summary = made->summary();
  if (loaded) summary += summary.empty() ? "from the disk cache" : "; from the disk cache";
  return new polykern_program{std::move(made), std::move(summary)};
}

void require_abilities(Device& device, const ir::Kernel& kernel) {
  if (kernel.scheduled() && !device.runs_groups()) decline("it cannot run groups of invocations");
  if (ir::features_of(kernel).native && !device.runs_glsl()) decline("it cannot run a native function, which is GLSL");
  if ((kernel.outputs.empty() || ir::changes_inputs(kernel)) && !device.changes_inputs())
    decline("it cannot change an argument: its cells write only their own results");
}

polykern_status compile(polykern_device* device, const std::uint8_t* bytes, std::size_t size,
                        polykern_program** program, polykern_message* message) {
  return guarded(message, [&] {
    if (!host::has_memory_for(kMemoryToCompile)) throw std::bad_alloc();
    Device& open = *unwrap(device);
    if (ir::holds_program({bytes, size})) {
      const ir::Program stages = read_or_decline(ir::program_from_bytes, {bytes, size});
      const auto load = [&](std::string_view saved) { return open.load_fused(stages, saved); };
      *program = load_or_make(*device, {bytes, size}, load, [&] { return open.compile_fused(stages); });
    } else {
      const ir::Kernel kernel = read_or_decline(ir::from_plugin_bytes, {bytes, size});
      require_abilities(open, kernel);
      const auto load = [&](std::string_view saved) { return open.load(kernel, saved); };
      *program = load_or_make(*device, {bytes, size}, load, [&] { return open.compile(kernel); });
    }
  });
}

polykern_status fuses(polykern_device* device, const std::uint8_t* bytes, std::size_t size, polykern_message* message) {
  return guarded(message,
                 [&] { unwrap(device)->require_fusible(read_or_decline(ir::program_from_bytes, {bytes, size})); });
}

polykern_status launch(polykern_device* /*device*/, polykern_program* program, const polykern_launch* given,
                       polykern_ticket* ticket, polykern_message* message) {
  return guarded(message, [&] { *ticket = unwrap(program)->launch(Launch(*given)); });
}

polykern_timer* make_timer(polykern_device* device) noexcept try {
  // A failure counts as no, and shows again in the launch.
  std::call_once(device->asking_for_timers, [&] {
    polykern_message ignored;
    guarded(&ignored, [&] { device->has_timers = unwrap(device)->has_timers(); });
  });
  return device->has_timers ? new polykern_timer{std::make_shared<Timer>()} : nullptr;
} catch (const std::exception&) {
  return nullptr;
}

polykern_status launch_timed(polykern_device* /*device*/, polykern_program* program, const polykern_launch* given,
                             polykern_timer* timer, polykern_ticket* ticket, polykern_message* message) {
  return guarded(message, [&] { *ticket = unwrap(program)->launch(Launch(*given, timer->timer)); });
}

constexpr polykern_plugin_table kTable{
    .size = sizeof(polykern_plugin_table),
    .version = POLYKERN_PLUGIN_VERSION,
    .list_devices = list<list_devices>,
    .open = open_one,
    .close = [](polykern_device* device) { delete device; },
    .capabilities = capabilities,
    .allocate = allocate,
    .free = [](polykern_device*, polykern_buffer* buffer) { delete unwrap(buffer); },
    .upload = [](polykern_device*, polykern_buffer* buffer, const void* data,
                 polykern_message* message) { return guarded(message, [&] { unwrap(buffer)->upload(data); }); },
    .download = [](polykern_device*, polykern_buffer* buffer, void* data,
                   polykern_message* message) { return guarded(message, [&] { unwrap(buffer)->download(data); }); },
    .compile = compile,
    .release = [](polykern_device*, polykern_program* program) { delete program; },
    .launch = launch,
    .wait = [](polykern_device* device, std::uint64_t ticket,
               polykern_message* message) { return guarded(message, [&] { unwrap(device)->wait(ticket); }); },
    .host_address = [](polykern_device*, polykern_buffer* buffer) { return unwrap(buffer)->host_address(); },
    .generated_code = [](polykern_device*, polykern_program* program) { return unwrap(program)->generated_code(); },
    .summary = [](polykern_device*, polykern_program* program) { return program->summary.c_str(); },
    .export_code = export_code,
    .read_texture =
        [](polykern_device* device, const polykern_texture* texture, polykern_buffer* buffer,
           polykern_message* message) {
          return guarded(message, [&] { unwrap(device)->read_texture(*texture, *unwrap(buffer)); });
        },
    .write_texture =
        [](polykern_device* device, polykern_buffer* buffer, polykern_texture* texture, polykern_message* message) {
          return guarded(message, [&] { texture->name = unwrap(device)->write_texture(*texture, *unwrap(buffer)); });
        },
    .gather = [](polykern_device* device, std::int32_t on) { unwrap(device)->gather(on != 0); },
    .copy = [](polykern_device*, polykern_buffer* from, polykern_buffer* to,
               polykern_message* message) { return guarded(message, [&] { unwrap(to)->copy_from(*unwrap(from)); }); },
    .may_fail = [](polykern_device*, polykern_program* program) { return unwrap(program)->may_fail() ? 1 : 0; },
    .borrow = borrow,
    .element_count = ir::kElements.size(),
    .list_hardware = list<list_hardware>,
    .fuses = fuses,
    .make_timer = make_timer,
    .free_timer = [](polykern_device*, polykern_timer* timer) { delete timer; },
    .launch_timed = launch_timed,
    .read_timer = [](polykern_device*, polykern_timer* timer) { return timer->timer->seconds(); },
};

}  // namespace

[[gnu::weak]] std::vector<DeviceInfo> list_hardware() { return list_devices(); }

[[gnu::weak]] std::string export_kernel(const ir::Kernel& /*kernel*/, std::string_view /*target*/) {
  decline("its plugin exports no code");
}

}  // namespace polykern::backend

extern "C" const polykern_plugin_table* polykern_plugin() { return &polykern::backend::kTable; }
