// What a GPU backend finds out and prepares before it loads a driver.
#pragma once

namespace polykern::gpu {

/// Whether the operating system offers a GPU. Without one, every driver is a software one.
bool has_gpu();

/// Throws unless the process can spare what loading the drivers takes, since they crash if they run out on the way.
///
/// It also has a child that is forked later end its `exit` once the program and its own libraries are done. NVIDIA's
/// finalisers would join threads that the child lacks, and tear down what its parent still uses.
void prepare_to_load_drivers();

/// Throws unless the process can spare what it takes to open one more device of a driver that is loaded.
void require_room_for_device();

}  // namespace polykern::gpu
