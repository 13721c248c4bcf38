// The checks that watch the process's memory.
#include <malloc.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <functional>
#include <list>

#include "tests/load/checks.hpp"

namespace polykern::load_test {
namespace {

constexpr double kMebibyte = 1 << 20;

/// What malloc has lent out, in MiB. It is exact, so it shows a small leak.
double heap() {
  const struct mallinfo2 usage = mallinfo2();
  return static_cast<double>(usage.uordblks + usage.hblkhd) / kMebibyte;
}

/// In MiB. It is coarse, but counts machine code and the drivers' mappings too.
double resident() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmRSS:") {
  }
  status >> word;
  return std::stod(word) / 1024;
}

/// Caches and pools may fill during the first half of the iterations. The second half must then add next to nothing.
void require_flat(const Device& device, int count, const std::function<void(int)>& iteration) {
  constexpr double kHeapSlack = 0.5;
  constexpr double kResidentSlack = 16;
  const auto run = [&](int first, int end) {
    for (int number = first; number < end; ++number) iteration(number);
    device.wait();
    malloc_trim(0);
    return std::pair(heap(), resident());
  };
  const auto [heap_before, resident_before] = run(0, count / 2);
  const auto [heap_after, resident_after] = run(count / 2, count);
  std::printf("from half way to the end, heap %.2f to %.2f MiB, resident %.1f to %.1f MiB\n", heap_before, heap_after,
              resident_before, resident_after);
  require(heap_after - heap_before < kHeapSlack && resident_after - resident_before < kResidentSlack, "memory is flat");
}

}  // namespace

void calls(const Device& device, int count) {
  const Kernel add = device.kernel("(a, b) => (a[this.thread.x] + b[this.thread.x]) % 1000");
  const Floats ones(4, 1);
  const Tensor kept = device.tensor(ones);
  Tensor state = device.tensor(Floats(4, 0));
  require_flat(device, count, [&](int number) {
    state = number % 16 == 0 ? add(state, ones) : add(state, kept);
    if (number % 5003 != 0 && number + 1 != count) return;
    require(state.to_vector<float>() == Floats(4, static_cast<float>((number + 1) % 1000)), "the calls are right");
  });
}

void kernels(const Device& device, int count) {
  const Tensor input = device.tensor(Floats{1, 2});
  require_flat(device, count, [&](int number) {
    const Kernel kernel = device.kernel("a => a[this.thread.x] + " + std::to_string(number));
    const auto offset = static_cast<float>(number);
    require(kernel(input).to_vector<float>() == Floats{1 + offset, 2 + offset}, "each kernel is right");
  });
}

void planted_leak(const Device& device, int count) {
  std::list<Tensor> kept;
  require_flat(device, count, [&](int) { kept.push_back(device.tensor(Floats{1})); });
}

void flood(const Device& device, int count) {
  constexpr std::size_t kElements = 1 << 20;
  constexpr double kMostGrowth = 384;
  const Kernel total = device.kernel(R"(function (a) {
    let sum = 0;
    for (let i = 0; i < 64; i++) sum += a[(this.thread.x * 257 + i * 4099) % a.length];
    return sum;
  })",
                                     {.output = {.x = 1 << 12}, .dynamic_arguments = true});
  Tensor result = total(Floats(kElements, 1));
  device.wait();
  const double before = resident();
  double most = before;
  for (int call = 1; call <= count; ++call) {
    // Each has a size of its own, so that no buffer can be used again.
    result = total(Floats(kElements + static_cast<std::size_t>(call), static_cast<float>(call)));
    most = std::max(most, resident());
  }
  std::printf("%d MiB sent, resident %.1f MiB before and %.1f at most\n", 4 * count, before, most);
  require(result.to_vector<float>().back() == 64 * static_cast<float>(count), "the last call is right");
  require(most - before < kMostGrowth, "the caller is held back");
}

}  // namespace polykern::load_test
