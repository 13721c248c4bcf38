// The small matrices of a kernel in C++. They are row-major, as tensors are, where those of GLSL are column-major.
#pragma once

#include <polykern/lambda/vec.hpp>

#include <utility>

namespace polykern {

template <detail::Primitive T, std::size_t Rows, std::size_t Columns = Rows>
class Mat;

namespace detail {

template <typename T, std::size_t Rows, std::size_t Columns>
inline constexpr std::ptrdiff_t kLength<Mat<T, Rows, Columns>> = Rows;

/// A `Mat`, or a variable of one.
template <typename A>
concept Matrix = Shaped<A> && (A::kRank == 2);

/// The matrix that has `element(row, column)` in each place.
template <typename M, typename Element>
M matrix_of(const Element& element) {
  M matrix;
  for (std::size_t place = 0; place < M::kCount; ++place) {
    const Value<typename M::ComponentType> value(element(place / M::kColumns, place % M::kColumns));
    matrix.flat(place).leaf().hold(value.handle());
  }
  return matrix;
}

/// The determinant of the rows and columns whose bits are set, by Laplace's expansion along the first of the rows. The
/// terms of the columns before `from` are left out.
template <Matrix A>
Value<Common<A, A>> subdeterminant(const A& matrix, unsigned rows, unsigned columns, unsigned from = 0) {
  if (rows == 0) return 1;
  unsigned row = 0;
  while ((rows >> row & 1U) == 0) ++row;
  while ((columns >> from & 1U) == 0) ++from;
  const auto term = matrix[row][from] * subdeterminant(matrix, rows ^ 1U << row, columns ^ 1U << from);
  return columns >> from == 1 ? term : term - subdeterminant(matrix, rows, columns, from + 1);
}

namespace bases {

template <typename Row, typename Places>
class RowsOf;

/// Its constructor is no template, so that each row can be given in braces.
template <typename Row, std::size_t... Place>
class RowsOf<Row, std::index_sequence<Place...>> {
 public:
  RowsOf() = default;
  RowsOf(const std::enable_if_t<Place == Place, Row>&... rows) : rows_{rows...} {}  // NOLINT(misc-redundant-expression)

