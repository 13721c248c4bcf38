// A plugin that hands each call to the backend that interprets simplified IR, and fails the call that its options name.
// Device 0 behaves as a GPU, with tickets and memory out of the host's reach; device 1 as a CPU.
//
//   at=N       The call that fails, counted from 1 on each device.
//   fault=F    declined, bug, memory, full (memory, from then on), lost, or late (a launch whose wait fails).
//   waits=1    Every launch must be waited for.
#include <dlfcn.h>
#include <polykern/plugin.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <span>
#include <string>

// NOLINTNEXTLINE(readability-identifier-naming): polykern/plugin.h names it.
struct polykern_device {
  polykern_device* inner = nullptr;
  bool is_cpu = false;
  bool waits = false;
  std::uint64_t at = 0;
  std::string fault{};
  std::atomic<std::uint64_t> calls = 0;
  std::atomic<std::uint64_t> tickets = 0;
  std::atomic<std::uint64_t> failed_ticket = 0;
  std::atomic<int> children = 0;
};

namespace {

std::atomic<int> open_devices = 0;

const polykern_plugin_table& inner() {
  static const auto* const kTable =
      reinterpret_cast<decltype(&polykern_plugin)>(dlsym(dlopen(INNER_PLUGIN, RTLD_NOW), "polykern_plugin"))();
  return *kTable;
}

polykern_status fail(polykern_status status, const char* entry, polykern_message* message) {
  std::snprintf(message->text, sizeof message->text, "injected into %s", entry);
  return status;
}

/// Counts a call, and does its work unless a fault is due.
template <typename Work>
polykern_status entry(polykern_device* device, const char* name, polykern_message* message, Work work) {
  const std::uint64_t call = ++device->calls;
  if (call >= device->at && device->fault == "lost") return fail(POLYKERN_DEVICE_LOST, name, message);
  if (call >= device->at && device->fault == "full") return fail(POLYKERN_OUT_OF_MEMORY, name, message);
  if (call == device->at && device->fault == "memory") return fail(POLYKERN_OUT_OF_MEMORY, name, message);
  if (call == device->at && device->fault == "declined") return fail(POLYKERN_UNSUPPORTED, name, message);
  if (call == device->at && device->fault == "bug") return fail(POLYKERN_FAULT, name, message);
  return work();
}

template <typename... Values>
polykern_status pass(polykern_device* device, const char* name, polykern_message* message, auto function,
                     Values... values) {
  return entry(device, name, message, [&] { return function(device->inner, values..., message); });
}

polykern_status adopt(polykern_device* device, polykern_status status) {
  if (status == POLYKERN_OK) ++device->children;
  return status;
}

polykern_status list_devices(void (*found)(void*, const polykern_device_info*), void* context, polykern_message*) {
  for (const polykern_device_kind kind : {POLYKERN_DISCRETE_GPU, POLYKERN_HOST_CPU}) {
    const polykern_device_info info{sizeof info, kind, "faulty device", "none"};
    found(context, &info);
  }
  return POLYKERN_OK;
}

polykern_status open_device(std::uint32_t index, const polykern_option* options, std::size_t count,
                            polykern_device** device, polykern_message* message) {
  std::map<std::string, std::string> named{{"at", "0"}};
  for (const polykern_option& option : std::span(options, count)) named[option.name] = option.value;
  *device = new polykern_device{
      .is_cpu = index == 1, .waits = named["waits"] == "1", .at = std::stoull(named["at"]), .fault = named["fault"]};
  ++open_devices;
  return inner().open(0, nullptr, 0, &(*device)->inner, message);
}

void close_device(polykern_device* device) {
  if (device->children != 0) std::abort();
  inner().close(device->inner);
  --open_devices;
  delete device;
}

polykern_status capabilities(polykern_device* device, void (*found)(void*, const polykern_option*), void* context,
                             polykern_message*) {
  const std::map<std::string, std::string> counts{{"calls", std::to_string(device->calls)},
                                                  {"open_devices", std::to_string(open_devices)}};
  for (const auto& [name, value] : counts) {
    const polykern_option option{name.c_str(), value.c_str()};
    found(context, &option);
  }
  return POLYKERN_OK;
}

polykern_status launch(polykern_device* device, polykern_program* program, const polykern_launch* values,
                       polykern_ticket* ticket, polykern_message* message) {
  return entry(device, "launch", message, [&] {
    const bool crashes = device->fault == "late" && device->calls == device->at;
    const polykern_status status =
        crashes ? POLYKERN_OK : inner().launch(device->inner, program, values, ticket, message);
    *ticket = {++device->tickets, device->waits ? 1 : 0};
    if (crashes) device->failed_ticket = ticket->id;
    return status;
  });
}

polykern_status wait_for(polykern_device* device, std::uint64_t ticket, polykern_message* message) {
  return entry(device, "wait", message, [&] {
    return ticket == device->failed_ticket ? fail(POLYKERN_DEVICE_LOST, "wait", message) : POLYKERN_OK;
  });
}

polykern_plugin_table make_table() {
  polykern_plugin_table table{};
  table.size = sizeof table;
  table.version = POLYKERN_PLUGIN_VERSION;
  table.list_devices = list_devices;
  table.open = open_device;
  table.close = close_device;
  table.capabilities = capabilities;
  table.launch = launch;
  table.wait = wait_for;
  table.allocate = [](polykern_device* device, auto element, auto count, auto** buffer, auto* message) {
    return adopt(device, pass(device, "allocate", message, inner().allocate, element, count, buffer));
  };
  table.free = [](polykern_device* device, polykern_buffer* buffer) {
    --device->children;
    inner().free(device->inner, buffer);
  };
  table.upload = [](polykern_device* device, auto* buffer, const void* data, auto* message) {
    return pass(device, "upload", message, inner().upload, buffer, data);
  };
  table.download = [](polykern_device* device, auto* buffer, void* data, auto* message) {
    return pass(device, "download", message, inner().download, buffer, data);
  };
  table.compile = [](polykern_device* device, auto* bytes, auto size, auto** program, auto* message) {
    return adopt(device, pass(device, "compile", message, inner().compile, bytes, size, program));
  };
  table.release = [](polykern_device* device, polykern_program* program) {
    --device->children;
    inner().release(device->inner, program);
  };
  table.host_address = [](polykern_device* device, polykern_buffer* buffer) {
    return device->is_cpu ? inner().host_address(device->inner, buffer) : nullptr;
  };
  table.copy = [](polykern_device* device, auto* from, auto* to, auto* message) {
    return entry(device, "copy", message,
                 [&] { return inner().upload(device->inner, to, inner().host_address(device->inner, from), message); });
  };
  table.borrow = [](polykern_device* device, auto element, auto count, void* memory, auto** buffer, auto* message) {
    return adopt(device, pass(device, "borrow", message, inner().borrow, element, count, memory, buffer));
  };
  table.may_fail = [](polykern_device* device, polykern_program*) { return device->waits ? 1 : 0; };
  return table;
}

}  // namespace

const polykern_plugin_table* polykern_plugin() {
  static const polykern_plugin_table kTable = make_table();
  return &kTable;
}
