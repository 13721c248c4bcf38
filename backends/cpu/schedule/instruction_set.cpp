#include "backends/cpu/schedule/instruction_set.hpp"

#include <llvm/ADT/StringRef.h>
#include <llvm/TargetParser/Host.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>

namespace polykern::cpu {

InstructionSet neon(std::uint64_t reported) {
  constexpr std::uint64_t kAtomics = 1U << 8U;
  return {.name = "neon",
          .cpu = "generic",
          .features = (reported & kAtomics) != 0 ? "+neon,+lse" : "+neon",
          .sleef_suffix = "advsimd",
          .registers = 32,
          .fma = true,
          .ordered_minimum = false};
}

std::vector<InstructionSet> host_instruction_sets() {
  std::vector<InstructionSet> sets;
#ifdef __x86_64__
  // Only Intel's gathers are much quicker than loading lane by lane.
  const double gather_cycles = __builtin_cpu_is("intel") ? 0.75 : InstructionSet{}.gather_cycles;
  if (__builtin_cpu_supports("x86-64-v4")) {
    sets.push_back({.name = "avx512",
                    .cpu = "x86-64-v4",
                    .sleef_suffix = "avx512f",
                    .vector_bytes = 64,
                    .registers = 32,
                    .mask_registers = true,
                    .masked_store_bytes = 1,
                    .gathers = true,
                    .gather_cycles = gather_cycles,
                    .fma = true,
                    .rsqrt = "llvm.x86.avx512.rsqrt14.ps.512",
                    .permute = "llvm.x86.avx512.permvar.si.512"});
  }
  if (__builtin_cpu_supports("x86-64-v3")) {
    // Where it thinks gathers slow, LLVM puts a branch for each lane in their place, which is slower still.
    sets.push_back({.name = "avx2",
                    .cpu = "x86-64-v3",
                    .features = "+fast-gather",
                    .sleef_suffix = "avx2",
                    .vector_bytes = 32,
                    .masked_store_bytes = 4,
                    .gathers = true,
                    .gather_cycles = gather_cycles,
                    .fma = true,
                    .permute = "llvm.x86.avx2.permd"});
  }
  sets.push_back({.name = "sse2", .cpu = "x86-64", .sleef_suffix = "sse2"});
#elif defined(__aarch64__)
  sets.push_back(neon(getauxval(AT_HWCAP)));
#else
  sets.push_back({.name = "native", .registers = 32, .ordered_minimum = false});
#endif
  return sets;
}

std::string host_processor() {
  // On Arm, LLVM reads a file each time that it is asked.
  static const llvm::StringRef kName = llvm::sys::getHostCPUName();
  return kName.str();
}

std::int64_t core_cache_bytes() {
  constexpr std::int64_t kLeast = 256 << 10;
  constexpr std::int64_t kMost = 1 << 20;
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const std::int64_t kBytes = std::clamp<std::int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), kLeast, kMost);
  return kBytes;
#else
  return kLeast;
#endif
}

}  // namespace polykern::cpu
