// The reader of case files, and the library's checks of the settings and arguments that they hold.
#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <utility>

#include "target.hpp"
#include "tools/conformance/case_file.hpp"

namespace polykern::fuzz {
namespace {

std::vector<tools::Case> cases_in(std::span<const std::uint8_t> bytes, const Device& device) try {
  static const int kFile = memfd_create("cases", 0);
  require(ftruncate(kFile, 0) == 0 && std::cmp_equal(pwrite(kFile, bytes.data(), bytes.size(), 0), bytes.size()),
          "the input can be written");
  return tools::read_cases("/proc/self/fd/" + std::to_string(kFile), device);
} catch (const std::runtime_error&) {
  return {};
}

/// Saving goes as far as a call does, short of running a kernel that may never end.
void save_and_load(const tools::Case& test, const Device& device) {
  std::vector<std::byte> saved;
  try {
    saved = device.kernel(test.source, test.settings).save(test.arguments);
  } catch (const InvalidError&) {
    return;
  }
  static_cast<void>(device.load(saved));
}

}  // namespace
}  // namespace polykern::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace polykern;
  static const Device kDevice({.backend = "reference"});
  for (const tools::Case& test : fuzz::cases_in({data, size}, kDevice)) fuzz::save_and_load(test, kDevice);
  return 0;
}
