// Vectors, matrices and complex numbers in a kernel. Expected values come from arithmetic, or from <complex>.
#include <array>
#include <cmath>
#include <complex>

#include "tests/core/every_backend.hpp"

namespace {

using pk::Vec2;
using pk::Vec3;
using pk::Vec4;

const pk::Settings kSingleCell{.output = {.x = 1}};

auto near_to(const Floats& expected) { return testing::Pointwise(testing::NanSensitiveFloatNear(2e-5F), expected); }

TEST_P(EveryBackend, AVecHasTheArithmeticAndTheFunctionsOfGlsl) {
  const auto lambda = [](const Vec3& a, const Vec3& b, const pk::Int& index) {
    const Vec3 up{0, 1, 0};
    const Vec3 slant = normalize(Vec3{1, -1, 0} * a.x);
    return std::array<Vec3, 17>{(a + 1) * b - 8 / -a,
                                cross(a, b),
                                Vec3{dot(a, b), length(b), distance(a, b)},
                                normalize(b),
                                reflect(a, up),
                                refract(slant, up, 0.5F),
                                refract(slant, up, 1.5F),
                                mix(a, b, 0.25),
                                smoothstep(0, 4, a),
                                step(2, a),
                                fract(b / 8),
                                mod(b, 3),
                                clamp(b, -a, 2) + min(a, b) * 10 + max(a, 3) * 100,
                                pow(sqrt(abs(b)), 2) + round(a / 4),
                                select(a < b, a, -1),
                                Vec3{any(a == b), all(a > 0), all(a > b)},
                                Vec3{a[index], a[index + 1], sum(a) + max(b) * min(b)}};
  };
  const float root = std::sqrt(0.125F);
  EXPECT_THAT(floats(device().kernel(lambda, kSingleCell)(Floats{1, 2, 4}, Floats{3, 0, -4}, 2)),
              near_to({14,
                       4,
                       -18,
                       -8,
                       16,
                       -6,
                       -13,
                       5,
                       std::sqrt(72.F),
                       0.6F,
                       0,
                       -0.8F,
                       1,
                       -2,
                       4,
                       root,
                       -std::sqrt(0.875F),
                       0,
                       0,
                       0,
                       0,
                       1.5F,
                       1.5F,
                       2,
                       0.15625F,
                       0.5F,
                       1,
                       0,
                       1,
                       1,
                       0.375F,
                       0,
                       0.5F,
                       0,
                       0,
                       2,
                       312,
                       300,
                       356,
                       3,
                       1,
                       5,
                       1,
                       -1,
                       -1,
                       0,
                       1,
                       0,
                       4,
                       0,
                       -5}));
}

TEST_P(EveryBackend, AVecOfIntegersKeepsItsTypeAndAVarOfOneChanges) {
  const pk::Tensor result = device().kernel(
      [](pk::Thread thread, const pk::In<int, 2>& rows) {
        pk::Var v = pk::IVec3(rows[thread.x]);
        const pk::IVec3 first = v;
        pk::for_(0, 2, [&](const pk::Int& i) {
          v = {v.y, v.z, v.x};
          v.x += i;
        });
        v <<= 1;
        v[2] *= -1;
        v /= pk::IVec3(pk::IVec2(Vec2{2.5F, 1.5F}), 3);
        return pk::IVec4(v, dot(first % 2, {1, 10, 100}));
      },
      {.output = {.x = 2}})(std::vector<Ints>{{1, 2, 3}, {16777217, 5, 7}});
  EXPECT_EQ(result.dtype(), pk::DType::i32);
  EXPECT_EQ(result.shape(), (pk::Shape{2, 4}));
  EXPECT_EQ(ints(result), (Ints{4, 2, -1, 101, 8, 33554434, -3, 111}));
}

TEST_P(EveryBackend, AMatMultipliesAndInverts) {
  const pk::Results results =
      device()
          .kernel(
              [](const pk::In<float, 3>& blocks, const pk::Mat<float, 2, 3>& wide) {
                const pk::Mat4 m(blocks[0]);
                pk::Var<pk::Mat2> small{1, 2, 3, 4};
                small *= pk::Mat2{{0, 1}, {1, 0}};
                small[1][0] += 1;
                small += pk::Mat2::identity() * 10;
                pk::keep("small", small);
                pk::keep("products", std::array{Vec3(wide * Vec3{1, 0, -1}, 0), Vec2{1, 2} * wide});
                pk::keep("gram", wide * transpose(wide) - outer(Vec2{1, 2}, Vec2{10, 20}));
                pk::keep("determinants", Vec3{determinant(pk::Mat2(m)), determinant(pk::Mat3(m)), determinant(m)});
                return inverse(m) * m;
              },
              kSingleCell)
          .results(device().tensor(Floats{2, 1, 0, 3, 1, 3, 2, 0, 0, 1, 4, 1, 1, 0, 2, 5}, {1, 4, 4}),
                   std::vector<Floats>{{1, 2, 3}, {4, 5, 7}});
  EXPECT_EQ(results.result.shape(), (pk::Shape{1, 4, 4}));
  EXPECT_THAT(floats(results.result), near_to({1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}));
  EXPECT_EQ(floats(results.map.at("small")), (Floats{12, 1, 5, 13}));
  EXPECT_EQ(floats(results.map.at("products")), (Floats{-2, -3, 0, 9, 12, 17}));
  EXPECT_EQ(floats(results.map.at("gram")), (Floats{4, 15, 15, 50}));
  EXPECT_EQ(floats(results.map.at("determinants")), (Floats{5, 16, 32}));
}

/// It serves the host and the kernel alike.
template <typename Z>
std::array<Z, 20> complex_functions(const Z& z, const Z& w) {
  return {z + w - 1.F, 2.F - z * w, z / w,    3.F / z, -conj(z) / 2.F, {abs(z), arg(z)}, {norm(z), real(w) - imag(w)},
          exp(z),      log(z),      log10(z), sqrt(z), pow(z, w),      pow(z, 0.5F),     pow(2.F, z),
          sin(z),      cos(z),      tan(z),   sinh(z), cosh(z),        tanh(z)};
}

TEST_P(EveryBackend, AComplexHasTheFunctionsOfStdComplex) {
  using Host = std::complex<float>;
  const Floats numbers{0.5F, 1, -1.25F, 0.5F, -0.75F, -1, 0.25F, -0.5F, -1, 0, -1, -0.F, 0, 0.5F};
  const Host w(0.25F, -0.5F);
  Floats expected;
  for (std::size_t place = 0; place < numbers.size(); place += 2) {
    for (const Host& z : complex_functions(Host(numbers[place], numbers[place + 1]), w))
      expected.insert(expected.end(), {z.real(), z.imag()});
  }
  const auto lambda = [&](pk::Thread thread, const pk::In<float, 2>& rows) {
    return complex_functions<pk::Complex<float>>(rows[thread.x], w);
  };
  EXPECT_THAT(floats(device().kernel(lambda, {.output = {.x = 7}})(device().tensor(numbers, {7, 2}))),
              testing::Pointwise(testing::FloatNear(1e-4F), expected));
}

TEST_P(EveryBackend, AComplexDivisionOverflowsOnlyIfItsResultDoes) {
  const auto lambda = [](pk::Thread thread, const pk::In<float, 3>& pairs) {
    const auto [z, w] = pk::load<std::array<pk::Complex<float>, 2>>(pairs[thread.x]);
    return z / w;
  };
  const Floats pairs{3e38F, 3e38F, 3e38F, 3e38F, 1e-30F, 2e-30F, 0, 1e-30F, 4e30F, 2e30F, 1e30F, -1e30F, 1, -1, 0, 0};
  EXPECT_THAT(floats(device().kernel(lambda, {.output = {.x = 4}})(device().tensor(pairs, {4, 2, 2}))),
              near_to({1, 0, 2, -1, 1, 3, INFINITY, -INFINITY}));
}

TEST(Lambda, AComplexHasExactWholePowersAndDoublePrecision) {
  const auto powers = [](const pk::Complex<float>& z) {
    pk::Var<pk::Complex<float>> orbit = 0;
    pk::for_(0, 2, [&](const pk::Int&) { orbit = orbit * orbit + z; });
    orbit *= 2;
    const pk::Complex<float> zero = z * 0;
    return std::array<pk::Complex<float>, 8>{pow(z, 5),  pow(z, -2), pow(zero, z),    pow(zero, zero),
                                             sqrt(zero), orbit,      pk::polar(2, 0), {z == conj(z), z != 1}};
  };
  EXPECT_EQ(floats(reference().kernel(powers, kSingleCell)(Floats{1, 1})),
            (Floats{-4, -4, 0, -0.5F, 0, 0, 1, 0, 0, 0, 2, 6, 2, 0, 0, 1}));
  const auto third = [](const pk::Complex<double>& z) { return (z + pk::Complex<float>(0, 1)) / 3; };
  EXPECT_EQ(reference().kernel(third, kSingleCell)(Doubles{0.1, 1}).to_vector<double>(), (Doubles{0.1 / 3, 2.0 / 3}));
}

TEST(Lambda, ARowOfAnotherLengthIsAnError) {
  const auto lambda = [](pk::Thread thread, const pk::In<float, 2>& rows) { return length(Vec3(rows[thread.x])); };
  const pk::Kernel kernel = reference().kernel(lambda, kSingleCell);
  EXPECT_ERROR(InvalidError, "takes f32 of shape [any, 3], and is given f32 of shape [1, 2]",
               kernel(std::vector<Floats>{{3, 4}}));
  EXPECT_ERROR(InvalidError, "is given f32 of shape [1, 4]", kernel(std::vector<Floats>{{3, 4, 0, 1}}));
  EXPECT_EQ(floats(kernel(pk::transpose(reference().tensor(Floats{2, 9, 3, 9, 6, 9}, {3, 2})))), Floats{7});
  const auto refuses = [](const std::string& words, const std::function<void(const pk::InOut<float, 2>&)>& mistake) {
    EXPECT_THAT([&] { return reference().kernel(mistake); },
                testing::ThrowsMessage<pk::InvalidError>(testing::HasSubstr(words)));
  };
  refuses("length 3 cannot hold a value of shape [2]", [](const auto& a) { a[0] = Vec2(Vec3(a[1])); });
  refuses("length 2 cannot hold a value of shape [3]", [](const auto& a) { a[0] = Vec3(Floats{1, 2}); });
  refuses("needs more axes", [](const auto& a) { a[0] = pk::Mat2(); });
  refuses("has more axes", [](const auto& a) { a = Vec2(); });
  refuses("index 2 is out of range for a length of 2", [](const auto& a) { a[0][0] = Vec2()[2]; });
}

TEST(Lambda, TheLengthOfARowStaysFixedUnderDynamicArguments) {
  const pk::Kernel kernel = reference().kernel([](const pk::In<float, 2>& rows) { return sum(Vec2(rows[1])); },
                                               {.output = {.x = 1}, .dynamic_arguments = true});
  const pk::Kernel loaded = reference().load(kernel.save({std::vector<Floats>{{1, 2}}}));
  EXPECT_EQ(floats(loaded(std::vector<Floats>{{1, 2}, {3, 4}, {5, 6}})), Floats{7});
  EXPECT_NO_THROW(static_cast<void>(loaded.save({std::vector<Floats>{{1, 2}}})));
  EXPECT_ERROR(InvalidError, "shape [any, 2]", loaded(std::vector<Floats>{{1, 2, 3}}));
}

TEST(Lambda, AVecIsWrittenToARow) {
  const pk::Tensor rows = reference().tensor(std::vector<Floats>{{1, 2}, {3, 4}});
  reference().kernel(
      [](pk::Thread thread, const pk::InOut<float, 2>& a) {
        a[thread.x] = pk::Complex<float>(a[thread.x]) * pk::Complex<float>(0, 1);
        a[thread.x] += pk::IVec2{10, 20};
        a[thread.x + 2] = Vec2(9);
      },
      {.output = {.x = 2}})(rows);
  EXPECT_EQ(floats(rows), (Floats{8, 21, 6, 23}));
}

pk::Float step(const pk::Float& x, const pk::Float& rate) { return x - (x * rate); }
pk::Float scaled(const pk::In<float, 1>& row, const pk::Int& place) { return 2 * row[place]; }

TEST(Lambda, AProgramsOwnHelperKeepsItsName) {
  const auto lambda = [](const pk::In<float, 1>& a) { return step(a[0], 0.25F) + scaled(a, 0) + pk::step(1, a[0]); };
  EXPECT_EQ(reference().kernel(lambda)(Floats{8}).item<float>(), 6 + 16 + 1);
}

TEST(Lambda, AVecServesAsAColour) {
  const pk::Tensor picture = reference().image(Bytes{10, 20, 30, 40, 50, 60, 70, 80}, {2, 1, 4});
  const auto brighter = [](pk::Thread thread, const pk::Image& image) -> pk::Color {
    pk::if_(thread.y == 0, [] { pk::return_(Vec3{1, 0, 1}); });
    return Vec4(image[thread.y][thread.x]) * 2;
  };
  EXPECT_EQ(reference().kernel(brighter)(picture).pixels(), (Bytes{20, 40, 60, 80, 255, 0, 255, 255}));
  const auto opaque = [](pk::Thread thread, const pk::Image& image) { return Vec3(image[thread.y][thread.x]); };
  EXPECT_EQ(reference().kernel(opaque, {.graphical = true})(picture).pixels(),
            (Bytes{10, 20, 30, 255, 50, 60, 70, 255}));
  EXPECT_ERROR(InvalidError, "returns a Color", reference().kernel([] { return Vec2(); }, {.graphical = true}));
}

}  // namespace
