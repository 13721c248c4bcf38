// Some drivers do not report that they have killed a job. Its results would be whatever their memory held before.
//
// On such a driver the device keeps a tally. Each group or fragment raises it as the last thing that it does, and the
// host counts along. The two are compared before anything is read. A mark that followed the job would prove nothing,
// since the jobs after a killed one run as usual. The tally covers all of the device's work, so a gap also shows in the
// results of later kernels, which may have read the spoilt ones.
#pragma once

#include "backends/common/backend.hpp"

namespace polykern::gpu {

/// Gives the device up, as after a reset that its driver reports, unless the tally agrees with the host's count.
inline void require_finished(bool tally_agrees) {
  if (tally_agrees) return;
  throw backend::Error(POLYKERN_DEVICE_LOST, "the GPU did not finish its work, and may have been reset");
}

}  // namespace polykern::gpu
