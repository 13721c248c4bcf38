// Tensors, shapes and types as text for people.
#include <polykern/tensor.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

#include "core/access.hpp"
#include "core/element.hpp"
#include "core/memory/storage.hpp"
#include "core/process/api_scope.hpp"
#include "ir/type.hpp"

namespace polykern {
namespace {

/// A tensor of more elements shows only `kShownAtEachEnd` at each end of an axis.
constexpr std::size_t kMostShownWhole = 1000;
constexpr std::size_t kShownAtEachEnd = 3;

template <typename T>
class TensorPrinter {
 public:
  explicit TensorPrinter(const Tensor& tensor) : shape_(tensor.shape()), numbers_(tensor.to_vector<T>()) {}

  std::string text() {
    part(0, 0);  // This finds the width of the columns.
    return part(0, 0);
  }

 private:
  /// `place` counts the parts that come before this one at its depth.
  std::string part(std::size_t axis, std::size_t place) {
    if (axis == shape_.rank()) return number(numbers_[place]);
    const auto size = static_cast<std::size_t>(shape_[axis]);
    const std::size_t below = shape_.rank() - axis - 1;
    const std::string gap = below == 0 ? ", " : fmt::format(",{0:\n<{1}}{0:{2}}", "", below, axis + 1);
    const bool cuts = numbers_.size() > kMostShownWhole && size > 2 * kShownAtEachEnd;
    std::vector<std::string> items;
    for (std::size_t index = 0; index < size && !numbers_.empty(); ++index) {
      if (cuts && index == kShownAtEachEnd) {
        items.emplace_back("...");
        index = size - kShownAtEachEnd;
      }
      items.push_back(part(axis + 1, (place * size) + index));
    }
    return fmt::format("[{}]", fmt::join(items, gap));
  }

  std::string number(T value) {
    const std::string digits = std::same_as<T, bool> ? fmt::to_string(value) : fmt::to_string(+value);
    if (shape_.rank() > 1) width_ = std::max(width_, digits.size());
    return fmt::format("{:>{}}", digits, width_);
  }

  Shape shape_;
  std::vector<T> numbers_;
  std::size_t width_ = 0;
};

}  // namespace

std::string to_string(const Tensor& tensor) {
  const core::ApiScope scope;
  const std::string head = fmt::format("{} {}", to_string(tensor.dtype()), to_string(tensor.shape()));
  if (!detail::Access::storage(tensor).has_numbers()) return head + " without numbers";
  const bool in_lines = tensor.shape().rank() > 1 && tensor.shape().count() > 0;
  const auto text = [&]<typename T>(T) { return head + (in_lines ? "\n" : " ") + TensorPrinter<T>(tensor).text(); };
  return tensor.dtype() == DType::boolean ? text(false) : with_cpp_type(core::element_of(tensor.dtype()), text);
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) { return stream << to_string(tensor); }
std::ostream& operator<<(std::ostream& stream, const Shape& shape) { return stream << to_string(shape); }
std::ostream& operator<<(std::ostream& stream, DType type) { return stream << to_string(type); }

}  // namespace polykern
