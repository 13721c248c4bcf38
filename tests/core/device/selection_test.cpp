// Finding, loading and ranking backends.
#include <cstdlib>
#include <fstream>

#include "tests/core/mock_machine.hpp"

namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Indices = std::vector<std::uint32_t>;
using Selection = MockMachine;
using Loading = MockMachine;

const Floats kMany(1024, 2);

/// The backend that runs a heavy kernel.
std::string chosen_by(const pk::Device& device) {
  const pk::Kernel copy = device.kernel(kHeavyCopy);
  EXPECT_EQ(floats(copy(kMany)), kMany);
  return copy.backend();
}

TEST_F(Selection, HardwareComesBeforeTheCpuAndSoftwareDriversAfterIt) {
  gpu().devices = {POLYKERN_SOFTWARE_GPU, POLYKERN_INTEGRATED_GPU, POLYKERN_DISCRETE_GPU};
  MockState& other = add_plugin("another", {POLYKERN_DISCRETE_GPU});
  gl().devices = gles2().devices = {POLYKERN_SOFTWARE_GPU, POLYKERN_DISCRETE_GPU};
  for (MockState* plugin : {&gpu(), &cpu(), &gl(), &gles2(), &other})
    plugin->faults["compile"] = {POLYKERN_UNSUPPORTED};
  const pk::Kernel copy = device("").kernel(kHeavyCopy);
  copy(kMany);

  Names order;
  for (const pk::Fallback& fallback : copy.fallbacks()) order.push_back(fallback.backend);
  EXPECT_EQ(order, (Names{"vulkan", "vulkan", "gl", "gles2", "another", "cpu", "vulkan", "gl", "gles2"}));
  EXPECT_EQ(gpu().opened, (Indices{2, 1, 0}));
  EXPECT_EQ(copy.backend(), "reference");
}

TEST_F(Selection, ABackendIsNotTouchedUntilItIsNeeded) {
  const pk::Device machine = device("");
  const pk::Kernel copy = machine.kernel(kHeavyCopy);
  machine.wait();
  EXPECT_TRUE(gpu().calls.empty());
  EXPECT_EQ(copy.backend(), "");
  EXPECT_EQ(chosen_by(machine), "vulkan");
  EXPECT_TRUE(cpu().calls.empty());
}

TEST_F(Selection, AListIsTriedInItsOwnOrder) {
  EXPECT_EQ(chosen_by(device("cpu,vulkan")), "cpu");
  EXPECT_EQ(chosen_by(device("reference, cpu")), "reference");
}

TEST_F(Selection, TheOptionWinsOverTheVariable) {
  setenv("POLYKERN_BACKEND", "cpu", 1);
  EXPECT_EQ(chosen_by(device("")), "cpu");
  EXPECT_EQ(chosen_by(device("vulkan")), "vulkan");
  setenv("POLYKERN_BACKEND", "", 1);
  EXPECT_EQ(chosen_by(device("")), "vulkan");
}

TEST_F(Selection, AnIndexPicksOneDevice) {
  gpu().devices = {POLYKERN_DISCRETE_GPU, POLYKERN_SOFTWARE_GPU};
  EXPECT_EQ(chosen_by(device("vulkan:1")), "vulkan");
  EXPECT_EQ(gpu().opened, Indices{1});
  EXPECT_EQ(device("vulkan:1").info().selected_device, 1U);
  EXPECT_ERROR(DeclinedError, "no device 2", chosen_by(device("vulkan:2")));
}

TEST_F(Selection, AnUnknownNameIsAnErrorThatListsTheKnownOnes) {
  add_plugin("metal", {POLYKERN_DISCRETE_GPU});
  EXPECT_ERROR(InvalidError, "'cuda'; the known ones are vulkan, gl, gles2, metal, cpu, reference", device("cpu,cuda"));
  EXPECT_ERROR(InvalidError, "'cuda'", pk::Device({.backend_options = {{"cuda", {}}}}));
  for (const char* name : {"vulkan:", "vulkan:x", "vulkan:-1", "vulkan:1x"}) {
    EXPECT_ERROR(InvalidError, "index", device(name));
  }
}

TEST_F(Selection, OptionsReachTheirOwnBackend) {
  const pk::Device machine({.plugin_directories = {directory()}, .backend_options = {{"vulkan", {{"lanes", "4"}}}}});
  EXPECT_EQ(machine.info().selected, "vulkan");
  EXPECT_EQ(gpu().options["lanes"], "4");
  EXPECT_TRUE(cpu().options.empty());
}

TEST_F(Selection, AMistakeInTheOptionsHasNoFallback) {
  gpu().faults["open"] = {POLYKERN_INVALID};
  EXPECT_ERROR(InvalidError, "vulkan: injected into open", chosen_by(device("")));
  EXPECT_ERROR(InvalidError, "unknown option 'lanes'",
               chosen_by(pk::Device({.backend = "reference", .backend_options = {{"reference", {{"lanes", "4"}}}}})));
}

TEST_F(Selection, DevicesWithTheSameOptionsShareWhatTheyOpen) {
  const pk::Device one = device("");
  const pk::Device another = device("vulkan");
  EXPECT_EQ(chosen_by(one), chosen_by(another));
  EXPECT_EQ(gpu().calls["open"], 1);
}

