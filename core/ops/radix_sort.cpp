// A round counts each tile's digits, adds up the counts digit by digit, and moves each element to its place.
#include <polykern/operations.hpp>

#include "core/ops/group.hpp"
#include "core/ops/scan.hpp"
#include "core/ops/shapes.hpp"
#include "core/ops/sort.hpp"

namespace polykern::core::ops {
namespace {

// The places of a round's arguments. Counting takes the first two, and the first round has no places yet.
constexpr std::size_t kKeys = 0;
constexpr std::size_t kShift = 1;
constexpr std::size_t kStarts = 2;
constexpr std::size_t kPlaces = 3;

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

/// What one group of a round works on. The counts are laid out by digit, and within that by tile.
struct Tile {
  Tile(Draft& written, std::int32_t invocations, std::int32_t most, std::int32_t radix, bool counts, Wanted wanted)
      : draft(written),
        digits(radix),
        group(draft, invocations, counts ? digits : most, outputs(counts, wanted)),
        begin(group.tile() * most),
        count(lesser(draft.length(kKeys, 1) - begin, most)),
        tiles(((draft.length(kKeys, 1) - 1) / most) + 1) {}

  [[nodiscard]] std::vector<Element> outputs(bool counts, Wanted wanted) const {
    if (counts) return {Element::i32};
    if (wanted == Wanted::elements) return {draft.element(kKeys)};
    return {draft.element(kKeys), Element::i32};
  }

  [[nodiscard]] Term element(Term place, bool in_range = true) const {
    return draft.read(kKeys, {group.row(), begin + place}, in_range);
  }
  [[nodiscard]] Term digit(Term value) const {
    const Term key = key_of(value, draft.element(kKeys));
    return (key >> draft.number(kShift).to(key.type())).to(Type::i32) & (digits - 1);
  }
  [[nodiscard]] Term column(Term digit) const { return (digit * tiles) + group.tile(); }
  /// Where this tile's first element with the digit goes.
  [[nodiscard]] Term start(Term digit) const { return draft.read(kStarts, {group.row(), column(digit)}, true); }

  void move(Term place, Term value, Term target) const {
    group.put(0, target, value);
    if (draft.builder().outline().outputs.size() == 1) return;
    const Term from = begin + place;
    group.put(1, target, draft.arguments() > kPlaces ? draft.read(kPlaces, {group.row(), from}, true) : from);
  }

  Draft& draft;
  std::int32_t digits;
  Group group;
  Term begin;
  Term count;
  Term tiles;
};

/// A core goes through its tile in order, with a counter for each digit.
struct OneByOne {
  static constexpr std::int32_t kBits = 8;
  static constexpr std::int32_t kTile = 1 << 16;

  bool counts;
  Wanted wanted;

