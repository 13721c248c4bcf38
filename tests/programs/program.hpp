// A program of several calls over tensors, as the generator writes it.
#pragma once

#include <polykern/polykern.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace polykern::programs {

/// The size of an axis in each call of the program.
using Extent = std::vector<std::int64_t>;
/// Outermost first.
using Extents = std::vector<Extent>;
/// A place in `Program::values`.
using Id = std::size_t;

/// The elements of an input, and what a write stores, are whole and at most this large.
constexpr int kInputBound = 9;
/// A pipeline is passed this many inputs, and captures the rest.
constexpr std::size_t kPassedInputs = 6;

struct Value {
  Extents shape{};
  /// Every element is a whole number of at most this magnitude, unless there is a tolerance.
  double bound = kInputBound;
  /// The error allowed, relative to `max(1, |element|)`.
  double tolerance = 0;
  /// For the result of a call, any type but f32 only says that it may be of integers.
  DType type = DType::f32;
};

struct Input {
  Id value = 0;
  /// From this call on, it is the same tensor as the input `twin`.
  std::size_t shared_from = SIZE_MAX;
  Id twin = 0;
};

struct Operand {
  /// A `whole` or a `fraction` is captured. The passed ones are parameters of the pipeline, and change with each call.
  enum class Kind : std::uint8_t { tensor, whole, fraction, passed_whole, passed_fraction };
  Kind kind = Kind::tensor;
  Id value = 0;
  int number = 0;
};

/// Gets its tensors, and the shape that its result must have.
using Operation = std::function<Tensor(const std::vector<Tensor>&, const Shape&)>;

/// A call of a kernel, or of an operation.
struct Step {
  std::string text{};  ///< The kernel, or the operation's name.
  Operation operation{};
  Settings settings{};
  Extents grid{};  ///< Empty where the kernel takes its first argument's shape.
  std::vector<Operand> operands{};
  std::vector<Id> results{};  ///< A kernel map has two.
  int iterations = 0;         ///< Above 0, the kernel is the body of a `repeat` over its first argument.
  bool launches = true;       ///< False for an operation that moves no data.
};

struct Program {
  std::uint64_t seed = 0;
  std::size_t calls = 0;
  std::vector<Value> values{};
  std::vector<Input> inputs{};
  std::vector<Step> steps{};
  std::vector<Id> results{};
};

Shape shape_in(const Extents& extents, std::size_t call);

/// Whether a step reads or writes the value.
bool is_used(const Program& program, Id value);

/// The program with a step's results as inputs, and with what only that step used as results.
Program without_step(Program program, std::size_t index);

/// For people to read.
std::string listing(const Program& program);

}  // namespace polykern::programs
