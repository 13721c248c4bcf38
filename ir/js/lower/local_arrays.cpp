#include "ir/js/lower/local_arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "ir/frontend/limits.hpp"
#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {
namespace {

/// Up to here an array is handled element by element, so that it can live in registers.
constexpr std::uint32_t kMaxUnrolled = 32;

/// The mark in `LocalArray::presence` of a number that lacks this many levels.
std::int32_t presence_mark(std::size_t levels) { return INT32_MAX - static_cast<std::int32_t>(levels); }

/// How many rows at depth `to` lie under one at depth `from`.
std::uint32_t rows_between(const ArrayLayout& layout, std::size_t from, std::size_t to) {
  const std::span sizes = std::span(layout.sizes).subspan(from, to - from);
  return std::accumulate(sizes.begin(), sizes.end(), 1U, std::multiplies{});
}

}  // namespace

LocalArrays::LocalArrays(Builder& builder, Operators& operators, Facts& facts)
    : builder_(builder), operators_(operators), facts_(facts), last_identity_(builder.add_slot({.type = Type::i32})) {}

ArrayLayout LocalArrays::layout_of(const LocalView& view) {
  const ArrayLayout& whole = view.array->layout;
  const std::span sizes = std::span(whole.sizes).subspan(view.depth);
  return {{sizes.begin(), sizes.end()}, whole.kind};
}

LocalView LocalArrays::reserve(const ArrayLayout& layout, AliasSet& aliases) {
  if (std::accumulate(layout.sizes.begin(), layout.sizes.end(), 1.0, std::multiplies{}) > kMaxLocalElements) {
    throw Problem(builder_.position(), fmt::format("a local array may have {} elements at most", kMaxLocalElements),
                  "every cell has its own; pass large data as an argument");
  }
  const std::size_t rank = layout.sizes.size();
  const auto add_slot = [&](Type type, std::size_t depth) {
    return builder_.add_slot({.type = type, .length = std::max(rows_between(layout, 0, depth), 1U)});
  };
  auto array = std::make_shared<LocalArray>(
      LocalArray{.layout = layout, .aliases = &aliases, .numbers = add_slot(Type::number, rank)});
  array->sites.resize(rank);
  if (Facts::has(aliases, AliasSet::kTagged)) array->tags = add_slot(Type::i32, rank);
  if (facts_.tracks_absence()) array->presence = add_slot(Type::i32, rank);
  if (Facts::has(aliases, AliasSet::kShared | AliasSet::kWritten)) {
    for (std::size_t depth = 0; depth < rank; ++depth) array->identities.push_back(add_slot(Type::i32, depth));
    std::erase_if(with_identities_, [](const auto& other) { return other.expired(); });
    with_identities_.push_back(array);
  }
  return {.array = std::move(array), .place = operators_.literal(0)};
}

LocalView LocalArrays::make(std::uint32_t length, ArrayKind kind) {
  const auto [aliases, site] = facts_.next_alias_set();
  ArrayLayout layout = kind == ArrayKind::any ? facts_.rows_of(site) : ArrayLayout{.kind = kind};
  layout.sizes.insert(layout.sizes.begin(), length);
  LocalView view = reserve(layout, aliases);
  if (kind == ArrayKind::any) view.array->sites[0] = site;
  give_identities(view, layout.sizes.size());
  const std::size_t rank = layout.sizes.size();
  repeat(rows_between(layout, 0, rank), [&](Value index) {
    put({view.array, rank, index}, {operators_.of(operators_.literal(0))});
    if (view.array->presence && kind == ArrayKind::any)
      builder_.store(*view.array->presence, index, builder_.i32(presence_mark(rank)));
  });
  return view;
}

