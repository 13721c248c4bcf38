// How the cases went on each backend, and the reports of that.
#pragma once

#include <string>
#include <vector>

#include "tools/conformance/case_file.hpp"

namespace polykern::tools {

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

void print_text(const std::vector<Case>& cases, const std::vector<Tally>& tallies);
void print_json(const std::vector<Tally>& tallies);

}  // namespace polykern::tools
