// A libEGL and a libvulkan in front of the real ones. They pose as a small GPU whose driver reports no resets.
#pragma once

#include <cstdint>
#include <vector>

namespace small_gpu {

enum class Fate : std::uint8_t {
  dropped,      ///< None of the job runs.
  killed,       ///< Its last groups or texels do not run.
  unsubmitted,  ///< None of a Vulkan submission runs, but its fence is signalled.
};

/// Later jobs run as usual. A job is a dispatch or a draw, or for `Fate::unsubmitted` a submission.
struct Script {
  const char* gl_version = "OpenGL ES 3.1";
  int jobs_before_fault = -1;  ///< It counts down, and is negative once the fault has struck or if there is none.
  Fate fate = Fate::dropped;
  std::vector<std::uint64_t> sizes{};  ///< The groups of each dispatch so far, and the texels of each draw.
};

[[gnu::visibility("default")]] Script& script();

}  // namespace small_gpu
