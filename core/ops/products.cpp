// Products of matrices and vectors. All are one plain kernel, which the schedulers tile.
#include <polykern/operations/elementwise.hpp>
#include <polykern/operations/layout.hpp>
#include <polykern/operations/linear.hpp>
#include <polykern/operations/reductions.hpp>

#include <algorithm>
#include <array>

#include "core/access.hpp"
#include "core/device/candidates.hpp"
#include "core/graph/recorder.hpp"
#include "core/ops/common/as_pipeline.hpp"
#include "core/ops/common/operands.hpp"
#include "core/ops/common/promotion.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/ops/formulas.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// A driver that cuts loops short still finishes this many iterations.
constexpr std::int32_t kShortLoop = 4096;

/// How a factor's last axes lie, where k is summed over and i is an axis of the result. Any before them are batches.
enum class Factor : std::uint8_t {
  vector,   ///< [k]
  rows,     ///< [i, k]
  columns,  ///< [k, i]
};

constexpr std::size_t own_axes(Factor factor) { return factor == Factor::vector ? 1 : 2; }
constexpr std::size_t depth_axis(Factor factor, std::size_t rank) { return rank - (factor == Factor::columns ? 2 : 1); }

/// The plain product of a and b, and then alpha, beta and c if they are given.
struct Product {
  std::array<Factor, 2> factors;
  std::array<std::uint8_t, 2> repeats;  ///< What `repeats_of` gives for each factor's batches.
  std::uint8_t rank;                    ///< Of the cells.
  ResultArithmetic arithmetic;
  /// Each place on the first axis has a cell for each part of the sum.
  bool in_parts = false;

  /// `batch` is the cell's place without the axes that the factors give, and `own` the one that this factor gives.
  Term element(KernelWriter& writer, std::size_t operand, const Terms& batch, Term own, Term k) const {
    const Factor factor = factors.at(operand);
    Terms indices =
        writer.repeating(std::span(batch).last(writer.rank(operand) - own_axes(factor)), repeats.at(operand));
    if (factor == Factor::rows) indices.push_back(own);
    indices.push_back(k);
    if (factor == Factor::columns) indices.push_back(own);
    return writer.read(operand, indices, true);
  }

  void operator()(KernelWriter& writer) const {
    const auto tracked = [&](Term x) { return CheckedTerm::of(x, arithmetic.result); };
    const Term depth = writer.length(0, depth_axis(factors[0], writer.rank(0)));
    Terms batch = writer.indices(rank);
    Term begin = writer.whole(0);
    if (in_parts) {
      const Term parts = ((depth - 1) / kShortLoop) + 1;
      begin = (batch.front() % parts) * kShortLoop;
      batch.front() = batch.front() / parts;
    }
    std::array<Term, 2> own{};
    for (const std::size_t operand : {1U, 0U}) {
      if (factors.at(operand) == Factor::vector) continue;
      own.at(operand) = batch.back();
      batch.pop_back();
    }
    const CheckedTerm zero = tracked(writer.whole(0));
    const SlotVariable value(zero.value);
    const SlotVariable estimate(zero.estimate);
    const SlotVariable size(zero.size);
    const auto sum = [&] { return CheckedTerm{value.get(), estimate.get(), size.get()}; };
    writer.for_(begin, in_parts ? begin + lesser(depth - begin, kShortLoop) : depth, [&](Term k) {
      const CheckedTerm a = tracked(element(writer, 0, batch, own[0], k));
      const CheckedTerm b = tracked(element(writer, 1, batch, own[1], k));
      const CheckedTerm next = sum() + (a * b);
      value.set(next.value);
      if (!arithmetic.checked) return;
      estimate.set(next.estimate);
      size.set(next.size);
    });
    const auto given = [&](std::size_t argument) { return tracked(writer.broadcast(argument, own)); };
    const CheckedTerm scaled = writer.arguments() > 2 ? given(2) * sum() : sum();
    const CheckedTerm result = writer.arguments() > 3 ? scaled + (given(3) * given(4)) : scaled;
    result.emit(writer, arithmetic, depth.to(Type::f32) + 8);
  }
};

/// Two factors whose shapes fit.
class Multiplication {
 public:
  Multiplication(std::string_view operation, const Tensor& a, const Tensor& b, std::array<Factor, 2> factors)
      : operation_(operation), a_(a), b_(b), factors_(factors) {
    const std::array<std::span<const std::int64_t>, 2> sizes{a.shape(), b.shape()};
    if (sizes[0].empty() || sizes[1].empty()) refuse_shapes("a factor needs an axis");
    depth_ = sizes[0][depth_axis(factors[0], sizes[0].size())];
    if (const std::int64_t other = sizes[1][depth_axis(factors[1], sizes[1].size())]; other != depth_)
      refuse_shapes(fmt::format("one has {} terms for each sum, and the other {}", depth_, other));

    const auto batch = [&](std::size_t operand) {
      return Shape(sizes.at(operand).first(sizes.at(operand).size() - own_axes(factors.at(operand))));
    };
    try {
      shape_ = broadcast(operation, batch(0), batch(1));
    } catch (const InvalidError&) {
      refuse_shapes("their batches cannot be broadcast together");
    }
    repeats_ = {repeats_of(batch(0), shape_), repeats_of(batch(1), shape_)};
    std::array<std::int64_t, Shape::kMaxRank> all{};
    auto* end = std::ranges::copy(shape_, all.begin()).out;
    for (std::size_t operand = 0; operand < 2; ++operand) {
      if (factors.at(operand) != Factor::vector)
        *end++ = sizes.at(operand).last(2)[factors.at(operand) == Factor::rows ? 0 : 1];
    }
    shape_ = Shape(std::span(all.begin(), end));
  }

