#include "core/dispatcher.hpp"

#include <algorithm>

#include "core/debug.hpp"
#include "core/launch.hpp"
#include "core/log.hpp"
#include "core/mistakes.hpp"
#include "core/process/api_scope.hpp"
#include "core/reference.hpp"
#include "ir/atomics.hpp"
#include "ir/frontend/random.hpp"

namespace polykern::core {
namespace {

ir::Coordinates coordinates_of(const Kernel::Cell& cell, const Call& call) {
  const ir::Coordinates coordinates{cell.x, cell.y, cell.z};
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
    if (coordinates[axis] < 0 || coordinates[axis] >= call.sizes[axis] || call.cells.count() == 0) {
      throw InvalidError(fmt::format("the cell x = {}, y = {}, z = {} is outside an output of shape {}", cell.x, cell.y,
                                     cell.z, to_string(call.cells)));
    }
  }
  return coordinates;
}

/// Gives errors from the IR their public types.
template <typename Work>
auto translating(const Definition& definition, Work work) {
  try {
    return work();
  } catch (const ir::CellFailure& failure) {
    const auto [x, y, z] = failure.cell;
    const std::string problem = fmt::format("{}, in the cell x = {}, y = {}, z = {}", failure.what(), x, y, z);
    if (failure.position.line > 0) definition.source->refuse(failure.position, problem);
    throw InvalidError(problem);
  } catch (const ir::InvalidKernel& error) {
    throw Error(fmt::format("a bug in polykern's compiler: {}", error.what()));
  }
}

double ask(const std::function<double()>& live_value) {
  const CallbackScope scope;
  return live_value();
}

/// Adds the scalars that follow the arguments'.
void supply_scalars(const Definition& definition, const Variant& variant, std::uint64_t number, Call& call) {
  for (const std::function<double()>& value : definition.live_values) {
    call.scalars.push_back(ir::Constant::of(variant.kernel().scalars[call.scalars.size()].type, ask(value)).bits);
  }
  if (call.scalars.size() == variant.scalar_count()) return;
  for (const std::uint32_t word : ir::random_key(definition.seed(), number)) call.scalars.push_back(word);
}

/// Gives the results, or else sets `refusal`.
std::optional<Results> attempt(const Definition& definition, Candidate& candidate, Call& call, Variant& variant,
                               Refusal& refusal) {
  refusal = candidate.refusal();
  if (candidate.misconfigured()) throw InvalidError(fmt::format("{}: {}", candidate.name(), *refusal));
  if (refusal) return std::nullopt;
  try {
    const Variant::Compiled& compiled = variant.compiled_on(*candidate.backend());
    if (compiled.program) return launch(definition, variant.kernel(), *compiled.program, candidate.backend(), call);
    refusal = compiled.refusal;
  } catch (const BackendError& error) {
    if (error.status == POLYKERN_INVALID) {
      if (variant.kernel().report_out_of_range) locate_failure(variant.kernel(), call);
      refuse_mistake(definition, variant.kernel(), candidate.backend(), call);
      throw InvalidError(error.what());
    }
    // This is not remembered: with other values, or more memory free, the next call may do better.
    refusal = std::make_shared<const std::string>(error.what());
    log_info("a call does not run on {}: {}", candidate.name(), error.what());
  }
  return std::nullopt;
}

Results run_on(Candidate& candidate, const Definition& definition, Call& call, Variant& variant) {
  Refusal refusal;
  if (std::optional<Results> results = attempt(definition, candidate, call, variant, refusal))
    return std::move(*results);
  decline({{candidate.name(), *refusal}});
}

}  // namespace

void decline(const std::vector<Fallback>& reasons) {
  std::string message = "no allowed backend can run this kernel";
  for (const Fallback& fallback : reasons) message += fmt::format("\n  {}: {}", fallback.backend, fallback.reason);
  throw DeclinedError(message, reasons);
}

Dispatcher::Dispatcher(std::shared_ptr<Candidates> candidates, std::shared_ptr<const Source> source, Settings settings)
    : Dispatcher(std::move(candidates), {{std::move(source), std::move(settings)}, std::make_shared<Variants>()}) {}

Dispatcher::Dispatcher(std::shared_ptr<Candidates> candidates, Setup setup)
    : candidates_(std::move(candidates)), setup_(std::make_shared<const Setup>(std::move(setup))) {}

std::shared_ptr<const Setup> Dispatcher::setup() const {
  const ForkGuard guard;
  const std::scoped_lock lock(mutex_);
  return setup_;
}