TEST_F(Selection, InfoListsEveryBackendAndTheChoiceAmongTheAllowed) {
  gpu().devices = {POLYKERN_SOFTWARE_GPU};
  add_plugin("empty", {});
  const pk::Info info = device("vulkan").info();
  EXPECT_EQ(info.selected, "vulkan");

  Names lines;
  for (const pk::BackendInfo& backend : info.backends) {
    lines.push_back(backend.name + (backend.usable ? "" : " is unusable: ") + backend.reason);
  }
  ASSERT_EQ(lines, (Names{"cpu", "vulkan", "gl", "gles2", "reference", "empty is unusable: it has no devices"}));
  const pk::DeviceInfo& software = info.backends[1].devices.at(0);
  EXPECT_EQ(software.name + ", " + software.driver, "mock device, mock driver");
  EXPECT_EQ(to_string(software.kind), "software GPU");
  EXPECT_EQ(software.capabilities.at(0).first + "=" + software.capabilities.at(0).second, "lanes=7");
}

TEST_F(Selection, ADeviceThatDoesNotOpenIsListedWithItsReason) {
  gpu().faults["open"] = {POLYKERN_UNSUPPORTED};
  EXPECT_EQ(info_on("vulkan").devices.at(0).reason, "injected into open");
  EXPECT_EQ(device("").info().selected, "cpu");
  EXPECT_EQ(device("vulkan").info().selected, "");
}

TEST_F(Loading, APluginOfAnotherVersionIsListedAndNeverCalled) {
  gpu().table.version = POLYKERN_PLUGIN_VERSION + 1;
  EXPECT_THAT(info_on("vulkan").reason, HasSubstr("is for version 2"));
  EXPECT_EQ(chosen_by(device("")), "cpu");
  EXPECT_TRUE(gpu().calls.empty());
}

TEST_F(Loading, FilesThatAreNoPluginsAreListedAndPassedBy) {
  std::ofstream(file_of("corrupt")) << std::string(200, 'x');
  fs::copy_file(MOCK_PLUGIN, file_of("truncated"));
  fs::resize_file(file_of("truncated"), 4096);
  fs::create_symlink(LIBPOLYKERN, file_of("library"));
  EXPECT_THAT(info_on("corrupt").reason, HasSubstr("libpolykern_corrupt.so"));
  EXPECT_THAT(info_on("truncated").reason, HasSubstr("is cut short"));
  EXPECT_THAT(info_on("library").reason, HasSubstr("does not export polykern_plugin"));
  EXPECT_EQ(chosen_by(device("corrupt,truncated,library,cpu")), "cpu");
}

TEST_F(Loading, ATableMayEndBeforeItsOptionalEntriesOnly) {
  cpu().table.size = offsetof(polykern_plugin_table, host_address);
  cpu().table.host_address = [](polykern_device*, polykern_buffer*) -> void* { std::abort(); };
  gpu().table.size = offsetof(polykern_plugin_table, wait);
  EXPECT_THAT(info_on("vulkan").reason, HasSubstr("lacks a required function"));
  EXPECT_EQ(chosen_by(device("")), "cpu");
}

TEST_F(Loading, TheOptionsDirectoriesComeBeforeTheVariables) {
  add_plugin("extra", {POLYKERN_HOST_CPU});
  const fs::path broken = directory() / "broken";
  fs::create_directory(broken);
  std::ofstream(broken / "libpolykern_extra.so") << "x";
  setenv("POLYKERN_PLUGIN_PATH", ("/no/such/directory:" + directory().string()).c_str(), 1);
  EXPECT_EQ(chosen_by(pk::Device({.backend = "extra"})), "extra");
  EXPECT_ERROR(DeclinedError, broken, chosen_by(pk::Device({.backend = "extra", .plugin_directories = {broken}})));
}

TEST_F(Loading, TheWorkingDirectoryIsNotSearched) {
  add_plugin("extra", {POLYKERN_HOST_CPU});
  const fs::path before = fs::current_path();
  fs::current_path(directory());
  setenv("POLYKERN_PLUGIN_PATH", "::", 1);
  EXPECT_ERROR(InvalidError, "unknown backend", pk::Device({.backend = "extra", .plugin_directories = {""}}));
  fs::current_path(before);
}

TEST_F(Loading, TheLogSaysAsMuchAsItIsAskedTo) {
  gpu().faults["compile"] = {POLYKERN_UNSUPPORTED};
  const auto log_at = [&](const char* level) {
    setenv("POLYKERN_LOG", level, 1);
    testing::internal::CaptureStderr();
    chosen_by(device(""));
    unsetenv("POLYKERN_LOG");
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(log_at(""), "");
  const std::string info = log_at("info");
  EXPECT_THAT(info, HasSubstr("vulkan declined a variant: injected into compile"));
  EXPECT_THAT(info, HasSubstr("runs on cpu"));
  EXPECT_EQ(info.find("IR, simplified"), std::string::npos);
  EXPECT_THAT(log_at("debug"), HasSubstr("IR, simplified"));
}

}  // namespace
