// A function for one cell, ready to run over all cells.
#pragma once

#include <polykern/argument.hpp>
#include <polykern/detail/api.hpp>
#include <polykern/detail/handle_watch.hpp>
#include <polykern/error.hpp>
#include <polykern/settings.hpp>
#include <polykern/tensor.hpp>

#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace polykern {

namespace core {
class Dispatcher;
}

/// All that one call computed.
struct Results {
  /// What the kernel returned.
  Tensor result;
  /// The outputs of `Settings::map`, or of a lambda's `keep`.
  std::map<std::string, Tensor> map{};
};

/// A cheap, reference-counted handle, safe to use from several threads. `Device::kernel` makes one.
///
/// A call compiles on the first use of each signature, and on a GPU returns without waiting. It throws `InvalidError`
/// for a mistake in the kernel or its arguments, and `DeclinedError` if no allowed backend can run it.
class POLYKERN_API Kernel {
 public:
  /// A place in a result: x counts along its innermost axis of cells.
  struct Cell {
    std::int32_t x = 0;
    std::int32_t y = 0;
    std::int32_t z = 0;
    std::int32_t w = 0;
    std::int32_t v = 0;
  };

  /// One number of a result, from the reference interpreter.
  struct Sample {
    /// As the result would hold it.
    double value = 0;
    /// What rounding error should be measured against: for a sum of 64 terms or more, the sum of their magnitudes, and
    /// otherwise the value's own.
    double magnitude = 0;
  };

  /// What a tensor is, apart from its numbers.
  struct ResultType {
    Shape shape{};
    DType dtype = DType::f32;
  };

  /// Runs over all cells, and gives the result as a new tensor.
  template <std::convertible_to<Argument>... Arguments>
  Tensor operator()(Arguments&&... arguments) const {
    return call(detail::pack(std::forward<Arguments>(arguments)...));
  }

  /// As a call, but gives a kernel map's outputs too.
  template <std::convertible_to<Argument>... Arguments>
  [[nodiscard]] Results results(Arguments&&... arguments) const {
    return apply(detail::pack(std::forward<Arguments>(arguments)...));
  }

  /// As a call, but the result becomes the numbers of `output`, which must have its shape and type, and must not be an
  /// argument or a constant. If it is borrowed, `cpu` writes straight into its memory.
  template <std::convertible_to<Argument>... Arguments>
  void into(const Tensor& output, Arguments&&... arguments) const {
    apply_into(output, detail::pack(std::forward<Arguments>(arguments)...));
  }

  /// As `results`, for a list of arguments that is made at run time.
  [[nodiscard]] Results apply(std::span<const Argument> arguments) const;
  /// The same for `into`.
  void apply_into(const Tensor& output, std::span<const Argument> arguments) const;
  /// What a call would give, so that you can find memory for `into`. It runs nothing.
  [[nodiscard]] ResultType result_type(std::span<const Argument> arguments) const;

  /// Computes only these cells, with the reference interpreter, to check a large result. Gives each cell's components
  /// in turn.
  [[nodiscard]] std::vector<Sample> sample(std::span<const Argument> arguments, std::span<const Cell> cells) const;

  /// These change a setting for later calls, through every handle. What is compiled is kept where it still applies.
  void set_output(const Output& output) const;
  /// Constants that are not named here keep their values.
  void set_constants(const std::map<std::string, Argument>& constants) const;
  /// The next call counts as the first again.
  void set_random_seed(std::uint64_t seed) const;

  /// A file's content, from which `Device::load` makes this kernel again on any machine. It is for arguments of these
  /// types and shapes; of any shapes under `dynamic_arguments`, and of any output size under `dynamic_output`.
  [[nodiscard]] std::vector<std::byte> save(const std::vector<Argument>& arguments) const;

  /// The kernel as code, for the arguments that `save` would serve. The target is "ir", "cpp", "js", "asm", "spirv",
  /// "glsl", "essl310", "essl300", "essl100", "msl", "hlsl" or "standalone". Throws `DeclinedError` if it cannot say
  /// the kernel.
  [[nodiscard]] std::string export_code(std::string_view target, const std::vector<Argument>& arguments) const;

  /// What logs, errors and profiles call it: `Settings::name`, or its default.
  [[nodiscard]] std::string name() const;
  /// The names of the parameters. Those of a lambda are "#1", "#2" and so on.
  [[nodiscard]] std::vector<std::string> parameters() const;
  /// The backend that ran the latest call; empty before the first.
  [[nodiscard]] std::string backend() const;
  /// The backends that the latest call tried first, and why they did not run it.
  [[nodiscard]] std::vector<Fallback> fallbacks() const;

 private:
  friend struct detail::Access;
  explicit Kernel(std::shared_ptr<core::Dispatcher> dispatcher) : dispatcher_(std::move(dispatcher)) {}
  [[nodiscard]] Tensor call(std::span<const Argument> arguments) const;

  std::shared_ptr<core::Dispatcher> dispatcher_;
  detail::HandleWatch watch_;
};

}  // namespace polykern
