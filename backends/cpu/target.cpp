#include "backends/cpu/target.hpp"

#include <llvm/ADT/StringRef.h>
#include <llvm/TargetParser/Host.h>

namespace polykern::cpu {

std::vector<Target> host_targets() {
  std::vector<Target> targets;
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v4")) {
    targets.push_back({.name = "avx512",
                       .cpu = "x86-64-v4",
                       .sleef_suffix = "avx512f",
                       .vector_bytes = 64,
                       .registers = 32,
                       .mask_registers = true,
                       .masked_load_bytes = 1,
                       .gathers = true});
  }
  if (__builtin_cpu_supports("x86-64-v3")) {
    // Where it thinks gathers slow, LLVM puts a branch for each lane in their place, which is slower still.
    targets.push_back({.name = "avx2",
                       .cpu = "x86-64-v3",
                       .features = "+fast-gather",
                       .sleef_suffix = "avx2",
                       .vector_bytes = 32,
                       .masked_load_bytes = 4,
                       .gathers = true});
  }
  targets.push_back({.name = "sse2", .cpu = "x86-64", .sleef_suffix = "sse2"});
#else
  targets.push_back({.name = "native", .cpu = host_processor(), .registers = 32});
#endif
  return targets;
}

std::string host_processor() { return llvm::sys::getHostCPUName().str(); }

}  // namespace polykern::cpu