 protected:
  std::array<Row, sizeof...(Place)> rows_;
};

}  // namespace bases

}  // namespace detail

/// A matrix of values: `m[row][column]`. With a `Mat` or a `Vec`, `*` is the product of linear algebra. All else
/// applies to each component. Like a `Value` it never changes, and a `Var<Mat3>` does.
template <detail::Primitive T, std::size_t Rows, std::size_t Columns>
class Mat : public detail::bases::RowsOf<Vec<T, Columns>, std::make_index_sequence<Rows>>,
            public detail::bases::Unchanging {
 public:
  using ComponentType = T;
  template <typename U>
  using With = Mat<U, Rows, Columns>;
  static constexpr std::size_t kRank = 2;
  static constexpr std::size_t kRows = Rows;
  static constexpr std::size_t kColumns = Columns;
  static constexpr std::size_t kCount = Rows * Columns;

  /// Zeros.
  Mat() = default;
  /// From its rows, as in `Mat2{{1, 2}, {3, 4}}`.
  using detail::bases::RowsOf<Vec<T, Columns>, std::make_index_sequence<Rows>>::RowsOf;
  /// From all its elements, row after row.
  template <detail::Operand... As>
    requires(sizeof...(As) == kCount && kCount > 1)
  explicit((detail::kNarrows<detail::TypeOf<As>, T> || ...)) Mat(const As&... elements) {
    std::size_t place = 0;
    (flat(place++).leaf().hold(Value<T>(elements).handle()), ...);
  }
  /// This number on the diagonal, and zeros elsewhere.
  template <detail::Operand A>
  explicit Mat(const A& diagonal)
      : Mat(detail::matrix_of<Mat>(
            [&](std::size_t row, std::size_t column) { return row == column ? Value<T>(diagonal) : Value<T>(); })) {}
  /// From a matrix of another type, or the top left corner of a larger one.
  template <typename U, std::size_t R, std::size_t C>
    requires(R >= Rows && C >= Columns)
  explicit(R * C > kCount || detail::kNarrows<U, T>) Mat(const Mat<U, R, C>& other)
      : Mat(detail::matrix_of<Mat>([&](std::size_t row, std::size_t column) { return other[row][column]; })) {}
  /// From a block of an argument, an `Array` or a container. A block of another shape is an `InvalidError`.
  template <detail::Indexed R>
    requires detail::ScalarRow<detail::PartOf<R>>
  explicit Mat(const R& block, std::source_location where = std::source_location::current())
      : Mat(load<Mat>(block, where)) {}

  /// Ones on the diagonal.
  [[nodiscard]] static Mat identity() { return Mat(1); }

  /// A row. A host index that is out of range is an `InvalidError`, and a traced one gives zeros.
  const Vec<T, Columns>& operator[](std::integral auto row) const {
    return this->rows_[detail::trace::checked_index(static_cast<std::int64_t>(row), Rows)];
  }
  Vec<T, Columns> operator[](const detail::Traced auto& row) const { return detail::part_at(*this, row); }
  /// The number of rows.
  static constexpr std::size_t size() { return Rows; }
  /// The element at this place in row-major order.
  [[nodiscard]] const Value<T>& flat(std::size_t place) const { return (*this)[place / Columns][place % Columns]; }
};

/// The square matrices of GLSL.
using Mat2 = Mat<float, 2>;
using Mat3 = Mat<float, 3>;
using Mat4 = Mat<float, 4>;
using DMat2 = Mat<double, 2>;
using DMat3 = Mat<double, 3>;
using DMat4 = Mat<double, 4>;

/// The rows as columns.
template <detail::Matrix A>
auto transpose(const A& matrix) {
  return detail::matrix_of<Mat<detail::TypeOf<A>, A::kColumns, A::kRows>>(
      [&](std::size_t row, std::size_t column) { return matrix[column][row]; });
}

/// The matrix of all products a[row] * b[column].
template <detail::Vector A, detail::Vector B = A>
auto outer(const A& a, const B& b) {
  return detail::matrix_of<Mat<detail::Common<A, B>, A::kCount, B::kCount>>(
      [&](std::size_t row, std::size_t column) { return a[row] * b[column]; });
}

/// The product of two matrices, or of a matrix and a vector. That is a column on the right, and a row on the left.
template <typename A, typename B>
  requires detail::MatrixFactors<A, B>
auto matmul(const A& a, const B& b) {
  using T = detail::Common<A, B>;
  if constexpr (detail::Vector<A>) {
    return polykern::matmul(Mat<detail::TypeOf<A>, 1, A::kCount>(a), b)[0];
  } else if constexpr (detail::Vector<B>) {
    return polykern::matmul(b, polykern::transpose(a));
  } else {
    static_assert(A::kColumns == B::kRows, "the left factor must have as many columns as the right one has rows");
    const auto columns = polykern::transpose(b);
    return detail::matrix_of<Mat<T, A::kRows, B::kColumns>>(
        [&](std::size_t row, std::size_t column) { return polykern::dot(a[row], columns[column]); });
  }
}
template <typename A, typename B>
  requires detail::MatrixFactors<A, B>
auto operator*(const A& a, const B& b) {
  return polykern::matmul(a, b);
}

/// Of a square matrix of up to four rows.
template <detail::Matrix A>
auto determinant(const A& matrix) {
  static_assert(A::kRows == A::kColumns && A::kRows <= 4, "determinant and inverse take a square Mat of up to 4 rows");
  constexpr unsigned kAll = (1U << A::kRows) - 1;
  return detail::subdeterminant(matrix, kAll, kAll);
}

/// Of a square matrix of up to four rows, from its cofactors. A singular one gives infinities or NaN.
template <detail::Matrix A>
auto inverse(const A& matrix) {
  using Real = detail::Like<detail::Real<A>, A>;
  constexpr unsigned kAll = (1U << A::kRows) - 1;
  const Real& real = matrix;
  const Real adjugate = detail::matrix_of<Real>([&](std::size_t row, std::size_t column) {
    const auto cofactor = detail::subdeterminant(real, kAll ^ 1U << column, kAll ^ 1U << row);
    return (row + column) % 2 == 0 ? cofactor : -cofactor;
  });
  return adjugate / polykern::determinant(real);
}

}  // namespace polykern
