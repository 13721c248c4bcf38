// Calls from the destructors of statics and from exit handlers. An exception that leaves one ends the process badly.
#include <polykern/operations.hpp>

#include <cstdlib>
#include <thread>

#include "tests/host/scenarios.hpp"

namespace polykern::host {
namespace {

struct Finally {
  Finally() = default;
  Finally(const Finally&) = delete;
  Finally& operator=(const Finally&) = delete;
  ~Finally() {
    if (work) work();
  }

  std::function<void()> work;
};

/// These are made before any driver is loaded, so they are destroyed after the driver's own statics.
Finally last;
Finally last_but_one;

constexpr auto kMatrixProduct = R"((a, b) => {
  let sum = 0;
  for (let k = 0; k < b.length; k++) sum += a[this.thread.y][k] * b[k][this.thread.x];
  return sum;
})";

/// On `cpu` a large one needs a thread's scratch memory. The other backends are given less to do.
std::function<void()> product_check(const Device& device, const std::string& backend) {
  const std::size_t side = backend == "cpu" ? 96 : 4;
  return [side, product = device.kernel(kMatrixProduct), ones = device.tensor(Floats(side * side, 1), {side, side})] {
    require(product(ones, ones).to_vector<float>() == Floats(side * side, static_cast<float>(side)),
            "a product of ones is their count");
  };
}

void use_afresh(const std::string& backend) {
  const Device device({.backend = backend});
  require_ramp(ramp(device, 5)(), 5);
  const Floats memory{3, 1, 2};
  require(sort(device.borrow(memory)).to_vector<float>() == Floats{1, 2, 3}, "borrowed memory is sorted");
}

void require_right_unless_gpu(const std::string& backend, const std::function<void()>& work) {
  if (forces_gpu(backend)) return require_error("the process is exiting", work);
  work();
}

}  // namespace

void call_at_exit(const std::string& backend) {
  const Device device({.backend = backend});
  const Kernel known = ramp(device, 3);
  const std::function<void()> product = product_check(device, backend);
  std::thread([&] {
    thread_local Finally at_threads_end;
    at_threads_end.work = product;
    product();
  }).join();
  product();

  last.work = [=, result = known()] {
    require_ramp(result, 3);
    require_right_unless_gpu(backend, [&] { require_ramp(known(), 3); });
    require_right_unless_gpu(backend, product);
    require_right_unless_gpu(backend, [&] { require_ramp(ramp(device, 4)(), 4); });
    require_right_unless_gpu(backend, [&] { use_afresh(backend); });
    if (forces_gpu(backend)) use_afresh(backend + ",cpu");
  };
  device.wait();
  // What is registered after the latest compiling runs while the drivers are whole.
  static const Kernel kKnown = known;
  std::atexit([] { require_ramp(kKnown(), 3); });
}

void first_call_at_exit(const std::string& backend) {
  last_but_one.work = [=] { use_afresh(backend); };
  last.work = [=] { require_right_unless_gpu(backend, [&] { use_afresh(backend); }); };
}

}  // namespace polykern::host
