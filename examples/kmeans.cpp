// k-means until no point changes its cluster. Of each iteration, one number leaves the device.
#include <polykern/polykern.hpp>

#include <iostream>

namespace pk = polykern;

int main() {
  const pk::Device device;
  const pk::Tensor clouds = device.tensor({{0.F, 0.F}, {3.F, 0.F}, {0.F, 3.F}, {3.F, 3.F}});
  const pk::Tensor points = pk::reshape(clouds + device.normal({5000, 4, 2}, {.deviation = 0.4, .seed = 1}), {-1, 2});

  // A pipeline fuses these operations, and so never stores the differences.
  const pk::Pipeline nearest([&](const pk::Tensor& centres) {
    return pk::argmin(pk::sum(pk::square(pk::expand_dims(points, 1) - centres), -1), 1);
  });

  pk::Tensor centres = clouds / 3;
  pk::Tensor labels = nearest(centres), before;
  do {
    const pk::Tensor members = labels == pk::expand_dims(device.arange(4), 1);  // A row of booleans for each cluster.
    centres = pk::matmul(members, points) / pk::sum(members, {.axes = {1}, .keep = true});
    before = labels;
    labels = nearest(centres);
  } while (pk::any(labels != before).item<bool>());

  std::cout << centres << '\n';
  return pk::all(pk::abs(centres - clouds) < 0.03).item<bool>() ? 0 : 1;
}
