#include "core/memory/viewed_inputs.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "ir/atomics.hpp"

namespace polykern::core {
namespace {

constexpr std::int64_t kWideLoad = 4;

/// The view's axis that is all of this one of the base.
std::optional<std::size_t> whole_axis_along(const Layout& layout, std::size_t base_axis) {
  for (std::size_t axis = 0; axis < layout.shape.rank(); ++axis) {
    if (layout.axes.at(axis).along == base_axis && layout.is_whole(axis)) return axis;
  }
  return std::nullopt;
}

/// A step of one element is always compiled in, since vector code depends on it.
bool is_long_step(const Layout::Axis& axis) { return std::abs(axis.step) > 1; }

/// Whether its rows run forward along those of the base, from a place where a GPU may load several elements at once.
bool starts_aligned(const Layout& layout) {
  const std::size_t last = layout.base.rank() - 1;
  const auto runs_along_rows = [&](const Layout::Axis& axis) { return axis.along == last && axis.step == 1; };
  return std::ranges::any_of(layout.axes, runs_along_rows) && layout.starts.at(last) % kWideLoad == 0;
}

bool have_one_form(const Layout& one, const Layout& other) {
  const auto form = [](const Layout& layout, std::size_t axis) {
    const auto [along, step] = layout.axes.at(axis);
    return std::tuple(along, std::clamp<std::int64_t>(step, -2, 2), layout.is_whole(axis));
  };
  if (one.base.rank() != other.base.rank() || one.shape.rank() != other.shape.rank()) return false;
  for (std::size_t axis = 0; axis < one.shape.rank(); ++axis) {
    if (form(one, axis) != form(other, axis)) return false;
  }
  return starts_aligned(one) == starts_aligned(other);
}

}  // namespace

std::vector<std::int64_t> sizes_in(const Layout& layout) {
  std::vector<std::int64_t> sizes;
  for (std::size_t axis = 0; axis < layout.base.rank(); ++axis) {
    if (!whole_axis_along(layout, axis)) sizes.push_back(layout.base[axis]);
  }
  for (const Layout::Axis& axis : layout.axes) {
    if (is_long_step(axis)) sizes.push_back(std::abs(axis.step));
  }
  return sizes;
}

ir::ViewedInput viewed_input(std::uint32_t input, const Layout& layout, const ir::Input& dense,
                             std::span<const ir::Bounds> sizes) {
  ir::ViewedInput view{input};
  auto next = sizes.begin();
  for (std::size_t axis = 0; axis < layout.base.rank(); ++axis) {
    const std::optional<std::size_t> whole = whole_axis_along(layout, axis);
    view.base.push_back({whole ? dense.shape[*whole] : *next++});
  }
  for (std::size_t axis = 0; axis < layout.shape.rank(); ++axis) {
    const Layout::Axis& own = layout.axes.at(axis);
    view.axes.push_back({.along = own.along,
                         .length = dense.shape[axis],
                         .step = is_long_step(own) ? *next++ : ir::Bounds::exactly(std::abs(own.step)),
                         .backward = own.step < 0,
                         .whole = layout.is_whole(axis)});
  }
  for (std::uint32_t axis = 0; axis < view.base.size(); ++axis) view.base[axis].start = view.fitting_starts(axis);
  return view;
}

std::int64_t value_of(const ir::ViewedInput::Number& number, const Layout& layout) {
  using Kind = ir::ViewedInput::Number::Kind;
  if (number.kind == Kind::start) return layout.starts.at(number.axis);
  return number.kind == Kind::length ? layout.shape[number.axis] : std::abs(layout.axes.at(number.axis).step);
}

VariantViews::VariantViews(std::span<const GivenView> views, std::span<const ir::Bounds> sizes,
                           const ir::Kernel& kernel) {
  const std::vector<std::uint32_t> changed = ir::changed_inputs(kernel);
  for (const auto& [input, view] : views) {
    examples_.push_back({input, view->layout, view->is_borrowed});
    ir::ViewedInput viewed = viewed_input(input, view->layout, kernel.inputs[input], sizes);
    if (starts_aligned(view->layout)) {
      viewed.base.back().unit = kWideLoad;
      viewed.base.back().start = viewed.fitting_starts(static_cast<std::uint32_t>(viewed.base.size() - 1));
    }
    sizes = sizes.subspan(sizes_in(view->layout).size());
    // A report shows the index that the user wrote, and a write to a view must not show in its base.
    if (kernel.report_out_of_range || (std::ranges::count(changed, input) > 0 && !view->is_borrowed)) continue;
    for (const ir::ViewedInput::Number& number : viewed.unknowns())
      unknowns_.emplace_back(read_through_.size(), number);
    read_through_.push_back(viewed);
  }
}

bool VariantViews::match(std::span<const GivenView> views) const {
  return std::ranges::equal(examples_, views, [](const Example& example, const GivenView& given) {
    return example.input == given.input && example.is_borrowed == given.view->is_borrowed &&
           have_one_form(example.layout, given.view->layout);
  });
}

ir::Kernel VariantViews::applied_to(const ir::Kernel& kernel, std::size_t argument_scalars) const {
  return ir::read_through_views(kernel, read_through_, argument_scalars);
}

void VariantViews::bind(std::vector<GivenView>& views, std::pmr::vector<std::uint64_t>& scalars) const {
  std::erase_if(views, [&](const GivenView& given) {
    return std::ranges::count(read_through_, given.input, &ir::ViewedInput::input) == 0;
  });
  for (const auto& [place, number] : unknowns_) {
    const bool is_start = number.kind == ir::ViewedInput::Number::Kind::start;
    const std::int64_t unit = is_start ? read_through_[place].base[number.axis].unit : 1;
    scalars.push_back(static_cast<std::uint64_t>(value_of(number, views[place].view->layout) / unit));
  }
}

}  // namespace polykern::core
