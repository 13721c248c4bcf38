// A small call that is set up once, and then repeated for little more than its arithmetic.
#pragma once

#include <polykern/argument.hpp>
#include <polykern/detail/api.hpp>
#include <polykern/kernel.hpp>
#include <polykern/shape.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

namespace polykern {

/// It has memory of its own for its arrays and results, and makes no tensors. It runs the same code as the plain call,
/// with the settings and constants that the kernel had. Only one thread may use it at a time.
class POLYKERN_API PreparedCall {
 public:
  /// Row-major numbers, which stay where they are.
  struct Array {
    Shape shape{};
    DType dtype = DType::f32;
    std::span<std::byte> bytes{};
  };

  /// Starts with these arguments' values. Gives nothing unless the call is small, has no views or borrowed tensors, and
  /// would run on the processor. Nor does it if the kernel is graphical, prints, may fail, changes an argument, or uses
  /// random numbers or live values. Throws what the call would.
  static std::optional<PreparedCall> of(const Kernel& kernel, std::span<const Argument> arguments);

  PreparedCall(PreparedCall&& other) noexcept;
  PreparedCall& operator=(PreparedCall&& other) noexcept;
  ~PreparedCall();

  /// One for each argument, for you to write to. It is empty for a number or a boolean.
  [[nodiscard]] std::span<const std::optional<Array>> arrays() const;
  /// Replaces a number or a boolean. Throws `InvalidError` if the argument at this position is an array.
  void set(std::size_t position, const Argument& number);

  /// Gives the result, and then the outputs of a kernel map in their order. They hold until the next run.
  /// Gives none if the numbers need other code or make the call large, or if the backend fails: then call plainly.
  [[nodiscard]] std::span<const Array> run();

 private:
  struct State;

  explicit PreparedCall(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace polykern
