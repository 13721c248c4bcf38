// The instruction sets that code can be generated for. Nothing else in the backend knows an architecture.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace polykern::cpu {

/// The cells or elements from one cache line to the next, where each has 32 bits.
inline constexpr std::int32_t kCellsInLine = 16;

struct InstructionSet {
  std::string name{};          ///< As the option `isa` spells it.
  std::string cpu{};           ///< LLVM's name for the instruction set.
  std::string features{};      ///< What LLVM is told besides.
  std::string sleef_suffix{};  ///< Ends the names of SLEEF's functions for it.
  unsigned vector_bytes = 16;
  unsigned registers = 16;
  bool mask_registers = false;
  /// The narrowest element, in bytes, that the hardware stores under a mask; 16 if it stores none.
  unsigned masked_store_bytes = 16;
  bool gathers = false;  ///< Whether it gathers elements of 4 bytes or more.
  bool fma = false;
  bool ordered_minimum = true;  ///< Whether its minimum is `a < b ? a : b`, where JavaScript's needs more.
  std::string rsqrt{};          ///< LLVM's masked intrinsic for 14 bits of 1 / sqrt, if there is one.
  std::string permute{};  ///< LLVM's intrinsic that reorders 32-bit lanes by a vector of indices, if there is one.

  /// The cells in one vector.
  [[nodiscard]] unsigned lanes() const { return vector_bytes / 4; }
};

/// Those that this processor runs, widest first. There is at least one.
std::vector<InstructionSet> host_instruction_sets();

/// LLVM's name for this processor.
std::string host_processor();

/// How much of the second-level cache a core can count on.
std::int64_t core_cache_bytes();

}  // namespace polykern::cpu
