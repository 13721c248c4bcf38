// A legalised kernel as a fragment shader that reads and writes array textures.
//
// A tensor is cut into runs of equal length, and each run has one place in its texture. A run of one element is a texel
// of one channel. A longer one fills texels of four channels at that place in consecutive layers, its planes. Places
// count along rows whose width is a power of two, and go on in a new page of layers after `page_side` rows.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "backends/common/backend.hpp"
#include "ir/kernel.hpp"

namespace polykern::glsl {

constexpr std::uint32_t planes_of(std::uint32_t run_length) { return (run_length + 3) / 4; }

/// One of the results of one of a fragment's cells.
struct Channel {
  std::uint32_t cell = 0;
  std::uint32_t output = 0;
};

struct FragmentOptions {
  std::uint32_t page_side = 2048;
  std::vector<std::uint32_t> input_runs{};  ///< The run length of each input.
  std::uint32_t cells = 1;                  ///< A fragment computes this many consecutive ones.
  bool opaque_words = false;                ///< For the quirk `wrong_fragment_words`.
  /// The channels of each render target, whose outputs are all f32 or all u32.
  std::vector<std::vector<Channel>> targets{};
};

struct FragmentShader {
  std::string source{};
  std::vector<std::uint32_t> inputs{};  ///< Those that it reads, through samplers named in0, in1 and so on.
  bool may_fail = false;                ///< One more target then gets the greatest `ir::Failure`, or 0.
};

/// Each of the kernel's outputs is one f32 or u32 a cell.
FragmentShader emit_fragment(const ir::Kernel& kernel, const FragmentOptions& options);

/// Where one draw finds its texels. A shift is the logarithm of a texture's width.
struct Placement {
  std::uint32_t first_place = 0;  ///< Of the targets' page.
  std::uint32_t target_shift = 0;
  std::vector<std::uint32_t> input_shifts{};
};

/// The contents of the shader's one uniform block. `added_scalars` are the kernel's last.
std::vector<std::uint32_t> fragment_words(const ir::Kernel& kernel, const backend::Launch& launch,
                                          std::span<const std::uint64_t> added_scalars, const Placement& placement);

/// The same, as comment lines for an exported shader.
std::string describe_words(const ir::Kernel& kernel, std::span<const std::uint64_t> added_scalars);

}  // namespace polykern::glsl
