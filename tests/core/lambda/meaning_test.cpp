// Where a kernel in C++ could most easily mean something else than the same text does on the host.
#include <cmath>
#include <cstdint>
#include <utility>

#include "tests/core/every_backend.hpp"

namespace {

using pk::Double;
using pk::Float;
using pk::In;
using pk::Int;
using pk::Long;
using pk::Thread;
using pk::Uint;
using pk::Ulong;
using pk::Var;

const pk::Settings kOneCell{.output = {.x = 1}};

Doubles as_doubles(const pk::Tensor& tensor) { return tensor.to_vector<double>(); }

/// It leaves {2, 1, 4, 13}, and gives 4 + 21.
template <typename Elements>
auto shuffle(Elements& a) {
  auto first = a[0];
  a[0] = a[1];
  a[1] = first;
  first += 20;
  std::swap(a[2], a[3]);
  auto& last = a[3];
  auto raised = ++last;
  last += 9;
  return raised + first;
}

TEST_P(EveryBackend, InALambdaAutoCopiesAnElementAndAReferenceDoesNot) {
  const auto lambda = [](const In<int, 1>& given) {
    pk::Array<int, 4> a{given[0], given[1], given[2], given[3]};
    const Int sum = shuffle(a);
    return std::array<Int, 5>{a[0], a[1], a[2], a[3], sum};
  };
  EXPECT_EQ(ints(device().kernel(lambda, kOneCell)(Ints{1, 2, 3, 4})), (Ints{2, 1, 4, 13, 25}));
}

TEST(Lambda, AutoCopiesAnElementOfAnInOut) {
  const pk::Tensor a = reference().tensor(Ints{1, 2, 3, 4});
  EXPECT_EQ(ints(reference().kernel([](pk::InOut<int, 1> given) { return shuffle(given); }, kOneCell)(a)), Ints{25});
  EXPECT_EQ(ints(a), (Ints{2, 1, 4, 13}));
  const auto adds_to_a_copy = [](const pk::InOut<int, 1>& bins) {
    const auto bin = bins[0];
    pk::atomic_add(bin, 1);
  };
  EXPECT_ERROR(SourceError, "auto&", reference().kernel(adds_to_a_copy));
}

/// It passes the range of 8 and 16 bits in copies of an element, and stays within it in an `int`.
template <typename T>
Int overflow_copies(const pk::InOut<T, 1>& a) {
  auto copy = a[0];
  Var<int> wide = a[0];
  copy += 10;
  wide += 10;
  auto next = ++copy;
  next -= 20;
  a[1] = copy / 2;
  return next + wide;
}

template <typename T>
void expect_copies_to_wrap(T first) {
  std::vector<T> want{first, 2};
  const pk::Tensor a = reference().tensor(want);
  EXPECT_EQ(ints(reference().kernel(overflow_copies<T>, kOneCell)(a)), Ints{static_cast<T>(first - 9) + first + 10});
  want[1] = static_cast<T>(static_cast<T>(first + 11) / 2);
  EXPECT_EQ(a.to_vector<T>(), want);
}

TEST(Lambda, ACopyOfANarrowElementWraps) {
  expect_copies_to_wrap<std::uint8_t>(250);
  expect_copies_to_wrap<std::int8_t>(120);
  expect_copies_to_wrap<std::uint16_t>(65530);
  expect_copies_to_wrap<std::int16_t>(32760);
}

TEST_P(EveryBackend, InALambdaTheRowsOfAnArrayAreCopiedAndSwapped) {
  const auto lambda = [](const Int& other) {
    pk::Array<int, 3, 2> m{1, 2, 3, 4, 5, 6};
    const auto old = m[0];
    m[0][0] = 7;
    std::swap(m[0], m[other]);
    m[2] = old;
    return m;
  };
  const pk::Kernel kernel = device().kernel(lambda, kOneCell);
  EXPECT_EQ(ints(kernel(1)), (Ints{3, 4, 7, 2, 1, 2}));
  EXPECT_EQ(ints(kernel(3)), (Ints{0, 0, 3, 4, 1, 2}));
}

TEST(Lambda, RefusesToRenameARowInABranchOrLoop) {
  const auto ping_pong = [](In<float, 1> a, In<float, 1> b) {
    std::swap(a, b);
    pk::for_(0, 2, [&](const Int&) { std::swap(a, b); });
    return a[0];
  };
  EXPECT_ERROR(InvalidError, "index in a Var", reference().kernel(ping_pong));
  const auto swapped = [](In<float, 1> a, In<float, 1> b) { return std::swap(a, b), a[0]; };
  EXPECT_EQ(floats(reference().kernel(swapped)(Floats{1}, Floats{2})), Floats{2});
}

TEST_P(EveryBackend, ALambdaWidensAnIntegerThatMeetsALongOne) {
  const auto lambda = [](const Int& s) {
    return std::array<Long, 5>{(s * 16807LL) % 2147483647, s * std::size_t{1000}, s < 3000000000L, 1LL << (s & 63),
                               (s - std::size_t{1}) / 3};
  };
  const pk::Kernel kernel = device().kernel(lambda, kOneCell);
  EXPECT_EQ(longs(kernel(282475249)), (Longs{1622650073, 282475249000, 1, 1LL << 49, 94158416}));
  EXPECT_EQ(longs(kernel(-5)), (Longs{-84035, -5000, 1, 1LL << 59, (UINT64_MAX - 5) / 3}));
}

TEST_P(EveryBackend, ALambdaTakesHoldsAndGives64BitIntegers) {
  const auto lambda = [](const Thread& thread, const In<long long, 1>& a, const Ulong& key) {
    Var<std::size_t> hash = key;
    pk::Array<std::int64_t, 2> parts{a[thread.x], -a[thread.x]};
    hash ^= parts[thread.x];
    pk::keep("zeros", pk::countl_zero(hash));
    return hash >> 1;
  };
  constexpr std::uint64_t kKey = 0xF000000000000001;
  const pk::Results results = device().kernel(lambda).results(Longs{1LL << 40, 3}, kKey);
  EXPECT_EQ(results.result.dtype(), pk::DType::u64);
  EXPECT_EQ(results.result.to_vector<std::uint64_t>(),
            (std::vector<std::uint64_t>{(kKey ^ (1ULL << 40U)) >> 1U, (kKey ^ (0 - 3ULL)) >> 1U}));
  EXPECT_EQ(ints(results.map.at("zeros")), (Ints{0, 4}));
}

TEST_P(EveryBackend, InALambdaAnIndexPast32BitsIsOutOfRange) {
  const auto lambda = [](const In<int, 1>& a, const Long& index) {
    pk::Array<int, 2, 2> local{1, 2, 3, 4};
    local[0][index] = 9;
    return std::array<Int, 4>{a[index], a[1LL << 32], local[index][1], local.flat(1)};
  };
  const pk::Kernel kernel = device().kernel(lambda, kOneCell);
  EXPECT_EQ(ints(kernel(Ints{5, 6}, 1)), (Ints{6, 0, 4, 9}));
  for (const std::int64_t index : {(1LL << 32) + 1, 1 - (1LL << 32)})
    EXPECT_EQ(ints(kernel(Ints{5, 6}, index)), (Ints{0, 0, 0, 2}));
}

TEST_P(EveryBackend, ALambdasLoopsCountPastTheRangeOfInt) {
  const auto lambda = [](const Long& begin, const Uint& near_the_end) {
    pk::Array<std::int64_t, 4> sums;
    pk::for_(begin, begin + 3, [&](auto k) { sums[0] += k; });
    pk::for_(INT32_MAX, 2147483650U, [&](const Uint& k) { sums[1] += k; });
    pk::for_(near_the_end, UINT32_MAX, 4, [&](const Uint& k) { sums[2] += k; });
    pk::for_(1LL << 33, -1, -(1LL << 32), [&](const Long& k) { sums[3] += k; });
    return sums;
  };
  EXPECT_EQ(longs(device().kernel(lambda, kOneCell)(5000000000, UINT32_MAX - 2)),
            (Longs{15000000003, 3LL << 31, UINT32_MAX - 2, 3LL << 32}));
}

TEST_P(EveryBackend, AnAutoCounterHasTheCommonTypeOfItsBounds) {
  const auto lambda = [](const Uint& begin, const Uint& end) {
    pk::Array<std::int64_t, 3> sums;
    pk::for_(std::size_t{0}, std::size_t{3}, [&](auto k) { sums[0] += k * 2000000000; });
    pk::for_(begin, end, [&](auto k) { sums[1] += k; });
    pk::for_(-2, 1L, [&](auto k) { sums[2] += k * 2000000000; });
    return sums;
  };
  EXPECT_EQ(longs(device().kernel(lambda, kOneCell)(3000000000U, 3000000002U)),
            (Longs{6000000000, 6000000001, -6000000000}));
}

TEST(Lambda, RefusesALoopThatItCannotCount) {
  const auto loop = [](auto end, auto step) {
    return reference().kernel([=] { return pk::for_(0, end, step, [](const Int&) {}), 0; });
  };
  EXPECT_ERROR(SourceError, "whole number other than 0, not 0.5", loop(4, 0.5));
  EXPECT_ERROR(SourceError, "whole number other than 0, not 0", loop(4, 0));
  EXPECT_ERROR(SourceError, "take a Long", loop(3000000000, 1));
  EXPECT_ERROR(SourceError, "cannot start at -1", reference().kernel([] { return pk::for_(-1, 2U, [](auto) {}), 0; }));
}

/// The sizes of the host's containers, where a program would use them.
Float with_sizes(const Thread& thread, const In<float, 1>& a, const Int& n) {
  const Floats weights{1, 2, 3};
  Var<float> sum;
  pk::for_(0, weights.size(), [&](const Int& k) { sum += a[(thread.x * std::size_t{3}) + k]; });
  pk::for_(0, n * std::size_t{2}, [&](const Int& k) { sum += a[k % weights.size()]; });
  const Int before = thread.x - std::size_t{1};
  pk::if_(thread.x - 1 < weights.size(), [&] { sum += a[before] + a[thread.x - std::size_t{1}]; });
  return sum;
}

TEST_P(EveryBackend, ALambdaCountsAndIndexesWithTheHostsSizes) {
  EXPECT_EQ(floats(device().kernel(with_sizes, {.output = {.x = 2}})(Floats{1, 2, 3, 4, 5, 6}, 2)), (Floats{13, 24}));
}

TEST(Lambda, TheHostsSizesLeaveLoopsCountedAndIndicesIn32Bits) {
  const auto code = [](const auto& lambda) { return reference().kernel(lambda).export_code("ir", {Floats(600), 100}); };
  EXPECT_THAT(code(with_sizes), testing::Not(testing::HasSubstr("loop")));
  const auto within_lengths = [](const Thread& thread, const In<float, 1>& a, const Uint& n) {
    Var<float> sum = with_sizes(thread, a, a.size());
    pk::for_(0U, n, [&](const Int& k) { sum += a[k]; });
    pk::for_(a.size() - std::size_t{1}, -1, -1, [&](const Long& k) { sum += a[k * 2]; });
    return sum;
  };
  EXPECT_THAT(code(within_lengths), testing::Not(testing::ContainsRegex("[iu]64|loop")));
}

TEST_P(EveryBackend, ALambdaCutsALargeFloatToAnExactInt) {
  const pk::Kernel kernel = device().kernel([](const Thread& thread, const In<float, 1>& a) {
    const Float x = a[thread.x];
    return std::array<Int, 6>{Int(x) + 1, Int(x) - 1, Uint(x) + 1,
                              Int(x) * 3, Int(x) | 1, Int(pk::floor(x)) + thread.x};
  });
  const Ints wholes{16777216, 16777218, 1000000000, 2147483520, 7};
  Ints want;
  for (int index = 0; const int n : wholes)
    want.insert(want.end(), {n + 1, n - 1, n + 1, static_cast<int>(n * 3LL), n | 1, n + index++});
  EXPECT_EQ(ints(kernel(Floats(wholes.begin(), wholes.end()))), want);
}

TEST_P(EveryBackend, ALambdaComparesAnIntegerWithAHostDoubleExactly) {
  const auto lambda = [](const Int& n) { return std::array{n < 1e9, n == 1e9, n >= 999999999.5, n > -1e12}; };
  EXPECT_EQ(ints(device().kernel(lambda, kOneCell)(999999999)), (Ints{1, 0, 0, 1}));
}

template <typename Final, typename Early>
pk::Tensor returned(Early early, Final last) {
  const auto lambda = [=](const Thread& thread) {
    pk::if_(thread.x == 0, [&] { pk::return_(early(thread.x)); });
    return last();
  };
  return reference().kernel(lambda, {.output = {.x = 2}})();
}

TEST(Lambda, TheResultHoldsWhatEachReturnGives) {
  const auto zero = [] { return 0; };
  const auto traced_one = [] { return Int(1); };
  EXPECT_EQ(floats(returned([](const Int&) { return 2.5F; }, zero)), (Floats{2.5F, 0}));
  EXPECT_EQ(as_doubles(returned([](const Int& x) { return Double(x) + 0.1; }, zero)), (Doubles{0.1, 0}));
  EXPECT_EQ(longs(returned([](const Int& x) { return x + 4000000000U; }, [] { return -1; })), (Longs{4000000000, -1}));
  EXPECT_EQ(longs(returned([](const Int& x) { return x + (1LL << 40); }, traced_one)), (Longs{1LL << 40, 1}));
  EXPECT_EQ(ints(returned([](const Int&) { return 300; }, [] { return false; })), (Ints{300, 0}));
  EXPECT_EQ(returned([](const Int&) { return 2.0; }, traced_one).dtype(), pk::DType::i32);
  EXPECT_ERROR(SourceError, "write Float(...) there, or Int(...) here",
               returned([](const Int&) { return 2.5F; }, traced_one));
}

TEST(Lambda, AHostDoubleIsADoubleWhereverTheKernelHasOne) {
  const auto lambda = [](const Int& i, const Float& x) {
    const auto early = i * 0.1;
    Var tenth = 0.1;
    const Var<float> rounded = early;
    pk::keep("alone", x * 0.1);
    // The first `Double` comes after all of those.
    const Double a = x;
    return std::array<Double, 7>{a + early,
                                 a + tenth,
                                 a + rounded,
                                 a + pk::sqrt(i),
                                 a + pk::select(i > 0, 0.1, x),
                                 a + pk::select(
                                         i > 0, [] { return 0.1; }, [&] { return x; }),
                                 a + x * 0.1F};
  };
  const pk::Results results = reference().kernel(lambda, kOneCell).results(3, 7);
  EXPECT_EQ(as_doubles(results.result),
            (Doubles{7 + 3 * 0.1, 7.1, 7.0 + static_cast<float>(3 * 0.1), 7 + std::sqrt(3), 7.1, 7.1, 7.0 + 7 * 0.1F}));
  EXPECT_EQ(as_doubles(results.map.at("alone")), Doubles{7 * 0.1});
}

TEST(Lambda, ADeducedVariableHasTheDigitsOfItsFirstValue) {
  const auto lambda = [](const Double& a, const Int& i, const Float& x) {
    Var wide = i * 0.1;
    Var narrow = x;
    auto copy = wide;
    copy += 0.1;
    narrow += 0.1;
    return std::array{a + wide, a + copy, a + narrow};
  };
  EXPECT_EQ(as_doubles(reference().kernel(lambda, kOneCell)(1, 1, 1)), (Doubles{1.1, 1.2, 1.0 + 1.1F}));
}

TEST_P(EveryBackend, AHostDoubleIsAFloatInALambdaThatHasNoDouble) {
  const pk::Tensor result = device().kernel([](const Float& x) { return x * 0.1; }, kOneCell)(7);
  EXPECT_EQ(result.dtype(), pk::DType::f32);
  EXPECT_EQ(floats(result), Floats{7 * 0.1F});
  EXPECT_ERROR(InvalidError, "write Double(1e-50)", device().kernel([](const Float& x) { return x / (x + 1e-50); }));
}

TEST_P(EveryBackend, ALambdaThatHasNoDoubleKeepsTheDigitsOfItsIntegers) {
  const auto lambda = [](const Int& exponent, const Int& n, const Long& time) {
    Var sum = n * 1e3;
    pk::for_(0, 3, [&](const Int& k) { sum += k; });
    return std::array{Long(pk::pow(3, exponent)),    Long(time * 0.5), Long(pk::round(n)),
                      Long(pk::sqrt(n + 147395598)), Long(sum),        Long(n * 1.0 > n - 1)};
  };
  EXPECT_EQ(longs(device().kernel(lambda, kOneCell)(19, 2000000001, 1700000000002)),
            (Longs{1162261467, 850000000001, 2000000001, 46339, 2000000001003, 1}));
  const auto as_floats = [](const Int& n, const Float& x) { return std::array{pk::fmod(n, 10), (n - 2e9) * x}; };
  const pk::Tensor result = device().kernel(as_floats, kOneCell)(2000000001, 0.5);
  EXPECT_EQ(result.dtype(), pk::DType::f32);
  EXPECT_EQ(floats(result), (Floats{1, 0.5F}));
}

TEST_P(EveryBackend, ALambdaCutsFractionsOfSmallIntegers) {
  const auto lambda = [](const Thread& thread) {
    const Int x = thread.x;
    return std::array{Int(x * 0.75), Int(x / 3.0), Int(pk::sqrt(x)), Int(pk::round(x * 0.5)),
                      Int(pk::fmod(x * 0.5, 3))};
  };
  Ints want;
  for (int x = 0; x < 300; ++x)
    want.insert(want.end(), {x * 3 / 4, x / 3, static_cast<int>(std::sqrt(x)), (x + 1) / 2, x / 2 % 3});
  EXPECT_EQ(ints(device().kernel(lambda, {.output = {.x = 300}})()), want);
}

TEST_P(EveryBackend, ALambdaHalvesByNegativePowers) {
  const auto lambda = [](const Thread& thread) { return Int(100 * pk::pow(2, -thread.x)); };
  EXPECT_EQ(ints(device().kernel(lambda, {.output = {.x = 8}})()), (Ints{100, 50, 25, 12, 6, 3, 1, 0}));
}

TEST_P(EveryBackend, ALambdaCutsOtherFractionsAsFloats) {
  const auto lambda = [](const Thread& thread) { return std::array{Int(thread.x * 0.7), Int(thread.x * 1000.3)}; };
  Ints want;
  for (int x = 0; x < 20000; ++x) {
    const auto real = static_cast<float>(x);
    want.insert(want.end(), {static_cast<int>(real * 0.7F), static_cast<int>(real * 1000.3F)});
  }
  EXPECT_EQ(ints(device().kernel(lambda, {.output = {.x = 20000}})()), want);
}

TEST(Lambda, FractionsStayInF32WhereTheKernelHasNoDouble) {
  const auto lambda = [](const Int& n, const Float& x) {
    return Int(x * 0.1) + Int(255 * pk::pow(n / 255.0, 2.2)) + (n - 256.0) / 128 + pk::sqrt(n);
  };
  EXPECT_THAT(reference().kernel(lambda, kOneCell).export_code("ir", {1, 1}), testing::Not(testing::HasSubstr("f64")));
}

TEST(Lambda, AHostRangeOfDoublesTakesItsParametersType) {
  EXPECT_EQ(as_doubles(reference().kernel([](const In<double, 1>& a) { return a[0]; })(Doubles{0.1})), Doubles{0.1});
  EXPECT_EQ(as_doubles(reference().kernel([](const In<float, 1>& a) { return a[0]; })(Doubles{0.1})), Doubles{0.1F});
}

}  // namespace
