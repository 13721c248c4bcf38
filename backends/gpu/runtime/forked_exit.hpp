// Keeps a driver's finalisers out of forked children.
#pragma once

namespace polykern::gpu {

/// Called before a driver is loaded. A child that is forked later then ends its `exit` once the program and its own
/// libraries are done. NVIDIA's finalisers would join threads that it lacks, and tear down what its parent still uses.
void keep_drivers_out_of_childrens_exit();

}  // namespace polykern::gpu
