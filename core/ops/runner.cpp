#include "core/ops/runner.hpp"

#include <polykern/operations.hpp>

#include <algorithm>
#include <utility>

#include "core/access.hpp"
#include "core/dispatcher.hpp"
#include "core/host_data.hpp"
#include "core/log.hpp"
#include "core/ops/group.hpp"
#include "core/ops/shapes.hpp"
#include "core/pipeline/recorder.hpp"

namespace polykern::core::ops {
namespace {

using detail::Access;

class WrittenSource final : public Source {
 public:
  WrittenSource(Runner::Write write, const Job& job) : write_(std::move(write)) {
    for (std::size_t index = 0; index < job.arguments.size(); ++index) {
      parameters.push_back({.name = "of an operation", .scalar = job.numbers, .rounds = true});
    }
    keeps_wholes_in_f64 = true;
    for (std::size_t output = 1; output < job.outputs; ++output) map_names.push_back(std::to_string(output));
  }

  [[nodiscard]] std::vector<ir::Kernel> forms(const ir::Signature& signature) const override {
    return {write_(signature)};
  }
  void refuse(ir::Position /*position*/, const std::string& /*problem*/) const override {}

 private:
  Runner::Write write_;
};

Shape grid_for(const Shape& cells) {
  const std::size_t rank = cells.rank();
  if (rank == 0) return {1};
  return rank <= Call::kGridAxes ? cells : Shape{product(cells, 0, rank - 2), cells[rank - 2], cells[rank - 1]};
}

}  // namespace

Runner::Runner(const std::vector<Argument>& arguments) {
  for (const Argument& argument : arguments) {
    if (const Tensor* tensor = tensor_in(argument); tensor != nullptr && !candidates_) {
      candidates_ = Access::candidates(*tensor);
    }
  }
  if (!candidates_) throw InvalidError("an operation takes its device from a tensor, so pass one from Device::tensor");
}

std::vector<Tensor> Runner::run(std::string key, const Job& job, const Write& write) const {
  key += {static_cast<char>(job.arguments.size()), static_cast<char>(job.numbers)};
  auto [source, variants] =
      candidates_->shelf().routine(key, [&] { return std::make_shared<const WrittenSource>(write, job); });
  Setup setup{{std::move(source), {.random_seed = 0}}, std::move(variants)};
  setup.definition.output = grid_for(job.cells);
  const auto kernel = std::make_shared<Dispatcher>(candidates_, std::move(setup));

  Recorder* recorder = Recorder::current();
  const Results results = recorder != nullptr ? recorder->add_call(kernel, job.arguments)
                                              : kernel->run(*kernel->setup(), job.arguments, only_);
  std::vector<Tensor> tensors{reshape(results.result, job.cells)};
  for (const auto& [name, tensor] : results.map) tensors.push_back(reshape(tensor, job.cells));
  return tensors;
}

Tensor Runner::by_capability(const std::function<Tensor(const Runner&)>& work) const {
  std::vector<Fallback> reasons;
  Runner pinned = *this;
  while ((pinned.only_ = candidates_->at(reasons.size())) != nullptr) {
    Candidate& candidate = *pinned.only_;
    std::vector<std::int32_t> choices{0};
    if (!candidate.refusal()) {
      const DeviceKind kind = candidate.device()->kind;
      if (kind == DeviceKind::interpreter || candidates_->shelf().runs_groups(*candidate.backend())) {
        choices = {kind == DeviceKind::cpu || kind == DeviceKind::interpreter ? 1 : kGpuInvocations, 0};
      }
    }
    Fallback& reason = reasons.emplace_back();
    for (const std::int32_t invocations : choices) {
      try {
        pinned.invocations_ = invocations;
        return work(pinned);
      } catch (const DeclinedError& error) {
        reason = error.reasons().front();
        log_info("{} declined a form of an operation: {}", reason.backend, reason.reason);
      }
    }
  }
  decline(reasons);
}

Tensor Runner::tensor(const detail::HostArray& array, DType dtype) const {
  auto storage = std::make_shared<Storage>(place(host(), dtype, array));
  return Access::belonging_to(candidates_, Access::tensor(std::move(storage), shape_of(array), dtype));
}

Tensor as_one_step(const Tensor& tensor, const Shape& shape, DType dtype, std::function<Tensor(const Tensor&)> work) {
  Recorder* recorder = Recorder::current();
  if (recorder == nullptr) return work(tensor);
  const bool doubles = tensor.dtype() == DType::f64 && !Access::is_single(tensor);
  const Tensor like =
      Access::belonging_to(Access::candidates(tensor), Access::made_in(doubles, Access::tensor({}, shape, dtype)));
  return recorder->add_operation(tensor, like, std::move(work));
}

}  // namespace polykern::core::ops
