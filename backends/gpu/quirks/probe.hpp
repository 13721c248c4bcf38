// Finds out how a driver behaves, by running kernels whose results the interpreter knows.
#pragma once

#include <functional>
#include <memory>

#include "backends/common/backend.hpp"
#include "backends/gpu/quirks/prober.hpp"
#include "backends/gpu/quirks/quirks.hpp"

namespace polykern::gpu {

/// Compiles a kernel for the device as if its driver had these quirks.
using CompileAssuming = std::function<std::unique_ptr<backend::Program>(const ir::Kernel&, const Quirks&)>;

/// The invocations of a subgroup, and the most in a group.
struct GroupSizes {
  std::uint32_t subgroup = 1;
  std::uint32_t invocations = 1;
};

/// For a path that has integers. It adds to the `known` quirks, and throws if the driver has a fault that nothing makes
/// up for. The findings are cached on disk under the device's `identity`, which must name whatever `compile` and
/// `known` depend on. Subgroups are tried if there are any.
Quirks probe(backend::Device& device, const CompileAssuming& compile, const Quirks& known, GroupSizes groups = {});

/// One of those probes, for any path. The prober must compile with `quirks` as they are at the time.
void find_loop_budget(const Prober& prober, Quirks& quirks);

/// A device's other capabilities, followed by the findings and the quirks.
backend::Properties with_findings(backend::Properties properties, const Quirks& quirks);

}  // namespace polykern::gpu
