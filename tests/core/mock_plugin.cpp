#include "tests/core/mock_plugin.hpp"

#include <algorithm>
#include <array>

// NOLINTBEGIN(readability-identifier-naming): polykern/plugin.h names these.
struct polykern_device {
  bool addressable = false;
  std::uint64_t tickets = 0;
  int children = 0;
};
struct polykern_buffer {
  std::vector<std::byte> bytes;
};
struct polykern_program {};
// NOLINTEND(readability-identifier-naming)

namespace {

MockState& state() { return *mock_state(); }

polykern_status fail(polykern_status status, const std::string& text, polykern_message* message) {
  message->text[text.copy(message->text, sizeof message->text - 1)] = '\0';
  return status;
}

/// Counts a call, and does its work unless a fault is due.
template <typename Work>
polykern_status entry(const std::string& name, polykern_message* message, Work work) {
  const std::scoped_lock lock(state().mutex);
  ++state().calls[name];
  MockFault& fault = state().faults[name];
  if (fault.status != POLYKERN_OK && fault.times-- > 0) return fail(fault.status, "injected into " + name, message);
  return work();
}

void count_children(polykern_device* device, int change) {
  device->children += change;
  state().live += change;
}

polykern_status list_devices(void (*found)(void*, const polykern_device_info*), void* context,
                             polykern_message* message) {
  return entry("list_devices", message, [&] {
    for (const polykern_device_kind kind : state().devices) {
      const polykern_device_info info{sizeof info, kind, "mock device", "mock driver"};
      found(context, &info);
    }
    return POLYKERN_OK;
  });
}

polykern_status open(std::uint32_t index, const polykern_option* options, std::size_t count, polykern_device** device,
                     polykern_message* message) {
  return entry("open", message, [&] {
    for (std::size_t option = 0; option < count; ++option)
      state().options[options[option].name] = options[option].value;
    state().opened.push_back(index);
    ++state().live;
    *device = new polykern_device{state().devices.at(index) == POLYKERN_HOST_CPU};
    return POLYKERN_OK;
  });
}

void close(polykern_device* device) {
  const std::scoped_lock lock(state().mutex);
  if (device->children != 0) state().closed_early = true;
  --state().live;
  delete device;
}

polykern_status capabilities(polykern_device*, void (*found)(void*, const polykern_option*), void* context,
                             polykern_message* message) {
  return entry("capabilities", message, [&] {
    const polykern_option lanes{"lanes", "7"};
    found(context, &lanes);
    const polykern_option groups{"groups", "yes"};
    if (state().runs_groups) found(context, &groups);
    return POLYKERN_OK;
  });
}

polykern_status allocate(polykern_device* device, polykern_element element, std::uint64_t count,
                         polykern_buffer** buffer, polykern_message* message) {
  return entry("allocate", message, [&] {
    const std::size_t bytes = count * std::array<std::size_t, 8>{1, 1, 2, 2, 4, 4, 4, 8}.at(element);
    if (state().bytes + bytes > state().memory_limit) return fail(POLYKERN_OUT_OF_MEMORY, "memory is full", message);
    state().bytes += bytes;
    count_children(device, 1);
    *buffer = new polykern_buffer{std::vector<std::byte>(bytes)};
    return POLYKERN_OK;
  });
}

void free_buffer(polykern_device* device, polykern_buffer* buffer) {
  const std::scoped_lock lock(state().mutex);
  state().bytes -= buffer->bytes.size();
  count_children(device, -1);
  delete buffer;
}

polykern_status upload(polykern_device*, polykern_buffer* buffer, const void* data, polykern_message* message) {
  return entry("upload", message, [&] {
    std::copy_n(static_cast<const std::byte*>(data), buffer->bytes.size(), buffer->bytes.begin());
    return POLYKERN_OK;
  });
}

polykern_status download(polykern_device*, polykern_buffer* buffer, void* data, polykern_message* message) {
  return entry("download", message, [&] {
    std::ranges::copy(buffer->bytes, static_cast<std::byte*>(data));
    return POLYKERN_OK;
  });
}

polykern_status compile(polykern_device* device, const std::uint8_t*, std::size_t, polykern_program** program,
                        polykern_message* message) {
  return entry("compile", message, [&] {
    count_children(device, 1);
    *program = new polykern_program;
    return POLYKERN_OK;
  });
}

void release(polykern_device* device, polykern_program* program) {
  const std::scoped_lock lock(state().mutex);
  ++state().calls["release"];
  count_children(device, -1);
  delete program;
}

polykern_status launch(polykern_device* device, polykern_program*, const polykern_launch* values,
                       polykern_ticket* ticket, polykern_message* message) {
  return entry("launch", message, [&] {
    const std::vector<std::byte>& input = values->inputs[0].buffer->bytes;
    std::vector<std::byte>& output = values->outputs[0]->bytes;
    std::copy_n(input.begin(), std::min(input.size(), output.size()), output.begin());
    *ticket = {++device->tickets, state().must_wait ? 1 : 0};
    return POLYKERN_OK;
  });
}

polykern_status wait(polykern_device*, std::uint64_t ticket, polykern_message* message) {
  return entry("wait", message, [&] {
    return ticket == state().failed_ticket ? fail(POLYKERN_DEVICE_LOST, "the launch crashed", message) : POLYKERN_OK;
  });
}

void* host_address(polykern_device* device, polykern_buffer* buffer) {
  return device->addressable ? buffer->bytes.data() : nullptr;
}

polykern_status export_code(const char*, const std::uint8_t*, std::size_t, void (*)(void*, const char*, std::size_t),
                            void*, polykern_message* message) {
  return entry("export_code", message, [] { return POLYKERN_OK; });
}

}  // namespace

MockState* mock_state() {
  static auto* const kState = new MockState{.table = {sizeof(polykern_plugin_table),
                                                      POLYKERN_PLUGIN_VERSION,
                                                      list_devices,
                                                      open,
                                                      close,
                                                      capabilities,
                                                      allocate,
                                                      free_buffer,
                                                      upload,
                                                      download,
                                                      compile,
                                                      release,
                                                      launch,
                                                      wait,
                                                      host_address,
                                                      nullptr,
                                                      nullptr,
                                                      export_code,
                                                      nullptr,
                                                      nullptr,
                                                      nullptr,
                                                      nullptr,
                                                      nullptr,
                                                      nullptr,
                                                      0,
                                                      nullptr,
                                                      nullptr,
                                                      nullptr,
                                                      nullptr,
                                                      nullptr,
                                                      nullptr}};
  return kState;
}

const polykern_plugin_table* polykern_plugin() { return &state().table; }
