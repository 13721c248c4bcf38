#include <polykern/kernel.hpp>

#include <fmt/format.h>

#include "core/access.hpp"
#include "core/api/single_values.hpp"
#include "core/element.hpp"
#include "core/export/export.hpp"
#include "core/export/saved_kernel.hpp"
#include "core/graph/recorder.hpp"
#include "core/kernel/dispatcher.hpp"
#include "core/kernel/launch.hpp"
#include "core/memory/lent_ranges.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace {

using detail::Access;

/// The call is to see its ranges as they are now, whatever it writes to, and whatever its live values do.
void protect_ranges(const core::Setup& setup, std::span<const Argument> arguments, const Tensor* output = nullptr) {
  if (!setup.definition.live_values.empty()) return core::keep_ranges(arguments);
  core::keep_aliased_ranges(arguments, output);
}

Kernel::ResultType result_type_of(const core::Setup& setup, core::Call& call) {
  const ir::Output result = core::Dispatcher::result_of(setup, call);
  return {core::shape_of(result, call),
          setup.definition.source->gives_booleans ? DType::boolean : static_cast<DType>(result.element)};
}

}  // namespace

Tensor Kernel::call(std::span<const Argument> arguments) const { return apply(arguments).result; }

Results Kernel::apply(std::span<const Argument> arguments) const {
  const core::ApiScope scope;
  watch_.note_use();
  return dispatcher_->named([&] {
    const std::shared_ptr<const core::Setup> setup = dispatcher_->setup();
    std::vector<Argument> fitted;
    arguments = core::with_fitted_singles(*setup->definition.source, arguments, fitted);
    if (core::Recorder* recorder = core::Recorder::current()) {
      core::keep_ranges(arguments);
      return recorder->add_call(dispatcher_, arguments);
    }
    protect_ranges(*setup, arguments);
    core::Call call(setup->definition, arguments);
    return dispatcher_->run(*setup, call);
  });
}

void Kernel::apply_into(const Tensor& output, std::span<const Argument> arguments) const {
  const core::ApiScope scope;
  dispatcher_->named([&] {
    core::Recorder::refuse("write to a tensor");
    const std::shared_ptr<const core::Setup> setup = dispatcher_->setup();
    std::vector<Argument> fitted;
    arguments = core::with_fitted_singles(*setup->definition.source, arguments, fitted);
    core::Storage& storage = Access::storage(output);
    storage.require_writable();
    protect_ranges(*setup, arguments, &output);
    core::Call call(setup->definition, arguments);
    if (call.uses_of(storage) > 0) {
      throw InvalidError("the tensor to write into is also an input of the call; write into a clone, or call plainly");
    }
    // A call that is refused must not have changed an argument.
    ResultType result = result_type_of(*setup, call);
    if (const auto wanted = core::element_of(output.dtype());
        result.dtype != output.dtype() && !call.doubles && is_float(value_type(wanted))) {
      call.result = wanted;
      result = result_type_of(*setup, call);
    }
    const auto& [shape, dtype] = result;
    if (shape != output.shape() || dtype != output.dtype()) {
      throw InvalidError(fmt::format("the result is {} of shape {}, and the tensor to write into is {} of shape {}",
                                     to_string(dtype), to_string(shape), to_string(output.dtype()),
                                     to_string(output.shape())));
    }
    call.destination = storage.borrowed_densely();
    storage.write(Access::storage(dispatcher_->run(*setup, call).result));
  });
}

Kernel::ResultType Kernel::result_type(std::span<const Argument> arguments) const {
  const core::ApiScope scope;
  return dispatcher_->named([&] {
    const std::shared_ptr<const core::Setup> setup = dispatcher_->setup();
    std::vector<Argument> fitted;
    arguments = core::with_fitted_singles(*setup->definition.source, arguments, fitted);
    core::Call call(setup->definition, arguments);
    return result_type_of(*setup, call);
  });
}

std::vector<Kernel::Sample> Kernel::sample(std::span<const Argument> arguments,
                                           std::span<const Kernel::Cell> cells) const {
  const core::ApiScope scope;
  return dispatcher_->named([&] {
    std::vector<Argument> fitted;
    return dispatcher_->sample(core::with_fitted_singles(*dispatcher_->setup()->definition.source, arguments, fitted),
                               cells);
  });
}

void Kernel::set_output(const Output& output) const {
  const core::ApiScope scope;
  dispatcher_->change([&](Settings& settings) { settings.output = output; });
}

void Kernel::set_constants(const std::map<std::string, Argument>& constants) const {
  const core::ApiScope scope;
  dispatcher_->change([&](Settings& settings) {
    for (const auto& [name, value] : constants) settings.constants.insert_or_assign(name, value);
  });
}

void Kernel::set_random_seed(std::uint64_t seed) const {
  const core::ApiScope scope;
  dispatcher_->change([&](Settings& settings) { settings.random_seed = seed; });
  dispatcher_->restart_count();
}

std::vector<std::byte> Kernel::save(const std::vector<Argument>& arguments) const {
  const core::ApiScope scope;
  return dispatcher_->named([&] {
    const std::shared_ptr<const core::Setup> setup = dispatcher_->setup();
    return core::save_kernel(setup->definition, core::without_singles(*setup->definition.source, arguments));
  });
}

std::string Kernel::export_code(std::string_view target, const std::vector<Argument>& arguments) const {
  const core::ApiScope scope;
  return dispatcher_->named([&] {
    const std::shared_ptr<const core::Setup> setup = dispatcher_->setup();
    return core::export_code(dispatcher_->device()->candidates, setup->definition, target,
                             core::without_singles(*setup->definition.source, arguments));
  });
}

std::string Kernel::name() const { return dispatcher_->name(); }

std::vector<std::string> Kernel::parameters() const {
  const std::shared_ptr<const core::Setup> setup = dispatcher_->setup();
  std::vector<std::string> names;
  for (const core::SourceParameter& parameter : setup->definition.source->parameters) names.push_back(parameter.name);
  return names;
}

std::string Kernel::backend() const {
  const core::ApiScope scope;
  return dispatcher_->latest_backend();
}

std::vector<Fallback> Kernel::fallbacks() const {
  const core::ApiScope scope;
  return dispatcher_->latest_fallbacks();
}

}  // namespace polykern
