// `uniform` and `normal`, from the stream of random numbers that kernels have.
#include <polykern/device.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "core/kernel/definition.hpp"
#include "core/ops/common/literals.hpp"
#include "core/ops/common/runner.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/process/api_scope.hpp"
#include "ir/frontend/random.hpp"

namespace polykern {
namespace core::ops {
namespace {

using ir::Op;

/// Numbers from 0 up to 1, with all the bits of their type. The key is the first argument.
class UnitDraws {
 public:
  UnitDraws(KernelWriter& writer, Element element)
      : writer_(writer), element_(element), stream_(writer.builder(), {word(0), word(1)}) {
    // A product and a sum must round twice on every device.
    writer.builder().outline().relaxed = false;
  }

  Term next() {
    const auto draw = [&] { return writer_.term(stream_.next()).to(value_type(element_)); };
    const Term high = draw();
    if (element_ == Element::f32) return high;
    const Term middle = draw();
    return high + (middle * 0x1p-24) + ((draw() * 0x1p5).apply(Op::floor) * 0x1p-53);
  }

 private:
  ir::Value word(double place) { return writer_.read(0, {writer_.whole(place)}, true).value; }

  KernelWriter& writer_;
  Element element_;
  ir::RandomStream stream_;
};

/// Of the lower bound, the width, and the greatest number below the upper bound.
struct Uniform {
  Element element;

  void operator()(KernelWriter& writer) const {
    const Term share = UnitDraws(writer, element).next() * writer.broadcast(2, {});
    writer.emit(element, lesser(writer.broadcast(1, {}) + share, writer.broadcast(3, {})));
  }
};

/// Box and Muller's transform. Of the mean and the deviation.
struct Normal {
  Element element;

  void operator()(KernelWriter& writer) const {
    UnitDraws draws(writer, element);
    const Term radius = abs(2 * (-draws.next()).apply(Op::log1p)).apply(Op::sqrt);
    const Term standard = radius * ((draws.next() - 0.5) * (2 * std::numbers::pi)).apply(Op::cos);
    const Term spread = standard * writer.broadcast(2, {});
    writer.emit(element, writer.broadcast(1, {}) + spread);
  }
};

/// Without a seed it is a step of its own, so that a pipeline draws another for each replay.
Tensor key_for(const RoutineRunner& run, std::optional<std::uint64_t> seed, std::uint64_t distribution) {
  const auto key = [distribution](const RoutineRunner& on, std::uint64_t from) {
    const auto words = ir::random_key(from, distribution);
    return on.tensor(std::vector(words.begin(), words.end()), DType::u32);
  };
  if (seed) return key(run, *seed);
  return as_one_step(key(run, 0), {2}, DType::u32,
                     [key](const Tensor& any) { return key(RoutineRunner({any}), any_seed()); });
}

void require_real(std::string_view operation, DType dtype) {
  if (!is_real(dtype)) refuse(operation, "it gives f32 or f64, not {}", to_string(dtype));
}

/// The last three arguments of `Uniform`.
template <typename Real>
std::array<double, 3> bounds_in(const UniformOptions& options) {
  const auto low = static_cast<Real>(options.low);
  const auto high = static_cast<Real>(options.high);
  if (!(low < high) || !std::isfinite(high - low)) {
    refuse("uniform", "the range from {} to {} must rise, and have a width that {} holds", options.low, options.high,
           to_string(options.dtype));
  }
  // A device may take a subnormal number for 0.
  const Real below = high == 0 ? std::max(low, -std::numeric_limits<Real>::min()) : std::nextafter(high, low);
  return {low, high - low, below};
}

}  // namespace
}  // namespace core::ops

Tensor Device::uniform(const Shape& shape, const UniformOptions& options) const {
  const core::ApiScope scope;
  using namespace core::ops;
  const DType dtype = options.dtype;
  require_real("uniform", dtype);
  const RoutineRunner run(state_);
  RoutineCall call{shape, {key_for(run, options.seed, 0)}, 1, Type::f32};
  for (const double bound : dtype == DType::f32 ? bounds_in<float>(options) : bounds_in<double>(options))
    call.arguments.push_back(literal("uniform", state_, bound, dtype));
  return run(Uniform{core::element_of(dtype)}, call);
}

Tensor Device::normal(const Shape& shape, const NormalOptions& options) const {
  const core::ApiScope scope;
  using namespace core::ops;
  const DType dtype = options.dtype;
  require_real("normal", dtype);
  if (!(options.deviation >= 0)) refuse("normal", "the deviation is {}; it must be 0 or more", options.deviation);
  const RoutineRunner run(state_);
  RoutineCall call{shape, {key_for(run, options.seed, 1)}, 1, Type::f32};
  for (const double number : {options.mean, options.deviation})
    call.arguments.push_back(literal("normal", state_, number, dtype));
  return run(Normal{core::element_of(dtype)}, call);
}

}  // namespace polykern
