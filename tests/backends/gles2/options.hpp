// The devices that the gles2 backend is tested as.
#pragma once

#include "tests/backends/support/row_device.hpp"

namespace polykern::test {

/// No extension, the fewest texture units that ES 2.0 allows, and no trust in the driver's maths.
inline Options weakest(const char* max_texture_size = "64") {
  return {{"extensions", "none"},   {"max_texture_size", max_texture_size},
          {"texture_units", "8"},   {"tile_texels", "1000"},
          {"exact_division", "0"},  {"exact_exp2", "0"},
          {"accurate_exp_log", "0"}};
}

}  // namespace polykern::test
