// The instruction sets that code can be generated for. Nothing else in the backend knows an architecture.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace polykern::cpu {

/// The cells or elements from one cache line to the next, where each has 32 bits.
inline constexpr std::int32_t kCellsInLine = 16;

struct InstructionSet {
  std::string name{};  ///< As the option `isa` spells it.
  /// LLVM's name for the instruction set, or nothing for the architecture's least. It is never that of a processor,
  /// from which LLVM would assume all that the core can have, such as an SVE that the system has turned off.
  std::string cpu{};
  std::string features{};      ///< What LLVM is told besides.
  std::string sleef_suffix{};  ///< Ends the names of SLEEF's functions for it.
  unsigned vector_bytes = 16;
  unsigned registers = 16;
  bool mask_registers = false;
  /// The narrowest element, in bytes, that the hardware stores under a mask; 16 if it stores none.
  unsigned masked_store_bytes = 16;
  bool gathers = false;         ///< Whether it gathers elements of 4 bytes or more.
  double gather_cycles = 1.75;  ///< For each element, whether it is gathered or loaded by itself.
  bool fma = false;
  bool ordered_minimum = true;  ///< Whether its minimum is `a < b ? a : b`, where JavaScript's needs more.
  std::string rsqrt{};          ///< LLVM's masked intrinsic for 14 bits of 1 / sqrt, if there is one.
  std::string permute{};  ///< LLVM's intrinsic that reorders 32-bit lanes by a vector of indices, if there is one.

  /// The cells in one vector.
  [[nodiscard]] unsigned lanes() const { return vector_bytes / 4; }
};

/// That of a 64-bit Arm processor for which Linux reports these bits as `AT_HWCAP`.
InstructionSet neon(std::uint64_t reported);

/// Those that this processor runs, widest first. There is at least one.
std::vector<InstructionSet> host_instruction_sets();

/// LLVM's name for this processor. Code is tuned for it, which allows no further instructions.
std::string host_processor();

/// How much of the second-level cache a core can count on.
std::int64_t core_cache_bytes();

}  // namespace polykern::cpu
