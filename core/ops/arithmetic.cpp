// The matrix product, and the formulas that go element by element.
#include <polykern/operations.hpp>

#include <algorithm>
#include <cmath>
#include <span>

#include "core/access.hpp"
#include "core/definition.hpp"
#include "core/ops/runner.hpp"
#include "core/ops/shapes.hpp"

namespace polykern {
namespace core::ops {
namespace {

using detail::Access;

/// A driver that cuts loops short still finishes this many turns.
constexpr std::int32_t kShortLoop = 4096;

/// Of the tensor that gives the shape, and the further arguments in their order.
struct Formula {
  enum class Kind : std::uint8_t { affine, blend, standardize, at_least, at_most, between };

  Kind kind;
  Element result;

  void operator()(Draft& draft) const {
    const Terms indices = draft.indices_in(0);
    Terms terms{draft.read(0, indices, true).to(value_type(result))};
    while (terms.size() < draft.arguments())
      terms.push_back(draft.broadcast(terms.size(), indices).to(terms[0].type()));
    draft.emit(result, of(terms));
  }

  [[nodiscard]] Term of(const Terms& terms) const {
    switch (kind) {
      case Kind::affine: return (terms[1] * terms[0]) + terms[2];
      case Kind::blend: return (terms[1] * terms[0]) + (terms[2] * terms[3]);
      case Kind::standardize: return (terms[0] - terms[1]) / terms[2];
      case Kind::at_least: return greater(terms[0], terms[1]);
      case Kind::at_most: return lesser(terms[0], terms[1]);
      default: return lesser(greater(terms[0], terms[1]), terms[2]);
    }
  }
};

/// The plain product of a and b, and then alpha, beta and c if they are given. With only a and b, each z takes a part.
struct Product {
  bool transpose_a;
  bool transpose_b;
  Element result;

  void operator()(Draft& draft) const {
    const Type type = value_type(result);
    const Term row = draft.cell(1);
    const Term column = draft.cell(0);
    const Term depth = draft.length(0, transpose_a ? 0 : 1);
    const bool in_parts = draft.arguments() == 2;
    const Term begin = in_parts ? draft.cell(2) * kShortLoop : draft.whole(0);
    const Variable sum(draft.constant(type, 0));
    draft.for_(begin, in_parts ? begin + lesser(depth - begin, kShortLoop) : depth, [&](Term k) {
      const Term a = draft.read(0, transpose_a ? Terms{k, row} : Terms{row, k}, true).to(type);
      const Term b = draft.read(1, transpose_b ? Terms{column, k} : Terms{k, column}, true).to(type);
      sum.set(sum.get() + (a * b));
    });
    const auto given = [&](std::size_t argument) { return draft.broadcast(argument, Terms{row, column}).to(type); };
    const Term scaled = in_parts ? sum.get() : given(2) * sum.get();
    draft.emit(result, draft.arguments() > 3 ? scaled + (given(3) * given(4)) : scaled);
  }
};

Element real_for(std::span<const Argument> arguments) {
  const auto is_double = [](const Argument& any) { return tensor_in(any) && tensor_in(any)->dtype() == DType::f64; };
  return std::ranges::any_of(arguments, is_double) ? Element::f64 : Element::f32;
}

/// Checks what is to be broadcast to a shape.
void require_fit(std::string_view operation, std::span<const Argument> operands, const Shape& shape) {
  for (const Argument& operand : operands) {
    require_usable(operand, "an operand of", operation);
    if (std::holds_alternative<bool>(Access::value(operand)))
      refuse(operation, "it takes numbers and tensors, not a boolean");
    const Tensor* tensor = tensor_in(operand);
    if (tensor == nullptr) continue;
    const Shape& own = tensor->shape();
    const auto fits = [](std::int64_t size, std::int64_t wanted) { return size == 1 || size == wanted; };
    if (own.rank() > shape.rank() || !std::equal(own.begin(), own.end(), shape.end() - own.rank(), fits)) {
      refuse(operation, "the shape {} does not fit {}", to_string(own), to_string(shape));
    }
  }
}

Tensor apply(std::string_view operation, Formula formula, const std::vector<Argument>& arguments) {
  const Shape shape = tensor_in(arguments.front())->shape();
  require_fit(operation, std::span(arguments).subspan(1), shape);
  return Runner(arguments)(formula, {.cells = shape, .arguments = arguments, .numbers = value_type(formula.result)});
}

Tensor apply_to_reals(std::string_view operation, Formula::Kind kind, const std::vector<Argument>& arguments) {
  return apply(operation, {kind, real_for(arguments)}, arguments);
}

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
  const Shape shape{a.shape()[1 - a_depth], b.shape()[1 - b_depth]};
  std::vector<Argument> arguments{a, b};
  arguments.insert(arguments.end(), factors.begin(), factors.end());
  const Product product{options.transpose_a, options.transpose_b, real_for(arguments)};
  require_fit("gemm", std::span(arguments).subspan(2), shape);

