// What passes between the planner and an emitter of compute shaders, whatever its language.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "ir/kernel.hpp"
#include "ir/serial.hpp"

namespace polykern::gpu {

struct ComputeOptions {
  std::array<bool, 3> split{};           ///< The axes that may take several dispatches.
  std::array<bool, 3> reversible{};      ///< Those of them along which the groups may run backward.
  std::uint32_t push_words = 32;         ///< At least as many as the split and the reversible axes together.
  std::vector<int> preserving_widths{};  ///< The float widths for which to ask that NaN, infinities and -0 be kept.
  bool tally = false;                    ///< Each group raises the tally of backends/gpu/runtime/tally.hpp as it ends.
  bool slow_components = false;          ///< Shared arrays are not declared as vectors.
  bool narrow_storage = false;           ///< Elements of 8 and 16 bits can be accessed without the rest of their word.
};

/// One 32-bit word that the shader needs for each dispatch.
struct ShaderParameter {
  enum class Kind : std::uint8_t {
    origin,  ///< The first group of the dispatch on axis `index`.
    step,    ///< From one group to the next on axis `index`: 1 or -1.
    one,     ///< The f32 1, which the driver cannot know.
    grid,    ///< The number of cells on axis `index`.
    length,  ///< The size of input `index` on axis `part`.
    scalar,  ///< Word `part` of scalar `index`, the low one first.
  };
  Kind kind = Kind::origin;
  std::uint32_t index = 0;
  std::uint32_t part = 0;

  bool operator==(const ShaderParameter&) const = default;
};

void fields(auto& io, ir::Is<ShaderParameter> auto& it) { io(it.kind, it.index, it.part); }

/// The control buffer starts with this many words. A cell that fails sets the one whose index is its `ir::Failure`.
inline constexpr std::uint32_t kStatusWords = 4;
static_assert(ir::kFailures.size() < kStatusWords);

/// Its storage buffers are bound in order: `inputs`, every output, then the tally and the control buffer if it has
/// them.
struct ComputeShader {
  std::string source{};
  std::vector<std::uint32_t> inputs{};  ///< Those that it reads or changes.
  std::vector<std::uint32_t> changed{};
  /// The first `pushed` are push constants, any origin or step among them. The rest follow the control buffer's status
  /// words.
  std::vector<ShaderParameter> parameters{};
  std::uint32_t pushed = 0;
  bool may_fail = false;
  bool tally = false;
  bool shuffles = false;  ///< It needs full subgroups, of the size that the device reports.

  [[nodiscard]] bool changes(std::uint32_t input) const { return std::ranges::count(changed, input) > 0; }
  [[nodiscard]] bool has_control_buffer() const { return may_fail || parameters.size() > pushed; }
};

void fields(auto& io, ir::Is<ComputeShader> auto& it) {
  io(it.source, it.inputs, it.changed, it.parameters, it.pushed, it.may_fail, it.tally, it.shuffles);
}

/// Spells a scheduled and legalised kernel.
using EmitCompute = ComputeShader (*)(const ir::Kernel& kernel, const ComputeOptions& options);

}  // namespace polykern::gpu
