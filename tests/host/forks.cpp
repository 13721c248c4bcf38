// Children of a process that has used the library.
#include <sys/mman.h>
#include <polykern/operations.hpp>
#include <polykern/pipeline.hpp>

#include <array>
#include <new>
#include <set>
#include <thread>

#include "tests/host/scenarios.hpp"

namespace polykern::host {
namespace {

void require_right_unless_forked_gpu(const std::string& backend, const std::function<void()>& work) {
  if (forces_gpu(backend)) return require_error("forked", work);
  work();
}

/// The parent and two children each draw once, from a kernel that was made before the fork.
std::set<Floats> draws_of_three(const Kernel& dice) {
  using Draws = std::array<std::array<float, 4>, 2>;
  auto& draws = *new (mmap(nullptr, sizeof(Draws), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Draws;
  std::set<Floats> different;
  for (auto& draw : draws) {
    in_child([&] { dice().read(draw); });
    different.emplace(draw.begin(), draw.end());
  }
  different.insert(dice().to_vector<float>());
  return different;
}

void check_random_numbers(const Device& device) {
  const Kernel unseeded = device.kernel("() => Math.random()", {.output = {.x = 4}});
  const Kernel seeded = device.kernel("() => Math.random()", {.output = {.x = 4}, .random_seed = 7});
  unseeded();
  seeded();
  require(draws_of_three(unseeded).size() == 3, "each process draws its own numbers");
  require(draws_of_three(seeded).size() == 1, "a seeded kernel keeps its sequence");
}

}  // namespace

void fork_after_calls(const std::string& backend) {
  in_child([&] { require_ramp(ramp(Device({.backend = backend}), 2)(), 2); });
  // A new thread takes over the stack of one that the fork left behind, and that TBB's exit handler would visit.
  require_ramp(ramp(Device({.backend = backend}), 2)(), 2);
  for (int child = 0; child < 10; ++child) in_child([] { std::thread([] {}).join(); });

  const Device device({.backend = backend});
  const Device with_cpu({.backend = backend.empty() ? "" : backend + ",cpu"});
  const Kernel known = ramp(device, 3);
  const Kernel copy = with_cpu.kernel("a => a[this.thread.x]");
  const Tensor given = with_cpu.tensor(Floats{1, 2});
  copy(given);
  const Tensor result = known();
  const bool on_gpu = forces_gpu(known.backend());

  in_child([] {});
  in_child([&] {
    require_right_unless_forked_gpu(backend, [&] { require_ramp(known(), 3); });
    require_right_unless_forked_gpu(backend, [&] { require_ramp(ramp(Device({.backend = backend}), 4)(), 4); });
    require_right_unless_forked_gpu(on_gpu ? "vulkan" : "cpu", [&] { require_ramp(result, 3); });
    require(copy(given).to_vector<float>() == Floats{1, 2}, "a tensor that the program made follows to the fallback");
    device.wait();
    require(!with_cpu.info().selected.empty(), "a backend is left");
    in_child([&] { require_ramp(ramp(with_cpu, 5)(), 5); });
  });
  check_random_numbers(with_cpu);
  require_ramp(result, 3);
  require_ramp(known(), 3);
  require(on_gpu == forces_gpu(known.backend()), "the parent keeps its backend");
}

void fork_while_busy(const std::string& backend) {
  const Device device({.backend = backend.empty() ? "" : backend + ",cpu"});
  const Kernel add = device.kernel("(a, b) => a[this.thread.x] + b");
  const Tensor ones = device.tensor(Floats(2000, 1));
  const Pipeline twice([&](const Tensor& a) { return add(add(a, 1), 1); });
  const auto use = [&] { require(sum(twice(ones)).item<int>() == 6000, "a sum is right"); };
  const Kernel large = ramp(device, 3);
  use();

  const std::jthread calling([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) use();
  });
  const std::jthread compiling([&](const std::stop_token& stop) {
    for (int factor = 1; !stop.stop_requested(); factor = (factor % 100) + 1)
      require_ramp(ramp(device, factor)(), factor);
  });
  for (int child = 0; child < 6; ++child) {
    in_child([&] {
      use();
      require_ramp(large(), 3);
    });
  }
}

}  // namespace polykern::host
