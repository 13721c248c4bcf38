#include "core/ops/common/runner.hpp"

#include <polykern/operations/layout.hpp>

#include <charconv>
#include <utility>

#include "core/access.hpp"
#include "core/graph/recorder.hpp"
#include "core/kernel/dispatcher.hpp"
#include "core/memory/host_data.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/ops/common/work_group.hpp"
#include "core/process/log.hpp"

namespace polykern::core::ops {
namespace {

using detail::Access;

class WrittenSource final : public KernelSource {
 public:
  WrittenSource(RoutineRunner::Write write, const RoutineCall& call) : write_(std::move(write)) {
    for (std::size_t index = 0; index < call.arguments.size(); ++index) {
      parameters.push_back({.name = "of an operation", .scalar = call.numbers, .rounds = true});
    }
    keeps_wholes_in_f64 = true;
    gives_booleans = stores_booleans = call.gives_booleans;
    follows_arguments = call.keeps_doubles;
    problem = call.problem;
    for (std::size_t output = 1; output < call.outputs; ++output) map_names.push_back(std::to_string(output));
  }

  [[nodiscard]] std::vector<ir::Kernel> forms(const ir::Signature& signature) const override {
    return {write_(signature)};
  }
  void refuse(ir::Position /*position*/, const std::string& /*problem*/) const override {}

 private:
  RoutineRunner::Write write_;
};

bool runs_groups(Candidate& usable) {
  return usable.info()->kind == DeviceKind::interpreter || usable.device()->runs_groups();
}

}  // namespace

RoutineRunner::RoutineRunner(const std::vector<Argument>& arguments) {
  for (const Argument& argument : arguments) {
    const Tensor* tensor = Access::tensor_in(argument);
    if (tensor == nullptr) continue;
    if (!device_) device_ = Access::device(*tensor);
    one_pass_.add(Demand::of_passes(tensor->shape().count(), Access::bytes(*tensor), 1));
    Access::storage(*tensor).add_to(one_pass_, Access::bytes(*tensor));
  }
  if (!device_) throw InvalidError("an operation takes its device from a tensor, so pass one from Device::tensor");
}

Results RoutineRunner::run(std::string_view key, const RoutineCall& call, const Write& write) const {
  fmt::memory_buffer whole_key;
  const std::array form{static_cast<char>(call.arguments.size()), static_cast<char>(call.numbers),
                        static_cast<char>(call.gives_booleans), static_cast<char>(call.keeps_doubles)};
  whole_key.append(key);
  whole_key.append(form);
  whole_key.append(call.problem);
  const std::shared_ptr<const Setup> setup = device_->kernels.get({whole_key.data(), whole_key.size()}, [&] {
    return std::make_shared<const Setup>(
        Setup{{std::make_shared<const WrittenSource>(write, call), {.random_seed = 0}}});
  });
  Dispatcher kernel(device_, setup);
  return kernel.named([&] {
    if (Recorder* recorder = Recorder::current())
      return recorder->add_call(std::make_shared<Dispatcher>(device_, setup), call.arguments, &call.cells);
    Call bound(setup->definition, call.arguments, &call.cells);
    return kernel.run(*setup, bound, only_);
  });
}

Tensor RoutineRunner::by_capability(const std::function<Tensor(const RoutineRunner&)>& work, double passes) const {
  return on_behalf_of(device_->subject(operation_name()), [&] { return on_first_capable(work, passes); });
}

Tensor RoutineRunner::on_first_capable(const std::function<Tensor(const RoutineRunner&)>& work, double passes) const {
  const Route route(device_->placement, nullptr, [&] {
    Demand demand = one_pass_;
    demand.add(one_pass_, passes - 1);
    return demand;
  });
  std::vector<Fallback> reasons;
  RoutineRunner pinned = *this;
  while ((pinned.only_ = route.at(reasons.size())) != nullptr) {
    Candidate& candidate = *pinned.only_;
    std::vector<std::int32_t> choices{0};
    if (!candidate.why_unusable() && runs_groups(candidate)) choices = {candidate.is_host() ? 1 : kGpuInvocations, 0};
    Fallback& reason = reasons.emplace_back();
    for (const std::int32_t invocations : choices) {
      try {
        pinned.invocations_ = invocations;
        return work(pinned);
      } catch (const DeclinedError& error) {
        reason = error.reasons().front();
        log_info("{} does not run a form of an operation: {}", reason.backend, reason.reason);
        if (reason.is_fault()) break;
      }
    }
  }
  decline(reasons);
}

bool RoutineRunner::shares_loops() const {
  if (device_->placement.is_choosing()) return true;
  Candidate* first = device_->candidates.first_usable(nullptr);
  return first == nullptr || runs_groups(*first);
}

std::int32_t RoutineRunner::threads() const {
  std::int32_t count = 1;
  for (const auto& [name, value] : only_->device()->capabilities()) {
    if (name == "threads") std::from_chars(value.data(), value.data() + value.size(), count);
  }
  return count;
}

Tensor RoutineRunner::tensor(const detail::HostArray& array, DType dtype) const {
  auto storage = std::make_shared<Storage>(place(host_device(), dtype, array));
  return Access::tensor(std::move(storage), shape_of(array), dtype, device_);
}

Tensor as_one_step(const Tensor& tensor, const Shape& shape, DType dtype, std::function<Tensor(const Tensor&)> work,
                   std::string key) {
  Recorder* recorder = Recorder::current();
  if (recorder == nullptr) {
    Tensor result = work(tensor);
    if (dtype == DType::boolean) Access::mark_as_booleans(result);
    return result;
  }
  const Tensor like =
      Access::made_in(Access::is_double(tensor), Access::tensor({}, shape, dtype, Access::device(tensor)));
  return recorder->add_operation(tensor, like, {std::move(work), std::move(key)});
}

}  // namespace polykern::core::ops
