// A pipeline's graph and plans for one set of argument types and shapes, and what they depend on.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "core/graph/captures.hpp"
#include "core/graph/graph.hpp"
#include "core/graph/plan.hpp"

namespace polykern::core {

/// All about some values that a kernel's variant might depend on.
std::vector<std::int64_t> key_of(std::span<const Argument> arguments);

class Recording {
 public:
  /// If an `earlier` one makes the same calls, on values of the same types and shapes, it spares the planning.
  Recording(Graph recorded, Captures captures, const Recording* earlier, Planner& planner);

  /// Whether the function would make the same calls now. Throws `InvalidError` if it can no longer run.
  [[nodiscard]] bool is_current() const;
  /// Null if it calls none.
  [[nodiscard]] const Dispatcher* any_kernel() const {
    return setups_.empty() ? nullptr : setups_.begin()->first.get();
  }

  Graph graph;
  std::shared_ptr<const Block> block;

 private:
  Captures captures_;
  std::vector<std::int64_t> kinds_;  ///< The key of the graph's values.
  /// Each kernel as the function left it.
  std::map<std::shared_ptr<Dispatcher>, std::shared_ptr<const Setup>> setups_;
};

}  // namespace polykern::core
