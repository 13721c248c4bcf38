// The subcommands. Each says whether all went well, and throws for bad input.
#pragma once

#include <polykern/device.hpp>
#include <polykern/io.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace polykern::tools {

struct CommonOptions {
  DeviceOptions device{};
  bool json = false;
};

struct RunOptions {
  std::string kernel{};
  /// x, y, z, w and v, as far as they are given.
  std::vector<std::int64_t> sizes{};
  std::vector<std::string> arguments{};
  std::map<std::string, std::string> constants{};
  /// The writable parameters, each with the file that it goes to afterwards, or with none.
  std::map<std::string, std::string> writable{};
  bool graphical = false;
  std::string precision{};
  DecimalMark decimal_mark = DecimalMark::automatic;
  std::string result_file{};
};

struct BenchOptions {
  std::string suite{};
  std::string size{};
  std::vector<std::string> only{};
};

bool info(const CommonOptions& common);
bool run(const CommonOptions& common, const RunOptions& options);
bool export_code(const RunOptions& options, const std::string& target);
bool conformance(const CommonOptions& common, const std::vector<std::string>& files);
bool bench(const CommonOptions& common, const BenchOptions& options);

}  // namespace polykern::tools
