#include "tools/bench/jobs/meters.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <future>
#include <vector>

namespace polykern::jobs {
namespace {

double host_mb() {
  double size = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * static_cast<double>(getpagesize()) / 1e6;
}

/// Asks NVIDIA's management library, which comes with the driver.
std::function<double()> gpu_meter() {
  struct Memory {
    std::uint64_t total = 0, free = 0, used = 0;
  };
  const auto nothing = [] { return 0.0; };
  void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (library == nullptr) return nothing;
  const auto start = reinterpret_cast<int (*)()>(dlsym(library, "nvmlInit_v2"));
  const auto find = reinterpret_cast<int (*)(unsigned, void**)>(dlsym(library, "nvmlDeviceGetHandleByIndex_v2"));
  const auto ask = reinterpret_cast<int (*)(void*, Memory*)>(dlsym(library, "nvmlDeviceGetMemoryInfo"));
  void* gpu = nullptr;
  if (start == nullptr || find == nullptr || ask == nullptr || start() != 0 || find(0, &gpu) != 0) return nothing;
  return [=] {
    Memory memory;
    if (ask(gpu, &memory) != 0) throw Error("the driver does not say how much memory the GPU uses");
    return static_cast<double>(memory.used) / 1e6;
  };
}

}  // namespace

double elapsed_ms(const Device& device, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  device.wait();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double median_ms(const Device& device, const Budget& budget, int batch, const Work& call) {
  const auto times_for = [&](double ms, std::size_t fewest) {
    std::vector<double> times;
    double spent = 0;
    while (spent < ms || times.size() < fewest) {
      times.push_back(elapsed_ms(device, [&] {
        for (int made = 0; made < batch; ++made) call();
      }));
      spent += times.back();
    }
    return times;
  };
  times_for(budget.warm_ms, 0);
  std::vector<double> times = times_for(budget.timed_ms, 3);
  std::ranges::sort(times);
  return times[times.size() / 2] / batch;
}

Peak peak_memory(const Work& work) {
  const auto gpu_mb = gpu_meter();
  const Peak before{host_mb(), gpu_mb()};
  Peak most = before;
  std::future<void> done = std::async(std::launch::async, work);
  for (bool busy = true; busy;) {
    busy = done.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready;
    most = {std::max(most.host_mb, host_mb()), std::max(most.gpu_mb, gpu_mb())};
  }
  done.get();
  return {most.host_mb - before.host_mb, most.gpu_mb - before.gpu_mb};
}

}  // namespace polykern::jobs
