#include "backends/gpu/runtime/driver_loading.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "backends/common/backend.hpp"
#include "host/resources.hpp"

namespace polykern::gpu {
namespace {

constexpr std::array kGpuNodes{
    "/dev/dri/renderD*",    // Every driver in Linux itself that can render
    "/dev/nvidia*",         // NVIDIA
    "/proc/driver/nvidia",  // NVIDIA, before its libraries have made the nodes
    "/dev/nvgpu*",          // Tegra
    "/dev/nvhost*",         // Older Tegra
    "/dev/dxg",             // WSL
    "/dev/kgsl*",           // Adreno
    "/dev/mali*",           // Mali
    "/dev/galcore",         // Vivante
    "/dev/pvr*",            // PowerVR
};

/// Mesa's libraries with their LLVM map 190 MiB.
constexpr std::size_t kLibraryBytes = std::size_t{256} << 20U;

bool exists(const char* pattern) {
  glob_t found{};
  const bool any = glob(pattern, GLOB_NOSORT, nullptr, &found) == 0;
  globfree(&found);
  return any;
}

void require_room(std::size_t library_bytes, int threads) {
  const std::size_t bytes = library_bytes + (static_cast<std::size_t>(threads) * host::kThreadAddressSpace);
  if (!host::has_address_space_for(bytes)) {
    throw backend::Error(
        POLYKERN_OUT_OF_MEMORY,
        fmt::format("its driver may need {} MiB of address space, and the process has less left", bytes >> 20U));
  }
  if (host::startable_threads(threads) < threads) {
    throw backend::Error(POLYKERN_OUT_OF_MEMORY,
                         fmt::format("its driver may need {} threads, and the process cannot start so many", threads));
  }
}

std::atomic<pid_t> loading_process = 0;
int exit_status = 0;

/// Libraries are finalised in the order in which they were loaded, so a plugin comes just before its drivers.
[[gnu::destructor]] void leave_if_forked() {
  if (loading_process == 0 || loading_process == getpid()) return;
  std::fflush(nullptr);
  _exit(exit_status);
}

}  // namespace

bool has_gpu() { return std::ranges::any_of(kGpuNodes, exists); }

void prepare_to_load_drivers() {
  // llvmpipe is loaded with the others, and starts two pools of at most 32 threads.
  const auto pool = static_cast<int>(std::min(std::thread::hardware_concurrency(), 32U));
  require_room(kLibraryBytes, (2 * pool) + 2);
  if (pid_t none = 0; loading_process.compare_exchange_strong(none, getpid()))
    on_exit([](int status, void* /*unused*/) { exit_status = status; }, nullptr);
}

void require_room_for_device() { require_room(0, 2); }

}  // namespace polykern::gpu
