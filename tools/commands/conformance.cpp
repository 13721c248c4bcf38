#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <stdexcept>

#include "tools/commands/commands.hpp"
#include "tools/common/backends.hpp"
#include "tools/common/progress.hpp"
#include "tools/conformance/judge.hpp"
#include "tools/conformance/tally.hpp"
#include "tools/formats/files.hpp"

namespace polykern::tools {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> installed_files() {
  const fs::path directory = (fs::canonical("/proc/self/exe").parent_path() / POLYKERN_CASES).lexically_normal();
  std::vector<std::string> files;
  std::error_code unreadable;
  for (const fs::path& path : fs::directory_iterator(directory, unreadable)) {
    if (path.extension() == ".json") files.push_back(path.string());
  }
  if (files.empty()) throw std::runtime_error("no case files are installed in " + directory.string());
  std::ranges::sort(files);
  return files;
}

Tally run_cases(const std::vector<Case>& cases, DeviceOptions options, const std::string& backend) {
  Progress progress("opening " + backend);
  options.backend = backend;
  const Device device(options);
  // A backend that cannot open would decline everything, and must not pass for one that declined where it may.
  const Features lacking = features_lacking(about(backend, [&] { return selected_device(device); }));
  Tally tally{.backend = backend};
  for (std::size_t number = 0; const Case& test : cases) {
    progress.show(fmt::format("{}: case {} of {}", backend, ++number, cases.size()));
    const Verdict verdict = judge(test, device, backend_name(backend), lacking);
    switch (verdict.outcome) {
      case Outcome::passed: ++tally.passed; break;
      case Outcome::failed: tally.failures.push_back({&test, verdict.detail}); break;
      case Outcome::declined: tally.declines.push_back({&test, verdict.detail}); break;
    }
  }
  return tally;
}

}  // namespace

bool conformance(const CommonOptions& common, const std::vector<std::string>& files) {
  const Device device(common.device);
  std::vector<Case> cases;
  for (const std::string& file : files.empty() ? installed_files() : files) {
    std::ranges::move(read_cases(file, device), std::back_inserter(cases));
  }
  std::vector<Tally> tallies;
  for (const std::string& backend : each_backend(common.device.backend))
    tallies.push_back(run_cases(cases, common.device, backend));
  if (common.json) {
    print_json(tallies);
  } else {
    print_text(cases, tallies);
  }
  return std::ranges::all_of(tallies, [](const Tally& tally) { return tally.failures.empty(); });
}

}  // namespace polykern::tools
