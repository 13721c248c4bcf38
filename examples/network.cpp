// The forward pass of a small convolutional network: two layers of convolution, ReLU and pooling, then a dense one.
// Only the class leaves the device. The same layers, written as a plain kernel, check the scores.
#include <polykern/polykern.hpp>

#include <iostream>

namespace pk = polykern;

int main() {
  const pk::Device device;
  const auto random = [&](const pk::Shape& shape) { return device.uniform(shape, {.low = -0.25, .high = 0.25}); };
  const pk::Tensor image = random({28, 28, 1}), dense = random({7 * 7 * 16, 10});
  const pk::Tensor first = random({3, 3, 1, 8}), second = random({3, 3, 8, 16});  // Rows, columns, inputs, outputs.

  const auto convolve = [](const pk::Tensor& x, const pk::Tensor& weights) {
    const pk::Tensor patches = pk::im2col(x, {.size = 3, .margin = 1});
    const pk::Tensor sums = pk::matmul(patches, pk::reshape(weights, {-1, weights.shape()[3]}));
    return pk::reshape(sums, {x.shape()[0], x.shape()[1], -1});
  };
  const auto convolve_plainly = [&](const pk::Tensor& x, const pk::Tensor& weights) {
    return device.kernel(R"(function (image, weights) {
        const {x: output, y: column, z: row} = this.thread;
        let sum = 0;
        for (let i = 0; i < 3; i++)
          for (let j = 0; j < 3; j++)
            for (let k = 0; k < weights[0][0].length; k++) sum += image[row + i - 1][column + j - 1][k] * weights[i][j][k][output];
        return sum;
      })", {.output = pk::Shape{x.shape()[0], x.shape()[1], weights.shape()[3]}})(x, weights);
  };
  const auto scores_with = [&](const auto& convolution) {
    pk::Tensor x = image;
    for (const pk::Tensor& weights : {first, second}) x = pk::max_pool(pk::maximum(convolution(x, weights), 0));
    return pk::softmax(pk::matmul(pk::reshape(x, {-1}), dense));
  };

  const pk::Tensor scores = scores_with(convolve);
  std::cout << "class " << pk::argmax(scores).item<int>() << '\n';
  return pk::all(pk::abs(scores - scores_with(convolve_plainly)) < 1e-5).item<bool>() ? 0 : 1;
}
