// Windows: small buffers that each hold a moving box of a tensor, which is never stored whole.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::cpu {

struct WindowAxis {
  enum class Kind : std::uint8_t {
    whole,
    shifted,  ///< It holds the indices from an origin on.
    folded,   ///< It is a ring, which holds an index at its remainder by the extent.
  };

  Kind kind = Kind::whole;
  std::int64_t extent = 0;  ///< The places along it; 0 for as many as the tensor has. No more than those are used.

  bool operator==(const WindowAxis&) const = default;
};

/// It is laid out as [z][y][x][component], by the grid of the kernel that fills it.
struct Window {
  std::size_t rank = 0;              ///< How many of the tensor's first axes are axes of that grid.
  std::array<WindowAxis, 3> axes{};  ///< x, y, z.

  bool operator==(const Window&) const = default;
};

/// Those of a kernel's tensors that are held in windows.
struct Windows {
  std::vector<std::optional<Window>> inputs{};  ///< For the first inputs.
  std::optional<Window> outputs{};              ///< Each output has one of this shape.

  bool operator==(const Windows&) const = default;
};

/// Whether every cell that runs has the footprints of a cell that is wanted, give or take `kOvershoot` along x. A
/// helper's may not, since it has taken reads out of their branches.
enum class Footprints : std::uint8_t { kept, lost };

/// How many cells before and after a window can be read.
inline constexpr std::int32_t kOvershoot = 96;

/// The kernel gets three more scalars for each of `inputs`, which are its origins along x, y and z. The origin of a
/// ring is a multiple of its extent, and is less than twice that below every index that it holds.
ir::Kernel read_through_windows(const ir::Kernel& kernel, const std::vector<std::optional<Window>>& inputs,
                                Footprints footprints);

}  // namespace polykern::cpu
