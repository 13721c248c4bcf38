#include "tests/core/ops/operations.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace {

bool is_real(DType dtype) { return dtype == DType::f32 || dtype == DType::f64; }
bool is_signed(DType dtype) { return to_string(dtype).front() != 'u'; }

pk::DeviceOptions options_for(const std::string& name) {
  if (name == "fragment") return {.backend = "gl", .backend_options = {{"gl", {{"compute", "0"}}}}};
  if (name != "scheduled") return {.backend = name};
  return {.backend = name,
          .plugin_directories = {SCHEDULED_DIRECTORY},
          .backend_options = {{name, {{"schedule", "threads:4x2"}}}}};
}

}  // namespace

Array matrix(Index rows, Index columns, DType dtype, const std::function<double(Index, Index)>& element) {
  Array array{{rows, columns}, dtype};
  for (Index place = 0; place < rows * columns; ++place)
    array.numbers.push_back(element(place / columns, place % columns));
  return array;
}

Array along(const Array& array, std::size_t axis, DType dtype, bool drops,
            const std::function<Numbers(Numbers)>& work) {
  std::vector<Index> sizes(array.shape.begin(), array.shape.end());
  std::size_t outer = 1;
  std::size_t inner = 1;
  for (std::size_t other = 0; other < sizes.size(); ++other) {
    if (other != axis) (other < axis ? outer : inner) *= static_cast<std::size_t>(sizes[other]);
  }
  const auto length = static_cast<std::size_t>(sizes[axis]);
  if (drops) sizes.erase(sizes.begin() + static_cast<Index>(axis));
  Array result{pk::Shape(sizes), dtype, Numbers(pk::Shape(sizes).count())};
  for (std::size_t line = 0; line < outer * inner; ++line) {
    const auto place = [&](std::size_t step, std::size_t steps) {
      return (((line / inner * steps) + step) * inner) + (line % inner);
    };
    Numbers numbers;
    for (std::size_t step = 0; step < length; ++step) numbers.push_back(array.numbers[place(step, length)]);
    numbers = work(numbers);
    for (std::size_t step = 0; step < numbers.size(); ++step)
      result.numbers[place(step, numbers.size())] = numbers[step];
  }
  return result;
}

DType summed(DType dtype) {
  if (is_real(dtype)) return dtype;
  return is_signed(dtype) ? DType::i64 : DType::u64;
}

Array flat(Array array) {
  array.shape = {array.numbers.size()};
  return array;
}

testing::AssertionResult holds(const pk::Tensor& tensor, const Array& expected) {
  const std::string wanted = std::string(to_string(expected.dtype)) + to_string(expected.shape);
  if (tensor.shape() != expected.shape || tensor.dtype() != expected.dtype) {
    return testing::AssertionFailure() << to_string(tensor.dtype()) << to_string(tensor.shape()) << ", not " << wanted;
  }
  const Numbers numbers = tensor.to_vector<double>();
  const auto same = [](double one, double other) { return one == other || (std::isnan(one) && std::isnan(other)); };
  const auto [given, right] = std::ranges::mismatch(numbers, expected.numbers, same);
  if (given == numbers.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << wanted << " has " << *given << " at " << given - numbers.begin() << ", not "
                                     << *right;
}

const pk::Device& Operations::device() {
  static std::map<std::string, pk::Device> devices;
  return devices.try_emplace(GetParam(), options_for(GetParam())).first->second;
}

pk::Tensor Operations::tensor(const Array& array) {
  const std::vector<std::byte> zeros(array.numbers.size() * size_of(array.dtype));
  const pk::Tensor made = device().tensor(zeros, array.dtype, array.shape);
  made.write(array.numbers);
  return made;
}

Index Operations::between(Index low, Index high) { return std::uniform_int_distribution(low, high)(random_); }

Index Operations::awkward(Index most) {
  const Index power = Index{1} << between(0, std::ilogb(most));
  return between(0, 2) == 0 ? between(1, most) : std::clamp<Index>(power + between(-1, 1), 1, most);
}

Array Operations::small(const pk::Shape& shape, DType dtype) {
  Array array{shape, dtype, Numbers(shape.count())};
  for (double& number : array.numbers) {
    number = static_cast<double>(between(is_signed(dtype) ? -9 : 0, 9)) / (is_real(dtype) ? 4 : 1);
  }
  return array;
}

Array Operations::wild(const pk::Shape& shape, DType dtype, bool nans) {
  const Index values = Index{1} << (8 * std::min<std::size_t>(size_of(dtype), is_real(dtype) ? 4 : 6));
  const Index least = is_signed(dtype) ? -values / 2 : 0;
  const auto low = static_cast<double>(least);
  const Numbers specials = is_real(dtype) ? Numbers{0.0, -0.0, kInfinity, -kInfinity, 1, nans ? kNaN : -1}
                                          : Numbers{low, low + static_cast<double>(values - 1), 0, 1};
  Array array{shape, dtype, Numbers(shape.count())};
  for (double& number : array.numbers) {
    number = static_cast<double>(least + between(0, values - 1));
    if (is_real(dtype)) number = std::ldexp(number / 3, static_cast<int>(between(-60, 20)));
    if (dtype == DType::f32) number = static_cast<float>(number);
    if (between(0, 40) == 0) number = specials[static_cast<std::size_t>(between(0, std::ssize(specials) - 1))];
  }
  return array;
}

std::vector<DType> Operations::types() {
  std::vector<DType> all{DType::f32, DType::u8,  DType::i32, DType::u32, DType::i16,
                         DType::i8,  DType::u16, DType::i64, DType::u64};
  if (draws() || is("gl") || is("vulkan")) all = {all[0], all[static_cast<std::size_t>(between(1, 8))]};
  if (has_doubles()) all.push_back(DType::f64);

  return all;
}

INSTANTIATE_TEST_SUITE_P(, Operations,
                         testing::Values("reference", "scheduled", "cpu", "vulkan", "gl", "fragment", "gles2"),
                         [](const auto& test) { return test.param; });
