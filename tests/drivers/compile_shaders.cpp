// Has the first Vulkan device compile every compute shader in a log that POLYKERN_LOG=debug wrote, from standard input.
// It runs nothing, so the device may be a driver without its card.
#include <fmt/format.h>
#include <vulkan/vulkan.h>

#include <array>
#include <cstdint>
#include <iostream>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

#include "backends/glsl/spirv.hpp"

namespace polykern::test {
namespace {

constexpr std::uint32_t kBindings = 64;

void check(VkResult result) {
  if (result < VK_SUCCESS) throw std::runtime_error(fmt::format("Vulkan gave error {}", static_cast<int>(result)));
}

template <typename Structure>
Structure blank(VkStructureType type) {
  Structure structure{};
  structure.sType = type;
  return structure;
}

VkPhysicalDevice first_device() {
  auto application = blank<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.apiVersion = VK_API_VERSION_1_2;
  auto description = blank<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  description.pApplicationInfo = &application;
  VkInstance instance = nullptr;
  check(vkCreateInstance(&description, nullptr, &instance));
  std::uint32_t count = 1;
  VkPhysicalDevice physical = nullptr;
  check(vkEnumeratePhysicalDevices(instance, &count, &physical));
  if (count == 0) throw std::runtime_error("there is no device");
  return physical;
}

/// With all of its features up to Vulkan 1.2.
VkDevice open(VkPhysicalDevice physical) {
  auto later = blank<VkPhysicalDeviceVulkan12Features>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &later, {}};
  vkGetPhysicalDeviceFeatures2(physical, &features);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  auto description = blank<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  description.pNext = &features;
  description.queueCreateInfoCount = 1;
  description.pQueueCreateInfos = &queue;
  VkDevice device = nullptr;
  check(vkCreateDevice(physical, &description, nullptr, &device));
  return device;
}

/// One that is large enough for any of the shaders.
VkPipelineLayout layout_on(VkDevice device) {
  std::array<VkDescriptorSetLayoutBinding, kBindings> buffers{};
  for (std::uint32_t index = 0; index < kBindings; ++index)
    buffers.at(index) = {index, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
  const VkDescriptorSetLayoutCreateInfo bindings{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
                                                 kBindings, buffers.data()};
  VkDescriptorSetLayout set = nullptr;
  check(vkCreateDescriptorSetLayout(device, &bindings, nullptr, &set));
  const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, 256};
  const VkPipelineLayoutCreateInfo both{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set, 1, &pushed};
  VkPipelineLayout layout = nullptr;
  check(vkCreatePipelineLayout(device, &both, nullptr, &layout));
  return layout;
}

void compile(VkDevice device, VkPipelineLayout layout, const std::string& source) {
  const std::string spirv = glsl::compile_to_spirv(source, glsl::Stage::compute);
  const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, spirv.size(),
                                      reinterpret_cast<const std::uint32_t*>(spirv.data())};
  VkShaderModule shader = nullptr;
  check(vkCreateShaderModule(device, &code, nullptr, &shader));
  const VkPipelineShaderStageCreateInfo stage{VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                              nullptr,
                                              0,
                                              VK_SHADER_STAGE_COMPUTE_BIT,
                                              shader,
                                              "main",
                                              nullptr};
  const VkComputePipelineCreateInfo description{
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0, stage, layout, nullptr, 0};
  VkPipeline pipeline = nullptr;
  check(vkCreateComputePipelines(device, nullptr, 1, &description, nullptr, &pipeline));
  vkDestroyPipeline(device, pipeline, nullptr);
  vkDestroyShaderModule(device, shader, nullptr);
}

/// A shader runs from its `#version` to the end of its `main`.
std::set<std::string> shaders_in(std::istream& log) {
  std::set<std::string> shaders;
  std::string shader;
  for (std::string line; std::getline(log, line);) {
    if (line == "#version 450" || !shader.empty()) shader += line + '\n';
    if (line == "}" && shader.find("\nvoid main() {\n") != std::string::npos) shaders.insert(std::exchange(shader, {}));
  }
  return shaders;
}

void compile_all(std::istream& log) {
  const std::set<std::string> shaders = shaders_in(log);
  if (shaders.empty()) throw std::runtime_error("the log holds no shader");
  VkPhysicalDevice physical = first_device();
  VkDevice device = open(physical);
  VkPipelineLayout layout = layout_on(device);
  for (const std::string& source : shaders) {
    try {
      compile(device, layout, source);
    } catch (const std::exception& error) {
      throw std::runtime_error(source + error.what());
    }
  }
  VkPhysicalDeviceProperties properties{};
  vkGetPhysicalDeviceProperties(physical, &properties);
  fmt::print("{}: {} shaders compiled\n", static_cast<const char*>(properties.deviceName), shaders.size());
}

}  // namespace
}  // namespace polykern::test

int main() try {
  polykern::test::compile_all(std::cin);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
