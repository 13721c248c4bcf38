#include "core/process/exit.hpp"

#include <atomic>

#include "core/process/fork.hpp"

namespace polykern::core {
namespace {

std::atomic<bool> drivers_exited = false;

}  // namespace

void note_drivers_exit() { drivers_exited = true; }

bool exiting() { return drivers_exited; }

std::string_view why_gpus_are_gone() {
  if (inherited_gpu_driver()) return "a GPU's driver was loaded before this process was forked, and cannot work in it";
  return drivers_exited ? "the process is exiting, and its drivers have shut down" : "";
}

}  // namespace polykern::core
