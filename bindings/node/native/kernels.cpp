#include "bindings/node/native/kernels.hpp"

#include <cstdint>

namespace polykern::node {
namespace {

ArgumentType type_from(const Napi::Value& name) { return text_from(name); }

Function function_from(const Napi::Value& value) {
  const auto function = value.As<Napi::Object>();
  return {text_from(function["source"]), list_from(function["argumentTypes"], type_from),
          text_from(function["returnType"])};
}

NativeFunction native_function_from(const Napi::Value& value) {
  const auto function = value.As<Napi::Object>();
  return {.name = text_from(function["name"]), .glsl = text_from(function["source"])};
}

Settings settings_from(const Napi::Object& description, const Configuration& configuration) {
  const auto flag = [&](const char* name) { return description.Get(name).ToBoolean().Value(); };
  Settings settings{
      .output = configuration.output,
      .constants = configuration.constants,
      .functions = list_from(description["functions"], function_from),
      .map = list_from(description["map"], [](const Napi::Value& source) { return MapOutput(text_from(source)); }),
      .native_functions = list_from(description["nativeFunctions"], native_function_from),
      .injected_native = text_from(description["injectedNative"]),
      .graphical = flag("graphical"),
      .return_type = text_from(description["returnType"]),
      .argument_types = list_from(description["argumentTypes"], type_from),
      .tactic = static_cast<Tactic>(index_from(description["tactic"])),
      .precision = static_cast<Precision>(index_from(description["precision"])),
      .optimize_float_memory = flag("optimizeFloatMemory"),
      .dynamic_output = flag("dynamicOutput"),
      .dynamic_arguments = flag("dynamicArguments"),
      .name = text_from(description["name"]),
      .dialect = flag("paintsCanvas") ? Dialect::gpu_js_canvas : Dialect::gpu_js};
  const auto types = description.Get("constantTypes").As<Napi::Object>();
  for (const std::string& name : list_from(types.GetPropertyNames(), text_from))
    settings.constant_types[name] = text_from(types[name]);
  if (const std::uint32_t most = index_from(description["loopMaxIterations"])) settings.loop_max_iterations = most;
  if (const Napi::Value seed = description["randomSeed"]; seed.IsNumber())
    settings.random_seed = static_cast<std::uint64_t>(seed.As<Napi::Number>().Int64Value());
  return settings;
}

}  // namespace

ConfiguredKernel::ConfiguredKernel(const Device& device, const Napi::Object& description, Configuration configuration)
    : configuration_(std::make_shared<const Configuration>(std::move(configuration))) {
  const Settings settings = settings_from(description, *configuration_);
  std::vector<std::string> map_names(settings.map.size());
  for (std::size_t index = 0; index < map_names.size(); ++index) map_names[index] = std::to_string(index);
  shared_ = std::make_shared<Shared>(device.kernel(text_from(description["source"]), settings, {"kernel", 0}),
                                     std::move(map_names), configuration_);
}

ConfiguredKernel ConfiguredKernel::with(Configuration configuration) const {
  ConfiguredKernel other = *this;
  other.configuration_ = std::make_shared<const Configuration>(std::move(configuration));
  return other;
}

std::vector<Tensor> ConfiguredKernel::operator()(std::span<const Argument> arguments) const {
  Results results = use([&](const Kernel& kernel) { return kernel.apply(arguments); });
  std::vector<Tensor> tensors;
  tensors.reserve(1 + shared_->map_names.size());
  tensors.push_back(std::move(results.result));
  for (const std::string& name : shared_->map_names) tensors.push_back(std::move(results.map.at(name)));
  return tensors;
}

void ConfiguredKernel::apply() const {
  // If one of these is refused, the kernel has neither configuration.
  shared_->applied = nullptr;
  shared_->kernel.set_output(configuration_->output);
  if (!configuration_->constants.empty()) shared_->kernel.set_constants(configuration_->constants);
  shared_->applied = configuration_;
}

Output output_from(const Napi::Value& sizes) {
  auto axes = list_from(sizes, [](const Napi::Value& size) { return size.As<Napi::Number>().Int64Value(); });
  return Shape(std::vector<std::int64_t>(axes.rbegin(), axes.rend()));
}

}  // namespace polykern::node