void Dispatcher::change(const std::function<void(Settings&)>& edit) {
  const std::scoped_lock lock(mutex_);
  Settings settings = setup_->definition.settings;
  edit(settings);
  Setup changed{{setup_->definition.source, std::move(settings)}, setup_->variants};
  if (!changed.definition.compiles_like(setup_->definition)) changed.variants = std::make_shared<Variants>();
  setup_ = std::make_shared<const Setup>(std::move(changed));
}

Results Dispatcher::run(const Setup& setup, std::span<const Argument> arguments, Candidate* only) {
  const ApiScope scope;
  Call call(setup.definition, arguments);
  return run(setup, call, only);
}

Results Dispatcher::run(const Setup& setup, Call& call, Candidate* only) {
  const Definition& definition = setup.definition;
  return translating(definition, [&] {
    const std::shared_ptr<Variant> variant = setup.variants->for_call(definition, call);
    supply_scalars(definition, *variant, calls_++, call);
    return adopt(only != nullptr ? run_on(*only, definition, call, *variant) : run_on_best(definition, call, *variant));
  });
}

Results Dispatcher::adopt(Results results) const {
  detail::Access::candidates(results.result) = candidates_;
  for (auto& [name, tensor] : results.map) detail::Access::candidates(tensor) = candidates_;
  return results;
}

ir::Output Dispatcher::result_of(const Setup& setup, const Call& call) {
  return translating(setup.definition,
                     [&] { return output_of(setup.variants->for_call(setup.definition, call)->kernel(), 0); });
}

Results Dispatcher::run_on_best(const Definition& definition, Call& call, Variant& variant) {
  auto refusals = call.list<Refusal>(0);
  while (Candidate* candidate = candidates_->at(refusals.size())) {
    Refusal refusal;
    if (std::optional<Results> results = attempt(definition, *candidate, call, variant, refusal)) {
      record(candidate, refusals);
      return std::move(*results);
    }
    refusals.push_back(std::move(refusal));
  }
  record(nullptr, refusals);
  decline(fallbacks_from(refusals));
}

std::vector<Kernel::Sample> Dispatcher::sample(std::span<const Argument> arguments,
                                               std::span<const Kernel::Cell> cells) const {
  const std::shared_ptr<const Setup> now = setup();
  Call call(now->definition, arguments);
  std::vector<ir::Coordinates> coordinates;
  for (const Kernel::Cell& cell : cells) coordinates.push_back(coordinates_of(cell, call));
  return translating(now->definition, [&] {
    const std::shared_ptr<Variant> variant = now->variants->for_call(now->definition, call);
    if (variant->kernel().outputs.empty() || ir::changes_inputs(variant->kernel())) {
      throw InvalidError("a kernel that changes an argument cannot be sampled: its cells depend on each other");
    }
    if (!variant->kernel().native_source.empty()) throw InvalidError("the interpreter cannot run a native function");
    supply_scalars(now->definition, *variant, std::max<std::uint64_t>(calls_, 1) - 1, call);
    const BoundInputs inputs(call, host());
    const ir::HostArguments values = host_arguments(variant->kernel(), inputs.launch(nullptr));
    std::vector<Kernel::Sample> samples;
    for (const ir::Sample& sample : ir::interpret_cells(variant->kernel(), values, coordinates)) {
      samples.push_back({sample.value, sample.magnitude});
    }
    return samples;
  });
}

void Dispatcher::record(const Candidate* ran, std::span<const Refusal> refusals) {
  const std::scoped_lock lock(mutex_);
  if (ran != nullptr && ran != latest_) log_info("a kernel runs on {}:{}", ran->name(), ran->index());
  latest_ = ran;
  latest_refusals_.assign(refusals.begin(), refusals.end());
}

std::vector<Fallback> Dispatcher::fallbacks_from(std::span<const Refusal> refusals) const {
  std::vector<Fallback> fallbacks;
  fallbacks.reserve(refusals.size());
  for (std::size_t rank = 0; rank < refusals.size(); ++rank) {
    fallbacks.push_back({candidates_->at(rank)->name(), *refusals[rank]});
  }
  return fallbacks;
}

std::string Dispatcher::latest_backend() const {
  const std::scoped_lock lock(mutex_);
  return latest_ != nullptr ? latest_->name() : "";
}

std::vector<Fallback> Dispatcher::latest_fallbacks() const {
  const std::scoped_lock lock(mutex_);
  return fallbacks_from(latest_refusals_);
}

}  // namespace polykern::core