JsValue LocalArrays::gather(std::vector<JsValue> elements, ArrayKind kind) {
  AliasSet& aliases = facts_.next_alias_set().first;
  const auto* first = elements.empty() ? nullptr : elements.front().as<LocalView>();
  ArrayLayout layout = first != nullptr ? layout_of(*first) : ArrayLayout{.kind = kind};
  const bool alike = std::ranges::all_of(elements, [&](const JsValue& element) {
    const auto* view = element.as<LocalView>();
    return first != nullptr ? view != nullptr && layout_of(*view) == layout : element.is<Primitive>();
  });
  if (!alike) return {Tuple{std::move(elements)}};

  layout.sizes.insert(layout.sizes.begin(), static_cast<std::uint32_t>(elements.size()));
  const LocalView view = reserve(layout, aliases);
  give_identities(view, 1);
  for (double index = 0; const JsValue& element : elements) put(row(view, operators_.literal(index++)), element);
  return {view};
}

void LocalArrays::give_identities(const LocalView& view, std::size_t depths) {
  const LocalArray& array = *view.array;
  for (std::size_t depth = 0; depth < std::min(depths, array.identities.size()); ++depth) {
    repeat(rows_between(array.layout, 0, depth), [&](Value index) {
      const Value identity = builder_.apply(Op::add, {builder_.load(last_identity_), builder_.i32(1)});
      builder_.store(last_identity_, identity);
      builder_.store(array.identities[depth], index, identity);
    });
  }
}

void LocalArrays::copy(const LocalView& to, const LocalView& from) {
  if (facts_.is_stale() && layout_of(to) != layout_of(from)) throw Facts::Restart();
  const LocalArray& source = *from.array;
  LocalArray& target = *to.array;
  facts_.merge(*target.aliases, *source.aliases);
  // An array that only this view still points to is moved, not shared.
  if (from.array.use_count() > 1) facts_.add(*target.aliases, AliasSet::kShared);

  const auto copy_slot = [&](std::uint32_t to_slot, std::uint32_t from_slot, std::size_t below) {
    const std::uint32_t count = rows_between(target.layout, to.depth, to.depth + below);
    repeat(count, [&](Value index) {
      const Value value = builder_.load(from_slot, offset(from.place, count, index));
      builder_.store(to_slot, offset(to.place, count, index), value);
    });
  };
  const std::size_t rank = target.layout.sizes.size() - to.depth;
  copy_slot(target.numbers, source.numbers, rank);
  // Where the two differ in what they carry, this round's code is thrown away.
  if (target.tags && source.tags) copy_slot(*target.tags, *source.tags, rank);
  if (target.presence && source.presence) copy_slot(*target.presence, *source.presence, rank);
  for (std::size_t below = 0; below < rank; ++below) {
    target.sites[to.depth + below] = source.sites[from.depth + below];
    if (target.identities.empty() || source.identities.empty()) continue;
    copy_slot(target.identities[to.depth + below], source.identities[from.depth + below], below);
  }
}

LocalView LocalArrays::pin(const LocalView& view) {
  if (!view.unpinned) return view;
  LocalView pinned = reserve(layout_of(view), *view.array->aliases);
  copy(pinned, view);
  return pinned;
}

Value LocalArrays::offset(Value place, std::uint32_t stride, Value index) {
  return builder_.apply(Op::add, {builder_.apply(Op::mul, {place, operators_.literal(stride)}), index});
}

LocalView LocalArrays::row(const LocalView& view, Value index) {
  const std::uint32_t size = view.array->layout.sizes[view.depth];
  // An outermost index that is out of range stays so by itself. An inner one would land in the next row.
  const Value place = view.depth == 0 ? index
                                      : builder_.select(operators_.is_index(index, operators_.literal(size)),
                                                        offset(view.place, size, index), operators_.literal(-1));
  return {view.array, view.depth + 1, place,
          view.unpinned || Facts::has(*view.array->aliases, AliasSet::kRowsReplaced)};
}

Value LocalArrays::exists(const LocalView& view) {
  const LocalArray& array = *view.array;
  const std::size_t rank = array.layout.sizes.size();
  const std::uint32_t count = rows_between(array.layout, view.depth, rank);
  if (!array.presence || count == 0) return builder_.boolean(true);
  // A variable's own array may be the copy of a row that does not exist.
  const Value first = builder_.load(*array.presence, offset(view.place, count, operators_.literal(0)));
  return builder_.apply(Op::le, {builder_.i32(presence_mark(rank - view.depth)), first});
}

