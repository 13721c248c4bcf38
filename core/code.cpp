#include "core/code.hpp"

#include "core/log.hpp"
#include "ir/bytes.hpp"
#include "ir/passes/simplify.hpp"
#include "ir/print.hpp"
#include "ir/verify.hpp"

namespace polykern::core {

std::span<const std::uint8_t> Code::simplified() {
  if (simplified_.empty()) {
    const ir::Kernel kernel = ir::simplify(written_);
    if (logs(Level::debug)) write_log("IR, simplified:\n" + ir::print(kernel));
    ir::verify(kernel, ir::Form::structured);
    simplified_ = ir::to_bytes(kernel);
  }
  return simplified_;
}

}  // namespace polykern::core
