#include <algorithm>

#include "tests/core/every_backend.hpp"
#include "tests/core/memory/guarded_memory.hpp"

namespace {

using testing::Each;

constexpr auto kTwice = "a => 2 * a[this.thread.x]";
constexpr std::size_t kMany = 1001;

Floats counting(std::size_t count, float step = 1) {
  Floats numbers(count);
  for (std::size_t index = 0; index < count; ++index) numbers[index] = step * static_cast<float>(index);
  return numbers;
}

TEST_P(EveryBackend, ACallReadsBorrowedMemoryAsItIsThen) {
  Floats numbers = counting(kMany);
  const pk::Tensor borrowed = device().borrow(numbers);
  const pk::Kernel twice = device().kernel(kTwice);
  const pk::Tensor before = twice(borrowed);
  const pk::Tensor kept = borrowed.clone();
  std::ranges::fill(numbers, 4.0F);
  EXPECT_THAT(floats(twice(borrowed)), Each(8));
  EXPECT_EQ(pk::sum(borrowed).item<float>(), 4 * kMany);
  EXPECT_EQ(floats(before), counting(kMany, 2));
  EXPECT_EQ(floats(kept), counting(kMany));
}

TEST_P(EveryBackend, AWriteToABorrowedTensorIsInItsMemoryOnReturn) {
  Floats numbers(kMany);
  const pk::Tensor borrowed = device().borrow(numbers);
  device().kernel(kTwice).into(borrowed, counting(kMany));
  EXPECT_EQ(numbers, counting(kMany, 2));
  borrowed.write(std::vector<int>(kMany, 7));
  EXPECT_THAT(numbers, Each(7));
  borrowed.clear();
  EXPECT_THAT(numbers, Each(0));
  borrowed.release();
  borrowed.write(counting(kMany));
  EXPECT_THAT(numbers, Each(0));
}

TEST(Borrow, TensorsThatShareMemoryAreAsOneTensor) {
  for (const char* backend : {"reference", "cpu", "vulkan"}) {
    const pk::Device device({.backend = backend});
    Floats numbers = counting(kMany);
    const Floats reversed(numbers.rbegin(), numbers.rend());
    const pk::Tensor all = device.borrow(numbers);
    device.kernel("(a, b) => { b[this.thread.x] = a[a.length - 1 - this.thread.x]; }", {.writable = {"b"}})(
        all, device.borrow(numbers));
    EXPECT_EQ(numbers, reversed);

    const auto part = [&](std::size_t first) { return device.borrow(std::span(numbers).subspan(first, 2)); };
    const pk::Kernel both = device.kernel("(a, b) => { a[1] = 1; b[0] = 2; }", {.writable = {"a", "b"}});
    EXPECT_ERROR(InvalidError, "share memory", both(part(0), part(1)));
    EXPECT_ERROR(InvalidError, "also an input", device.kernel(kTwice).into(part(1), part(0)));
    both(part(0), part(2));
    EXPECT_THAT(std::span(numbers).first(4), testing::ElementsAre(kMany - 1, 1, 2, kMany - 4));
  }
}

TEST(Borrow, AConstRangeNeverChanges) {
  const Floats numbers = counting(kMany);
  const pk::Tensor borrowed = reference().borrow(numbers);
  EXPECT_ERROR(InvalidError, "const range", borrowed.clear());
  EXPECT_ERROR(InvalidError, "const range", borrowed.write(Floats(kMany)));
  EXPECT_ERROR(InvalidError, "const range", reference().kernel(kTwice).into(borrowed, numbers));
  EXPECT_ERROR(InvalidError, "const range", reference().kernel("a => { a[0] = 1; }", {.writable = {"a"}})(borrowed));
  EXPECT_ERROR(InvalidError, "has 6 elements, not 1001", reference().borrow(numbers, {2, 3}));
  EXPECT_EQ(numbers, counting(kMany));
  static_assert(!pk::Borrowable<Floats> && pk::Borrowable<std::span<float>> &&
                pk::Borrowable<std::vector<std::int64_t>&>);
}

TEST(Borrow, ACallThatFailsLeavesTheMemoryAsItWas) {
  Floats numbers = counting(kMany);
  const pk::Device cpu({.backend = "cpu"});
  const pk::Kernel spin = cpu.kernel("() => { let n = 0; while (n < this.thread.x) n += 1.5; return n; }",
                                     {.output = {.x = kMany}, .loop_max_iterations = 500});
  EXPECT_ERROR(InvalidError, "loop", spin.into(cpu.borrow(numbers)));
  EXPECT_EQ(numbers, counting(kMany));
}

template <typename T>
GuardedMemory<T> square(bool at_end) {
  const GuardedMemory<T> memory(67 * 67, at_end);
  for (std::size_t index = 0; T & element : memory.elements) element = static_cast<T>(index++ * 7 % 23);
  return memory;
}

template <typename T>
void expect_to_stay_inside(const pk::Device& cpu, const std::string& expression, const pk::Output& output) {
  const std::string source = "a => { const {x, y} = this.thread, n = 67; let s = 0; " + expression + " }";
  const pk::Settings settings{.output = output, .return_type = "i32"};
  const pk::Kernel kernel = cpu.kernel(source, settings);
  const auto cells = static_cast<std::size_t>(*output.x * *output.y);
  const Ints expected = ints(reference().kernel(source, settings)(cpu.tensor(square<T>(false).elements, {67, 67})));
  for (const bool at_end : {false, true}) {
    const GuardedMemory<T> input = square<T>(at_end);
    const GuardedMemory<std::int32_t> result(cells, at_end);
    kernel.into(cpu.borrow(result.elements, {*output.y, *output.x}), cpu.borrow(input.elements, {67, 67}));
    EXPECT_THAT(result.elements, testing::ElementsAreArray(expected)) << source;
  }
}

TEST(Borrow, CpuTouchesNothingAroundTheMemory) {
  const std::array reads{"return a[y][x];",
                         "return a[y - 1][x - 3] + a[y + 1][x + 5] + a[y][x - 1] + a[y][x + 1];",
                         "return a[y][n - 1 - x] + a[y][n - 2 * x];",
                         "return a[y][2 * x - 1] + a[y][3 * x] + a[y][4 * x + 1] + a[y][4 * x - 2];",
                         "return a[y][Math.min(Math.max(x - 2, 0), n - 1)] + a[y][(x + 9) % n];",
                         "return a[x][y] + a[x * y % n][(x ^ y) % n];",
                         "if (x % 3 === 1) return a[y][x - 1]; return 1;",
                         "for (let k = 0; k < n; k++) s += a[y][k] * a[k][x]; return s;",
                         "for (let k = 0; k < n; k++) s += a[x][k]; return s;",
                         "for (let i = -2; i < 3; i++) for (let j = -2; j < 3; j++) s += a[y + i][x + j]; return s;"};
  // With `always`, a loop's variables wait in the output between its chunks.
  const std::array<std::map<std::string, std::string>, 2> options{{{}, {{"optimize", "always"}}}};
  for (const auto& chosen : options) {
    const pk::Device cpu({.backend = "cpu", .backend_options = {{"cpu", chosen}}});
    for (const char* read : reads) {
      expect_to_stay_inside<float>(cpu, read, {.x = 67, .y = 67});
      expect_to_stay_inside<std::uint8_t>(cpu, read, {.x = 67, .y = 67});
    }
  }
}

TEST(Borrow, CpuWritesALargeResultThatIsNotAligned) {
  constexpr std::size_t kCells = 5'000'000;
  Floats numbers(kCells + 1);
  const pk::Device cpu({.backend = "cpu"});
  cpu.kernel("() => this.thread.x", {.output = {.x = kCells}}).into(cpu.borrow(std::span(numbers).subspan(1)));
  EXPECT_TRUE(std::ranges::equal(std::span(numbers).subspan(1), counting(kCells)));
}

}  // namespace
