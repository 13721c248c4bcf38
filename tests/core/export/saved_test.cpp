#include <fstream>

#include "tests/core/every_backend.hpp"

namespace {

using Saved = std::vector<std::byte>;

/// It has something of every part of the file. version_1.pkrn was saved from it.
Saved save_sample() {
  const pk::Kernel kernel = reference().kernel(R"(function (a, n, k, flip) {
    const {x} = this.thread;
    let sum = 0;
    for (let i = 0; i < n; i++) sum += a[x + i] * this.constants.weights[i];
    return [flip ? -sum : sum, halve(k) + this.constants.shift + time(), Math.random() < 1];
  })",
                                               {.constants = {{"weights", Ints{1, 10, 100}}, {"shift", 1000}},
                                                .map = {{"half", "function halve(v) { return v / 2; }"}},
                                                .live_values = {{"time", [] { return 0.0F; }}},
                                                .random_seed = 7,
                                                .dynamic_output = true,
                                                .dynamic_arguments = true});
  return kernel.save({Floats{0, 0}, 1, 0.5F, false});
}

void expect_sample(const pk::Device& device, const Saved& saved) {
  const pk::Kernel kernel = device.load(saved, {{"time", [] { return 20.0F; }}});
  EXPECT_EQ(kernel.parameters(), (Names{"a", "n", "k", "flip"}));
  const pk::Results results = kernel.results(Floats{1, 2, 3}, 3, 5, true);
  EXPECT_EQ(floats(results.result), (Floats{-321, 1022.5F, 1, -32, 1022.5F, 1, -3, 1022.5F, 1}));
  EXPECT_EQ(floats(results.map.at("half")), (Floats{2.5F, 2.5F, 2.5F}));
  kernel.set_constants({{"weights", Ints{2, 0, 0}}});
  EXPECT_EQ(floats(kernel(Floats{4}, 1, 0, false)), (Floats{8, 1020, 1}));
}

TEST_P(EveryBackend, ASavedKernelRunsAsTheOriginalWould) { expect_sample(device(), save_sample()); }

TEST_P(EveryBackend, AFileOfVersion1StillOpens) {
  std::ifstream file(FIXTURES "/version_1.pkrn", std::ios::binary);
  Saved saved;
  for (char byte = 0; file.get(byte);) saved.push_back(static_cast<std::byte>(byte));
  expect_sample(device(), saved);
}

TEST_P(EveryBackend, ALambdaIsSavedWithItsPictureAndItsSeed) {
  const pk::Kernel original = reference().kernel(
      [](pk::Thread thread, const pk::Image& image) {
        return pk::Color{image[thread.y][0].g, pk::floor(pk::random() * 2), 0};
      },
      {.output = {.x = 8, .y = 2}, .random_seed = 5});
  const pk::Tensor image = reference().image(Bytes{1, 2, 3, 4, 5, 6, 7, 8}, {2, 1, 4});
  EXPECT_EQ(device().load(device().load(original.save({image})).save({image}))(image).pixels(),
            original(image).pixels());
}

TEST(SavedKernel, RefusesWhatItWasNotSavedFor) {
  const pk::Kernel original =
      reference().kernel("(a, n) => a[n] * this.constants.k", {.output = {.x = 1}, .constants = {{"k", 2}}});
  const pk::Kernel loaded = reference().load(original.save({Floats{1, 2}, 0}));
  EXPECT_EQ(floats(loaded(Floats{3, 4}, 1)), Floats{8});
  EXPECT_ERROR(InvalidError, "'a': the kernel takes f32 of shape [2], and is given f32 of shape [3]",
               loaded(Floats{1, 2, 3}, 0));
  EXPECT_ERROR(InvalidError, "'n': the kernel takes i32", loaded(Floats{1, 2}, 0.5));
  loaded.set_output({.x = 2});
  EXPECT_ERROR(InvalidError, "output of [1, 1, 1]", loaded(Floats{1, 2}, 0));
  loaded.set_output({.x = 1});
  loaded.set_constants({{"k", 3}});
  EXPECT_ERROR(InvalidError, "no constant 'k'", loaded(Floats{1, 2}, 0));
  EXPECT_ERROR(InvalidError, "live value 'time'", reference().load(save_sample()));
}

TEST(SavedKernel, AnyDamageIsRefused) {
  const Saved sound = save_sample();
  const pk::Device device = reference();
  for (std::size_t place = 0; place < sound.size(); ++place) {
    Saved damaged = sound;
    damaged[place] ^= std::byte{0x10};
    EXPECT_ERROR(InvalidError, "cannot load the kernel", device.load(damaged));
    EXPECT_ERROR(InvalidError, "cannot load the kernel", device.load(std::span(sound).first(place)));
  }
  Saved later = sound;
  later[4] = std::byte{2};
  EXPECT_ERROR(InvalidError, "version 2", device.load(later));
}

}  // namespace
