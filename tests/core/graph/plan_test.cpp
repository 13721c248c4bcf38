// What a pipeline compiles and keeps, as the mock plugin sees it.
#include <cstdlib>

#include "tests/core/mock_machine.hpp"

namespace {

using Plans = MockMachine;

TEST_F(Plans, APipelineGeneralisesOverShapesAsAKernelDoes) {
  const pk::Kernel copy = device().kernel(kCopy);
  const pk::Pipeline twice([&](const pk::Tensor& a) { return copy(copy(a)); });
  for (std::size_t size = 2; size < 100; ++size) EXPECT_EQ(floats(twice(Floats(size, 3))), Floats(size, 3));
  EXPECT_EQ(gpu().calls["compile"], 5);
  EXPECT_EQ(gpu().calls["launch"], 98);
}

TEST_F(Plans, ALongChainCompilesFewKernelsAndHoldsFewBuffers) {
  const pk::Kernel step = device().kernel("(a, k) => a[this.thread.x] + k");
  const pk::Pipeline chain([&](pk::Tensor a) {
    for (int index = 1; index <= 3000; ++index) a = step(a, index);
    return a;
  });
  chain(Floats(1000));
  EXPECT_LE(gpu().calls["compile"], 2);
  EXPECT_LE(gpu().calls["allocate"], 3);
  EXPECT_LT(chain.launches(), 200U);
}

TEST_F(Plans, StagesThatNoDeviceTakesTogetherRunOneByOne) {
  const pk::Kernel copy = device("vulkan").kernel(kCopy);
  const pk::Pipeline twice([&](const pk::Tensor& a) { return copy(copy(a)); });
  gpu().faults = {{"compile", {POLYKERN_UNSUPPORTED, 1}}};
  EXPECT_EQ(floats(twice(Floats{1, 2})), (Floats{1, 2}));
  EXPECT_EQ(twice.launches(), 2U);
}

TEST_F(Plans, FusingCanBeTurnedOff) {
  const pk::Kernel copy = device().kernel(kCopy);
  const auto launches = [&](const char* fusion) {
    setenv("POLYKERN_FUSION", fusion, 1);
    const pk::Pipeline twice([&](const pk::Tensor& a) { return copy(copy(a)); });
    twice(Floats{1, 2});
    return twice.launches();
  };
  EXPECT_EQ(launches("off"), 2U);
  EXPECT_ERROR(InvalidError, "it takes on, off or random:SEED", launches("random:x"));
  EXPECT_EQ(launches(""), 1U);
}

}  // namespace
