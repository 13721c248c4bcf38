#include <dlpack/dlpack.h>
#include <gmock/gmock.h>
#include <polykern/dlpack.hpp>
#include <polykern/operations/views.hpp>

#include <span>

#include "tests/core/expect.hpp"

namespace {

using testing::ElementsAre;

constexpr auto kDoubled = "a => 2 * a[this.thread.y][this.thread.x]";

/// The rows 5 4 and 2 1.
struct Producer {
  Floats numbers{0, 1, 2, 3, 4, 5};
  Longs shape{2, 2};
  Longs strides{-3, -1};
  int deleted = 0;
  DLManagedTensor managed{{numbers.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape.data(), strides.data(), 20},
                          this,
                          [](DLManagedTensor* self) { ++static_cast<Producer*>(self->manager_ctx)->deleted; }};
};

/// As DLPack 1 has it.
struct VersionedTensor {
  struct {
    std::uint32_t major;
    std::uint32_t minor;
  } version;
  void* manager_ctx;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  DLTensor dl_tensor;
};

TEST(Dlpack, AnImportIsTheProducersMemoryUntilItsLastUse) {
  const pk::Device cpu({.backend = "cpu"});
  Producer producer;
  pk::Tensor tensor = pk::from_dlpack(cpu, &producer.managed);
  producer.numbers[1] = 9;
  EXPECT_THAT(floats(cpu.kernel(kDoubled)(tensor)), ElementsAre(10, 8, 4, 18));
  pk::assign(tensor, {{.stop = 1}}, -1);
  EXPECT_THAT(producer.numbers, ElementsAre(0, 9, 2, 3, -1, -1));

  DLManagedTensor* again = pk::to_dlpack(tensor);
  EXPECT_EQ(again->dl_tensor.data, &producer.numbers[5]);
  EXPECT_THAT(std::span(again->dl_tensor.strides, 2), ElementsAre(-3, -1));
  tensor = {};
  EXPECT_EQ(producer.deleted, 0);
  again->deleter(again);
  EXPECT_EQ(producer.deleted, 1);
}

TEST(Dlpack, ReleasingOrHavingNoElementsCallsTheDeleterOnce) {
  Producer producer;
  producer.managed.dl_tensor.strides = nullptr;
  producer.managed.dl_tensor.byte_offset = 4;
  pk::Tensor tensor = reference().from_dlpack(&producer.managed);
  EXPECT_THAT(floats(tensor), ElementsAre(1, 2, 3, 4));
  tensor.release();
  EXPECT_EQ(producer.deleted, 1);
  producer.shape[1] = 0;
  producer.managed.dl_tensor.data = nullptr;
  tensor = reference().from_dlpack(&producer.managed);
  EXPECT_EQ(tensor.shape(), pk::Shape(2, 0));
  tensor = {};
  EXPECT_EQ(producer.deleted, 2);
}

TEST(Dlpack, WhatIsRefusedStaysTheCallers) {
  const auto expect_refusal = [](const char* words, const std::function<void(DLTensor&)>& spoil) {
    Producer producer;
    spoil(producer.managed.dl_tensor);
    EXPECT_ERROR(InvalidError, words, pk::from_dlpack(reference(), &producer.managed));
    EXPECT_EQ(producer.deleted, 0);
  };
  expect_refusal("a device of type 2", [](DLTensor& tensor) { tensor.device.device_type = kDLCUDA; });
  expect_refusal("elements of complex64", [](DLTensor& tensor) { tensor.dtype = {kDLComplex, 64, 1}; });
  expect_refusal("elements of float32x4", [](DLTensor& tensor) { tensor.dtype.lanes = 4; });
  expect_refusal("not aligned for f32", [](DLTensor& tensor) { tensor.byte_offset = 18; });
  expect_refusal("other bytes than 0 and 1", [](DLTensor& tensor) { tensor.dtype = {6, 8, 1}; });
}

TEST(Dlpack, AnExportKeepsItsNumbersWhateverBecomesOfTheTensor) {
  for (const char* backend : {"cpu", "vulkan"}) {
    DLManagedTensor* exported = nullptr;
    {
      const pk::Device device({.backend = backend});
      const pk::Kernel doubled = device.kernel(kDoubled);
      pk::Tensor tensor = doubled(device.tensor(Floats{1, 2, 3, 4, 5, 6}, {2, 3}));
      exported = pk::to_dlpack(tensor);
      pk::assign(tensor, {}, 0);
      for (int call = 0; call < 3; ++call) tensor = doubled(tensor);
    }
    const DLTensor& given = exported->dl_tensor;
    EXPECT_EQ(given.device.device_type, kDLCPU);
    EXPECT_THAT(std::span(given.shape, 2), ElementsAre(2, 3));
    EXPECT_THAT(std::span(given.strides, 2), ElementsAre(3, 1));
    EXPECT_THAT(std::span(static_cast<const float*>(given.data), 6), ElementsAre(2, 4, 6, 8, 10, 12));
    exported->deleter(exported);
  }
}

TEST(Dlpack, AViewOnTheCpuIsExportedWhereItLies) {
  const pk::Device cpu({.backend = "cpu"});
  const pk::Tensor tensor = cpu.tensor(Ints{1, 2, 3, 4, 5, 6}, {2, 3});
  DLManagedTensor* whole = pk::to_dlpack(tensor);
  auto* column = pk::to_dlpack<VersionedTensor>(pk::transpose(tensor)[1]);
  EXPECT_EQ(column->dl_tensor.data, static_cast<int*>(whole->dl_tensor.data) + 1);
  whole->deleter(whole);
  const pk::Tensor back = pk::from_dlpack(cpu, column);
  EXPECT_THAT(ints(back), ElementsAre(2, 5));
  EXPECT_ERROR(InvalidError, "cannot change", back.clear());
}

}  // namespace
