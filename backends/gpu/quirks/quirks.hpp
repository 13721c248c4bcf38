// Which of the faults in quirks.def a driver has, and the workarounds that follow from them.
#pragma once

#include <cstdint>
#include <vector>

#include "backends/common/backend.hpp"
#include "backends/gpu/lower/legalize.hpp"
#include "backends/gpu/quirks/passes/passes.hpp"
#include "ir/kernel.hpp"
#include "ir/serial.hpp"

namespace polykern::gpu {

/// A way of running a kernel.
enum class Path : std::uint8_t { vulkan, gl_compute, gl_fragment, gles2 };

struct Quirks {
#define POLYKERN_QUIRK(name, ...) bool name = false;
#include "backends/gpu/quirks/quirks.def"
#undef POLYKERN_QUIRK

  /// For `rewritten_floats`: the least level with which the driver passes the probe.
  FloatBarriers float_barriers = FloatBarriers::operations;
  /// For `cut_loops`: the iterations of all of a shader's loops together. This is the number in Mesa 22.
  std::uint32_t loop_budget = 65535;

  [[nodiscard]] Arithmetic arithmetic() const;
  /// Whether the driver may cut the loops of a shader that makes so many iterations.
  [[nodiscard]] bool may_cut(double iterations) const { return cut_loops && iterations > loop_budget; }
};

void fields(auto& io, ir::Is<Quirks> auto& it) {
#define POLYKERN_QUIRK(name, ...) io(it.name);
#include "backends/gpu/quirks/quirks.def"
#undef POLYKERN_QUIRK
  io(it.float_barriers, it.loop_budget);
}

/// Takes the option `quirks` out, and gives those that it names, with commas between, or "all". Throws for a bad name.
Quirks take_quirks(backend::Properties& options);

/// Those of `forced` that apply to the path, and those that the table gives to the driver without a probe.
Quirks known_quirks(Path path, const backend::DeviceInfo& device, const Quirks& forced);

/// For exported code, which may meet any driver: all that change a result or stop a GPU's compiler. Floats get
/// `barriers`.
Quirks portable_quirks(Path path, FloatBarriers barriers = FloatBarriers::operations);

/// A device's other capabilities, followed by a line for each quirk that is in force.
backend::Properties with_quirks(backend::Properties properties, const Quirks& quirks);

struct GuardedKernel {
  ir::Kernel kernel{};
  std::vector<std::uint64_t> added_scalars{};  ///< The values of the scalars that follow the launch's own.
};

/// The last step before a legalised kernel is emitted in a language that has integers. The result is verified.
GuardedKernel work_around_quirks(ir::Kernel kernel, const Quirks& quirks);

}  // namespace polykern::gpu
