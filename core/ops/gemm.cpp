// The matrix product.
#include <polykern/operations/linear.hpp>
#include <polykern/operations/reductions.hpp>

#include <algorithm>

#include "core/device/candidates.hpp"
#include "core/ops/common/operands.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/ops/formulas.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// A driver that cuts loops short still finishes this many iterations.
constexpr std::int32_t kShortLoop = 4096;

/// The plain product of a and b, and then alpha, beta and c if they are given. With only a and b, each z takes a part.
struct Product {
  bool transpose_a;
  bool transpose_b;
  ResultArithmetic arithmetic;

  void operator()(KernelWriter& writer) const {
    const auto tracked = [&](Term x) { return CheckedTerm::of(x, arithmetic.result); };
    const Term row = writer.cell(1);
    const Term column = writer.cell(0);
    const Term depth = writer.length(0, transpose_a ? 0 : 1);
    const bool in_parts = writer.arguments() == 2;
    const Term begin = in_parts ? writer.cell(2) * kShortLoop : writer.whole(0);
    const CheckedTerm zero = tracked(writer.whole(0));
    const SlotVariable value(zero.value);
    const SlotVariable estimate(zero.estimate);
    const SlotVariable size(zero.size);
    const auto sum = [&] { return CheckedTerm{value.get(), estimate.get(), size.get()}; };
    writer.for_(begin, in_parts ? begin + lesser(depth - begin, kShortLoop) : depth, [&](Term k) {
      const CheckedTerm a = tracked(writer.read(0, transpose_a ? Terms{k, row} : Terms{row, k}, true));
      const CheckedTerm b = tracked(writer.read(1, transpose_b ? Terms{column, k} : Terms{k, column}, true));
      const CheckedTerm next = sum() + (a * b);
      value.set(next.value);
      if (!arithmetic.checked) return;
      estimate.set(next.estimate);
      size.set(next.size);
    });
    const auto given = [&](std::size_t argument) { return tracked(writer.broadcast(argument, Terms{row, column})); };
    const CheckedTerm scaled = in_parts ? sum() : given(2) * sum();
    const CheckedTerm result = writer.arguments() > 3 ? scaled + (given(3) * given(4)) : scaled;
    result.emit(writer, arithmetic, depth.to(Type::f32) + 8);
  }
};

Tensor multiply(const Tensor& a, const Tensor& b, const GemmOptions& options, const std::vector<Argument>& factors) {
  const auto described = [](const Tensor& matrix, bool transposed) {
    return to_string(matrix.shape()) + (transposed ? " transposed" : "");
  };
  const std::size_t a_depth = options.transpose_a ? 0 : 1;
  const std::size_t b_depth = options.transpose_b ? 1 : 0;
  if (a.shape().rank() != 2 || b.shape().rank() != 2 || a.shape()[a_depth] != b.shape()[b_depth]) {
    refuse("gemm", "the shapes {} and {} are not matrices that can be multiplied", described(a, options.transpose_a),
           described(b, options.transpose_b));
  }
  const std::int64_t depth = a.shape()[a_depth];
  const Shape shape{a.shape()[1 - a_depth], b.shape()[1 - b_depth]};
  std::vector<Argument> arguments{a, b};
  arguments.insert(arguments.end(), factors.begin(), factors.end());
  arguments = fitted("gemm", std::move(arguments), 2, shape);
  const bool adds = factors.size() > 1;
  const double most = (whole_size(arguments[2]) * whole_size(a) * whole_size(b) *
                       static_cast<double>(std::max<std::int64_t>(depth, 1))) +
                      (adds ? whole_size(arguments[3]) * whole_size(arguments[4]) : 0);
  const Product product{options.transpose_a, options.transpose_b, {arguments, most}};

  const RoutineRunner run(arguments);
  const auto run_on = [&](const Shape& cells, const std::vector<Argument>& given) {
    return checked_result("gemm", run.all(product, product.arithmetic.call(cells, given)));
  };
  try {
    return run_on(shape, arguments);
  } catch (const DeclinedError& error) {
    if (depth <= kShortLoop || !worth_retrying(error)) throw;
  }
  const Tensor parts = run_on({pieces(depth, kShortLoop), shape[0], shape[1]}, {a, b});
  return blend("gemm", product.arithmetic,
               {sum(parts, 0), arguments[2], adds ? arguments[3] : 0, adds ? arguments[4] : 0});
}

}  // namespace
}  // namespace core::ops

Tensor gemm(const Argument& alpha, const Tensor& a, const Tensor& b, const GemmOptions& options) {
  const core::ApiScope scope;
  return core::ops::multiply(a, b, options, {alpha});
}

Tensor gemm(const Argument& alpha, const Tensor& a, const Tensor& b, const Argument& beta, const Argument& c,
            const GemmOptions& options) {
  const core::ApiScope scope;
  return core::ops::multiply(a, b, options, {alpha, beta, c});
}

}  // namespace polykern
