// The three C functions through which runners.py calls polykern on NumPy's arrays. Each returns an error, or null.
#include <nlohmann/json.hpp>
#include <polykern/polykern.hpp>

#include <functional>
#include <optional>

namespace polykern::everyday {
namespace {

using Json = nlohmann::json;

DType to_dtype(const std::string& name) {
  for (const DType dtype : {DType::u8, DType::i16, DType::i32, DType::u32, DType::f32}) {
    if (to_string(dtype) == name) return dtype;
  }
  throw InvalidError("no benchmark has elements of type " + name);
}

Tensor to_tensor(const Device& device, const Json& array, const void* data) {
  const Shape shape(array.at("shape").get<std::vector<std::int64_t>>());
  if (array.at("type") == "image") return device.image({static_cast<const std::uint8_t*>(data), shape.count()}, shape);
  const DType dtype = to_dtype(array.at("type"));
  return device.tensor({static_cast<const std::byte*>(data), shape.count() * size_of(dtype)}, dtype, shape);
}

Settings to_settings(const Json& call) {
  Settings settings{.output = {.x = call.at("grid").at(0)}};
  if (call.at("grid").size() > 1) settings.output.y = call.at("grid").at(1);
  for (const auto& [name, value] : call.at("constants").items()) settings.constants.emplace(name, value.get<int>());
  if (const std::string written = call.at("writes"); !written.empty()) {
    settings.writable = {written};
  } else if (call.at("returns") == "image") {
    settings.graphical = true;
  } else {
    settings.return_type = call.at("returns").get<std::string>();
  }
  return settings;
}

/// Makes the call, and gives what it returned or the argument that it wrote to.
std::function<Tensor()> to_function(const Device& device, const Json& call, const void* const* arrays) {
  if (const std::string operation = call.at("operation"); !operation.empty()) {
    const Tensor input = to_tensor(device, call.at("arguments").at(0).at("value"), arrays[0]);
    if (operation == "scan") return [=] { return scan(input, {.axis = 0}); };
    const int bins = call.at("constants").at("count");
    return [=] { return histogram(input, {.bins = bins, .low = 0, .high = static_cast<double>(bins)}); };
  }
  std::vector<Argument> arguments;
  std::optional<Tensor> written;
  for (const Json& argument : call.at("arguments")) {
    if (const Json& value = argument.at("value"); value.is_number()) {
      arguments.push_back(value.is_number_float() ? Argument(value.get<float>()) : Argument(value.get<int>()));
    } else {
      const Tensor tensor = to_tensor(device, value, arrays[arguments.size()]);
      if (argument.at("name") == call.at("writes")) written = tensor;
      arguments.emplace_back(tensor);
    }
  }
  const Kernel kernel = device.kernel(call.at("source").get<std::string>(), to_settings(call));
  return [=] { return written.value_or(kernel.apply(arguments).result); };
}

DeviceOptions to_options(const Json& call) {
  DeviceOptions options{.backend = call.at("backend")};
  options.backend_options[options.backend] = call.at("options");
  return options;
}

const char* error_of(const std::function<void()>& work) try {
  work();
  return nullptr;
} catch (const std::exception& error) {
  thread_local std::string text;
  text = error.what();
  return text.c_str();
}

struct Trial {
  Device device;
  std::function<Tensor()> call;
};

}  // namespace

#pragma GCC visibility push(default)

/// Sets up the call that the JSON describes, makes it once, and reads its result.
extern "C" const char* trial_open(void** trial, const char* json, const void* const* arrays, std::byte* result,
                                  std::size_t size) {
  return error_of([&] {
    const Json call = Json::parse(json);
    const Device device(to_options(call));
    auto* const opened = new Trial{device, to_function(device, call, arrays)};
    *trial = opened;
    opened->call().read_bytes({result, size});
  });
}

extern "C" const char* trial_run(const void* trial, int calls) {
  return error_of([&] {
    const auto& [device, call] = *static_cast<const Trial*>(trial);
    for (int made = 0; made < calls; ++made) call();
    device.wait();
  });
}

extern "C" const char* trial_close(const void* trial) {
  return error_of([&] { delete static_cast<const Trial*>(trial); });
}

#pragma GCC visibility pop

}  // namespace polykern::everyday
