// Makes the plugin's C table from a backend's classes. No exception passes it.
#include <algorithm>
#include <new>
#include <string_view>

#include "backends/common/backend.hpp"
#include "ir/bytes.hpp"
#include "ir/interpret.hpp"
#include "ir/verify.hpp"

namespace polykern::backend {
namespace {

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
    return report(POLYKERN_UNSUPPORTED, error.what(), message);
  } catch (...) {
    return report(POLYKERN_UNSUPPORTED, "the backend threw an exception of unknown type", message);
  }
}

Device* unwrap(polykern_device* device) { return reinterpret_cast<Device*>(device); }
Buffer* unwrap(polykern_buffer* buffer) { return reinterpret_cast<Buffer*>(buffer); }
Program* unwrap(polykern_program* program) { return reinterpret_cast<Program*>(program); }

polykern_status list(void (*found)(void*, const polykern_device_info*), void* context, polykern_message* message) {
  return guarded(message, [&] {
    for (const DeviceInfo& device : list_devices()) {
      const polykern_device_info info{sizeof info, device.kind, device.name.c_str(), device.driver.c_str()};
      found(context, &info);
    }
  });
}

polykern_status open(std::uint32_t index, const polykern_option* options, std::size_t count, polykern_device** device,
                     polykern_message* message) {
  return guarded(message, [&] {
    Properties named;
    for (const polykern_option& option : std::span(options, count)) named.emplace_back(option.name, option.value);
    *device = reinterpret_cast<polykern_device*>(open_device(index, named).release());
  });
}

polykern_status capabilities(polykern_device* device, void (*found)(void*, const polykern_option*), void* context,
                             polykern_message* message) {
  return guarded(message, [&] {
    for (const auto& [name, value] : unwrap(device)->capabilities()) {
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

polykern_status compile(polykern_device* device, const std::uint8_t* bytes, std::size_t size,
                        polykern_program** program, polykern_message* message) {
  return guarded(message, [&] {
    const ir::Kernel kernel = ir::from_bytes({bytes, size});
    ir::verify(kernel, ir::Form::structured);
    *program = reinterpret_cast<polykern_program*>(unwrap(device)->compile(kernel).release());
  });
}

constexpr polykern_plugin_table kTable{
    .size = sizeof(polykern_plugin_table),
    .version = POLYKERN_PLUGIN_VERSION,
    .list_devices = list,
    .open = open,
    .close = [](polykern_device* device) { delete unwrap(device); },
    .capabilities = capabilities,
    .allocate = allocate,
    .free = [](polykern_device*, polykern_buffer* buffer) { delete unwrap(buffer); },
    .upload = [](polykern_device*, polykern_buffer* buffer, const void* data,
                 polykern_message* message) { return guarded(message, [&] { unwrap(buffer)->upload(data); }); },
    .download = [](polykern_device*, polykern_buffer* buffer, void* data,
                   polykern_message* message) { return guarded(message, [&] { unwrap(buffer)->download(data); }); },
    .compile = compile,
    .release = [](polykern_device*, polykern_program* program) { delete unwrap(program); },
    .launch =
        [](polykern_device*, polykern_program* program, const polykern_launch* launch, polykern_ticket* ticket,
           polykern_message* message) {
          return guarded(message, [&] { *ticket = unwrap(program)->launch(Launch(*launch)); });
        },
    .wait = [](polykern_device* device, std::uint64_t ticket,
               polykern_message* message) { return guarded(message, [&] { unwrap(device)->wait(ticket); }); },
    .host_address = [](polykern_device*, polykern_buffer* buffer) { return unwrap(buffer)->host_address(); },
    .generated_code = [](polykern_device*, polykern_program* program) { return unwrap(program)->generated_code(); },
};

}  // namespace

Error error_for(ir::Failure failure) {
  return {failure == ir::Failure::loop_limit ? POLYKERN_INVALID : POLYKERN_UNSUPPORTED, ir::describe(failure)};
}

}  // namespace polykern::backend

extern "C" const polykern_plugin_table* polykern_plugin() { return &polykern::backend::kTable; }
