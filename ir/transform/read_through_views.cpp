#include "ir/transform/read_through_views.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern::ir {
namespace {

class ViewRewriter final : public Rewriter {
 public:
  ViewRewriter(const Kernel& kernel, std::span<const ViewedInput> views, std::size_t first_scalar)
      : Rewriter(kernel), first_scalar_(static_cast<std::uint32_t>(first_scalar)) {
    Kernel& outline = builder().outline();
    for (const ViewedInput& view : views) {
      views_.emplace(view.input, &view);
      std::vector<Bounds>& shape = outline.inputs[view.input].shape;
      shape.clear();
      for (const ViewedInput::BaseAxis& axis : view.base) shape.push_back(axis.size);
      for (const auto& [kind, axis, bounds] : view.unknowns()) {
        const std::uint32_t scalar = first_scalar_ + added();
        outline.scalars.insert(outline.scalars.begin() + scalar, {Type::i32, bounds});
        scalars_.emplace(std::tuple(view.input, kind, axis), scalar);
      }
    }
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::scalar && instruction.scalar() >= first_scalar_)
      return replace(instruction.result, builder().scalar(instruction.scalar() + added()));
    if (!instruction.names(Names::input) || !views_.contains(instruction.input())) return copy(instruction);
    const ViewedInput& view = *views_.at(instruction.input());
    if (instruction.op == Op::length) return replace(instruction.result, length(view, instruction.axis()).value);
    const Value result = instruction.op == Op::read ? read(view, instruction) : atomic(view, instruction);
    if (result) replace(instruction.result, result);
  }

 private:
  using Kind = ViewedInput::Number::Kind;

  /// An element of a view, in its base.
  struct BasePlace {
    std::vector<Value> indices;
    std::vector<bool> in_range;
    Term inside;  ///< As far as the base's own checks do not tell.
  };

  [[nodiscard]] std::uint32_t added() const { return static_cast<std::uint32_t>(scalars_.size()); }

  Term number(const ViewedInput& view, Kind kind, std::uint32_t axis, Bounds bounds) {
    return term(builder(), bounds.fixed() ? builder().i32(static_cast<std::int32_t>(bounds.low))
                                          : builder().scalar(scalars_.at({view.input, kind, axis})));
  }

  Term length(const ViewedInput& view, std::uint32_t axis) {
    const ViewedInput::Axis& own = view.axes[axis];
    if (own.whole) return term(builder(), builder().length(view.input, own.along));
    return number(view, Kind::length, axis, own.length);
  }

  BasePlace place_in_base(const ViewedInput& view, const Instruction& access) {
    BasePlace place{{}, std::vector(view.base.size(), true), term(builder(), builder().boolean(true))};
    for (std::uint32_t axis = 0; const auto& [size, start, unit] : view.base)
      place.indices.push_back((number(view, Kind::start, axis++, start) * static_cast<double>(unit)).value);
    for (std::uint32_t axis = 0; axis < view.axes.size(); ++axis) {
      const ViewedInput::Axis& own = view.axes[axis];
      const Term index = term(builder(), mapped(access.operands[axis]));
      const bool in_range = access.op == Op::read && access.in_range(axis);
      if (!in_range && !own.whole) place.inside = place.inside & (index >= 0) & (index < length(view, axis));
      if (own.step.high == 0) continue;
      const Term before = index.with(place.indices[own.along]);
      const Term distance = index * number(view, Kind::step, axis, own.step);
      place.indices[own.along] = (own.backward ? before - distance : before + distance).value;
      if (!in_range) place.in_range[own.along] = false;
    }
    return place;
  }

  /// The index stays affine, and the test is one of a border like any other.
  Value read(const ViewedInput& view, const Instruction& old) {
    const BasePlace place = place_in_base(view, old);
    Instruction access{.op = Op::read, .result = old.result, .operands = place.indices};
    access.set_input(view.input);
    for (std::size_t axis = 0; axis < place.in_range.size(); ++axis) {
      if (place.in_range[axis]) access.set_in_range(axis);
    }
    return select(place.inside, place.inside.with(builder().append(std::move(access))), 0).value;
  }

  Value atomic(const ViewedInput& view, const Instruction& old) {
    BasePlace place = place_in_base(view, old);
    place.indices.front() = select(place.inside, place.inside.with(place.indices.front()), -1).value;
    const std::vector<Value> operands = mapped_operands(old);
    return builder().atomic(old.atomic(), view.input, place.indices,
                            {operands.begin() + std::ssize(view.axes), operands.end()});
  }

  std::uint32_t first_scalar_;
  std::map<std::uint32_t, const ViewedInput*> views_;
  std::map<std::tuple<std::uint32_t, Kind, std::uint32_t>, std::uint32_t> scalars_;  ///< By input, kind and axis.
};

}  // namespace

Bounds ViewedInput::fitting_starts(std::uint32_t base_axis) const {
  Bounds starts{0, base[base_axis].size.high - 1};
  for (const Axis& axis : axes) {
    if (axis.along != base_axis) continue;
    if (axis.whole) return Bounds::exactly(0);
    const std::int64_t reach = (std::max<std::int64_t>(axis.length.low, 1) - 1) * axis.step.low;
    if (axis.backward) starts.low += reach;
    if (!axis.backward) starts.high -= reach;
  }
  const std::int64_t unit = base[base_axis].unit;
  return {(starts.low + unit - 1) / unit, starts.high / unit};
}

std::vector<ViewedInput::Number> ViewedInput::unknowns() const {
  std::vector<Number> numbers;
  numbers.reserve(base.size() + (2 * axes.size()));
  for (std::uint32_t axis = 0; axis < base.size(); ++axis)
    numbers.push_back({Number::Kind::start, axis, base[axis].start});
  for (std::uint32_t axis = 0; axis < axes.size(); ++axis) {
    if (!axes[axis].whole) numbers.push_back({Number::Kind::length, axis, axes[axis].length});
    numbers.push_back({Number::Kind::step, axis, axes[axis].step});
  }
  std::erase_if(numbers, [](const Number& number) { return number.bounds.fixed(); });
  return numbers;
}

Kernel read_through_views(const Kernel& kernel, std::span<const ViewedInput> views, std::size_t first_scalar) {
  return views.empty() ? kernel : ViewRewriter(kernel, views, first_scalar).run();
}

}  // namespace polykern::ir
