// Some stages of a program as a program of their own, numbered afresh. Stages that do the same work on other tensors
// give equal excerpts, so whatever is made from one serves them all.
#pragma once

#include <span>
#include <vector>

#include "ir/program/program.hpp"

namespace polykern::ir {

struct Excerpt {
  /// The stages run cells, and the outputs are among theirs.
  Excerpt(const Program& whole, std::span<const Stage> stages, std::span<const TensorId> outputs);

  /// A stage that is given in the excerpt's ids, in those of the whole.
  [[nodiscard]] Stage in_whole(Stage stage) const;

  Program program;
  std::vector<TensorId> tensors;  ///< The id in the whole of each of its own.
  std::vector<ScalarId> scalars;
};

}  // namespace polykern::ir
