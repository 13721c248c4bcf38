// k-means until no point changes its cluster. Of each iteration, one number leaves the device.
#include <polykern/polykern.hpp>

#include <cmath>
#include <cstdio>
#include <vector>

namespace pk = polykern;

int main() {
  constexpr int kPoints = 20'000;
  constexpr int kClusters = 4;
  const pk::Device device;

  // Four clouds, around (0, 0), (3, 0), (0, 3) and (3, 3).
  const pk::Tensor points = device.kernel(R"(function () {
      const cloud = this.thread.x % 4;
      const noise = () => Math.random() + Math.random() - 1;
      return [3 * (cloud & 1) + noise(), 3 * (cloud >> 1) + noise()];
    })",
                                          {.output = {.x = kPoints}, .random_seed = 1})();

  const pk::Settings for_each_pair{.output = {.x = kClusters, .y = kPoints}};
  const pk::Kernel distances = device.kernel(R"((points, centres) => {
      const point = points[this.thread.y], centre = centres[this.thread.x];
      return (point[0] - centre[0]) ** 2 + (point[1] - centre[1]) ** 2;
    })",
                                             for_each_pair);
  const pk::Kernel belongs = device.kernel("labels => labels[this.thread.y] === this.thread.x", for_each_pair);
  const pk::Kernel differ = device.kernel("(a, b) => a[this.thread.x] !== b[this.thread.x]");

  pk::Tensor centres = device.tensor(std::vector<float>{0, 0, 1, 0, 0, 1, 1, 1}, {kClusters, 2});
  pk::Tensor labels = pk::argmin(distances(points, centres), 1);
  int iterations = 0;
  for (bool moved = true; moved && iterations < 100; ++iterations) {
    const pk::Tensor members = belongs(labels);
    const pk::Tensor totals = pk::gemm(1, members, points, {.transpose_a = true});
    centres = pk::standardize(totals, 0, pk::reshape(pk::sum(members, 0), {kClusters, 1}));
    const pk::Tensor next = pk::argmin(distances(points, centres), 1);
    moved = pk::max(differ(labels, next)).item<float>() > 0;
    labels = next;
  }

  const std::vector<float> found = centres.to_vector<float>();
  const std::vector<float> clouds{0, 0, 3, 0, 0, 3, 3, 3};
  bool right = iterations < 100;
  for (std::size_t index = 0; index < found.size(); ++index)
    right = right && std::abs(found[index] - clouds[index]) < 0.03F;
  std::printf("converged in %d iterations; the last centre is (%.3f, %.3f)\n", iterations, found[6], found[7]);
  return right ? 0 : 1;
}
