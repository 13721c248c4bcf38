// Launches the code that fusing made, on the best device that takes it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/graph/plan.hpp"
#include "core/memory/storage.hpp"

namespace polykern::core {

using Storages = std::vector<std::shared_ptr<Storage>>;

/// The values of a plan's program while it runs, by their ids.
struct Frame {
  Storages storages{};
  std::vector<std::uint64_t> scalars{};
};

/// Fills in the stage's outputs. If no device takes it, it gives false, or for a stage without parts throws
/// `DeclinedError`.
bool launch(const Route& route, const Plan& plan, const PlannedStage& planned, Frame& frame);

}  // namespace polykern::core
