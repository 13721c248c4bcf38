// Which of a pipeline's values are views. A stage reads the base of such a value in its place, so that fusing sees the
// kernel that the user would have written by hand, and the view itself is made only for what cannot do that.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/graph/graph.hpp"

namespace polykern::core {

/// A pipeline's arguments, followed by the base of each view among them. One recording serves all the views that
/// differ only in where they start.
class ArgumentsWithBases {
 public:
  explicit ArgumentsWithBases(std::span<const Argument> given);

  [[nodiscard]] std::span<const Argument> all() const { return extended_.empty() ? given_ : extended_; }
  /// What a recording depends on, besides the key of all the arguments.
  void add_to_key(std::vector<std::int64_t>& key) const;

  /// By the places of the arguments. Each is as it would be if it started as low in its base as it can.
  Views views;
  /// The elements by which each starts higher, by those places.
  Shifts shifts;

 private:
  std::span<const Argument> given_;
  std::vector<Argument> extended_;
};

/// Fills in the graph's views. It adds the base of each captured one to the values.
void find_views(Graph& graph, const Views& arguments);

/// Whether each captured tensor that was a view is still that view.
bool has_its_captured_views(const Graph& graph);

}  // namespace polykern::core
