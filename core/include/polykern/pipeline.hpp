// A function of kernel calls that is recorded once and then replayed.
#pragma once

#include <polykern/argument.hpp>
#include <polykern/detail/api.hpp>
#include <polykern/detail/handle_watch.hpp>
#include <polykern/tensor.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace polykern {

namespace core {
class Recordings;
}

/// A cheap, reference-counted handle, safe to use from several threads.
///
/// The function runs once for each set of argument types and shapes. It runs again after a setting of one of its
/// kernels has changed, or a handle that it captured has been assigned to, and at every call if it takes a handle from
/// the heap, as from a `std::vector`. Its tensors only stand for values: it may give them to kernels and return them,
/// but not read or write them. A replay gives what the calls would, without waiting for the device. It fuses
/// them into few launches, and reuses each intermediate's memory after its last use.
class POLYKERN_API Pipeline {
 public:
  /// The function's parameters are `Tensor`, or `Argument` for a number that it only passes on to kernels. It returns a
  /// `Tensor`, or a `std::vector` of them.
  template <typename Function>
    requires(!std::same_as<Function, Pipeline>)
  explicit Pipeline(Function function) : Pipeline(adapt(std::move(function))) {}

  /// For a number of parameters that is known only at run time.
  Pipeline(std::size_t parameters, std::function<std::vector<Tensor>(std::span<const Argument>)> function)
      : Pipeline(Body{parameters, std::move(function)}) {}

  /// Gives the function's first result.
  template <std::convertible_to<Argument>... Arguments>
  Tensor operator()(Arguments&&... arguments) const {
    return apply(detail::pack(std::forward<Arguments>(arguments)...)).front();
  }

  /// Gives all its results.
  template <std::convertible_to<Argument>... Arguments>
  [[nodiscard]] std::vector<Tensor> results(Arguments&&... arguments) const {
    return apply(detail::pack(std::forward<Arguments>(arguments)...));
  }

  /// As `results`, for a list of arguments that is made at run time.
  [[nodiscard]] std::vector<Tensor> apply(std::span<const Argument> arguments) const;

  /// How many kernel calls and operations the latest call made, after fusing. An operation counts as one.
  [[nodiscard]] std::size_t launches() const;

 private:
  friend struct detail::Access;

  struct Body {
    std::size_t parameters = 0;
    std::function<std::vector<Tensor>(std::span<const Argument>)> call{};
    std::span<const std::byte> closure{};  ///< The function object, with what it captured by value.
  };

  explicit Pipeline(Body body);
  static Tensor tensor_in(const Argument& argument, std::size_t index);

  template <typename Parameter>
  static auto unpack(const Argument& argument, std::size_t index) {
    static_assert(std::same_as<Parameter, Tensor> || std::same_as<Parameter, Argument>,
                  "a pipeline's parameters are Tensor, or Argument for a number");
    if constexpr (std::same_as<Parameter, Tensor>) {
      return tensor_in(argument, index);
    } else {
      return argument;
    }
  }

  template <typename Function>
  static Body adapt(Function function) {
    const auto kept = std::make_shared<Function>(std::move(function));
    using Typed = decltype(std::function(std::declval<Function>()));
    Body body = with_arguments(
        Typed([kept]<typename... Values>(Values&&... values) { return (*kept)(std::forward<Values>(values)...); }));
    body.closure = std::as_bytes(std::span(kept.get(), 1));
    return body;
  }

  template <typename Result, typename... Parameters>
  static Body with_arguments(std::function<Result(Parameters...)> function) {
    return {
        sizeof...(Parameters), [function = std::move(function)](std::span<const Argument> arguments) {
          return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
            return std::vector<Tensor>{function(unpack<std::remove_cvref_t<Parameters>>(arguments[Index], Index)...)};
          }(std::index_sequence_for<Parameters...>());
        }};
  }

  std::shared_ptr<core::Recordings> recordings_;
  detail::HandleWatch watch_;
};

/// A loop that stops on a computed condition, in a pipeline or outside one. `body` replaces tensors of the state with
/// others of the same shapes and types, and returns a tensor of one element. Unless that is 0, it runs again. Gives the
/// last state. In a pipeline it waits for the device once for a batch of iterations, and outside one for each.
POLYKERN_API std::vector<Tensor> repeat(std::vector<Tensor> state,
                                        const std::function<Tensor(std::vector<Tensor>& state)>& body);

}  // namespace polykern