  const Runner run(arguments);
  try {
    return run(product, {.cells = shape, .arguments = arguments, .numbers = value_type(product.result)});
  } catch (const DeclinedError&) {
    if (a.shape()[a_depth] <= kShortLoop) throw;
  }
  const Tensor parts = run(product, {{pieces(a.shape()[a_depth], kShortLoop), shape[0], shape[1]}, {a, b}});
  const bool adds = factors.size() > 1;
  return apply("gemm", {Formula::Kind::blend, product.result},
               {sum(parts, 0), factors[0], adds ? factors[1] : 0, adds ? factors[2] : 0});
}

/// Whether a bound leaves integers that are read as this type as they are.
bool keeps_integers(const Argument& bound, DType type) {
  if (const Tensor* tensor = tensor_in(bound)) return widened(tensor->dtype()) == type;
  return std::holds_alternative<std::int64_t>(Access::value(bound));
}

}  // namespace
}  // namespace core::ops

using core::ops::Formula;

Tensor gemm(const Argument& alpha, const Tensor& a, const Tensor& b, const GemmOptions& options) {
  return core::ops::multiply(a, b, options, {alpha});
}

Tensor gemm(const Argument& alpha, const Tensor& a, const Tensor& b, const Argument& beta, const Argument& c,
            const GemmOptions& options) {
  return core::ops::multiply(a, b, options, {alpha, beta, c});
}

Tensor axpy(const Argument& a, const Tensor& x, const Argument& y) {
  return core::ops::apply_to_reals("axpy", Formula::Kind::affine, {x, a, y});
}

Tensor affine(const Argument& a, const Tensor& x, const Argument& b) {
  return core::ops::apply_to_reals("affine", Formula::Kind::affine, {x, a, b});
}

Tensor standardize(const Tensor& x, const Argument& mean, const Argument& deviation) {
  return core::ops::apply_to_reals("standardize", Formula::Kind::standardize, {x, mean, deviation});
}

Tensor clamp(const Tensor& x, const std::optional<Argument>& low, const std::optional<Argument>& high) {
  using namespace core::ops;
  std::vector<Argument> arguments{x};
  for (const std::optional<Argument>* bound : {&low, &high}) {
    if (*bound) arguments.push_back(**bound);
  }
  if (arguments.size() == 1) refuse("clamp", "it needs a low bound, a high one or both");
  Formula::Kind kind = low ? Formula::Kind::at_least : Formula::Kind::at_most;
  if (low && high) kind = Formula::Kind::between;
  const DType wide = widened(x.dtype());
  const bool integers =
      !is_real(wide) && std::ranges::all_of(arguments, [&](const Argument& any) { return keeps_integers(any, wide); });
  return apply("clamp", {kind, integers ? element_of(wide) : real_for(arguments)}, arguments);
}

}  // namespace polykern
