#include "core/kernel/compilations.hpp"

#include "core/profile/collector.hpp"

namespace polykern::core {

const Compiled& Compilations::on(OpenDevice& device, std::size_t forms, const Compile& compile) {
  const std::scoped_lock lock(mutex_);
  Compiled& compiled = compiled_[&device];
  for (std::size_t form = 0; !compiled.program && !compiled.reason; ++form) {
    try {
      const auto start = ProfileClock::now();
      profiled(Profile::Kind::compilation, device.name(), 0, [&] { compiled.program = compile(form); });
      if (logs(LogLevel::info))
        write_log(fmt::format("compiled a variant on {} in {:.1f} ms", device.name(), 1e3 * seconds_since(start)));
    } catch (const BackendError& error) {
      const bool is_fault = error.status == POLYKERN_FAULT;
      if (error.status != POLYKERN_UNSUPPORTED && !is_fault) throw;
      if (is_fault || form + 1 == forms) compiled.reason = std::make_shared<const std::string>(error.what());
      log_info("{} {} a variant: {}", device.name(), is_fault ? "failed on" : "declined", error.what());
    }
  }
  return compiled;
}

void report_compiler_bug(const ir::InvalidKernel& error) {
  throw Error(fmt::format("a bug in polykern's compiler: {}", error.what()));
}

}  // namespace polykern::core
