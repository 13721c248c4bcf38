// Runs the kernels of an operation, through the same variants, passes and fallback as any other.
#pragma once

#include <polykern/argument.hpp>
#include <polykern/kernel.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/access.hpp"
#include "core/device/demand.hpp"
#include "core/ops/common/kernel_writer.hpp"

namespace polykern::core {

class Candidate;
struct LogicalDevice;

namespace ops {

/// It writes a kernel for any signature, from its own members alone. Their bytes tell one routine from another.
template <typename T>
concept Routine =
    std::invocable<const T&, KernelWriter&> && (std::is_empty_v<T> || std::has_unique_object_representations_v<T>);

struct RoutineCall {
  /// The shape of each result.
  Shape cells{};
  std::vector<Argument> arguments{};
  std::size_t outputs = 1;
  /// What numbers among the arguments are converted to. Without it they are whole.
  Type numbers = Type::none;
  /// Whether the first result, which the routine emits as u8, holds booleans.
  bool gives_booleans = false;
  /// Whether a range of `double` is read as it is. Otherwise it is rounded to f32, unless a tensor is f64.
  bool keeps_doubles = false;
  /// The message of the error that reading a result throws if a `KernelWriter::require` has failed.
  std::string problem{};
};

class RoutineRunner {
 public:
  using Write = std::function<ir::Kernel(const ir::Signature&)>;

  /// For the device that the first tensor with one came from. Throws `InvalidError` if none has.
  explicit RoutineRunner(const std::vector<Argument>& arguments);
  /// For routines that read no tensor.
  explicit RoutineRunner(std::shared_ptr<LogicalDevice> device) : device_(std::move(device)) {}

  [[nodiscard]] const std::shared_ptr<LogicalDevice>& device() const { return device_; }

  /// Gives the first result.
  template <Routine R>
  Tensor operator()(const R& routine, const RoutineCall& call) const {
    return run(routine, call).result;
  }

  /// For a routine that gives elements of its first argument, which stay booleans if they are.
  template <Routine R>
  [[nodiscard]] Tensor moving(const R& routine, RoutineCall call) const {
    call.gives_booleans = detail::Access::tensor_in(call.arguments.front())->dtype() == DType::boolean;
    return run(routine, call).result;
  }

  template <Routine R>
  [[nodiscard]] std::vector<Tensor> all(const R& routine, const RoutineCall& call) const {
    Results results = run(routine, call);
    std::vector<Tensor> tensors{std::move(results.result)};
    for (auto& [name, tensor] : results.map) tensors.push_back(std::move(tensor));
    return tensors;
  }

  /// `write` is kept for all later calls with this key.
  [[nodiscard]] Results run(std::string_view key, const RoutineCall& call, const Write& write) const;

  /// Calls `work` with a runner for each backend in turn, until one does not decline: with groups if the backend runs
  /// them, and then without. After a fault, it goes straight on to the next backend. The work takes about as long as
  /// `passes` reads of the runner's arguments.
  [[nodiscard]] Tensor by_capability(const std::function<Tensor(const RoutineRunner&)>& work, double passes = 1) const;
  /// Within `by_capability`, the invocations that a group should have: 1 on a CPU, and 0 for cell kernels alone.
  [[nodiscard]] std::int32_t invocations() const { return invocations_; }
  /// Within `by_capability`, the groups that a CPU runs at once. It asks the backend each time.
  [[nodiscard]] std::int32_t threads() const;

  /// Whether the backend that is tried first can share the iterations of a long loop among its invocations or lanes.
  [[nodiscard]] bool shares_loops() const;

  /// A row of these numbers, which the type must hold unless it is f32.
  template <Number T>
  [[nodiscard]] Tensor tensor(const std::vector<T>& numbers, DType dtype) const {
    return detail::with_host_array(numbers, [&](const detail::HostArray& array) { return tensor(array, dtype); });
  }

 private:
  [[nodiscard]] Tensor on_first_capable(const std::function<Tensor(const RoutineRunner&)>& work, double passes) const;
  template <Routine R>
  [[nodiscard]] Results run(const R& routine, const RoutineCall& call) const {
    static constexpr char kOneForEachType = 0;
    const char* const type = &kOneForEachType;
    std::array<char, sizeof(type) + (std::is_empty_v<R> ? 0 : sizeof(R))> key{};
    std::memcpy(key.data(), static_cast<const void*>(&type), sizeof(type));
    if constexpr (!std::is_empty_v<R>) std::memcpy(key.data() + sizeof(type), &routine, sizeof(R));
    return run({key.data(), key.size()}, call, [routine](const ir::Signature& signature) {
      KernelWriter writer(signature);
      routine(writer);
      return std::move(writer).finish();
    });
  }

  [[nodiscard]] Tensor tensor(const detail::HostArray& array, DType dtype) const;

  std::shared_ptr<LogicalDevice> device_;
  Demand one_pass_;
  Candidate* only_ = nullptr;
  std::int32_t invocations_ = 0;
};

/// Does the work now. While a pipeline is being recorded, it becomes one step with a result of this shape and type.
/// `key` is as in `Operation`.
Tensor as_one_step(const Tensor& tensor, const Shape& shape, DType dtype, std::function<Tensor(const Tensor&)> work,
                   std::string key = {});

}  // namespace ops
}  // namespace polykern::core
