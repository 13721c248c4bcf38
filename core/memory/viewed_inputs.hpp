// A call is given the base of each view among its inputs, and a variant that reads through the view.
#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <utility>
#include <vector>

#include "core/memory/storage.hpp"
#include "ir/transform/read_through_views.hpp"

namespace polykern::core {

/// The numbers of a layout that are compiled in as sizes are: the steps, and the sizes of the base that are not the
/// view's own. Its starts are not among them, so that all the rows of a matrix share their code.
std::vector<std::int64_t> sizes_in(const Layout& layout);

/// `dense` declares the view's shape, and `sizes` has the bounds of `sizes_in`. Any start that fits may be given.
ir::ViewedInput viewed_input(std::uint32_t input, const Layout& layout, const ir::Input& dense,
                             std::span<const ir::Bounds> sizes);

std::int64_t value_of(const ir::ViewedInput::Number& number, const Layout& layout);

/// An input of a call.
struct GivenView {
  std::uint32_t input = 0;
  std::shared_ptr<const View> view{};
};

/// The views that a variant was made for.
class VariantViews {
 public:
  VariantViews() = default;
  /// `sizes` starts with the bounds of each view's `sizes_in`.
  VariantViews(std::span<const GivenView> views, std::span<const ir::Bounds> sizes, const ir::Kernel& kernel);

  /// Whether a call's views differ from these in sizes and starts at most.
  [[nodiscard]] bool match(std::span<const GivenView> views) const;
  /// The scalars that it adds follow those of the arguments.
  [[nodiscard]] ir::Kernel applied_to(const ir::Kernel& kernel, std::size_t argument_scalars) const;
  [[nodiscard]] std::size_t scalars() const { return unknowns_.size(); }
  /// Adds those scalars to a call's, and drops its views that the kernel needs dense.
  void bind(std::vector<GivenView>& views, std::pmr::vector<std::uint64_t>& scalars) const;

 private:
  struct Example {
    std::uint32_t input = 0;
    Layout layout{};
    bool is_borrowed = false;
  };

  std::vector<Example> examples_;
  std::vector<ir::ViewedInput> read_through_;
  std::vector<std::pair<std::size_t, ir::ViewedInput::Number>> unknowns_;  ///< Each with its place in `read_through_`.
};

}  // namespace polykern::core
