// Eight threads on one device. Every handle here is shared, and nothing orders the threads but the library.
#include <array>
#include <cstdio>
#include <future>
#include <latch>

#include "tests/load/checks.hpp"

namespace polykern::load_test {
namespace {

constexpr int kThreads = 8;

bool all_equal(const Floats& numbers) { return numbers == Floats(numbers.size(), numbers.at(0)); }

class Shared {
 public:
  explicit Shared(Device device) : device_(std::move(device)) {}

  void iteration(int thread, int number) {
    static constexpr std::array kParts{&Shared::call,     &Shared::call_and_wait, &Shared::rewrite, &Shared::retune,
                                       &Shared::pipeline, &Shared::move,          &Shared::make};
    (this->*kParts.at(static_cast<std::size_t>(thread + number) % kParts.size()))(static_cast<float>(thread), number);
  }

 private:
  /// The sizes vary, so the threads race to add variants.
  void call(float own, int number) {
    const auto size = static_cast<std::size_t>(1 + (number % 6));
    require(add_(add_(Floats(size, own), 1.0F), 2.0F).to_vector<float>() == Floats(size, own + 3), "a call is right");
    require(!add_.backend().empty(), "a kernel knows its backend");
  }

  /// A call that may fail is waited for, and one thread's failure must not reach another.
  void call_and_wait(float own, int number) {
    const int iterations = number % 2 == 0 ? 5 : 50;
    try {
      require(count_(Floats{own}, iterations).item<float>() == own + 5 && iterations == 5,
              "a loop within its limit is right");
    } catch (const InvalidError&) {
      require(iterations == 50, "only a loop past its limit fails");
    }
    device_.wait();
  }

  void rewrite(float own, int number) {
    if (number % 2 == 0) tensor_.write(Floats(5, own));
    if (number % 3 == 0) add_.into(tensor_, Floats(5, own), 1.0F);
    require(all_equal(add_(tensor_, 1.0F).to_vector<float>()), "a call sees one version of a tensor");
    require(all_equal(tensor_.clone().to_vector<float>()), "a read sees one version of a tensor");
  }

  void retune(float own, int /*number*/) {
    constant_.set_constants({{"table", Floats(3, own)}});
    require(all_equal(constant_().to_vector<float>()), "a call sees one version of the settings");
  }

  void pipeline(float own, int /*number*/) {
    require(twice_(Floats(4, own)).to_vector<float>() == Floats(4, own + 2), "a pipeline is right");
  }

  void move(float own, int /*number*/) {
    const Tensor there = interpreted_(add_(Floats(2, own), 1.0F), 1.0F);
    require(to_vector_async<float>(add_(there, 1.0F)).get() == Floats(2, own + 3), "a tensor moves between backends");
  }

  void make(float own, int number) {
    if (number >= 2 * kThreads) return;
    const Kernel copy = device_.load(add_.save({Floats{0}, 1.0F}));
    require(copy(Floats{own}, 1.0F).item<float>() == own + 1, "a new kernel is right");
  }

  Device device_;
  Kernel add_ = device_.kernel(kAdd);
  Kernel interpreted_ = Device({.backend = "reference"}).kernel(kAdd);
  Kernel count_ = device_.kernel("(a, n) => { let v = a[0]; for (let i = 0; i < n; i++) v += 1; return v; }",
                                 {.loop_max_iterations = 10});
  Kernel constant_ = device_.kernel("() => this.constants.table[this.thread.x]",
                                    {.output = {.x = 3}, .constants = {{"table", Floats(3, 0)}}});
  Pipeline twice_{[this](const Tensor& a) { return add_(add_(a, 1.0F), 1.0F); }};
  /// It is made elsewhere, so that the threads race to open the device too.
  Tensor tensor_ = Device({.backend = "reference"}).tensor(Floats(5, 0));
};

}  // namespace

void threads(const Device& device, int count) {
  Shared shared(device);
  std::latch start(kThreads);
  std::array<std::future<void>, kThreads> running;
  for (int thread = 0; std::future<void> & future : running) {
    future = std::async(std::launch::async, [&, own = thread++] {
      start.arrive_and_wait();
      for (int number = 0; number < count; ++number) shared.iteration(own, number);
    });
  }
  for (std::future<void>& future : running) future.get();
  std::puts("all right");
}

}  // namespace polykern::load_test
