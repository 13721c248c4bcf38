// An iteration counts each tile's digits, adds up the counts digit by digit, and moves each element to its place.
#include "core/ops/radix_sort.hpp"

#include "core/ops/common/shapes.hpp"
#include "core/ops/common/work_group.hpp"
#include "core/ops/scan.hpp"

namespace polykern::core::ops {
namespace {

// The places of an iteration's arguments. Counting takes the first two, and the first iteration has no indices yet.
constexpr std::size_t kKeys = 0;
constexpr std::size_t kShift = 1;
constexpr std::size_t kStarts = 2;
constexpr std::size_t kIndices = 3;

/// An integer whose bits, taken as unsigned, are in the order of the elements.
Term key_of(Term value, Element element) {
  const Type type = size_of(element) == 8 ? Type::i64 : Type::i32;
  const auto bits = [&](std::int64_t pattern) {
    return value.with(value.builder->constant(ir::Constant::of_integer(type, pattern)));
  };
  if (!is_float(value.type())) return value.to(type) - bits(is_unsigned(element) ? 0 : bounds_of(element).low);
  const ir::Bounds all = bounds_of(type);
  const Term own = value.reinterpreted(type);
  const Term magnitude = own & bits(all.high);
  const Term infinity = value.like(std::numeric_limits<double>::infinity()).reinterpreted(type);
  return select(magnitude > infinity, bits(-1), select(own < 0, -magnitude, magnitude) + bits(all.low));
}

/// What one group of an iteration works on. The counts are laid out by digit, and within that by tile.
struct SortTile {
  SortTile(KernelWriter& kernel, std::int32_t invocations, std::int32_t most, std::int32_t radix, bool counts,
           SortResult wanted)
      : writer(kernel),
        digits(radix),
        group(writer, invocations, counts ? digits : most, outputs(counts, wanted)),
        begin(group.tile() * most),
        count(lesser(writer.length(kKeys, 1) - begin, most)),
        tiles(((writer.length(kKeys, 1) - 1) / most) + 1) {}

  [[nodiscard]] std::vector<Element> outputs(bool counts, SortResult wanted) const {
    if (counts) return {Element::i32};
    if (wanted == SortResult::elements) return {writer.element(kKeys)};
    return {writer.element(kKeys), Element::i32};
  }

  [[nodiscard]] Term element(Term place, bool in_range = true) const {
    return writer.read(kKeys, {group.row(), begin + place}, in_range);
  }
  [[nodiscard]] Term digit(Term value) const {
    const Term key = key_of(value, writer.element(kKeys));
    return (key >> writer.number(kShift).to(key.type())).to(Type::i32) & (digits - 1);
  }
  [[nodiscard]] Term column(Term digit) const { return (digit * tiles) + group.tile(); }
  /// Where this tile's first element with the digit goes.
  [[nodiscard]] Term start(Term digit) const { return writer.read(kStarts, {group.row(), column(digit)}, true); }

  void move(Term place, Term value, Term target) const {
    group.put(0, target, value);
    if (writer.builder().outline().outputs.size() == 1) return;
    const Term from = begin + place;
    group.put(1, target, writer.arguments() > kIndices ? writer.read(kIndices, {group.row(), from}, true) : from);
  }

  KernelWriter& writer;
  std::int32_t digits;
  WorkGroup group;
  Term begin;
  Term count;
  Term tiles;
};

/// A core goes through its tile in order, with a counter for each digit.
struct SerialDigitSort {
  static constexpr std::int32_t kBits = 8;
  static constexpr std::int32_t kTile = 1 << 16;

  bool counts;
  SortResult wanted;

  void operator()(KernelWriter& writer) const {
    const SortTile tile(writer, 1, kTile, 1 << kBits, counts, wanted);
    const SlotArray next(writer.builder(), {Type::i32, 1U << kBits});
    const auto for_digits = [&](const auto& body) { writer.for_(writer.whole(0), writer.whole(tile.digits), body); };
    if (!counts) for_digits([&](Term digit) { next.set(digit, tile.start(digit)); });
    writer.for_(writer.whole(0), tile.count, [&](Term place) {
      const Term value = tile.element(place);
      const Term digit = tile.digit(value);
      const Term target = next.get(digit);
      next.set(digit, target + 1);
      if (!counts) tile.move(place, value, target);
    });
    if (counts) for_digits([&](Term digit) { tile.group.put(0, tile.column(digit), next.get(digit)); });
  }
};

/// Each invocation counts a run of neighbours, in 16-bit counters of its own: digits d and d + 8 share a word. Their
/// running sum, by digit and then by invocation, ranks the tile's elements. These then leave in the order of their
/// ranks, so that neighbouring invocations write to neighbouring places.
struct GroupDigitSort {
  static constexpr std::int32_t kBits = 4;
  static constexpr std::int32_t kWords = 8;
  static constexpr std::int32_t kRun = 16;
  static constexpr std::int32_t kTile = kGpuInvocations * kRun;

