// What the manual's pieces of C++ take as given.
#include <polykern/polykern.hpp>

#include <iostream>
#include <vector>

namespace pk = polykern;

const pk::Device device;

pk::Tensor ones(const pk::Shape& shape) { return device.tensor(std::vector<float>(shape.count(), 1), shape); }

// operations.md
const pk::Tensor image = ones({8, 8, 3});
const pk::Tensor filters = ones({27, 4});
const pk::Tensor bias = ones({4});

// pipelines.md
const pk::Kernel jacobi = device.kernel("u => u[this.thread.y][this.thread.x] / 2");
const pk::Kernel differs = device.kernel("(a, b, limit) => Math.abs(a[0][0] - b[0][0]) > limit", {.output = {.x = 1}});

// writable.md
const pk::Tensor keys = device.tensor(std::vector<std::uint8_t>{1, 2, 2});
