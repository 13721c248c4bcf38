#include "core/device/kernel_code.hpp"

#include "core/process/log.hpp"
#include "ir/bytes.hpp"
#include "ir/features.hpp"
#include "ir/lower/wide/soften_doubles.hpp"
#include "ir/lower/wide/split_integers.hpp"
#include "ir/print.hpp"
#include "ir/transform/check_bounds.hpp"
#include "ir/transform/simplify/passes.hpp"
#include "ir/transform/simplify/simplify.hpp"
#include "ir/verify.hpp"

namespace polykern::core {
namespace {

ir::Kernel simplified_form(const ir::Kernel& kernel) {
  // A scheduled kernel is written as it is to run, and most passes know nothing of shared memory.
  return kernel.scheduled() ? ir::remove_dead(ir::use_ranges(kernel)) : ir::simplify(kernel);
}

std::vector<std::uint8_t> for_a_plugin(const ir::Kernel& kernel, std::string_view form) {
  if (logs(LogLevel::debug)) write_log(fmt::format("IR, {}:\n{}", form, ir::print(kernel)));
  ir::verify(kernel, kernel.scheduled() ? ir::Form::scheduled : ir::Form::structured);
  return ir::to_bytes(kernel);
}

}  // namespace

KernelCode::KernelCode(const ir::Kernel& written, bool softens)
    : written_(written.scheduled() ? written : ir::end_stuck_loops(written)),
      softens_(softens && !written.scheduled()) {}

KernelCode KernelCode::with_bounds_checks() const { return {ir::check_bounds(written_), softens_}; }

std::span<const std::uint8_t> KernelCode::simplified() {
  if (simplified_.empty()) simplified_ = for_a_plugin(simplified_form(written_), "simplified");
  return simplified_;
}

std::span<const std::uint8_t> KernelCode::softened() {
  if (!softens_ || !ir::features_of(written_).f64) return simplified();
  if (softened_.empty()) softened_ = for_a_plugin(ir::simplify(ir::soften_doubles(written_)), "without f64");
  return softened_;
}

std::span<const std::uint8_t> KernelCode::split() {
  if (!split_) {
    const ir::Kernel kernel = ir::from_plugin_bytes(softened());
    std::optional<ir::Kernel> words = ir::split_integers(kernel);
    // Softening may have left nothing to split.
    if (const ir::Features left = ir::features_of(kernel); !softened_.empty() && !left.i64 && !left.f64) words = kernel;
    split_ = words ? for_a_plugin(simplified_form(*words), "in 32-bit words") : std::vector<std::uint8_t>();
  }
  return *split_;
}

}  // namespace polykern::core