  bool counts;
  SortResult wanted;

  /// A digit's counter, of one invocation.
  struct Counter {
    Counter(Term digit, Term invocation)
        : word(((digit & (kWords - 1)) * kGpuInvocations) + invocation), shift((digit & kWords) * 2) {}
    [[nodiscard]] Term in(Term bits) const { return (bits >> shift) & 0xFFFF; }

    Term word;
    Term shift;
  };

  void operator()(KernelWriter& writer) const {
    SortTile tile(writer, kGpuInvocations, kTile, 1 << kBits, counts, wanted);
    const Term me = tile.group.invocation();
    const SlotArray counters = tile.group.shared(Type::i32, kWords * kGpuInvocations);
    for (std::int32_t word = 0; word < kWords; ++word) counters.set(me + (word * kGpuInvocations), writer.whole(0));

    std::vector<Counter> mine;
    Terms earlier;
    for (std::int32_t step = 0; step < kRun; ++step) {
      // Only moving needs the order. What lies past the end has the last digit, and so ranks last.
      const Term place =
          counts ? (((writer.whole(step >> 2) * kGpuInvocations) + me) * 4) + (step % 4) : (me * kRun) + step;
      const Term digit = select(place < tile.count, tile.digit(tile.element(place, false)), tile.digits - 1);
      const Counter& counter = mine.emplace_back(digit, me);
      const Term bits = counters.get(counter.word);
      counters.set(counter.word, bits + (writer.whole(1) << counter.shift));
      earlier.push_back(counter.in(bits));
    }
    add_up(tile, counters);

    const auto first_rank = [&](Term digit) {
      const Counter counter(digit, writer.whole(0));
      return counter.in(counters.get(counter.word));
    };
    if (counts) {
      return writer.if_(me < tile.digits, [&] {
        tile.group.put(0, tile.column(me),
                       select(me + 1 < tile.digits, first_rank(me + 1), tile.count) - first_rank(me));
      });
    }
    const SlotArray order = tile.group.shared(Type::i32, kTile);
    const SlotArray offsets = tile.group.shared(Type::i32, tile.digits);
    for (std::size_t step = 0; step < mine.size(); ++step) {
      order.set(earlier[step] + mine[step].in(counters.get(mine[step].word)), (me * kRun) + static_cast<double>(step));
    }
    writer.if_(me < tile.digits, [&] { offsets.set(me, tile.start(me) - first_rank(me)); });
    tile.group.barrier();
    for (std::int32_t step = 0; step < kRun; ++step) {
      const Term rank = me + (step * kGpuInvocations);
      writer.if_(rank < tile.count, [&] {
        const Term place = order.get(rank);
        const Term value = tile.element(place);
        tile.move(place, value, offsets.get(tile.digit(value)) + rank);
      });
    }
  }

  /// Replaces the counters with their exclusive running sum. All the low halves come before the high ones.
  static void add_up(SortTile& tile, const SlotArray& counters) {
    tile.group.barrier();
    const Term first = tile.group.invocation() * kWords;
    Terms sums{tile.writer.whole(0)};
    for (std::int32_t word = 0; word < kWords; ++word) sums.push_back(sums.back() + counters.get(first + word));
    const auto [before, total] = tile.group.add_up(sums.back());
    for (std::int32_t word = 0; word < kWords; ++word) {
      counters.set(first + word, before + (total << 16) + sums[static_cast<std::size_t>(word)]);
    }
    tile.group.barrier();
  }
};

template <typename DigitSort>
Tensor sort_by(const RoutineRunner& run, const Tensor& rows, SortResult wanted) {
  const Shape& shape = rows.shape();
  const Shape counts{shape[0], pieces(shape[1], DigitSort::kTile) << DigitSort::kBits};
  std::vector<Tensor> sorted{rows};
  for (std::size_t shift = 0; shift < 8 * size_of(rows.dtype()); shift += DigitSort::kBits) {
    const Tensor counted = run(DigitSort{true, SortResult::elements}, {counts, {sorted.front(), shift}});
    RoutineCall call{
        shape, {sorted.front(), shift, scan_rows(run, counted, true)}, wanted == SortResult::indices ? 2U : 1U};
    if (sorted.size() > 1) call.arguments.emplace_back(sorted.back());
    sorted = run.all(DigitSort{false, wanted}, call);
  }
  return sorted.back();
}

}  // namespace

Tensor radix_sort(const RoutineRunner& run, const Tensor& rows, SortResult wanted) {
  return run.invocations() == 1 ? sort_by<SerialDigitSort>(run, rows, wanted)
                                : sort_by<GroupDigitSort>(run, rows, wanted);
}

}  // namespace polykern::core::ops