  /// `scales` are none, alpha, or alpha, beta and c. Whole operands give a type that holds `least` too.
  [[nodiscard]] Tensor run(const std::vector<Argument>& scales, double least = 0) const {
    std::vector<Argument> arguments{a_, b_};
    arguments.insert(arguments.end(), scales.begin(), scales.end());
    arguments = fitted(operation_, std::move(arguments), 2, shape_);
    const auto scale = [&](std::size_t index, int absent) {
      return index < scales.size() ? arguments[2 + index] : Argument(absent);
    };
    double most = whole_size(a_) * whole_size(b_) * static_cast<double>(std::max<std::int64_t>(depth_, 1));
    if (!scales.empty()) most *= whole_size(arguments[2]);
    if (scales.size() > 1) most += whole_size(arguments[3]) * whole_size(arguments[4]);
    Product routine{factors_, repeats_, static_cast<std::uint8_t>(shape_.rank()), {arguments, std::max(most, least)}};

    const RoutineRunner runner(arguments);
    const auto run_on = [&](const Shape& cells, std::vector<Argument> given) {
      return checked_result(operation_, runner.all(routine, routine.arithmetic.call(cells, std::move(given))));
    };
    // A pipeline meets a decline only when it is replayed, and so cannot try both ways.
    if (depth_ <= kShortLoop || Recorder::current() == nullptr || runner.shares_loops()) {
      try {
        return run_on(shape_, arguments);
      } catch (const DeclinedError& error) {
        if (depth_ <= kShortLoop || !worth_retrying(error)) throw;
      }
    }
    const Shape outer = shape_.rank() > 0 ? shape_ : Shape{1};
    std::vector<std::int64_t> cells(outer.begin(), outer.end());
    const Shape parts{cells.front(), pieces(depth_, kShortLoop), product(shape_, 1, shape_.rank())};
    cells.front() *= parts[1];
    routine.rank = static_cast<std::uint8_t>(cells.size());
    routine.in_parts = true;
    const Tensor sums = reshape(sum(reshape(run_on(Shape(cells), {a_, b_}), parts), 1), shape_);
    return blend(operation_, routine.arithmetic, {sums, scale(0, 1), scale(1, 0), scale(2, 0)});
  }

  /// As `matmul` and `dot` give it.
  [[nodiscard]] Tensor in_numpy_types() const {
    // No scheduler reorders a sum in f64, so one long one would keep a single core or invocation busy.
    const std::array<Argument, 2> operands{a_, b_};
    if (factors_ == std::array{Factor::vector, Factor::vector} && depth_ > kShortLoop &&
        real_for(operands) == Element::f64) {
      return as_pipeline("dot", {a_, b_}, [](std::span<const Argument> x) { return sum(multiply(x[0], x[1]), -1); });
    }
    const Tensor result = run({}, kMaxWholeInFloat + 1);
    return a_.dtype() == DType::boolean && b_.dtype() == DType::boolean ? not_equal(result, 0) : result;
  }

 private:
  [[noreturn]] void refuse_shapes(std::string_view why) const {
    refuse(operation_, "the shapes {} and {} cannot be multiplied: {}", to_string(a_.shape()), to_string(b_.shape()),
           why);
  }

  std::string_view operation_;
  const Tensor& a_;
  const Tensor& b_;
  std::array<Factor, 2> factors_;
  std::array<std::uint8_t, 2> repeats_{};
  std::int64_t depth_ = 0;
  Shape shape_;
};

Tensor scaled_product(const Tensor& a, const Tensor& b, const GemmOptions& options,
                      const std::vector<Argument>& scales) {
  const auto described = [](const Tensor& matrix, bool transposed) {
    return to_string(matrix.shape()) + (transposed ? " transposed" : "");
  };
  const std::array factors{options.transpose_a ? Factor::columns : Factor::rows,
                           options.transpose_b ? Factor::rows : Factor::columns};
  if (a.shape().rank() != 2 || b.shape().rank() != 2 ||
      a.shape()[depth_axis(factors[0], 2)] != b.shape()[depth_axis(factors[1], 2)]) {
    refuse("gemm", "the shapes {} and {} are not matrices that can be multiplied", described(a, options.transpose_a),
           described(b, options.transpose_b));
  }
  return Multiplication("gemm", a, b, factors).run(scales);
}

}  // namespace
}  // namespace core::ops

Tensor matmul(const Tensor& a, const Tensor& b) {
  const core::ApiScope scope;
  using namespace core::ops;
  const std::array factors{a.shape().rank() > 1 ? Factor::rows : Factor::vector,
                           b.shape().rank() > 1 ? Factor::columns : Factor::vector};
  return Multiplication("matmul", a, b, factors).in_numpy_types();
}

Tensor dot(const Tensor& a, const Tensor& b) {
  const core::ApiScope scope;
  using namespace core::ops;
  return Multiplication("dot", a, b, {Factor::vector, Factor::vector}).in_numpy_types();
}

Tensor gemm(const Argument& alpha, const Tensor& a, const Tensor& b, const GemmOptions& options) {
  const core::ApiScope scope;
  return core::ops::scaled_product(a, b, options, {alpha});
}

Tensor gemm(const Argument& alpha, const Tensor& a, const Tensor& b, const Argument& beta, const Argument& c,
            const GemmOptions& options) {
  const core::ApiScope scope;
  return core::ops::scaled_product(a, b, options, {alpha, beta, c});
}

}  // namespace polykern
