// Histogram equalisation: spreads the grey levels of a dull image over the whole range, without leaving the device.
#include <polykern/polykern.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <vector>

namespace pk = polykern;

int main() {
  const pk::Device device;
  const pk::Tensor dull = device.kernel("() => 120 + 20 * Math.sin(this.thread.x / 40) * Math.cos(this.thread.y / 25)",
                                        {.output = {.x = 640, .y = 480}, .return_type = pk::DType::u8})();

  // A pixel's new level is the share of all pixels that are no brighter.
  const pk::Tensor no_brighter = pk::scan(pk::histogram(dull, {.bins = 256, .low = 0, .high = 256}));
  const pk::Tensor vivid = pk::take(pk::astype(pk::floor_divide(255 * no_brighter, no_brighter[-1]), pk::DType::u8), dull);
  std::printf("levels %d to %d became %d to %d\n", pk::min(dull).item<int>(), pk::max(dull).item<int>(),
              pk::min(vivid).item<int>(), pk::max(vivid).item<int>());

  std::vector<std::uint8_t> expected = dull.to_vector<std::uint8_t>();
  std::array<int, 256> counts{};
  for (const std::uint8_t level : expected) ++counts[level];
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  for (std::uint8_t& level : expected) level = static_cast<std::uint8_t>(255 * counts[level] / counts[255]);
  return vivid.to_vector<std::uint8_t>() == expected ? 0 : 1;
}
