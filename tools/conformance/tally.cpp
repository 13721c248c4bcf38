#include "tools/conformance/tally.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

#include "tools/formats/json_writer.hpp"

namespace polykern::tools {
namespace {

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

Report to_report(const std::vector<Finding>& findings) {
  Report list = Report::array();
  for (const auto& [test, detail] : findings)
    list.push_back({{"file", test->file}, {"name", test->name}, {"detail", detail}});
  return list;
}

}  // namespace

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

void print_json(const std::vector<Tally>& tallies) {
  Report backends = Report::array();
  for (const Tally& tally : tallies) {
    backends.push_back({{"name", tally.backend},
                        {"passed", tally.passed},
                        {"failed", tally.failures.size()},
                        {"declined", tally.declines.size()},
                        {"failures", to_report(tally.failures)},
                        {"declines", to_report(tally.declines)}});
  }
  fmt::print("{}\n", json_text({{"backends", backends}}));
}

}  // namespace polykern::tools
