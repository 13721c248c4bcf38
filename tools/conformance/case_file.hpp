// Conformance cases, as tests/conformance/README.md describes them.
#pragma once

#include <polykern/polykern.hpp>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/conformance/features.hpp"

namespace polykern::tools {

struct Expected {
  Shape shape{};
  std::vector<double> numbers{};
};

struct Refusal {
  std::vector<std::string> mentions{};
  std::optional<int> line{};
};

struct Case {
  std::string file{};
  std::string name{};
  std::string source{};
  Settings settings{};
  bool doubles = false;  ///< Whether the call has double precision.
  std::vector<Argument> arguments{};
  /// With `writable`, the arguments that are arrays, by their places. Each run changes clones of them.
  std::map<std::size_t, Tensor> tensors{};
  /// "result", each output of a kernel map, and writable arguments. Empty if the case must be refused.
  std::map<std::string, Expected> outputs{};
  std::optional<double> tolerance{};
  std::optional<Refusal> refusal{};
  Features needs{};                        ///< A device that lacks one may decline.
  std::vector<std::string> may_decline{};  ///< So may these backends, on any device.
};

/// Throws for any fault in the file, an unknown key included.
std::vector<Case> read_cases(const std::filesystem::path& path, const Device& device);

}  // namespace polykern::tools
