// A tensor of one element, given where a kernel takes a number.
#include "tests/core/every_backend.hpp"

namespace {

pk::Float shifted_share(pk::Thread thread, const pk::Float& total, const pk::In<float, 1>& x, const pk::Int& shift,
                        const pk::Float& bias, const pk::Bool& negate) {
  return pk::select(negate, -1, 1) * x[thread.x + shift] / total + bias;
}

TEST_P(EveryBackend, ALambdaTakesATensorOfOneElementForANumber) {
  const pk::Kernel kernel = device().kernel(shifted_share);
  const pk::Tensor x = device().tensor(Floats{1, 3, 4});
  const pk::Tensor counts = device().tensor(Ints{3, -2});
  const auto job = [&](const pk::Tensor& numbers, const pk::Tensor& wholes) {
    return kernel(pk::reshape(pk::sum(numbers), {1, 1}), numbers, pk::sum(wholes), 10, pk::sum(numbers) > 5);
  };
  EXPECT_EQ(floats(job(x, counts)), (Floats{9.625F, 9.5F, 10}));
  const pk::Pipeline pipeline(job);
  EXPECT_EQ(floats(pipeline(x, counts)), (Floats{9.625F, 9.5F, 10}));
  EXPECT_EQ(floats(pipeline(device().tensor(Floats{1, 1, 2}), device().tensor(Ints{1, -1}))),
            (Floats{10.25F, 10.25F, 10.5F}));
}

TEST(SingleValues, ConvertOrAreRefusedByTheirTypes) {
  const pk::Device device = reference();
  const pk::Kernel kernel = device.kernel(shifted_share);
  const Floats x{2, 4};
  EXPECT_EQ(floats(kernel(device.tensor(Longs{2}), x, device.tensor(Bytes{1}), device.tensor(Doubles{0.5}), false)),
            (Floats{2.5F, 0.5F}));
  EXPECT_ERROR(InvalidError, "takes i32, and is given a tensor of f32",
               kernel(1, x, device.tensor(Floats{1}), 0, true));
  EXPECT_ERROR(InvalidError, "is given a tensor of i32", kernel(1, x, 0, 0, device.tensor(Ints{1})));
  EXPECT_ERROR(InvalidError, "does not fit i32", floats(kernel(1, x, device.tensor(Longs{1LL << 32}), 0, true)));
  EXPECT_ERROR(InvalidError, "takes a single value, and is given f32 of shape [2]",
               kernel(device.tensor(x), x, 0, 0, true));
}

TEST(SingleValues, MayBeViews) {
  const pk::Kernel kernel = reference().kernel(shifted_share);
  const auto job = [&](const pk::Tensor& x) { return kernel(x[1], x, 0, pk::slice(x, {{.start = 2}}), false); };
  const pk::Tensor x = reference().tensor(Floats{1, 2, 4});
  EXPECT_EQ(floats(job(x)), (Floats{4.5F, 5, 6}));
  EXPECT_EQ(floats(pk::Pipeline(job)(x)), (Floats{4.5F, 5, 6}));
}

TEST(SingleValues, ServeSavedKernelsAndEveryKindOfCall) {
  const pk::Device device = reference();
  const pk::Tensor two = device.tensor(Floats{2});
  const pk::Tensor x = device.tensor(Floats{2, 4});
  const pk::Kernel loaded = device.load(device.kernel(shifted_share).save({two, x, 0, 0, false}));
  EXPECT_EQ(floats(loaded(4, x, 0, two, false)), (Floats{2.5F, 3}));
  const pk::Tensor result = device.zeros({2});
  loaded.into(result, two, x, 0, 0, true);
  EXPECT_EQ(floats(result), (Floats{-1, -2}));
  const std::vector<pk::Argument> arguments{two, x, 0, two, false};
  EXPECT_EQ(loaded.sample(arguments, std::vector<pk::Kernel::Cell>{{1}}).at(0).value, 4);

  const pk::Kernel text = device.kernel("(k, x) => k * x[this.thread.x] + (k > 5 ? 1 : 0)");
  EXPECT_EQ(floats(text(pk::sum(x), x)), (Floats{13, 25}));
  EXPECT_EQ(floats(device.load(text.save({0.5F, x}))(two, x)), (Floats{4, 8}));
}

}  // namespace
