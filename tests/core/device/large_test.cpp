// Jobs beyond a GPU's limits, which options bring within a test's reach.
#include <map>
#include <numeric>

#include "tests/core/every_backend.hpp"

namespace {

using Options = std::map<std::string, std::string>;

struct Gpu {
  std::string backend;
  Options options;
};

pk::Device device_for(const Gpu& gpu, const std::string& then = "") {
  return pk::Device({.backend = gpu.backend + then, .backend_options = {{gpu.backend, gpu.options}}});
}

TEST(Large, ATensorBeyondOneBufferOrTextureFallsBackWithAReason) {
  Floats numbers(6000);
  std::iota(numbers.begin(), numbers.end(), 1);
  for (const Gpu& gpu : {Gpu{"vulkan", {{"buffer_bytes", "4096"}}}, Gpu{"gl", {{"buffer_bytes", "4096"}}},
                         Gpu{"gl", {{"compute", "0"}, {"max_texture_size", "8"}, {"texture_layers", "8"}}},
                         Gpu{"gles2", {{"max_texture_size", "32"}}}}) {
    SCOPED_TRACE(gpu.backend);
    const pk::Device device = device_for(gpu, ",cpu");
    const pk::Kernel count = device.kernel("() => this.thread.x + 1", {.output = {.x = 6000}});
    const pk::Kernel last = device.kernel("a => a[a.length - 1]", {.output = {.x = 1}});
    const pk::Kernel triples = device.kernel("() => [1, 2, 3].fill(this.thread.x, 1)", {.output = {.x = 1000}});
    EXPECT_EQ(floats(count()), numbers);
    EXPECT_EQ(last(numbers).item<float>(), 6000);
    EXPECT_EQ(floats(triples()).back(), 999);
    for (const pk::Kernel& kernel : {count, last, triples}) {
      expect_no_fault(kernel.fallbacks());
      EXPECT_THAT(described(kernel.fallbacks()), testing::ElementsAre(testing::ContainsRegex("beyond|not fit")));
    }
    EXPECT_EQ(last(Floats{1, 2}).item<float>(), 2);
    EXPECT_EQ(last.backend(), gpu.backend);
    EXPECT_ERROR(DeclinedError, gpu.backend, device_for(gpu).kernel("a => a[0]", {.output = {.x = 1}})(numbers));
  }
}

// With so short a submission, each of these is cut into many: timed in the first call, and by that time in the second.
TEST(Large, AJobThatIsCutIntoSubmissionsComputesEachCellOnce) {
  constexpr auto kPlace =
      "const {x, y, z} = this.thread; let place = x + this.output.x * (y + this.output.y * z);"
      "for (let k = 0; k < iterations; k++) place += (k & 1) * 2 - 1;";
  for (const Gpu& gpu : {Gpu{"vulkan", {{"submission_ms", "1"}, {"cores", "1"}, {"groups_per_axis", "7"}}},
                         Gpu{"gl", {{"submission_ms", "1"}}}, Gpu{"gl", {{"submission_ms", "1"}, {"compute", "0"}}},
                         Gpu{"gles2", {{"submission_ms", "1"}}}}) {
    const pk::Device device = device_for(gpu);
    const bool writes = gpu.backend != "gles2" && !gpu.options.contains("compute");
    for (const pk::Output& output : {pk::Output{301, 53, 5}, pk::Output{1'100'003}}) {
      Ints places(static_cast<std::size_t>(*output.x * output.y.value_or(1) * output.z.value_or(1)));
      std::iota(places.begin(), places.end(), 0);
      const pk::Kernel number =
          device.kernel(std::string("iterations => {") + kPlace + "return place; }", {.output = output});
      for (int call = 0; call < 2; ++call) EXPECT_TRUE(ints(number(6)) == places) << gpu.backend;
      if (!writes) continue;
      const pk::Kernel visit =
          device.kernel(std::string("(iterations, seen) => {") + kPlace + "Atomics.add(seen, place, 1); }",
                        {.output = output, .writable = {"seen"}});
      const pk::Tensor seen = device.tensor(Ints(places.size()));
      for (int call = 0; call < 2; ++call) visit(6, seen);
      EXPECT_TRUE(ints(seen) == Ints(places.size(), 2)) << gpu.backend;
    }
  }
}

}  // namespace
