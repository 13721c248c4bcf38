#include "core/ops/fourier/transform.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "core/ops/common/shapes.hpp"
#include "core/ops/fourier/complex_rows.hpp"

namespace polykern::core::ops {
namespace {

/// A pass costs a cell as many products as its radix. Beyond this, Bluestein's longer transforms cost less.
constexpr std::int32_t kLargestRadix = 31;
/// Two levels of radix 2 in one pass cost a third product, and save a trip through memory.
constexpr std::int32_t kMostJoined = 4;

/// One of Stockham's passes, which need no reordering. The row holds transforms of `span` numbers one after another,
/// and the pass joins them into ones of `joined` numbers, `radix` at a time, on one level or more. The table has the
/// roots of unity of each level's length in turn, and those of the last end at `roots_end`.
struct Butterfly {
  /// As a member, it stays compiled in when a program uses many lengths.
  std::int32_t length;
  std::int32_t radix;
  std::int32_t span;
  std::int32_t joined;
  std::int32_t roots_end;

  void operator()(KernelWriter& writer) const {
    const Term place = writer.cell(1);
    const Term first = (place / joined * span) + (place % span);
    emit_complex(writer, sum(writer, first, 0, length / (joined / span)));
  }

  /// Of the numbers that lie `stride` apart from `first + offset` on.
  ComplexTerm sum(KernelWriter& writer, Term first, std::int32_t offset, std::int32_t stride) const {
    if (joined == span) return read_complex(writer, first + offset, true);
    const Butterfly below{length, radix, span, joined / radix, roots_end - joined};
    const Term frequency = writer.cell(1) % joined;
    ComplexTerm total = below.sum(writer, first, offset, stride * radix);
    Term turns = frequency;
    for (std::int32_t part = 1; part < radix; ++part, turns = (turns + frequency) % joined) {
      const ComplexTerm term = below.sum(writer, first, offset + (part * stride), stride * radix);
      total = add_product(total, term, read_table(writer, turns + below.roots_end, true));
    }
    return total;
  }
};

/// Multiplies each number by the table's. Both are 0 beyond their ends.
struct Twist {
  void operator()(KernelWriter& writer) const {
    const ComplexTerm number = read_complex(writer, writer.cell(1));
    const ComplexTerm factor = read_table(writer, writer.cell(1));
    emit_complex(
        writer, {(number.re * factor.re) - (number.im * factor.im), (number.re * factor.im) + (number.im * factor.re)});
  }
};

Tensor twisted(const Tensor& rows, const Tensor& table, std::int64_t length) {
  return RoutineRunner({rows})(Twist{}, {with_length(rows, length), {rows, table}});
}

/// Nothing if a prime factor is too large.
std::optional<std::vector<std::int32_t>> radices_of(std::int64_t length) {
  std::vector<std::int32_t> radices;
  for (std::int32_t radix = 2; radix <= kLargestRadix; ++radix) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  }
  return length == 1 ? std::optional(radices) : std::nullopt;
}

Tensor by_passes(Tensor rows, const std::vector<std::int32_t>& radices, int sign) {
  const auto length = static_cast<std::int32_t>(rows.shape()[1]);
  std::vector<Butterfly> passes;
  std::vector<Root> roots;
  for (std::int32_t span = 1; const std::int32_t radix : radices) {
    const std::int32_t joined = span * radix;
    const bool shares = !passes.empty() && passes.back().radix == radix && joined / passes.back().span <= kMostJoined;
    if (!shares) passes.push_back({length, radix, span, 0, 0});
    for (std::int64_t turns = 0; turns < joined; ++turns) roots.push_back(root_of_unity(sign * turns, joined));
    passes.back().joined = span = joined;
    passes.back().roots_end = static_cast<std::int32_t>(roots.size());
  }
  const Tensor table = table_of(roots, rows);
  for (const Butterfly& pass : passes) rows = RoutineRunner({rows})(pass, {with_length(rows, length), {rows, table}});
  return rows;
}

/// The forward transform on the host, for a length that is a power of two.
std::vector<Root> spectrum_of(std::vector<Root> row) {
  const std::size_t half = row.size() / 2;
  std::vector<Root> next(row.size());
  for (std::size_t span = 1; span <= half; span *= 2, row.swap(next)) {
    for (std::size_t frequency = 0; frequency < span; ++frequency) {
      const Root root = root_of_unity(-static_cast<std::int64_t>(frequency), static_cast<std::int64_t>(2 * span));
      for (std::size_t from = frequency; from < half; from += span) {
        const Root turned = root * row[from + half];
        next[(2 * from) - frequency] = row[from] + turned;
        next[(2 * from) - frequency + span] = row[from] - turned;
      }
    }
  }
  return row;
}

std::size_t padded_length(std::int64_t length) { return std::bit_ceil(static_cast<std::size_t>((2 * length) - 1)); }

/// Bluestein's way: 2 j k is j^2 + k^2 - (k - j)^2, so the transform is a convolution between two chirps. That can be
/// done with transforms of any length that is long enough.
Tensor by_convolution(const Tensor& rows, int sign) {
  const std::int64_t length = rows.shape()[1];
  const std::size_t padded = padded_length(length);
  std::vector<Root> chirp;
  std::vector<Root> filter(padded);
  for (std::int64_t place = 0; place < length; ++place) {
    const auto at = static_cast<std::size_t>(place);
    chirp.push_back(root_of_unity(sign * place * place, 2 * length));
    filter[at] = filter[(padded - at) % padded] = std::conj(chirp.back()) / static_cast<double>(padded);
  }
  const Tensor chirps = table_of(chirp, rows);
  const Tensor spectrum = transform_rows(twisted(rows, chirps, std::ssize(filter)), -1);
  const Tensor filtered = twisted(spectrum, table_of(spectrum_of(filter), rows), std::ssize(filter));
  return twisted(transform_rows(filtered, 1), chirps, length);
}

}  // namespace

Tensor transform_rows(const Tensor& rows, int sign) {
  const std::optional<std::vector<std::int32_t>> radices = radices_of(rows.shape()[1]);
  return radices ? by_passes(rows, *radices, sign) : by_convolution(rows, sign);
}

std::size_t table_size(std::int64_t length) {
  return radices_of(length) ? 4 * static_cast<std::size_t>(length) : 11 * padded_length(length);
}

}  // namespace polykern::core::ops
