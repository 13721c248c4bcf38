#include <polykern/kernel.hpp>

#include "core/dispatcher.hpp"

namespace polykern {

Tensor Kernel::call(std::span<const Argument> arguments) const { return dispatcher_->run(arguments).result; }

Results Kernel::apply(std::span<const Argument> arguments) const { return dispatcher_->run(arguments); }

std::vector<Sample> Kernel::sample(std::span<const Argument> arguments, std::span<const Cell> cells) const {
  return dispatcher_->sample(arguments, cells);
}

std::vector<std::string> Kernel::parameters() const { return dispatcher_->definition().program.parameters(); }

std::string Kernel::backend() const { return dispatcher_->latest_backend(); }

std::vector<Fallback> Kernel::fallbacks() const { return dispatcher_->latest_fallbacks(); }

}  // namespace polykern
