#include <polykern/device.hpp>

#include <fmt/format.h>

#include "core/access.hpp"
#include "core/element.hpp"
#include "core/export/saved_kernel.hpp"
#include "core/graph/recorder.hpp"
#include "core/kernel/dispatcher.hpp"
#include "core/kernel/logical_device.hpp"
#include "core/kernel/text_source.hpp"
#include "core/lambda/traced_source.hpp"
#include "core/memory/host_data.hpp"
#include "core/process/api_scope.hpp"
#include "core/profile/collector.hpp"
#include "core/profile/whole_program.hpp"
#include "ir/js/program.hpp"

namespace polykern {
namespace {

using detail::Access;

void require_image(const Shape& shape) {
  if ((shape.rank() == 3 || shape.rank() == 4) && shape[shape.rank() - 1] == 4) return;
  throw InvalidError(
      fmt::format("an image's shape is [rows, columns, 4] or [images, rows, columns, 4], not {}", to_string(shape)));
}

/// The directories of the machine that built the program say little, and should not end up in a saved kernel.
std::string name_for(KernelOrigin origin) {
  const std::string_view path = origin.file != nullptr && *origin.file != '\0' ? origin.file : "a kernel";
  return origin.line == 0 ? std::string(path) : fmt::format("{}:{}", path.substr(path.rfind('/') + 1), origin.line);
}

/// `source_for` is given the settings with their name.
template <typename SourceFor>
Kernel make_kernel(const std::shared_ptr<core::LogicalDevice>& device, Settings settings, KernelOrigin origin,
                   const SourceFor& source_for) {
  if (settings.name.empty()) settings.name = name_for(origin);
  return core::on_behalf_of(device->subject(settings.name), [&] {
    return Access::kernel(std::make_shared<core::Dispatcher>(device, source_for(settings), settings));
  });
}

}  // namespace

std::string_view to_string(DeviceKind kind) {
  switch (kind) {
    case DeviceKind::discrete_gpu: return "discrete GPU";
    case DeviceKind::integrated_gpu: return "integrated GPU";
    case DeviceKind::cpu: return "CPU";
    case DeviceKind::software_gpu: return "software GPU";
    default: return "interpreter";
  }
}

Device::Device() : Device(DeviceOptions()) {}

Device::Device(const DeviceOptions& options)
    : options_(std::make_shared<const DeviceOptions>(options)), state_(std::make_shared<core::LogicalDevice>(options)) {
  core::profile_whole_program();
}

Kernel Device::kernel(std::string_view source, const Settings& settings, KernelOrigin origin) const {
  const core::ApiScope scope;
  Settings all = settings;
  all.injected_native = fmt::format("{}\n{}", options_->injected_native, settings.injected_native);
  all.live_values.insert(options_->live_values.begin(), options_->live_values.end());
  for (const NativeFunction& native : options_->native_functions) {
    if (std::ranges::count(settings.native_functions, native.name, &NativeFunction::name) == 0)
      all.native_functions.push_back(native);
  }
  if (all.name.empty()) all.name = ir::js::function_name(source);
  return make_kernel(state_, std::move(all), origin,
                     [&](const Settings& named) { return core::text_source(source, named, options_->functions); });
}

Kernel Device::traced_kernel(const std::function<void()>& trace, const Settings& settings, KernelOrigin origin) const {
  const core::ApiScope scope;
  return make_kernel(state_, settings, origin,
                     [&](const Settings& named) { return core::traced_source(trace, named); });
}

Kernel Device::load(std::span<const std::byte> saved, const LiveValues& live_values, KernelOrigin origin) const {
  const core::ApiScope scope;
  core::Loaded loaded = core::load_kernel(saved, *this);
  loaded.settings.live_values = live_values;
  loaded.settings.live_values.insert(options_->live_values.begin(), options_->live_values.end());
  return make_kernel(state_, std::move(loaded.settings), origin, [&](const Settings&) { return loaded.source; });
}

Tensor Device::copy(const detail::HostArray& array, const Shape* shape, std::optional<DType> wanted) const {
  const core::ApiScope scope;
  const core::SubjectScope subject(state_->subject(core::current_subject().name));
  const Shape own = core::shape_of(array);
  if (shape != nullptr) core::require_count(*shape, own.count());
  const DType dtype = wanted.value_or(array.dtype);
  const std::shared_ptr<core::OpenDevice>& home = state_->placement.home_for(own.count() * size_of(dtype));
  auto storage = std::make_shared<core::Storage>(core::place(home, dtype, array));
  return Access::tensor(std::move(storage), shape != nullptr ? *shape : own, dtype, state_);
}

Tensor Device::tensor(std::span<const std::byte> bytes, DType dtype, const Shape& shape) const {
  const core::ApiScope scope;
  if (const std::size_t needed = shape.count() * size_of(dtype); bytes.size() != needed) {
    throw InvalidError(
        fmt::format("{} of shape {} takes {} bytes, not {}", to_string(dtype), to_string(shape), needed, bytes.size()));
  }
  // Bytes become booleans by a conversion, which checks them.
  return copy({.data = bytes.data(), .dtype = core::stored(dtype), .sizes = {shape.begin(), shape.end()}}, nullptr,
              dtype);
}

Tensor Device::image(std::span<const std::uint8_t> rgba, const Shape& shape) const {
  require_image(shape);
  return as_image(tensor(std::as_bytes(rgba), DType::u8, shape));
}

Tensor Device::as_image(Tensor pixels) {
  require_image(pixels.shape());
  Access::mark_as_image(pixels);
  return pixels;
}

void Device::wait() const {
  const core::ApiScope scope;
  for (core::Candidate* candidate : state_->candidates.reached()) candidate->wait();
}

Profile Device::profile(const std::function<void()>& work) const {
  core::Recorder::refuse("take a profile");
  core::Collector collector(state_.get());
  work();
  const core::ApiScope scope;
  collector.stop();
  for (const core::Candidate* candidate : state_->candidates.reached()) candidate->finish_timing();
  return std::move(collector).take();
}

Info Device::info() const {
  const core::ApiScope scope;
  state_->placement.move("the program asks for info, which opens every device");
  return state_->candidates.info();
}

}  // namespace polykern
