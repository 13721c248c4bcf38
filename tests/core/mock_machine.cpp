#include "tests/core/mock_machine.hpp"

#include <dlfcn.h>

#include <cstdlib>

namespace fs = std::filesystem;

MockMachine::MockMachine() {
  for (const char* variable : {"POLYKERN_BACKEND", "POLYKERN_PLUGIN_PATH", "POLYKERN_LOG"}) unsetenv(variable);
  std::string pattern = fs::temp_directory_path() / "polykern-XXXXXX";
  directory_ = mkdtemp(pattern.data());
  add_plugin("vulkan", {POLYKERN_DISCRETE_GPU});
  add_plugin("cpu", {POLYKERN_HOST_CPU});
  add_plugin("gl", {POLYKERN_SOFTWARE_GPU});
  add_plugin("gles2", {POLYKERN_SOFTWARE_GPU});
}

MockMachine::~MockMachine() {
  for (const MockState* plugin : plugins_) {
    EXPECT_EQ(plugin->live, 0);
    EXPECT_FALSE(plugin->closed_early);
  }
  fs::remove_all(directory_);
}

MockState& MockMachine::add_plugin(const std::string& name, std::vector<polykern_device_kind> devices) {
  fs::copy_file(MOCK_PLUGIN, file_of(name));
  void* library = dlopen(file_of(name).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  MockState* state = reinterpret_cast<decltype(&mock_state)>(dlsym(library, "mock_state"))();
  state->devices = std::move(devices);
  return *plugins_.emplace_back(state);
}

fs::path MockMachine::file_of(const std::string& name) const { return directory_ / ("libpolykern_" + name + ".so"); }

pk::Device MockMachine::device(const std::string& backend) const {
  return pk::Device({.backend = backend, .plugin_directories = {directory_}});
}

pk::BackendInfo MockMachine::info_on(const std::string& name) const {
  for (const pk::BackendInfo& backend : device("").info().backends) {
    if (backend.name == name) return backend;
  }
  throw std::runtime_error(name + " is not listed");
}
