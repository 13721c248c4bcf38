// Puts a backend under load: load_test BACKEND CHECK=COUNT..., with the checks of checks.hpp.
#include <cstdio>
#include <map>
#include <optional>
#include <span>

#include "tests/load/checks.hpp"

namespace polykern::load_test {
namespace {

/// Made before any driver is loaded, so it dies after the driver's own statics.
std::optional<Tensor> oldest;

void run(const std::string& backend, std::span<char*> requests) {
  const std::map<std::string, void (*)(const Device&, int)> checks{{"calls", calls},     {"kernels", kernels},
                                                                   {"flood", flood},     {"threads", threads},
                                                                   {"statics", statics}, {"leak", planted_leak}};
  const Device device({.backend = backend});
  for (const std::string request : requests) {
    const std::size_t equals = request.find('=');
    const auto check = checks.find(request.substr(0, equals));
    if (equals == std::string::npos || check == checks.end()) throw std::runtime_error("no such check: " + request);
    std::printf("%s %s: ", backend.c_str(), request.c_str());
    check->second(device, std::stoi(request.substr(equals + 1)));
    std::fflush(stdout);
  }
}

}  // namespace

void statics(const Device& device, int count) {
  // These come between the statics that a driver makes when it opens and those that it makes when it first compiles.
  static const Tensor kInput = device.tensor(Floats(1 << 16, 1));
  static const Kernel kSine = device.kernel("a => Math.sin(a[this.thread.x]) + Math.pow(a[0], 1.5)");
  static std::optional<Tensor> result;
  oldest = kSine(kInput);
  for (int call = 0; call < count; ++call) result = kSine(result.value_or(kInput));
  static const Tensor kNewest = device.kernel(kAdd)(kInput, 1);
  std::puts("left to the exit");
}

}  // namespace polykern::load_test

int main(int count, char** words) try {
  if (count < 3) throw std::runtime_error("usage: load_test BACKEND {calls|kernels|flood|threads|statics}=COUNT...");
  polykern::load_test::run(words[1], {words + 2, words + count});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "load_test: %s\n", error.what());
  return 1;
}
