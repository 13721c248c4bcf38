#include "tests/backends/support/array.hpp"

#include <cstring>
#include <type_traits>
#include <utility>

namespace polykern::test {

Array Array::of(ir::Element element, const std::vector<double>& values) {
  Array array{element, {std::ssize(values)}, std::vector<std::byte>(values.size() * ir::size_of(element))};
  with_cpp_type(element, [&]<typename T>(T stored) {
    using Wide = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
    for (std::size_t index = 0; index < values.size(); ++index) {
      stored = static_cast<T>(static_cast<Wide>(values[index]));
      std::memcpy(&array.bytes[index * sizeof stored], &stored, sizeof stored);
    }
  });
  return array;
}

Array Array::mixed(ir::Element element, std::vector<std::int64_t> shape) {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) count *= size;
  std::vector<double> values;
  for (std::int64_t index = 1; index <= count; ++index) {
    values.push_back(static_cast<double>((index * index * 31 + index * 57) % 100003 % 201 - 100));
  }
  Array array = of(element, values);
  array.shape = std::move(shape);
  return array;
}

double Array::at(std::size_t index) const {
  return with_cpp_type(element, [&](auto stored) {
    std::memcpy(&stored, &bytes.at(index * sizeof stored), sizeof stored);
    return static_cast<double>(stored);
  });
}

std::vector<double> Array::values() const {
  std::vector<double> result(count());
  for (std::size_t index = 0; index < result.size(); ++index) result[index] = at(index);
  return result;
}

ir::Input Array::declared() const {
  ir::Input input{.element = element};
  for (const std::int64_t size : shape) input.shape.push_back(ir::Bounds::exactly(size));
  return input;
}

}  // namespace polykern::test