  void operator()(Draft& draft) const {
    const Tile tile(draft, 1, kTile, 1 << kBits, counts, wanted);
    const Array next(draft.builder(), {Type::i32, 1U << kBits});
    const auto for_digits = [&](const auto& body) { draft.for_(draft.whole(0), draft.whole(tile.digits), body); };
    if (!counts) for_digits([&](Term digit) { next.set(digit, tile.start(digit)); });
    draft.for_(draft.whole(0), tile.count, [&](Term place) {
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
struct Together {
  static constexpr std::int32_t kBits = 4;
  static constexpr std::int32_t kWords = 8;
  static constexpr std::int32_t kRun = 16;
  static constexpr std::int32_t kTile = kGpuInvocations * kRun;

  bool counts;
  Wanted wanted;

  /// A digit's counter, of one invocation.
  struct Counter {
    Counter(Term digit, Term invocation)
        : word(((digit & (kWords - 1)) * kGpuInvocations) + invocation), shift((digit & kWords) * 2) {}
    [[nodiscard]] Term in(Term bits) const { return (bits >> shift) & 0xFFFF; }

    Term word;
    Term shift;
  };

  void operator()(Draft& draft) const {
    Tile tile(draft, kGpuInvocations, kTile, 1 << kBits, counts, wanted);
    const Term me = tile.group.invocation();
    const Array counters = tile.group.shared(Type::i32, kWords * kGpuInvocations);
    for (std::int32_t word = 0; word < kWords; ++word) counters.set(me + (word * kGpuInvocations), draft.whole(0));

    std::vector<Counter> mine;
    Terms earlier;
    for (std::int32_t step = 0; step < kRun; ++step) {
      // Only moving needs the order. What lies past the end has the last digit, and so ranks last.
      const Term place =
          counts ? (((draft.whole(step >> 2) * kGpuInvocations) + me) * 4) + (step % 4) : (me * kRun) + step;
      const Term digit = select(place < tile.count, tile.digit(tile.element(place, false)), tile.digits - 1);
      const Counter& counter = mine.emplace_back(digit, me);
      const Term bits = counters.get(counter.word);
      counters.set(counter.word, bits + (draft.whole(1) << counter.shift));
      earlier.push_back(counter.in(bits));
    }
    add_up(tile, counters);

    const auto first_rank = [&](Term digit) {
      const Counter counter(digit, draft.whole(0));
      return counter.in(counters.get(counter.word));
    };
    if (counts) {
      return draft.if_(me < tile.digits, [&] {
        tile.group.put(0, tile.column(me),
                       select(me + 1 < tile.digits, first_rank(me + 1), tile.count) - first_rank(me));
      });
    }
    const Array order = tile.group.shared(Type::i32, kTile);
    const Array offsets = tile.group.shared(Type::i32, tile.digits);
    for (std::size_t step = 0; step < mine.size(); ++step) {
      order.set(earlier[step] + mine[step].in(counters.get(mine[step].word)), (me * kRun) + static_cast<double>(step));
    }
    draft.if_(me < tile.digits, [&] { offsets.set(me, tile.start(me) - first_rank(me)); });
    tile.group.barrier();
    for (std::int32_t step = 0; step < kRun; ++step) {
      const Term rank = me + (step * kGpuInvocations);
      draft.if_(rank < tile.count, [&] {
        const Term place = order.get(rank);
        const Term value = tile.element(place);
        tile.move(place, value, offsets.get(tile.digit(value)) + rank);
      });
    }
  }

  /// Replaces the counters with their exclusive running sum. All the low halves come before the high ones.
  static void add_up(Tile& tile, const Array& counters) {
    tile.group.barrier();
    const Term first = tile.group.invocation() * kWords;
    Terms sums{tile.draft.whole(0)};
    for (std::int32_t word = 0; word < kWords; ++word) sums.push_back(sums.back() + counters.get(first + word));
    const auto [before, total] = tile.group.add_up(sums.back());
    for (std::int32_t word = 0; word < kWords; ++word) {
      counters.set(first + word, before + (total << 16) + sums[static_cast<std::size_t>(word)]);
    }
    tile.group.barrier();
  }
};

template <typename Round>
Tensor sort_by(const Runner& run, const Tensor& rows, Wanted wanted) {
  const Shape& shape = rows.shape();
  const Shape counts{shape[0], pieces(shape[1], Round::kTile) << Round::kBits};
  std::vector<Tensor> sorted{rows};
  for (std::size_t shift = 0; shift < 8 * size_of(rows.dtype()); shift += Round::kBits) {
    const Tensor counted = run(Round{true, Wanted::elements}, {counts, {sorted.front(), shift}});
    Job job{shape, {sorted.front(), shift, scan_rows(run, counted, true)}, wanted == Wanted::places ? 2U : 1U};
    if (sorted.size() > 1) job.arguments.emplace_back(sorted.back());
    sorted = run.all(Round{false, wanted}, job);
  }
  return sorted.back();
}

}  // namespace

Tensor radix_sort(const Runner& run, const Tensor& rows, Wanted wanted) {
  return run.invocations() == 1 ? sort_by<OneByOne>(run, rows, wanted) : sort_by<Together>(run, rows, wanted);
}

}  // namespace polykern::core::ops
