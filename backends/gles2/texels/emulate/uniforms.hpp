// The passes of this folder add scalars to a kernel. A list beside it says what the host must give each of them.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/builder.hpp"

namespace polykern::gles2::texels {

struct Uniform {
  enum class Source : std::uint8_t {
    constant,  ///< `value`, opaque to the driver's optimiser. Each `index` is a copy of its own.
    scalar,    ///< The cell kernel's scalar `index`, of `value`'s type.
    grid,      ///< On `axis`.
    cells,
    length,  ///< Of input `index` on `axis`.
    input_width,
    inverse_input_width,
    target_side,  ///< The width for `axis` 0, and the height for 1.
    checking,     ///< 1 in the draw that looks for failures, and 0 in the one that gives results.
  };
  /// An integer that a float may not hold comes as two halves of 16 bits.
  enum class Part : std::uint8_t { whole, high, low };

  Source source = Source::constant;
  std::uint32_t index = 0;
  std::uint32_t axis = 0;
  ir::Constant value{};
  Part part = Part::whole;

  bool operator==(const Uniform&) const = default;
};

/// One for each of the kernel's scalars.
using Uniforms = std::vector<Uniform>;

/// Those of a kernel that no pass has touched.
Uniforms uniforms_of(const ir::Kernel& kernel);

/// Reads a uniform, which joins the list and the kernel's scalars if it is new.
ir::Value read_uniform(ir::Builder& builder, Uniforms& uniforms, const Uniform& uniform, ir::Scalar declared = {});

/// What a launch gives, from which each uniform's value follows.
struct UniformSources {
  struct Input {
    std::span<const std::int64_t> shape{};
    std::int32_t width = 1;
  };

  std::array<std::int32_t, 3> grid{1, 1, 1};
  std::vector<Input> inputs{};
  std::vector<std::uint64_t> scalars{};  ///< As `Constant::bits`.
  std::array<std::int32_t, 2> target{1, 1};
  bool checking = false;
};

/// For a kernel that has been through `lower_to_floats`.
float value_of(const Uniform& uniform, const UniformSources& sources);

}  // namespace polykern::gles2::texels
