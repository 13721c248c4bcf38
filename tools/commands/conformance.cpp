#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <stdexcept>

#include "tools/backends.hpp"
#include "tools/commands/commands.hpp"
#include "tools/conformance/judge.hpp"
#include "tools/formats/files.hpp"
#include "tools/formats/json_writer.hpp"
#include "tools/progress.hpp"

namespace polykern::tools {
namespace {

namespace fs = std::filesystem;

struct Finding {
  const Case* test;
  std::string detail;
};

struct Tally {
  std::string backend{};
  std::size_t passed = 0;
  std::vector<Finding> failures{};
  std::vector<Finding> declines{};
};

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
  about(backend, [&] { return selected_device(device); });
  Tally tally{.backend = backend};
  for (std::size_t number = 0; const Case& test : cases) {
    progress.show(fmt::format("{}: case {} of {}", backend, ++number, cases.size()));
    const Verdict verdict = judge(test, device, backend_name(backend));
    switch (verdict.outcome) {
      case Outcome::passed: ++tally.passed; break;
      case Outcome::failed: tally.failures.push_back({&test, verdict.detail}); break;
      case Outcome::declined: tally.declines.push_back({&test, verdict.detail}); break;
    }
  }
  return tally;
}

std::string to_json(const Tally& tally) {
  const auto finding = [](const Finding& item) {
    return fmt::format(R"({{"file": {}, "name": {}, "detail": {}}})", json_string(item.test->file),
                       json_string(item.test->name), json_string(item.detail));
  };
  return fmt::format(R"({{"name": {}, "passed": {}, "failed": {}, "declined": {}, "failures": {}, "declines": {}}})",
                     json_string(tally.backend), tally.passed, tally.failures.size(), tally.declines.size(),
                     json_array(tally.failures, finding), json_array(tally.declines, finding));
}

/// "12/14, 2 declined", for one file on one backend.
std::string score(const Tally& tally, const std::string& file, std::size_t cases) {
  const auto in_file = [&](const Finding& finding) { return finding.test->file == file; };
  const auto failed = static_cast<std::size_t>(std::ranges::count_if(tally.failures, in_file));
  const auto declined = static_cast<std::size_t>(std::ranges::count_if(tally.declines, in_file));
  std::string text = fmt::format("{}/{}", cases - failed - declined, cases);
  if (failed > 0) text += fmt::format(", {} FAILED", failed);
  if (declined > 0) text += fmt::format(", {} declined", declined);
  return text;
}

void print_table(const std::vector<Case>& cases, const std::vector<Tally>& tallies) {
  std::map<std::string, std::size_t> files;
  for (const Case& test : cases) ++files[test.file];
  std::vector<std::vector<std::string>> rows{{"passed"}};
  for (const Tally& tally : tallies) rows.front().push_back(tally.backend);
  for (const auto& [file, count] : files) {
    rows.push_back({file});
    for (const Tally& tally : tallies) rows.back().push_back(score(tally, file, count));
  }
  std::vector<std::size_t> widths(tallies.size());
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) fmt::print("{:<{}}   ", row[column], widths[column]);
    fmt::print("{}\n", row.back());
  }
  fmt::print("\n");
}

void print_text(const std::vector<Case>& cases, const std::vector<Tally>& tallies) {
  print_table(cases, tallies);
  for (const Tally& tally : tallies) {
    for (const auto& [test, detail] : tally.failures) {
      fmt::print("FAILED on {}: {}: {}\n  {}\n", tally.backend, test->file, test->name, detail);
    }
  }
  for (const Tally& tally : tallies) {
    fmt::print("{}: {} passed, {} failed, {} declined\n", tally.backend, tally.passed, tally.failures.size(),
               tally.declines.size());
  }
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
    fmt::print("{{\"backends\": {}}}\n", json_array(tallies, to_json));
  } else {
    print_text(cases, tallies);
  }
  return std::ranges::all_of(tallies, [](const Tally& tally) { return tally.failures.empty(); });
}

}  // namespace polykern::tools
