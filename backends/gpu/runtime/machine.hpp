// What a GPU backend finds out about the machine before it loads a driver.
#pragma once

namespace polykern::gpu {

/// Whether the kernel offers a GPU. Without one, every driver is a software one.
bool has_gpu();

/// Throws unless the process can spare what loading the drivers takes. They crash if they run out on the way.
void require_room_for_drivers();

/// The same, for opening one more device of a driver that is loaded.
void require_room_for_device();

}  // namespace polykern::gpu
