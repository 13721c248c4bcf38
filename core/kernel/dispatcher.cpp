#include "core/kernel/dispatcher.hpp"

#include <algorithm>

#include "core/device/reference.hpp"
#include "core/kernel/launch.hpp"
#include "core/kernel/mistakes.hpp"
#include "core/process/api_scope.hpp"
#include "core/process/log.hpp"
#include "ir/atomics.hpp"
#include "ir/frontend/random.hpp"

namespace polykern::core {
namespace {

ir::Coordinates coordinates_of(const Kernel::Cell& cell, const Call& call) {
  const std::array place{cell.x, cell.y, cell.z, cell.w, cell.v};
  const std::size_t rank = call.cells.rank();
  std::int64_t layer = 0;
  for (std::size_t axis = place.size(); axis-- > 0;) {
    const std::int64_t size = axis < rank ? call.cells[rank - 1 - axis] : 1;
    if (place[axis] < 0 || place[axis] >= size) {
      const std::string outer = cell.w != 0 || cell.v != 0 ? fmt::format(", w = {}, v = {}", cell.w, cell.v) : "";
      throw InvalidError(fmt::format("the cell x = {}, y = {}, z = {}{} is outside an output of shape {}", cell.x,
                                     cell.y, cell.z, outer, to_string(call.cells)));
    }
    if (axis >= 2) layer = (layer * size) + place[axis];
  }
  return {cell.x, cell.y, static_cast<std::int32_t>(layer)};
}

/// Gives errors from the IR their public types.
template <typename Work>
auto translating(const Definition& definition, const Call& call, Work work) {
  try {
    return work();
  } catch (const ir::CellFailure& failure) {
    const std::string problem =
        fmt::format("{}, in the cell {}", failure.what(),
                    name_of_cell(call, failure.cell, definition.source->graphical, Call::kGridAxes));
    if (failure.position.line > 0) definition.source->refuse(failure.position, problem);
    throw InvalidError(problem);
  } catch (const ir::InvalidKernel& error) {
    report_compiler_bug(error);
  }
}

double ask(const std::function<double()>& live_value) {
  const CallbackScope scope;
  const SubjectScope programs_own({});
  return live_value();
}

/// Adds the scalars that follow the arguments'. `number` counts the kernel's earlier calls.
void supply_scalars(const Definition& definition, const Variant& variant, std::uint64_t number, Call& call) {
  const ScalarLayout& layout = variant.scalars();
  for (auto value = definition.live_values.begin();
       const ir::Scalar& live : layout.in(variant.kernel(), ScalarRole::live_value))
    call.scalars.push_back(ir::Constant::of(live.type, ask(*value++)).bits);
  if (!layout.has(ScalarRole::random_key)) return;
  for (const std::uint32_t word : ir::random_key(definition.seed(), number)) call.scalars.push_back(word);
}

/// Gives the results, or else sets `reason`.
std::optional<Results> try_on(const Definition& definition, Candidate& candidate, Call& call, Variant& variant,
                              Reason& reason) {
  std::optional<Results> results;
  reason = attempt(candidate, [&]() -> Reason {
    try {
      const Compiled& compiled = variant.compiled_on(*candidate.device());
      const auto run = [&] {
        results = launch(definition, variant.kernel(), *compiled.program, candidate.device(), call);
      };
      if (compiled.program && meets_problem(definition.source->problem, run))
        results = failed_results(*definition.source, variant.kernel(), call);
      return compiled.reason;
    } catch (const BackendError& error) {
      if (error.status == POLYKERN_INVALID) refuse_mistake(definition, variant.kernel(), candidate.device(), call);
      throw;
    }
  });
  return results;
}

Results run_on(Candidate& candidate, const Definition& definition, Call& call, Variant& variant) {
  Reason reason;
  if (std::optional<Results> results = try_on(definition, candidate, call, variant, reason)) return std::move(*results);
  decline({{candidate.name(), *reason}});
}

}  // namespace

Dispatcher::Dispatcher(std::shared_ptr<LogicalDevice> device, std::shared_ptr<const KernelSource> source,
                       Settings settings)
    : Dispatcher(std::move(device), std::make_shared<const Setup>(Setup{{std::move(source), std::move(settings)}})) {}

Dispatcher::Dispatcher(std::shared_ptr<LogicalDevice> device, std::shared_ptr<const Setup> setup)
    : device_(std::move(device)), name_(setup->definition.settings.name), setup_(std::move(setup)) {}

std::shared_ptr<const Setup> Dispatcher::setup() const {
  const ForkGuard guard;
  const std::scoped_lock lock(mutex_);
  return setup_;
}

void Dispatcher::change(const std::function<void(Settings&)>& edit) {
  named([&] {
    const std::scoped_lock lock(mutex_);
    Settings settings = setup_->definition.settings;
    edit(settings);
    Setup changed{{setup_->definition.source, std::move(settings)}, setup_->variants};
    if (!changed.definition.compiles_like(setup_->definition)) changed.variants = std::make_shared<Variants>();
    setup_ = std::make_shared<const Setup>(std::move(changed));
  });
}

std::string Dispatcher::explained(const std::string& message) const {
  const std::string parameters = setup()->definition.source->unnamed_parameters();
  if (parameters.empty() || message.find("argument") == std::string::npos) return message;
  return fmt::format("{}\nhint: the kernel's parameters are {}", message, parameters);
}

Results Dispatcher::run(const Setup& setup, Call& call, Candidate* only) {
  const Definition& definition = setup.definition;
  return translating(definition, call, [&] {
    call.find_views();
    const std::shared_ptr<Variant> variant = variant_for(setup, call);
    variant->views().bind(call.views, call.scalars);
    supply_scalars(definition, *variant, calls_++, call);
    return adopt(only != nullptr ? run_on(*only, definition, call, *variant) : run_on_best(definition, call, *variant));
  });
}

Results Dispatcher::adopt(Results results) const {
  detail::Access::device(results.result) = device_;
  for (auto& [name, tensor] : results.map) detail::Access::device(tensor) = device_;
  return results;
}

std::shared_ptr<Variant> Dispatcher::variant_for(const Setup& setup, const Call& call) {
  return translating(setup.definition, call, [&] { return setup.variants->for_call(setup.definition, call); });
}

ir::Output Dispatcher::result_of(const Setup& setup, const Call& call) {
  return output_of(variant_for(setup, call)->kernel(), 0);
}

Route Dispatcher::route_of(const Call& call, Variant& variant) const {
  return {device_->placement, &variant.slowdown, [&] {
            Demand demand = variant.demand_of(call);
            for (const Tensor* input : call.inputs)
              detail::Access::storage(*input).add_to(demand, detail::Access::bytes(*input));
            return demand;
          }};
}

std::pair<std::shared_ptr<OpenDevice>, const DeviceProgram*> Dispatcher::program_on_host(const Call& call,
                                                                                         Variant& variant) {
  const Route route = route_of(call, variant);
  Candidate* first = route.at(0);
  if (first == nullptr || !first->is_host()) return {};
  const DeviceProgram* program = nullptr;
  const Reason reason = attempt(*first, [&] {
    const Compiled& compiled = variant.compiled_on(*first->device());
    program = compiled.program.get();
    return compiled.reason;
  });
  if (reason) return {};
  record(route, first, {});
  return {first->device(), program};
}

Results Dispatcher::run_on_best(const Definition& definition, Call& call, Variant& variant) {
  const Route route = route_of(call, variant);
  if (variant.printer) variant.printer->print(*definition.source, call, route, variant.demand_of(call).operations);
  auto reasons = call.list<Reason>(0);
  while (Candidate* candidate = route.at(reasons.size())) {
    Reason reason;
    if (std::optional<Results> results = try_on(definition, *candidate, call, variant, reason)) {
      record(route, candidate, reasons);
      return std::move(*results);
    }
    reasons.push_back(std::move(reason));
  }
  record(route, nullptr, reasons);
  decline(fallbacks_from(route.host(), reasons));
}

std::vector<Kernel::Sample> Dispatcher::sample(std::span<const Argument> arguments,
                                               std::span<const Kernel::Cell> cells) const {
  const std::shared_ptr<const Setup> now = setup();
  Call call(now->definition, arguments);
  std::vector<ir::Coordinates> coordinates;
  for (const Kernel::Cell& cell : cells) coordinates.push_back(coordinates_of(cell, call));
  return translating(now->definition, call, [&] {
    const std::shared_ptr<Variant> variant = now->variants->for_call(now->definition, call);
    if (variant->kernel().outputs.empty() || ir::changes_inputs(variant->kernel())) {
      throw InvalidError("a kernel that changes an argument cannot be sampled: its cells depend on each other");
    }
    if (!variant->kernel().native_source.empty()) throw InvalidError("the interpreter cannot run a native function");
    supply_scalars(now->definition, *variant, std::max<std::uint64_t>(calls_, 1) - 1, call);
    const BoundInputs inputs(call, host_device());
    const ir::HostArguments values = host_arguments(variant->kernel(), inputs.launch(nullptr));
    std::vector<Kernel::Sample> samples;
    for (const ir::Sample& sample : ir::interpret_cells(variant->kernel(), values, coordinates)) {
      samples.push_back({sample.value, sample.magnitude});
    }
    return samples;
  });
}

void Dispatcher::record(const Route& route, const Candidate* ran, std::span<const Reason> reasons) {
  const std::scoped_lock lock(mutex_);
  if (ran != nullptr && ran != latest_) log_info("runs on {}:{}", ran->name(), ran->index());
  latest_ = ran;
  latest_host_ = route.host();
  latest_reasons_.assign(reasons.begin(), reasons.end());
}

std::vector<Fallback> Dispatcher::fallbacks_from(Candidate* host, std::span<const Reason> reasons) const {
  std::vector<Fallback> fallbacks;
  fallbacks.reserve(reasons.size());
  for (std::size_t rank = 0; rank < reasons.size(); ++rank) {
    fallbacks.push_back({device_->candidates.at(rank, host)->name(), *reasons[rank]});
  }
  return fallbacks;
}

std::string Dispatcher::latest_backend() const {
  const std::scoped_lock lock(mutex_);
  return latest_ != nullptr ? latest_->name() : "";
}

std::vector<Fallback> Dispatcher::latest_fallbacks() const {
  const std::scoped_lock lock(mutex_);
  return fallbacks_from(latest_host_, latest_reasons_);
}

}  // namespace polykern::core
