// The four transforms, as stages before and after the complex one.
#include <polykern/operations/fourier.hpp>
#include <polykern/operations/views.hpp>

#include <cmath>
#include <vector>

#include "core/ops/common/as_pipeline.hpp"
#include "core/ops/common/literals.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/ops/fourier/complex_rows.hpp"
#include "core/ops/fourier/transform.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// Up to here, the tables of Bluestein's longer transforms fit an axis.
constexpr std::int64_t kLongestTransform = std::int64_t{1} << 28;

/// How a tensor holds a row of complex numbers.
enum class RowForm : std::int32_t {  // NOLINT(performance-enum-size): a routine may have no padding.
  complex,
  real,
  pairs,      ///< It is real, and each two neighbours are one complex number.
  hermitian,  ///< It has the first half of a real row's spectrum.
};

/// Gives complex rows of one type, which are filled up with zeros.
struct LoadRows {
  RowForm form;
  std::int32_t length;
  std::int32_t is_double;

  void operator()(KernelWriter& writer) const {
    const ComplexTerm number = at(writer, writer.cell(1));
    const Type real = is_double != 0 ? Type::f64 : Type::f32;
    emit_complex(writer, {number.re.to(real), number.im.to(real)});
  }

  ComplexTerm at(KernelWriter& writer, Term place) const {
    const auto real = [&](Term index) { return writer.read(0, {writer.cell(2), index, writer.cell(0)}); };
    if (form == RowForm::complex) return read_complex(writer, place);
    if (form == RowForm::real) return {real(place), writer.whole(0)};
    if (form == RowForm::pairs) return {real(2 * place), real((2 * place) + 1)};
    const Term mirrored = length - place;
    const auto [re, stored] = read_complex(writer, lesser(place, mirrored));
    const Term im = stored.to(is_double != 0 ? Type::f64 : Type::f32);
    return {re, select(equal(place, 0) | equal(place, mirrored), 0, select(place < mirrored, im, -im))};
  }
};

/// Scales complex rows by its second argument, and gives them in a form.
struct StoreRows {
  RowForm form;

  void operator()(KernelWriter& writer) const {
    const Term place = writer.cell(1);
    const Term scale = writer.broadcast(1, {});
    const auto [re, im] = read_complex(writer, form == RowForm::pairs ? place / 2 : place, true);
    if (form != RowForm::real && form != RowForm::pairs) return emit_complex(writer, {re * scale, im * scale});
    writer.emit(writer.element(0), (form == RowForm::pairs ? select(equal(place % 2, 0), re, im) : re) * scale);
  }
};

/// Between the spectrum of a row's pairs, of length `half`, and twice the first half of its own, in either direction.
struct Untangle {
  std::int32_t half;

  void operator()(KernelWriter& writer) const {
    const Term place = writer.cell(1);
    const auto cyclic = [&](Term index) {
      return read_complex(writer, select(index < writer.length(0, 1), index, 0), true);
    };
    const ComplexTerm own = cyclic(place);
    const ComplexTerm mirrored = cyclic(half - place).conjugate();
    emit_complex(writer, add_product(own + mirrored, own - mirrored, read_table(writer, place, true)));
  }
};

/// A call of one of the four.
struct Fourier {
  RowForm given;
  RowForm wanted;
  int sign;
  std::int32_t length = 0;
  double scale = 1;

  /// Of [outer, any length, inner], with an axis of 2 behind that unless it is real.
  [[nodiscard]] Tensor of(const Tensor& tensor) const {
    // A real row of an even length is a complex one of half that.
    if (length % 2 == 0 && wanted == RowForm::hermitian) {
      const Tensor spectrum = transform_rows(loaded(tensor, RowForm::pairs, length / 2), sign);
      return stored(untangled(spectrum, result_length()), wanted, scale / 2);
    }
    if (length % 2 == 0 && given == RowForm::hermitian) {
      const Tensor spectrum = untangled(loaded(tensor, given, (length / 2) + 1), length / 2);
      return stored(transform_rows(spectrum, sign), RowForm::pairs, scale);
    }
    return stored(transform_rows(loaded(tensor, given, length), sign), wanted, scale);
  }

  [[nodiscard]] std::int32_t result_length() const { return wanted == RowForm::hermitian ? (length / 2) + 1 : length; }

