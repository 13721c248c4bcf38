// POLYKERN_PROFILE in a program that forks, changes its directory, and still launches while it exits.
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/host/scenarios.hpp"

namespace polykern::host {
namespace {

namespace fs = std::filesystem;

void launch_named(const Device& device, const std::string& name) {
  device.kernel("() => this.thread.x", {.output = {.x = 4}, .name = name})();
}

void profiled_program(const std::string& backend) {
  static std::string fallback;
  fallback = backend + ",cpu";
  std::atexit([] { launch_named(Device({.backend = fallback}), "last"); });
  static const Device kDevice({.backend = fallback});
  launch_named(kDevice, "first");
  fs::current_path("/");
  in_child([] { launch_named(kDevice, "forked"); });
}

/// Each as "name timed", or as "name untimed".
std::vector<std::string> launches_in(const fs::path& trace) {
  std::vector<std::string> launches;
  std::ifstream file(trace);
  for (std::string line; std::getline(file, line);) {
    if (line.find(R"("cat":"launch")") == std::string::npos) continue;
    const std::size_t start = line.find(':') + 2;
    const bool timed = line.find(R"("timer":"none")") == std::string::npos;
    launches.push_back(line.substr(start, line.find('"', start) - start) + (timed ? " timed" : " untimed"));
  }
  return launches;
}

}  // namespace

void whole_profile(const std::string& backend) {
  std::string directory = fs::temp_directory_path() / "polykern-XXXXXX";
  fs::current_path(mkdtemp(directory.data()));
  setenv("POLYKERN_PROFILE", "trace.json", 1);
  in_child([&] { profiled_program(backend); });

  using Launches = std::vector<std::string>;
  const Launches parents = launches_in("trace.json");
  fs::remove("trace.json");
  std::vector<Launches> others;
  for (const fs::directory_entry& file : fs::directory_iterator(".")) others.push_back(launches_in(file));
  fs::remove_all(directory);
  require(parents == Launches{"first timed", "last timed"}, "the trace has the program's launches, to the last");
  require(others == std::vector<Launches>{{"forked timed", "last timed"}}, "a child has a trace of its own");
}

}  // namespace polykern::host
