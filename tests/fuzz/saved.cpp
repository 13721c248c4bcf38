// The readers of the IR and of saved kernels; the input's first bytes say which. A saved kernel comes without its
// checksum, and gets a true one here, as it would from anyone who forged it.
#include "saved.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "ir/bytes.hpp"
#include "ir/print.hpp"
#include "simplified.hpp"
#include "target.hpp"

namespace polykern::fuzz {
namespace {

void read_ir(std::span<const std::uint8_t> bytes) {
  ir::Kernel kernel;
  try {
    kernel = ir::from_bytes(bytes);
  } catch (const ir::InvalidKernel&) {
    return;
  }
  require(ir::from_bytes(ir::to_bytes(kernel)) == kernel, "a kernel survives as bytes");
  require(!ir::print(kernel).empty(), "a kernel can be printed");
  // Only the library's own passes may vouch for an access: `Device::load` refuses or clears such claims.
  bool unchecked = false;
  ir::walk(kernel.body, [&](ir::Instruction& instruction) {
    unchecked = unchecked || instruction.is(ir::Trait::flat);
    instruction.forget_ranges();
  });
  if (!unchecked) check_simplified(kernel);
}

/// A loop may never end. A file spells out the name of each operation.
bool may_loop(std::string_view content) {
  return content.find("loop") != std::string_view::npos || content.find("for") != std::string_view::npos;
}

void call(const Kernel& kernel, const std::vector<Argument>& arguments, bool runs) try {
  require(!kernel.export_code("cpp", arguments).empty(), "a kernel can be exported");
  if (runs) static_cast<void>(kernel.apply(arguments));
} catch (const InvalidError&) {
  return;
} catch (const DeclinedError& error) {
  require(std::ranges::none_of(error.reasons(), &Fallback::is_fault), "no backend has an internal error");
}

void read_saved(std::string_view content) try {
  static const Device kDevice({.backend = "reference"});
  XXH64_canonical_t checksum;
  XXH64_canonicalFromHash(&checksum, XXH3_64bits(content.data(), content.size()));
  const std::string file = std::string(content).append(std::begin(checksum.digest), std::end(checksum.digest));
  const Kernel kernel = kDevice.load(std::as_bytes(std::span(file)));
  kernel.set_output({.x = 3});
  for (const std::vector<Argument>& arguments : calls_of(kernel)) call(kernel, arguments, !may_loop(content));
} catch (const InvalidError&) {
  return;
}

}  // namespace
}  // namespace polykern::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (text.starts_with("PKIR")) {
    polykern::fuzz::read_ir({data, size});
  } else {
    polykern::fuzz::read_saved(text);
  }
  return 0;
}