 private:
  [[nodiscard]] Tensor loaded(const Tensor& tensor, RowForm form, std::int32_t count) const {
    const LoadRows routine{form, length, tensor.dtype() == DType::f64 ? 1 : 0};
    return RoutineRunner({tensor})(routine, {with_length(tensor, count), {tensor}});
  }

  [[nodiscard]] Tensor stored(const Tensor& rows, RowForm form, double factor) const {
    const RoutineRunner run({rows});
    const Argument number = literal("fft", run.device(), factor, rows.dtype());
    return run(StoreRows{form}, {with_length(rows, result_length()), {rows, number}, 1, Type::f32});
  }

  [[nodiscard]] Tensor untangled(const Tensor& rows, std::int32_t count) const {
    std::vector<Root> factors;
    factors.reserve(static_cast<std::size_t>(count));
    for (std::int64_t place = 0; place < count; ++place)
      factors.push_back(Root(0, sign) * root_of_unity(sign * place, length));
    return RoutineRunner({rows})(Untangle{length / 2}, {with_length(rows, count), {rows, table_of(factors, rows)}});
  }
};

Tensor run_fourier(const char* operation, Fourier call, const Tensor& tensor, const FftOptions& options) {
  const ApiScope scope(operation);
  std::vector<std::int64_t> sizes(tensor.shape().begin(), tensor.shape().end());
  if (call.given == RowForm::complex && sizes.size() == 1) call.given = RowForm::real;
  if (call.given != RowForm::real) {
    if (sizes.size() < 2 || sizes.back() != 2) {
      refuse(operation, "it takes complex numbers, with a last axis of 2, not the shape {}; rfft takes real ones",
             to_string(tensor.shape()));
    }
    sizes.pop_back();
  }
  const Along along(operation, Shape(sizes), options.axis);
  const std::int64_t length =
      options.n.value_or(call.given == RowForm::hermitian ? 2 * (along.length - 1) : along.length);
  if (length < 1 || length > kLongestTransform) {
    refuse(operation, "the shape {} gives a transform of length {}; it must be from 1 to {}", to_string(tensor.shape()),
           length, kLongestTransform);
  }
  call.length = static_cast<std::int32_t>(length);
  if (options.norm == FftNorm::ortho) call.scale = 1 / std::sqrt(call.length);
  if (options.norm == (call.sign < 0 ? FftNorm::forward : FftNorm::backward)) call.scale = 1.0 / call.length;

  *(options.axis < 0 ? sizes.end() + options.axis : sizes.begin() + options.axis) = call.result_length();
  if (call.wanted != RowForm::real) sizes.push_back(2);
  const Shape result(sizes);
  const Shape rows = call.given == RowForm::real ? Shape{along.outer, along.length, along.inner}
                                                 : Shape{along.outer, along.length, along.inner, 2};
  const std::string key =
      fmt::format("{} {} {}", operation, length, call.scale) + (call.given == RowForm::real ? " of reals" : "");
  const auto stages = [call](std::span<const Argument> given) {
    return call.of(*detail::Access::tensor_in(given.front()));
  };
  const std::size_t kept_bytes = table_size(length) * size_of(tensor.dtype() == DType::f64 ? DType::f64 : DType::f32);
  return reshape(as_pipeline(key, {reshape(tensor, rows)}, stages, kept_bytes), result);
}

}  // namespace
}  // namespace core::ops

Tensor fft(const Tensor& signal, const FftOptions& options) {
  using enum core::ops::RowForm;
  return core::ops::run_fourier("fft", {complex, complex, -1}, signal, options);
}

Tensor ifft(const Tensor& spectrum, const FftOptions& options) {
  using enum core::ops::RowForm;
  return core::ops::run_fourier("ifft", {complex, complex, 1}, spectrum, options);
}

Tensor rfft(const Tensor& signal, const FftOptions& options) {
  using enum core::ops::RowForm;
  return core::ops::run_fourier("rfft", {real, hermitian, -1}, signal, options);
}

Tensor irfft(const Tensor& spectrum, const FftOptions& options) {
  using enum core::ops::RowForm;
  return core::ops::run_fourier("irfft", {hermitian, real, 1}, spectrum, options);
}

}  // namespace polykern
