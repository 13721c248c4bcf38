// The gl plugin's first device, on each of its paths.
#pragma once

#include "ir/term.hpp"
#include "tests/backends/gpu/runtime/small_device.hpp"
#include "tests/backends/support/row_device.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {

inline const Options kCompute{};
inline const Options kFragment{{"compute", "0"}};
/// The least that each version of the standard allows.
inline const Options kWeakestEs30{{"version", "30"},         {"max_texture_size", "2048"},
                                  {"texture_layers", "256"}, {"texture_units", "16"},
                                  {"draw_buffers", "4"},     {"extensions", "GL_EXT_color_buffer_float"}};
inline const Options kWeakestEs31{{"version", "31"},
                                  {"bindings", "4"},
                                  {"group_size", "128"},
                                  {"shared_bytes", "16384"},
                                  {"groups_per_axis", "65535"},
                                  {"extensions", "none"}};

inline Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class GlDevice : public RowDevice {
 public:
  explicit GlDevice(const Options& options) : RowDevice(GL_PLUGIN, options) {}

  [[nodiscard]] std::string code_of(const ir::Kernel& kernel) const {
    return table().generated_code(handle(), compile(kernel).get());
  }
};

}  // namespace polykern::test
