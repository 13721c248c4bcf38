// A pipeline's graph and plans for one set of argument types and shapes, and what they depend on.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/graph/captures.hpp"
#include "core/graph/graph.hpp"
#include "core/graph/plan.hpp"

namespace polykern::core {

/// All about some values that a kernel's variant might depend on.
std::vector<std::int64_t> key_of(std::span<const Argument> arguments);

class Recording {
 public:
  /// If an `earlier` one makes the same calls, on values of the same types and shapes, it takes over its blocks.
  Recording(Graph recorded, Captures captures, const Recording* earlier);

  /// Whether the function would make the same calls now. Throws `InvalidError` if it can no longer run.
  [[nodiscard]] bool is_current() const;
  /// Of a replay with these arguments.
  [[nodiscard]] Demand demand(std::span<const Argument> arguments) const;

  /// What recordings that are alike share.
  struct Planned {
    /// For a GPU and for the host, each from when it is first needed. The pipeline's lock guards them.
    std::array<std::optional<Block>, 2> blocks{};
    Slowdown slowdown{};
  };

  Graph graph;
  std::string name;                       ///< Those of its steps, each once.
  std::shared_ptr<LogicalDevice> device;  ///< Of its first call; null if it makes none.
  std::shared_ptr<Planned> planned;
  bool has_live_values = false;

 private:
  Captures captures_;
  Demand work_;
  std::vector<const Tensor*> captured_;  ///< Among the graph's values.
  std::vector<std::int64_t> kinds_;      ///< The key of the graph's values.
  /// Each kernel as the function left it.
  std::map<std::shared_ptr<Dispatcher>, std::shared_ptr<const Setup>> setups_;
};

}  // namespace polykern::core
