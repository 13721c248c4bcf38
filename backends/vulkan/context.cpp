#include "backends/vulkan/context.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "backends/common/errors.hpp"
#include "backends/gpu/runtime/driver_loading.hpp"
#include "backends/gpu/runtime/pacer.hpp"

namespace polykern::vulkan {
namespace {

using Physical = vk::raii::PhysicalDevice;
using FloatAtomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT;
using WideAtomics = vk::PhysicalDeviceShaderAtomicInt64Features;
using ByteStorage = vk::PhysicalDevice8BitStorageFeatures;
using ShortStorage = vk::PhysicalDevice16BitStorageFeatures;
using SubgroupControl = vk::PhysicalDeviceSubgroupSizeControlFeatures;

vk::raii::Context open_loader() {
  try {
    return {};
  } catch (const std::runtime_error& error) {
    backend::decline("{}", error.what());
  }
}

struct Instance {
  static constexpr vk::ApplicationInfo kApplication{.pEngineName = "polykern", .apiVersion = VK_API_VERSION_1_1};

  vk::raii::Context loader = open_loader();
  vk::raii::Instance handle{loader, {.pApplicationInfo = &kApplication}};
};

/// It is never destroyed: a device may be closed by a static destructor of the program's, after any of ours.
const vk::raii::Instance& instance() {
  static const auto* const kShared = [] {
    gpu::prepare_to_load_drivers();
    return new Instance;
  }();
  return kShared->handle;
}

/// A queue without graphics is preferred. NVIDIA's starts each launch sooner, and leaves no gap between submissions.
std::optional<std::uint32_t> compute_family(const Physical& physical) {
  const std::vector<vk::QueueFamilyProperties> families = physical.getQueueFamilyProperties();
  std::optional<std::uint32_t> first;
  for (std::uint32_t family = 0; family < families.size(); ++family) {
    const vk::QueueFlags flags = families[family].queueFlags;
    if (!(flags & vk::QueueFlagBits::eCompute)) continue;
    if (!(flags & vk::QueueFlagBits::eGraphics)) return family;
    if (!first) first = family;
  }
  return first;
}

std::vector<Physical> usable_devices() {
  std::vector<Physical> usable;
  for (Physical& physical : instance().enumeratePhysicalDevices()) {
    if (physical.getProperties().apiVersion >= VK_API_VERSION_1_1 && compute_family(physical)) {
      usable.push_back(std::move(physical));
    }
  }
  if (usable.empty()) backend::decline("no device has Vulkan 1.1 and a compute queue");
  return usable;
}

Physical device_at(std::uint32_t index) {
  std::vector<Physical> devices = usable_devices();
  if (index >= devices.size()) backend::reject("vulkan has no device {}; it has {}", index, devices.size());
  return std::move(devices[index]);
}

bool has_extension(const Physical& physical, std::string_view name) {
  return std::ranges::any_of(physical.enumerateDeviceExtensionProperties(),
                             [&](const vk::ExtensionProperties& found) { return name == found.extensionName.data(); });
}

template <typename Properties>
Properties properties_of(const Physical& physical) {
  return physical.getProperties2<vk::PhysicalDeviceProperties2, Properties>().template get<Properties>();
}

std::vector<int> preserving_widths(const Physical& physical) {
  std::vector<int> widths;
  if (!has_extension(physical, VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME)) return widths;
  const auto controls = properties_of<vk::PhysicalDeviceFloatControlsProperties>(physical);
  if (controls.shaderSignedZeroInfNanPreserveFloat32 != 0) widths.push_back(32);
  if (controls.shaderSignedZeroInfNanPreserveFloat64 != 0) widths.push_back(64);
  return widths;
}

/// All are off if the device lacks their extension.
template <typename Features>
Features features_of(const Physical& physical, std::string_view extension) {
  if (!has_extension(physical, extension)) return {};
  return physical.getFeatures2<vk::PhysicalDeviceFeatures2, Features>().template get<Features>();
}

std::uint64_t device_memory(const Physical& physical) {
  const vk::PhysicalDeviceMemoryProperties memory = physical.getMemoryProperties();
  std::uint64_t largest = 0;
  for (std::uint32_t index = 0; index < memory.memoryHeapCount; ++index) {
    const vk::MemoryHeap& heap = memory.memoryHeaps[index];
    if (heap.flags & vk::MemoryHeapFlagBits::eDeviceLocal) largest = std::max(largest, heap.size);
  }
  return largest;
}

std::uint32_t cores_of(const Physical& physical) {
  if (has_extension(physical, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) {
    return properties_of<vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV>(physical).shaderSMCount;
  }
  if (has_extension(physical, VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME)) {
    const auto chip = properties_of<vk::PhysicalDeviceShaderCorePropertiesAMD>(physical);
    return std::max(1U, chip.shaderEngineCount * chip.shaderArraysPerEngineCount * chip.computeUnitsPerShaderArray);
  }
  return physical.getProperties().deviceType == vk::PhysicalDeviceType::eDiscreteGpu ? 32 : 8;
}

/// Unless a pipeline asks for full subgroups, a driver may run it with fewer invocations in each than it reports.
std::uint32_t full_subgroup_size(const Physical& physical) {
  using Feature = vk::SubgroupFeatureFlagBits;
  const auto subgroups = properties_of<vk::PhysicalDeviceSubgroupProperties>(physical);
  const auto control = features_of<SubgroupControl>(physical, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
  const bool shuffles = (subgroups.supportedStages & vk::ShaderStageFlagBits::eCompute) &&
                        (subgroups.supportedOperations & Feature::eShuffle);
  return shuffles && control.computeFullSubgroups != 0 ? subgroups.subgroupSize : 1;
}

polykern_device_kind kind_of(vk::PhysicalDeviceType type) {
  if (type == vk::PhysicalDeviceType::eDiscreteGpu) return POLYKERN_DISCRETE_GPU;
  return type == vk::PhysicalDeviceType::eCpu ? POLYKERN_SOFTWARE_GPU : POLYKERN_INTEGRATED_GPU;
}

Limits limits_of(const Physical& physical) {
  const vk::PhysicalDeviceLimits limits = physical.getProperties().limits;
  const vk::PhysicalDeviceFeatures features = physical.getFeatures();
  const std::uint64_t allocation =
      properties_of<vk::PhysicalDeviceMaintenance3Properties>(physical).maxMemoryAllocationSize;
  const polykern_device_kind kind = kind_of(physical.getProperties().deviceType);
  const std::uint32_t subgroup_size = full_subgroup_size(physical);
  return {
      .buffer_bytes = std::min<std::uint64_t>(limits.maxStorageBufferRange, allocation),
      .bindings = std::min({limits.maxPerStageDescriptorStorageBuffers, limits.maxDescriptorSetStorageBuffers,
                            limits.maxPerStageResources, kMaxBindings}),
      .push_constant_bytes = limits.maxPushConstantsSize,
      .groups_per_axis = std::ranges::max(limits.maxComputeWorkGroupCount),
      .group_size = std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]),
      .shared_bytes = limits.maxComputeSharedMemorySize,
      .cores = cores_of(physical),
      .memory_bytes = device_memory(physical),
      .submission_ms = gpu::default_submission_ms(kind),
      .i64 = features.shaderInt64,
      .f64 = features.shaderFloat64,
      .float_atomics =
          features_of<FloatAtomics>(physical, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME).shaderBufferFloat32AtomicAdd,
      .f64_atomics =
          features_of<WideAtomics>(physical, VK_KHR_SHADER_ATOMIC_INT64_EXTENSION_NAME).shaderBufferInt64Atomics,
      .narrow_storage =
          features_of<ByteStorage>(physical, VK_KHR_8BIT_STORAGE_EXTENSION_NAME).storageBuffer8BitAccess &
          features_of<ShortStorage>(physical, VK_KHR_16BIT_STORAGE_EXTENSION_NAME).storageBuffer16BitAccess,
      .subgroups = subgroup_size > 1 ? 1U : 0U,
      .kind = kind,
      .subgroup_size = subgroup_size,
      .groups = limits.maxComputeWorkGroupCount,
      .preserving_widths = preserving_widths(physical),
  };
}

vk::raii::Device open(const Physical& physical, const Limits& limits, std::uint32_t family) {
  gpu::require_room_for_device();
  const float priority = 1;
  const vk::DeviceQueueCreateInfo queue{.queueFamilyIndex = family, .queueCount = 1, .pQueuePriorities = &priority};
  const vk::PhysicalDeviceFeatures features{.shaderFloat64 = static_cast<vk::Bool32>(limits.f64),
                                            .shaderInt64 = static_cast<vk::Bool32>(limits.i64)};
  FloatAtomics float_atomics{.shaderBufferFloat32AtomicAdd = VK_TRUE};
  WideAtomics wide_atomics{.shaderBufferInt64Atomics = VK_TRUE};
  ByteStorage byte_storage{.storageBuffer8BitAccess = VK_TRUE};
  ShortStorage short_storage{.storageBuffer16BitAccess = VK_TRUE};
  SubgroupControl subgroup_control{.computeFullSubgroups = VK_TRUE};
  std::vector<const char*> extensions;
  void* chain = nullptr;
  const auto enable = [&](const char* extension, auto& its_features) {
    extensions.push_back(extension);
    its_features.pNext = std::exchange(chain, &its_features);
  };
  if (!limits.preserving_widths.empty()) extensions.push_back(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME);
  if (limits.float_atomics != 0) enable(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, float_atomics);
  if (limits.f64_atomics != 0) enable(VK_KHR_SHADER_ATOMIC_INT64_EXTENSION_NAME, wide_atomics);
  if (limits.narrow_storage != 0) {
    enable(VK_KHR_8BIT_STORAGE_EXTENSION_NAME, byte_storage);
    enable(VK_KHR_16BIT_STORAGE_EXTENSION_NAME, short_storage);
  }
  if (limits.subgroups != 0) enable(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, subgroup_control);
  return physical.createDevice({.pNext = chain,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data(),
                                .pEnabledFeatures = &features});
}

std::string driver_of(const Physical& physical) {
  if (!has_extension(physical, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME)) {
    return fmt::format("version {:#x}", physical.getProperties().driverVersion);
  }
  const auto driver = properties_of<vk::PhysicalDeviceDriverProperties>(physical);
  return fmt::format("{} {}", driver.driverName.data(), driver.driverInfo.data());
}

}  // namespace

Context::Context(std::uint32_t index, const backend::Properties& options)
    : physical(device_at(index)),
      limits(lowered(limits_of(physical), options)),
      queue_family(compute_family(physical).value_or(0)),
      device(open(physical, limits, queue_family)) {}

// Vulkan has no query for this, and not every driver learns from the operating system that a job was killed.
bool Context::has_silent_resets() const {
  using Id = vk::DriverId;
  constexpr std::array kReporting{Id::eNvidiaProprietary, Id::eAmdProprietary,          Id::eAmdOpenSource,
                                  Id::eMesaRadv,          Id::eIntelProprietaryWindows, Id::eIntelOpenSourceMESA};
  if (limits.kind == POLYKERN_SOFTWARE_GPU) return false;
  return !has_extension(physical, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME) ||
         std::ranges::count(kReporting, properties_of<vk::PhysicalDeviceDriverProperties>(physical).driverID) == 0;
}

backend::Error translate(const vk::SystemError& error) {
  switch (static_cast<vk::Result>(error.code().value())) {
    case vk::Result::eErrorTooManyObjects:
    case vk::Result::eErrorMemoryMapFailed:
    case vk::Result::eErrorOutOfHostMemory:
    case vk::Result::eErrorOutOfDeviceMemory: return {POLYKERN_OUT_OF_MEMORY, error.what()};
    case vk::Result::eErrorDeviceLost: return {POLYKERN_DEVICE_LOST, error.what()};
    case vk::Result::eErrorIncompatibleDriver: return {POLYKERN_UNSUPPORTED, "no Vulkan driver is installed"};
    case vk::Result::eErrorInvalidShaderNV:
    case vk::Result::eErrorValidationFailedEXT: return {POLYKERN_FAULT, error.what()};
    // This includes the unknown error, which is what a driver gives when its compiler meets a limit.
    default: return {POLYKERN_UNSUPPORTED, error.what()};
  }
}

}  // namespace polykern::vulkan

std::vector<polykern::backend::DeviceInfo> polykern::backend::list_devices() {
  return vulkan::translating([] {
    std::vector<DeviceInfo> devices;
    for (const vulkan::Physical& physical : vulkan::usable_devices()) {
      const vk::PhysicalDeviceProperties properties = physical.getProperties();
      devices.push_back(
          {vulkan::kind_of(properties.deviceType), properties.deviceName.data(), vulkan::driver_of(physical)});
    }
    return devices;
  });
}

// Vulkan's loader can list one driver's devices only by loading all drivers.
std::vector<polykern::backend::DeviceInfo> polykern::backend::list_hardware() {
  return gpu::has_gpu() ? list_devices() : std::vector<DeviceInfo>();
}