JsValue LocalArrays::element(const LocalView& view, Value index) {
  const LocalView found = row(view, index);
  const LocalArray& array = *view.array;
  if (found.depth < array.layout.sizes.size()) return {found};
  return {Primitive{.value = builder_.load(array.numbers, found.place),
                    .tag = array.tags ? builder_.load(*array.tags, found.place) : operators_.tag(TypeTag::number),
                    .absent = builder_.apply(Op::bit_not, {exists(found)})}};
}

void LocalArrays::assign(const LocalView& view, Value index, const JsValue& value) {
  check_fits(view, value);
  if (const ArrayLayout layout = layout_of(view); layout.kind == ArrayKind::any || layout.sizes.size() > 1) {
    builder_.if_(builder_.apply(Op::le, {operators_.literal(layout.sizes.front()), index}),
                 [&] { builder_.fail(Mistake::array_grows); });
  }
  facts_.add(*view.array->aliases, AliasSet::kWritten | (value.is_array() ? AliasSet::kRowsReplaced : 0U));
  if (view.array->identities.empty()) return put(row(view, index), value);
  put_in_copies(view, index, value);
}

void LocalArrays::check_fits(const LocalView& view, const JsValue& value) {
  ArrayLayout rows = layout_of(view);
  if (rows.sizes.front() == 0) {
    throw Problem(builder_.position(), "this array is empty, and an array in a kernel cannot grow",
                  "make it with `new Array(size)`");
  }
  rows.sizes.erase(rows.sizes.begin());
  const auto* local = value.as<LocalView>();
  if (local == nullptr && !value.is<Primitive>()) {
    throw Problem(builder_.position(), "an element of a local array can only be given a number or another local array",
                  "copy the values, as in `[row[0], row[1]]`");
  }
  const ArrayLayout given = local != nullptr ? layout_of(*local) : ArrayLayout{.kind = rows.kind};
  if (given == rows) return;
  const std::size_t site = view.array->sites[view.depth];
  if (site != 0 && given.sizes.size() > std::max(rows.sizes.size(), facts_.rows_of(site).sizes.size())) {
    facts_.learn_rows(site, given);
    return deepen(view, given);
  }
  // `new Array(n).fill(0)` may come before the rows do.
  if (site != 0 && local == nullptr && operators_.known(value.as<Primitive>()->value) == 0.0) return;
  throw Problem(builder_.position(),
                fmt::format("each element of this array is {}, and cannot become {}{}", describe_shape(rows.sizes),
                            describe_shape(given.sizes), given.sizes == rows.sizes ? " of another type" : ""),
                "keep values of different shapes in separate variables");
}

void LocalArrays::deepen(const LocalView& view, const ArrayLayout& rows) {
  LocalArray& array = *view.array;
  ArrayLayout layout = rows;
  const std::span outer = std::span(array.layout.sizes).first(view.depth + 1);
  layout.sizes.insert(layout.sizes.begin(), outer.begin(), outer.end());
  const LocalView deeper = reserve(layout, *array.aliases);
  std::ranges::copy(array.sites, deeper.array->sites.begin());
  array = *deeper.array;
}

