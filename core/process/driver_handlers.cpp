// The C library cannot take an exit handler back or skip one. So this library stands in front of `__cxa_atexit`, by
// which all are registered, and passes on unchanged every handler that is not a starting driver's.
#include "core/process/driver_handlers.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <memory>
#include <new>

namespace polykern::core {
namespace {

thread_local bool driver_is_starting = false;

struct DriverHandler {
  void (*function)(void*);
  void* argument;
  pid_t process;
};

void run_in_own_process(void* pointer) {
  const std::unique_ptr<DriverHandler> handler(static_cast<DriverHandler*>(pointer));
  if (handler->process == getpid()) handler->function(handler->argument);
}

}  // namespace

DriverStart::DriverStart() noexcept { driver_is_starting = true; }

DriverStart::~DriverStart() { driver_is_starting = false; }

// NOLINTNEXTLINE(readability-identifier-naming): the C++ ABI gives the name.
extern "C" [[gnu::visibility("default")]] int __cxa_atexit(void (*function)(void*), void* argument,
                                                           void* library) noexcept {
  static const auto kNext = reinterpret_cast<decltype(&__cxa_atexit)>(dlsym(RTLD_NEXT, "__cxa_atexit"));
  auto* handler = driver_is_starting ? new (std::nothrow) DriverHandler{function, argument, getpid()} : nullptr;
  return handler != nullptr ? kNext(run_in_own_process, handler, library) : kNext(function, argument, library);
}

}  // namespace polykern::core
