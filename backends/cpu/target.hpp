// The instruction sets that code can be generated for. Nothing else in the backend knows an architecture.
#pragma once

#include <string>
#include <vector>

namespace polykern::cpu {

struct Target {
  std::string name{};          ///< As the option `isa` spells it.
  std::string cpu{};           ///< LLVM's name for the instruction set.
  std::string features{};      ///< What LLVM is told besides.
  std::string sleef_suffix{};  ///< Ends the names of SLEEF's functions for it.
  unsigned vector_bytes = 16;
  unsigned registers = 16;
  bool mask_registers = false;
  /// The narrowest element, in bytes, that the hardware loads under a mask; 16 if it loads none.
  unsigned masked_load_bytes = 16;
  bool gathers = false;  ///< Whether it gathers elements of 4 bytes or more under a mask.

  /// The cells in one vector.
  [[nodiscard]] unsigned lanes() const { return vector_bytes / 4; }
};

/// Those that this processor runs, widest first. There is at least one.
std::vector<Target> host_targets();

/// LLVM's name for this processor.
std::string host_processor();

}  // namespace polykern::cpu
