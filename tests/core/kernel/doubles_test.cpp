// Double precision through the library. What the kernel language means by it is in tests/conformance/doubles.json.
#include <bit>
#include <cmath>

#include "tests/core/every_backend.hpp"

namespace {

using testing::HasSubstr;

const pk::Settings kInDoubles{.precision = pk::Precision::double_};
constexpr auto kScaleBy = "(a, k) => a[this.thread.x] * k";

/// Empty unless the tensor is f64.
Doubles doubles(const pk::Tensor& tensor) {
  return tensor.dtype() == pk::DType::f64 ? tensor.to_vector<double>() : Doubles();
}

/// The GL backends leave doubles to the interpreter.
class InDoubles : public testing::TestWithParam<const char*> {
 protected:
  pk::Device device_{{.backend = std::string(GetParam()).append(",reference")}};
};

INSTANTIATE_TEST_SUITE_P(, InDoubles, testing::Values(BACKENDS), [](const auto& test) { return test.param; });

TEST_P(InDoubles, ABackendComputesInF64OrSaysThatItCannot) {
  const pk::Kernel scale = device_.kernel(kScaleBy);
  EXPECT_EQ(doubles(scale(scale(device_.tensor(Doubles{0.1, 1e300}), 0.7), 3)),
            (Doubles{0.1 * 0.7 * 3, 1e300 * 0.7 * 3}));
  const bool lacks_f64 = std::string_view(GetParam()).starts_with("gl");
  EXPECT_EQ(scale.backend(), lacks_f64 ? "reference" : GetParam());
  EXPECT_THAT(described(scale.fallbacks()),
              testing::Conditional(lacks_f64, testing::Contains(HasSubstr("f64")), testing::IsEmpty()));
  expect_no_fault(scale.fallbacks());
}

TEST_P(InDoubles, ARangeOfDoubleSelectsDoublePrecisionUnlessThatIsSingle) {
  constexpr const char* kSum = "(a, b) => a[0] + b[0] + this.constants.c[0]";
  const pk::Kernel sum = device_.kernel(kSum, {.constants = {{"c", Doubles{0.7}}}, .tactic = pk::Tactic::precision});
  EXPECT_EQ(doubles(sum(Floats{0.5F}, Floats{0.25F})), Doubles{0.75 + 0.7});
  sum.set_constants({{"c", Floats{0.7F}}});
  EXPECT_EQ(doubles(sum(Floats{0.5F}, Doubles{0.1})), Doubles{0.5 + 0.1 + double{0.7F}});
  EXPECT_EQ(sum(Floats{0.5F}, Floats{0.1F}).dtype(), pk::DType::f32);

  const pk::Tensor single = device_.kernel(
      kSum, {.constants = {{"c", Doubles{0.7}}}, .tactic = pk::Tactic::precision, .precision = pk::Precision::single})(
      Floats{0.2F}, Doubles{0.1});
  EXPECT_EQ(single.dtype(), pk::DType::f32);
  EXPECT_EQ(floats(single), Floats{0.2F + 0.1F + 0.7F});
}

TEST_P(InDoubles, AnArrayOfUnknownDepthFollowsEachCallsPrecision) {
  const pk::Kernel sum = device_.kernel("(a, b) => a[0] + b[0]");
  const pk::Argument array = pk::Argument::array(std::vector<pk::Argument>{0.1});
  EXPECT_EQ(doubles(sum(Doubles{0.2}, array)), Doubles{0.2 + 0.1});
  EXPECT_EQ(sum(Floats{0.2F}, array).dtype(), pk::DType::f32);
}

TEST_P(InDoubles, ALiveValueKeepsItsDigitsAndANativeFunctionGivesWayToItsPortableBody) {
  const pk::Kernel kernel = device_.kernel(
      "() => third(now())", {.output = {.x = 1},
                             .native_functions = {{"third", "float third(float x) { return x / 3.0; }", "x => x / 3"}},
                             .live_values = {{"now", [] { return 0.1; }}},
                             .precision = pk::Precision::double_});
  EXPECT_EQ(doubles(kernel()), Doubles{0.1 / 3});
}

TEST_P(InDoubles, ASavedKernelKeepsItsPrecision) {
  const pk::Kernel kernel = device_.kernel("(a, k) => a[this.thread.x] * k + this.constants.c[0] - now()",
                                           {.constants = {{"c", Doubles{0.7}}},
                                            .live_values = {{"now", [] { return 0.9; }}},
                                            .precision = pk::Precision::double_});
  const pk::Device other(
      {.backend = std::string(GetParam()).append(",reference"), .live_values = {{"now", [] { return 1.1; }}}});
  const pk::Kernel loaded = other.load(kernel.save({Doubles{1}, 0.5}));
  EXPECT_EQ(doubles(loaded(Doubles{0.1}, 0.3)), Doubles{0.1 * 0.3 + 0.7 - 1.1});
  EXPECT_ERROR(InvalidError, "takes f64", loaded(Floats{0.1F}, 0.3));
}

TEST_P(InDoubles, APipelineFusesCallsOfBothPrecisionsWithoutChangingThem) {
  const pk::Kernel narrow = device_.kernel(kScaleBy);
  const pk::Kernel wide = device_.kernel("(a, b) => a[this.thread.x] + b[this.thread.x]", kInDoubles);
  const pk::Pipeline pipeline([&](const pk::Tensor& a, const pk::Tensor& b, const pk::Argument& k) {
    return narrow(wide(narrow(a, k), b), k);
  });
  const Doubles expected{(double{0.1F * 0.7F} + 0.1) * 0.7};
  EXPECT_EQ(doubles(pipeline(Floats{0.1F}, device_.tensor(Doubles{0.1}), 0.7)), expected);
  EXPECT_EQ(pipeline.launches(), 1U);
  EXPECT_EQ(doubles(pipeline(Floats{0.1F}, Floats{0.5F}, 0.7)), Doubles{(double{0.1F * 0.7F} + 0.5) * 0.7});
  EXPECT_EQ(doubles(pipeline(Doubles{0.1}, Doubles{0.1}, 0.7)), Doubles{((0.1 * 0.7) + 0.1) * 0.7});
}

TEST_P(InDoubles, ALambdaComputesInDoubleWhereItsTypesSaySo) {
  const pk::Kernel kernel = device_.kernel([](pk::Thread thread, pk::In<double, 1> a, pk::Double k) {
    pk::Var<double> sum = 0.1;
    pk::Array<double, 2> parts{0.3, k};
    pk::for_(0, 2, [&](pk::Int index) { sum += parts[index] * a[thread.x]; });
    pk::if_(thread.x == 1, [] { pk::return_(0.7); });
    pk::keep("narrow", pk::Float(sum) * 0.1F);
    pk::keep("root", pk::exp(pk::log(a[thread.x]) / 2) + pk::pow(k, 0.1));
    return pk::select(sum > 0, sum, 0.9);
  });
  const pk::Results results = kernel.results(Doubles{1e100, 1, -1}, 1.1);
  EXPECT_EQ(doubles(results.result), (Doubles{0.1 + 0.3 * 1e100 + 1.1 * 1e100, 0.7, 0.9}));
  EXPECT_EQ(results.map.at("narrow").dtype(), pk::DType::f32);
  EXPECT_NEAR(doubles(results.map.at("root")).at(0), 1e50, 1e38);
}

TEST_P(InDoubles, DoublePrecisionHoldsALambdasFloatsInF64) {
  const auto lambda = [](pk::Thread thread, pk::In<float, 1> a, pk::Float k) {
    pk::keep("bits", pk::bit_cast<std::uint32_t>(k));
    return a[thread.x] * k + (thread.x + 1) * 0.1;
  };
  const pk::Kernel kernel = device_.kernel(lambda, kInDoubles);
  const pk::Results results = kernel.results(Floats{3}, 0.7);
  EXPECT_EQ(doubles(results.result), Doubles{3 * 0.7 + 0.1});
  EXPECT_EQ(results.map.at("bits").item<std::uint32_t>(), std::bit_cast<std::uint32_t>(0.7F));
  EXPECT_ERROR(InvalidError, "takes f32", kernel(Doubles{3}, 0.7));
}

TEST(Doubles, IndicesAndCountersStayIntegers) {
  const pk::Kernel kernel = reference().kernel(R"(a => {
    const {width} = this.constants;
    let largest = a[0];
    for (let i = 1; i < a.length; i++) largest = Math.max(largest, a[Math.floor(i / width) * width + (i + this.thread.x) % width]);
    return largest;
  })",
                                               {.constants = {{"width", 10}}, .precision = pk::Precision::double_});
  const std::string code = kernel.export_code("ir", {Doubles(1000)});
  EXPECT_THAT(code, HasSubstr("f64 = max"));
  EXPECT_THAT(code, testing::Not(HasSubstr("f64 = convert")));
}

TEST(Doubles, TargetsWithoutF64DeclineToExport) {
  const pk::Kernel kernel = reference().kernel("a => Math.sin(a[this.thread.x])", kInDoubles);
  for (const char* target : {"glsl", "cpp"}) EXPECT_THAT(kernel.export_code(target, {Doubles{1}}), HasSubstr("double"));
  for (const char* target : {"essl100", "essl300", "essl310", "msl", "hlsl", "standalone"})
    EXPECT_ERROR(DeclinedError, "64", kernel.export_code(target, {Doubles{1}}));
}

}  // namespace
