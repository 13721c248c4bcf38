#include "tests/programs/builder.hpp"

#include <algorithm>
#include <bit>

namespace polykern::programs {

Builder::Builder(std::uint64_t seed, int cells) : dice(seed), cells_(cells), varies_(dice.percent(12)) {
  // A second call replays with other numbers. Many shapes make a pipeline generalise.
  program = {.seed = seed, .calls = varies_ ? 7 + dice.below(4) : 2};
}

Extent Builder::extent(int most) {
  const auto size = [&]() -> std::int64_t {
    if (dice.percent(8)) return std::min(most, dice.between(1, 3));
    const int any = dice.between((most + 3) / 4, most);
    return dice.percent(25) ? std::bit_floor(static_cast<unsigned>(any)) : static_cast<unsigned>(any);
  };
  Extent sizes = fixed(size());
  if (varies_ && (extents_.empty() || dice.percent(50))) std::ranges::generate(sizes, size);
  // Two axes that have been equal for some calls need not stay so.
  if (!extents_.empty() && dice.percent(20)) {
    const Extent other = dice.pick(extents_);
    const std::size_t calls = varies_ ? program.calls - dice.below(3) : program.calls;
    if (largest(other) <= most) std::copy_n(other.begin(), calls, sizes.begin());
  }
  return extents_.emplace_back(sizes);
}

Extent Builder::fixed(std::int64_t size) const {
  Extent sizes(program.calls, size);
  return sizes;
}

Extents Builder::shape(std::size_t rank) {
  Extents axes(rank);
  int room = cells_;
  const bool long_rows = dice.percent(20);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    int most = 1;
    const std::size_t left = rank - axis;
    while ((left == 3 ? most * most * most : most * most) < room) ++most;
    if (left == 1) most = std::max(room / (rank == 1 ? 4 : 1), 1);
    if (left > 1 && long_rows) most = 4;
    axes[axis] = extent(most);
    room /= std::max(static_cast<int>(largest(axes[axis])), most / 2);
  }
  return axes;
}

bool Builder::fits(const Extents& shape) const { return largest(count_of(shape)) <= std::int64_t{2} * cells_; }

Id Builder::add(Value value) {
  value.bound = std::max<double>(value.bound, kInputBound);
  program.values.push_back(std::move(value));
  return program.values.size() - 1;
}

Id Builder::add_input(const Extents& shape) {
  const DType type = dice.percent(85) ? DType::f32 : dice.pick({DType::u8, DType::i16, DType::i32});
  Input input{.value = add({.shape = shape, .type = type})};
  if (program.inputs.size() >= kPassedInputs) {
    captured.push_back(input.value);
  } else if (!program.inputs.empty() && dice.percent(30)) {
    input.twin = dice.pick(program.inputs).value;
    if ((*this)[input.twin].shape == shape && (*this)[input.twin].type == type) input.shared_from = dice.below(2);
  }
  program.inputs.push_back(input);
  return input.value;
}

std::vector<Id> Builder::readable() const {
  std::vector<Id> found;
  for (Id id = 0; id < program.values.size(); ++id) {
    const Value& value = program.values[id];
    if (value.tolerance == 0 && !value.shape.empty() && std::ranges::count(blank, id) == 0) found.push_back(id);
  }
  return found;
}

Id Builder::recent() {
  std::vector<Id> found = readable();
  // A program that went on from a few numbers would test little.
  const std::int64_t enough = std::min<std::int64_t>(8, largest(count_of(program.values.front().shape)));
  std::erase_if(found, [&](Id id) { return largest(count_of(program.values[id].shape)) < enough; });
  return dice.percent(75) ? found.back() : dice.pick(found);
}

Id Builder::shaped(const Extents& shape) {
  std::vector<Id> found = readable();
  std::erase_if(found, [&](Id id) { return program.values[id].shape != shape; });
  return found.empty() || dice.percent(25) ? add_input(shape) : dice.pick(found);
}

Id Builder::partner(const Extents& shape) {
  if (dice.percent(25)) return dice.pick(readable());
  if (shape.size() > 1 && dice.percent(25)) return shaped(without_axis(shape, dice.below(shape.size())));
  return shaped(shape);
}

bool Builder::is_writable(Id id) const { return std::ranges::count(captured, id) == 0; }

std::int64_t largest(const Extent& extent) { return std::ranges::max(extent); }

Extent scaled(Extent extent, int times, int plus, int over) {
  for (std::int64_t& size : extent) size = std::max<std::int64_t>((size * times + plus) / over, 1);
  return extent;
}

Extent count_of(const Extents& shape) {
  Extent count(shape.front().size(), 1);
  for (const Extent& extent : shape) std::ranges::transform(count, extent, count.begin(), std::multiplies());
  return count;
}

Extents without_axis(Extents shape, std::size_t axis) {
  shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
  return shape;
}

}  // namespace polykern::programs
