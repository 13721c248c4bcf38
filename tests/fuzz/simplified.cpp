#include "simplified.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <optional>

#include "ir/bytes.hpp"
#include "ir/features.hpp"
#include "ir/interpret.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/simplify/simplify.hpp"
#include "ir/verify.hpp"
#include "target.hpp"

namespace polykern::fuzz {
namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr std::int32_t kMaxIterations = 300;
constexpr double kMaxElements = 256;
constexpr std::uint64_t kMaxLocalBytes = 1U << 16U;
constexpr std::array kValues{2.0, -1.5, 0.0, 1.0, 7.0, 16777215.0, -3.0};

/// Fails a cell whose loops make more than `kMaxIterations` iterations between them, so that every run ends.
class LimitIterations final : public ir::Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  void rewrite(const ir::Instruction& instruction) override {
    if (!instruction.is(ir::Trait::loop)) return copy(instruction);
    copy_around(instruction, [&] {
      ir::Builder& out = builder();
      const ir::Value iterations = out.apply(ir::Op::add, {out.load(iterations_), out.i32(1)});
      out.store(iterations_, iterations);
      out.if_(out.apply(ir::Op::lt, {out.i32(kMaxIterations), iterations}), [&] { out.fail(ir::Failure::mistake); });
      rewrite_region(instruction.regions.front());
    });
  }

  std::uint32_t iterations_ = builder().add_slot({.type = ir::Type::i32});
};

std::int64_t small_within(ir::Bounds bounds) { return std::clamp<std::int64_t>(3, bounds.low, bounds.high); }

Bytes elements_of(ir::Element element, std::size_t count) {
  const std::size_t size = ir::size_of(element);
  Bytes bytes(count * size);
  for (std::size_t index = 0; index < count; ++index) {
    const ir::Type type = ir::value_type(element);
    const double value = kValues[index % kValues.size()];
    const ir::Constant constant = ir::is_integer(type)
                                      ? ir::Constant::of_integer(type, static_cast<std::int64_t>(value))
                                      : ir::Constant::of(type, value);
    std::memcpy(&bytes[index * size], &constant.bits, size);
  }
  return bytes;
}

/// A NaN's sign and payload are not promised.
template <typename Real>
void unify_nans(Bytes& bytes) {
  for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(Real)) {
    Real value = 0;
    std::memcpy(&value, &bytes[offset], sizeof value);
    if (std::isnan(value)) std::memset(&bytes[offset], UINT8_MAX, sizeof value);
  }
}

/// Nothing if the kernel is too large or too long to run here, or fails.
std::optional<std::vector<Bytes>> results_of(const ir::Kernel& kernel) {
  const ir::Features features = ir::features_of(kernel);
  if (features.native || features.local_bytes > kMaxLocalBytes) return std::nullopt;
  ir::HostArguments arguments;
  double cells = 1;
  for (std::size_t axis = 0; axis < kernel.grid.size(); ++axis) {
    arguments.grid.at(axis) = static_cast<std::int32_t>(small_within(kernel.grid.at(axis)));
    cells *= arguments.grid.at(axis);
  }
  // A kernel that only scatters has no output to bound its cells.
  if (cells > kMaxElements) return std::nullopt;
  std::vector<Bytes> inputs;
  for (const ir::Input& input : kernel.inputs) {
    std::vector<std::int64_t> shape;
    double count = 1;
    for (const ir::Bounds axis : input.shape) count *= static_cast<double>(shape.emplace_back(small_within(axis)));
    if (count > kMaxElements) return std::nullopt;
    inputs.push_back(elements_of(input.element, static_cast<std::size_t>(count)));
    arguments.inputs.push_back({inputs.back().data(), shape});
  }
  for (const ir::Scalar& scalar : kernel.scalars) {
    arguments.scalars.push_back(ir::is_integer(scalar.type)
                                    ? ir::Constant::of_integer(scalar.type, small_within(scalar.bounds)).bits
                                    : ir::Constant::of(scalar.type, 1).bits);
  }
  std::vector<Bytes> outputs;
  std::vector<void*> places;
  for (const ir::Output& output : kernel.outputs) {
    const double count = cells * output.components();
    if (count > kMaxElements) return std::nullopt;
    places.push_back(outputs.emplace_back(static_cast<std::size_t>(count) * ir::size_of(output.element)).data());
  }
  try {
    ir::interpret(LimitIterations(kernel).run(), arguments, places);
  } catch (const ir::CellFailure&) {
    return std::nullopt;
  }
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    if (kernel.outputs[index].element == ir::Element::f32) unify_nans<float>(outputs[index]);
    if (kernel.outputs[index].element == ir::Element::f64) unify_nans<double>(outputs[index]);
  }
  return outputs;
}

}  // namespace

void check_simplified(ir::Kernel kernel) {
  kernel.relaxed = false;
  const ir::Kernel simplified = ir::simplify(kernel);
  ir::verify(simplified, ir::Form::structured);
  require(ir::from_bytes(ir::to_bytes(simplified)) == simplified, "a kernel survives as bytes");
  const auto before = results_of(kernel);
  const auto after = results_of(simplified);
  require(!before || !after || before == after, "simplifying changes no result");
}

}  // namespace polykern::fuzz
