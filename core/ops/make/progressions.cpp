// `arange` and `linspace`: numbers that lie a step apart. Every backend gives the same bits.
#include <polykern/device.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/ops/common/literals.hpp"
#include "core/ops/common/runner.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// The fixed-point numbers of `FloatSteps` have this many bits below the leading one of the largest.
constexpr int kFixedPointBits = 51;

/// Of the first number and the step, as unsigned integers, whose wrapping does no harm where the results fit.
struct WholeSteps {
  Element element;

  void operator()(KernelWriter& writer) const {
    const Term first = writer.broadcast(0, {});
    const Term value = first + (writer.cell(0).to(first.type()) * writer.broadcast(1, {}));
    writer.emit(element, value.to(value_type(element)));
  }
};

Term with_exact_ends(KernelWriter& writer, Term between) {
  const Term place = writer.cell(0);
  return select(equal(place, 0), writer.broadcast(0, {}),
                select(equal(place, writer.grid(0) - 1), writer.broadcast(1, {}), between));
}

/// Of the first number, the last, and the step.
struct DoubleSteps {
  void operator()(KernelWriter& writer) const {
    const Term traveled = writer.cell(0).to(Type::f64) * writer.broadcast(2, {});
    writer.emit(Element::f64, with_exact_ends(writer, writer.broadcast(0, {}) + traveled));
  }
};

/// Of the first number and the last, the first and the step in fixed point, and the scale of that. Arithmetic in f32
/// would lose digits to the step's rounding and to cancellation, and not every device has f64.
struct FloatSteps {
  void operator()(KernelWriter& writer) const {
    const Term fixed = writer.number(2).to(Type::i64) + (writer.cell(0).to(Type::i64) * writer.number(3).to(Type::i64));
    const Term value = fixed.to(Type::f32) * std::ldexp(1.0, -kFixedPointBits) * writer.number(4);
    writer.emit(Element::f32, with_exact_ends(writer, value));
  }
};

struct Progression {
  std::string_view operation;
  long double first;
  long double last;
  long double step;
  std::int64_t count;

  [[nodiscard]] Tensor on(const std::shared_ptr<LogicalDevice>& device, DType dtype) const {
    if (count == 0) return tensor_of(operation, device, {}, {0}, dtype);
    if (!is_real(dtype)) return wholes(device, dtype);
    const auto real = [&](long double number) {
      return literal(operation, device, static_cast<double>(number), dtype);
    };
    if (dtype == DType::f64)
      return RoutineRunner(device)(DoubleSteps{}, {{count}, {real(first), real(last), real(step)}});
    return floats(device, real(first), real(last));
  }

 private:
  [[nodiscard]] Tensor wholes(const std::shared_ptr<LogicalDevice>& device, DType dtype) const {
    if (step != std::trunc(step))
      refuse(operation, "{} cannot hold a step of {}", to_string(dtype), static_cast<double>(step));
    for (const long double end : {first, last}) require_whole(operation, end, dtype);
    const DType bits = size_of(dtype) == sizeof(std::uint64_t) ? DType::u64 : DType::u32;
    const auto wrapped = [&](long double whole) {
      const long double modulus = whole_range(bits).high + 1;
      return literal(operation, device, static_cast<std::uint64_t>(whole - (std::floor(whole / modulus) * modulus)),
                     bits);
    };
    return RoutineRunner(device)(WholeSteps{element_of(dtype)},
                                 {{count}, {wrapped(first), wrapped(step)}, 1, Type::u32, dtype == DType::boolean});
  }

  [[nodiscard]] Tensor floats(const std::shared_ptr<LogicalDevice>& device, const Argument& first_float,
                              const Argument& last_float) const {
    const int exponent = std::ilogb(std::max({std::abs(first), std::abs(last), 0x1p-126L}));
    const auto fixed = [&](long double number) { return std::llround(std::ldexp(number, kFixedPointBits - exponent)); };
    // The step's rounding adds up from the number nearest to 0, so it is small beside every number.
    const auto steps = static_cast<long double>(count - 1);
    const long double nearest = step == 0 ? 0 : std::clamp(std::round(-first / step), 0.0L, steps);
    const double anchor = static_cast<double>(first) + static_cast<double>(nearest * step);
    const std::int64_t origin = fixed(anchor) - (std::llround(nearest) * fixed(step));
    return RoutineRunner(device)(FloatSteps{},
                                 {{count}, {first_float, last_float, origin, fixed(step), std::ldexp(1.0F, exponent)}});
  }
};

void require_finite(std::string_view operation, std::initializer_list<TypedNumber> numbers) {
  for (const TypedNumber number : numbers) {
    if (!std::isfinite(number.value))
      refuse(operation, "it takes finite numbers, not {}", static_cast<double>(number.value));
  }
}

/// NumPy's ceil((stop - start) / step), in the precision of the operands.
template <typename Real>
long double steps_to(TypedNumber start, TypedNumber stop, TypedNumber step) {
  const Real span = static_cast<Real>(stop.value) - static_cast<Real>(start.value);
  return std::ceil(span / static_cast<Real>(step.value));
}

}  // namespace
}  // namespace core::ops

Tensor Device::arange(TypedNumber start, TypedNumber stop, TypedNumber step, std::optional<DType> dtype) const {
  const core::ApiScope scope;
  using namespace core::ops;
  require_finite("arange", {start, stop, step});
  if (step.value == 0) refuse("arange", "the step is 0");
  const auto has = [&](DType type) { return start.dtype == type || stop.dtype == type || step.dtype == type; };
  long double steps = steps_to<long double>(start, stop, step);
  if (has(DType::f32)) steps = steps_to<float>(start, stop, step);
  if (has(DType::f64)) steps = steps_to<double>(start, stop, step);
  if (steps > ir::kMaxAxis) {
    refuse("arange", "it would have {} elements, and an axis may have {}", static_cast<double>(steps), ir::kMaxAxis);
  }
  const auto count = static_cast<std::int64_t>(std::max(steps, 0.0L));
  const long double stride = count > 1 ? step.value : 0;
  const long double last = start.value + (static_cast<long double>(count - 1) * stride);
  if (!dtype) dtype = has(DType::f64) || has(DType::f32) ? DType::f32 : integer_type_for(start.value, last);
  return Progression{"arange", start.value, last, stride, count}.on(state_, *dtype);
}

Tensor Device::linspace(TypedNumber start, TypedNumber stop, std::int64_t count, const LinspaceOptions& options) const {
  const core::ApiScope scope;
  using namespace core::ops;
  require_finite("linspace", {start, stop});
  require_size("linspace", "the number of elements", count, 0);
  const auto gaps = static_cast<long double>(options.endpoint ? count - 1 : count);
  const long double step = count > 1 ? (stop.value - start.value) / gaps : 0;
  const long double last = count > 1 ? stop.value - (options.endpoint ? 0 : step) : start.value;
  return Progression{"linspace", start.value, last, step, count}.on(state_, options.dtype);
}

}  // namespace polykern
