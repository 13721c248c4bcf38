// host_test SCENARIO BACKEND, with the scenarios of scenarios.hpp. The backend "default" leaves the choice to polykern.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>

#include "tests/host/scenarios.hpp"

namespace polykern::host {
namespace {

constexpr int kRampCells = 12'000;
constexpr unsigned kChildSeconds = 60;

int status_of(const std::function<void()>& work) try {
  work();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "host_test: %s\n", error.what());
  return 1;
}

void run(const std::string& scenario, const std::string& backend) {
  const std::map<std::string, void (*)(const std::string&)> scenarios{
      {"float_modes", float_modes},         {"shared_tbb", shared_tbb},
      {"call_at_exit", call_at_exit},       {"first_call_at_exit", first_call_at_exit},
      {"fork", fork_after_calls},           {"fork_while_busy", fork_while_busy},
      {"half_a_gigabyte", half_a_gigabyte}, {"little_memory", little_memory},
      {"no_threads", no_threads},           {"locale", german_locale},
      {"whole_profile", whole_profile}};
  require(scenarios.contains(scenario), "there is a scenario " + scenario);
  scenarios.at(scenario)(backend == "default" ? "" : backend);
}

}  // namespace

void require(bool holds, const std::string& claim) {
  if (!holds) throw std::runtime_error("it is not so that " + claim);
}

bool forces_gpu(const std::string& backend) { return backend == "vulkan" || backend.starts_with("gl"); }

void require_error(const std::string& words, const std::function<void()>& work) {
  std::string message;
  try {
    work();
  } catch (const Error& error) {
    message = error.what();
  }
  require(message.find(words) != std::string::npos, "the error '" + message + "' says '" + words + "'");
}

Kernel ramp(const Device& device, int factor) {
  // The test never holds. It makes the cells worth sharing out.
  constexpr auto kText = R"(() => {
    const x = this.thread.x;
    return Math.sin(x) + Math.cos(x) + Math.atan(x) > this.constants.limit[0] ? 0 : x * this.constants.k;
  })";
  return device.kernel(kText, {.output = {.x = kRampCells}, .constants = {{"k", factor}, {"limit", Floats{4}}}});
}

void require_ramp(const Tensor& result, int factor) {
  const std::vector<int> numbers = result.to_vector<int>();
  bool right = numbers.size() == kRampCells;
  for (int x = 0; const int number : numbers) right = right && number == factor * x++;
  require(right, "a kernel gives the multiples of " + std::to_string(factor));
}

void in_child(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(kChildSeconds);
    std::exit(status_of(work));
  }
  int status = -1;
  waitpid(child, &status, 0);
  require(status == 0, "a child ends well: its wait status is " + std::to_string(status));
}

}  // namespace polykern::host

int main(int count, char** words) {
  return polykern::host::status_of([&] {
    polykern::host::require(count == 3, "the usage is host_test SCENARIO BACKEND");
    polykern::host::run(words[1], words[2]);
  });
}
