#include "core/dispatcher.hpp"

#include <algorithm>

#include "core/launch.hpp"
#include "core/log.hpp"
#include "core/reference.hpp"

namespace polykern::core {
namespace {

ir::Coordinates coordinates_of(const Cell& cell, const Call& call) {
  const ir::Coordinates coordinates{cell.x, cell.y, cell.z};
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
    if (coordinates[axis] < 0 || coordinates[axis] >= call.sizes[axis] || call.cells.count() == 0) {
      throw InvalidError(fmt::format("the cell x = {}, y = {}, z = {} is outside an output of shape {}", cell.x, cell.y,
                                     cell.z, to_string(call.cells)));
    }
  }
  return coordinates;
}

}  // namespace

Dispatcher::Dispatcher(std::shared_ptr<Candidates> candidates, std::string_view source, const Settings& settings)
    : candidates_(std::move(candidates)), definition_(source, settings) {}

template <typename Work>
auto Dispatcher::translating(Work work) const {
  try {
    return work();
  } catch (const ir::CellFailure& failure) {
    const auto [x, y, z] = failure.cell;
    const std::string problem = fmt::format("{}, in the cell x = {}, y = {}, z = {}", failure.what(), x, y, z);
    if (failure.position.line == 0) throw InvalidError(problem);
    throw_source_error(definition_.program.error_at(failure.position, problem));
  } catch (const ir::InvalidKernel& error) {
    throw Error(fmt::format("a bug in polykern's compiler: {}", error.what()));
  }
}

Results Dispatcher::run(std::span<const Argument> arguments) {
  Call call(definition_, arguments);
  return translating([&] { return run_on_best(call, *variants_.for_call(call)); });
}

Results Dispatcher::run_on_best(Call& call, Variant& variant) {
  auto refusals = call.list<Refusal>(0);
  while (Candidate* candidate = candidates_->at(refusals.size())) {
    Refusal refusal;
    if (std::optional<Results> results = attempt(*candidate, call, variant, refusal)) {
      record(candidate, refusals);
      return std::move(*results);
    }
    refusals.push_back(std::move(refusal));
  }
  record(nullptr, refusals);
  const std::vector<Fallback> reasons = fallbacks_from(refusals);
  std::string message = "no allowed backend can run this kernel";
  for (const Fallback& fallback : reasons) message += fmt::format("\n  {}: {}", fallback.backend, fallback.reason);
  throw DeclinedError(message, reasons);
}

std::optional<Results> Dispatcher::attempt(Candidate& candidate, Call& call, Variant& variant, Refusal& refusal) const {
  refusal = candidate.refusal();
  if (candidate.misconfigured()) throw InvalidError(fmt::format("{}: {}", candidate.name(), *refusal));
  if (refusal) return std::nullopt;
  try {
    const Variant::Compiled& compiled = variant.compiled_on(*candidate.backend());
    if (compiled.program) return launch(definition_, variant.kernel(), *compiled.program, candidate.backend(), call);
    refusal = compiled.refusal;
  } catch (const BackendError& error) {
    if (error.status == POLYKERN_INVALID) throw InvalidError(error.what());
    // This is not remembered: with other values, or more memory free, the next call may do better.
    refusal = std::make_shared<const std::string>(error.what());
    log_info("a call does not run on {}: {}", candidate.name(), error.what());
  }
  return std::nullopt;
}

std::vector<Sample> Dispatcher::sample(std::span<const Argument> arguments, std::span<const Cell> cells) {
  Call call(definition_, arguments);
  std::vector<ir::Coordinates> coordinates;
  for (const Cell& cell : cells) coordinates.push_back(coordinates_of(cell, call));
  return translating([&] {
    const std::shared_ptr<Variant> variant = variants_.for_call(call);
    const BoundInputs inputs(call, host());
    const ir::HostArguments values = host_arguments(variant->kernel(), inputs.launch(nullptr));
    std::vector<Sample> samples;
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
