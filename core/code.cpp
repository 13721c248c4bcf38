#include "core/code.hpp"

#include "core/log.hpp"
#include "ir/bytes.hpp"
#include "ir/passes/remove_dead.hpp"
#include "ir/passes/simplify.hpp"
#include "ir/passes/use_ranges.hpp"
#include "ir/print.hpp"
#include "ir/verify.hpp"

namespace polykern::core {

std::span<const std::uint8_t> Code::simplified() {
  if (simplified_.empty()) {
    // A scheduled kernel is written as it is to run, and most passes know nothing of shared memory.
    const bool scheduled = written_.scheduled();
    const ir::Kernel kernel = scheduled ? ir::remove_dead(ir::use_ranges(written_)) : ir::simplify(written_);
    if (logs(Level::debug)) write_log("IR, simplified:\n" + ir::print(kernel));
    ir::verify(kernel, scheduled ? ir::Form::scheduled : ir::Form::structured);
    simplified_ = ir::to_bytes(kernel);
  }
  return simplified_;
}

}  // namespace polykern::core
