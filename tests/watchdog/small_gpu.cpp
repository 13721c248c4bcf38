#include "tests/watchdog/small_gpu.hpp"

#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <glad/gles2.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace small_gpu {

Script& script() {
  static Script& only = *new Script;
  return only;
}

namespace {

using Function = void (*)();
using Size = std::array<std::uint32_t, 3>;

/// The driver's function that `Replacement` stands in for.
template <auto Replacement>
Function original = nullptr;

template <auto Replacement>
auto call_original(auto... arguments) {
  return reinterpret_cast<decltype(Replacement)>(original<Replacement>)(arguments...);
}

template <auto Replacement>
Function replace(Function found) {
  if (found == nullptr) return nullptr;
  original<Replacement> = found;
  return reinterpret_cast<Function>(Replacement);
}

bool strikes() {
  if (script().jobs_before_fault < 0) return false;
  return --script().jobs_before_fault < 0;
}

/// The part of a job that runs. One that is killed loses as little as a box can.
Size surviving(Size size) {
  script().sizes.push_back(std::uint64_t{size[0]} * size[1] * size[2]);
  if (script().fate == Fate::unsubmitted || !strikes()) return size;
  if (script().fate == Fate::dropped) return {};
  --*std::ranges::max_element(size);
  return size;
}

const GLubyte* get_string(GLenum name) {
  switch (name) {
    case GL_VENDOR: return reinterpret_cast<const GLubyte*>("Mesa");
    case GL_RENDERER: return reinterpret_cast<const GLubyte*>("A small GPU");
    case GL_VERSION: return reinterpret_cast<const GLubyte*>(script().gl_version);
    default: return call_original<get_string>(name);
  }
}

void dispatch_compute(GLuint x, GLuint y, GLuint z) {
  const Size groups = surviving({x, y, z});
  call_original<dispatch_compute>(groups[0], groups[1], groups[2]);
}

std::array<GLint, 4> next_viewport{};

/// It waits for the draw, whose triangle covers whatever viewport there is.
void viewport(GLint x, GLint y, GLsizei width, GLsizei height) { next_viewport = {x, y, width, height}; }

void draw_arrays(GLenum mode, GLint first, GLsizei count) {
  const auto [x, y, width, height] = next_viewport;
  const Size texels = surviving({static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height), 1});
  call_original<viewport>(x, y, static_cast<GLsizei>(texels[0]), static_cast<GLsizei>(texels[1]));
  call_original<draw_arrays>(mode, first, count);
}

void get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  call_original<get_properties>(device, properties);
  properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
}

void get_properties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2* properties) {
  call_original<get_properties2>(device, properties);
  properties->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  for (auto* next = static_cast<VkBaseOutStructure*>(properties->pNext); next != nullptr; next = next->pNext) {
    if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES)
      reinterpret_cast<VkPhysicalDeviceDriverProperties*>(next)->driverID = VK_DRIVER_ID_MESA_PANVK;
  }
}

void cmd_dispatch(VkCommandBuffer commands, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  const Size groups = surviving({x, y, z});
  call_original<cmd_dispatch>(commands, groups[0], groups[1], groups[2]);
}

VkResult queue_submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* submissions, VkFence fence) {
  const bool lost = script().fate == Fate::unsubmitted && strikes();
  return call_original<queue_submit>(queue, lost ? 0 : count, submissions, fence);
}

Function get_device_function(VkDevice device, const char* name);

Function intercepted(std::string_view name, Function found) {
  if (name == "glGetString") return replace<get_string>(found);
  if (name == "glDispatchCompute") return replace<dispatch_compute>(found);
  if (name == "glViewport") return replace<viewport>(found);
  if (name == "glDrawArrays") return replace<draw_arrays>(found);
  if (name == "vkGetPhysicalDeviceProperties") return replace<get_properties>(found);
  if (name == "vkGetPhysicalDeviceProperties2") return replace<get_properties2>(found);
  if (name == "vkGetDeviceProcAddr") return replace<get_device_function>(found);
  if (name == "vkCmdDispatch") return replace<cmd_dispatch>(found);
  if (name == "vkQueueSubmit") return replace<queue_submit>(found);
  return found;
}

Function get_device_function(VkDevice device, const char* name) {
  return intercepted(name, call_original<get_device_function>(device, name));
}

template <typename Lookup>
Lookup lookup_of(const char* library, const char* name) {
  return reinterpret_cast<Lookup>(dlsym(dlopen(library, RTLD_NOW | RTLD_LOCAL), name));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the libraries' own names.
extern "C" [[gnu::visibility("default")]] Function eglGetProcAddress(const char* name) {
  static const auto kReal = lookup_of<Function (*)(const char*)>(SYSTEM_EGL, "eglGetProcAddress");
  return intercepted(name, kReal(name));
}

extern "C" [[gnu::visibility("default")]] Function vkGetInstanceProcAddr(VkInstance instance, const char* name) {
  static const auto kReal = lookup_of<PFN_vkGetInstanceProcAddr>(SYSTEM_VULKAN, "vkGetInstanceProcAddr");
  return intercepted(name, kReal(instance, name));
}
// NOLINTEND(readability-identifier-naming)

}  // namespace small_gpu
