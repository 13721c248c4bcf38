// Processes that are short of address space or of threads.
#include <link.h>
#include <pthread.h>
#include <sys/resource.h>

#include <filesystem>

#include "tests/host/scenarios.hpp"

namespace polykern::host {
namespace {

void limit_address_space(rlim_t kibibytes) {
  const rlimit limit{kibibytes * 1024, kibibytes * 1024};
  require(setrlimit(RLIMIT_AS, &limit) == 0, "the limit can be set");
}

bool is_loaded(std::string library) {
  const auto matches = [](dl_phdr_info* loaded, std::size_t /*size*/, void* name) {
    return std::string_view(loaded->dlpi_name).find(*static_cast<std::string*>(name)) != std::string::npos ? 1 : 0;
  };
  return dl_iterate_phdr(matches, &library) != 0;
}

/// A forced plugin may decline. Otherwise `reference` is left at the worst.
void require_right_or_declined(const std::string& backend) try {
  require_ramp(ramp(Device({.backend = backend}), 3)(), 3);
} catch (const DeclinedError&) {
  if (backend.empty() || backend == "reference") throw;
}

}  // namespace

void half_a_gigabyte(const std::string& backend) {
  in_child([&] {
    const Kernel kernel = ramp(Device({.backend = backend}), 3);
    require_ramp(kernel(), 3);
    require(!is_loaded("swrast"), "GL's software driver is not loaded");
    const bool has_gpu = std::filesystem::exists("/dev/dri") || kernel.backend() != "cpu";
    require(has_gpu || !is_loaded("vulkan_lvp"), "without a GPU, Vulkan's software driver is not loaded");
  });
  limit_address_space(500'000);
  const Kernel kernel = ramp(Device({.backend = backend}), 3);
  require_ramp(kernel(), 3);
  require(kernel.backend() == "cpu", "cpu runs the kernel");
}

void little_memory(const std::string& backend) {
  for (rlim_t kibibytes = 100'000; kibibytes < 1'000'000; kibibytes += kibibytes / 4) {
    in_child([&] {
      limit_address_space(kibibytes);
      require_right_or_declined(backend);
    });
  }
}

void no_threads(const std::string& backend) {
  // A limit on processes does not bind root. But no thread can start if no stack of the default size can be had.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{1} << 50U);
  require(pthread_setattr_default_np(&attributes) == 0, "the size of stacks can be set");
  const rlimit none{};
  setrlimit(RLIMIT_NPROC, &none);
  const auto work = [&] { require_ramp(ramp(Device({.backend = backend}), 3)(), 3); };
  if (forces_gpu(backend)) return require_error("threads", work);
  work();
}

}  // namespace polykern::host