void LocalArrays::put_in_copies(const LocalView& view, Value index, const JsValue& value) {
  // The first store could change what a row view shows.
  const JsValue fixed = value.is_array() ? JsValue{pin(*value.as<LocalView>())} : value;
  const ArrayLayout layout = layout_of(view);
  const Value identity = builder_.load(view.array->identities[view.depth], view.place);
  const Value exists = builder_.apply(Op::ne, {identity, builder_.i32(0)});
  for (const std::weak_ptr<LocalArray>& weak : std::vector(with_identities_)) {
    LocalView other{.array = weak.lock()};
    if (!other.array || &Facts::root(*other.array->aliases) != &Facts::root(*view.array->aliases)) continue;
    if (other.array->layout.sizes.size() < layout.sizes.size()) continue;
    other.depth = other.array->layout.sizes.size() - layout.sizes.size();
    if (layout_of(other) != layout) continue;
    repeat(rows_between(other.array->layout, 0, other.depth), [&](Value place) {
      other.place = place;
      const Value same = builder_.apply(Op::eq, {builder_.load(other.array->identities[other.depth], place), identity});
      const bool itself = other.array == view.array && other.depth == 0;
      builder_.if_(itself ? builder_.boolean(true) : builder_.apply(Op::bit_and, {exists, same}),
                   [&] { put(row(other, index), fixed); });
    });
  }
}

void LocalArrays::put(const LocalView& element, const JsValue& value) {
  if (const auto* local = value.as<LocalView>()) return copy(element, *local);
  const LocalArray& array = *element.array;
  const Primitive& primitive = *value.as<Primitive>();
  const bool keeps_type = array.layout.kind == ArrayKind::any;
  if (keeps_type && primitive.tag != operators_.tag(TypeTag::number)) facts_.add(*array.aliases, AliasSet::kTagged);
  const std::uint32_t count = rows_between(array.layout, element.depth, array.layout.sizes.size());
  const Value number = converted(operators_.number(primitive), array.layout.kind);
  repeat(count, [&](Value index) {
    const Value place = count == 1 ? element.place : offset(element.place, count, index);
    builder_.store(array.numbers, place, number);
    if (array.tags) builder_.store(*array.tags, place, keeps_type ? primitive.tag : operators_.tag(TypeTag::number));
    if (!array.presence) return;
    const Value absent = keeps_type ? operators_.is_absent(primitive) : builder_.boolean(false);
    builder_.store(*array.presence, place,
                   builder_.select(absent, builder_.i32(presence_mark(1)), builder_.i32(presence_mark(0))));
  });
}

Value LocalArrays::converted(Value number, ArrayKind kind) {
  const auto low_bits = [&](std::int32_t count, Type type) {
    const Value unused = builder_.constant(type, 32 - count);
    const Value raised = builder_.apply(Op::shl, {builder_.convert(type, operators_.int32(number)), unused});
    return builder_.convert(Type::number, builder_.apply(Op::shr, {raised, unused}));
  };
  switch (kind) {
    case ArrayKind::f32: return builder_.apply(Op::fround, {number});
    case ArrayKind::i32: return low_bits(32, Type::i32);
    case ArrayKind::u32: return low_bits(32, Type::u32);
    case ArrayKind::i16: return low_bits(16, Type::i32);
    case ArrayKind::u16: return low_bits(16, Type::u32);
    case ArrayKind::i8: return low_bits(8, Type::i32);
    case ArrayKind::u8: return low_bits(8, Type::u32);
    case ArrayKind::u8_clamped: break;
    default: return number;
  }
  // Halves go to the even neighbour.
  const Value clamped =
      builder_.apply(Op::min, {builder_.apply(Op::max, {number, operators_.literal(0)}), operators_.literal(255)});
  const Value rounded = builder_.apply(Op::round, {clamped});
  const Value half = builder_.apply(Op::eq, {builder_.apply(Op::sub, {rounded, clamped}), operators_.literal(0.5)});
  const Value mask = builder_.select(half, builder_.i32(254), builder_.i32(255));
  return builder_.convert(Type::number, builder_.apply(Op::bit_and, {operators_.int32(rounded), mask}));
}

void LocalArrays::repeat(std::uint32_t count, const std::function<void(Value)>& body) {
  if (count <= kMaxUnrolled) {
    for (std::uint32_t index = 0; index < count; ++index) body(operators_.literal(index));
    return;
  }
  builder_.for_(builder_.i32(0), builder_.constant(Type::i32, count), 1,
                [&](Value counter, Label) { body(builder_.convert(Type::number, counter)); });
}

}  // namespace polykern::ir::js
