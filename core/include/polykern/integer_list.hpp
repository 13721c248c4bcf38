// Some axes of a tensor, or a number for each of them.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/shape.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>

namespace polykern {

/// `2`, `{2, -1}` from any integer types, or a range of integers such as a `Shape`. More than `Shape::kMaxRank` of them
/// are an `InvalidError`.
class POLYKERN_API IntegerList {
 public:
  template <std::integral... Integers>
  IntegerList(Integers... integers) {
    (add(static_cast<std::int64_t>(integers)), ...);
  }

  template <std::ranges::input_range Range>
    requires std::integral<std::ranges::range_value_t<Range>>
  IntegerList(const Range& integers) {
    for (const auto integer : integers) add(static_cast<std::int64_t>(integer));
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const std::int64_t* begin() const { return integers_.data(); }
  [[nodiscard]] const std::int64_t* end() const { return integers_.data() + size_; }

 private:
  void add(std::int64_t integer);

  std::array<std::int64_t, Shape::kMaxRank> integers_{};
  std::size_t size_ = 0;
};

}  // namespace polykern
