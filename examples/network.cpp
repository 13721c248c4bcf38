// The forward pass of a small convolutional network: two layers of convolution, ReLU and pooling, then a dense one.
// Only the scores leave the device. Plain loops over the same random weights check them.
#include <polykern/polykern.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

namespace pk = polykern;
using Floats = std::vector<float>;

namespace {

constexpr std::size_t kSide = 28;
constexpr std::size_t kClasses = 10;

struct Layer {
  pk::Tensor weights;  // One column for each output channel.
  pk::Tensor bias;
};

pk::Tensor convolve_and_pool(const pk::Tensor& image, const Layer& layer) {
  const pk::Tensor patches = pk::im2col(image, {.size = 3, .margin = 1});
  const pk::Tensor active = pk::clamp(pk::gemm(1, patches, layer.weights, 1, layer.bias), 0);
  return pk::max_pool(pk::reshape(active, {image.shape()[0], image.shape()[1], layer.bias.shape()[0]}), {.size = 2});
}

pk::Tensor dense(const pk::Tensor& image, const Layer& layer) {
  return pk::gemm(1, pk::reshape(image, {1, image.shape().count()}), layer.weights, 1, layer.bias);
}

Floats convolve_and_pool_plainly(const Floats& image, std::size_t side, const Layer& layer) {
  const Floats weights = layer.weights.to_vector<float>();
  const Floats bias = layer.bias.to_vector<float>();
  const std::size_t in = image.size() / (side * side);
  const std::size_t out = bias.size();
  Floats pooled(side / 2 * side / 2 * out);  // Starting from 0 is the ReLU.
  for (std::size_t cell = 0; cell < side * side * out; ++cell) {
    const std::size_t y = cell / out / side, x = cell / out % side, channel = cell % out;
    float sum = bias[channel];
    for (std::size_t k = 0; k < 9 * in; ++k) {
      const std::size_t row = y + k / in / 3 - 1, column = x + k / in % 3 - 1;
      if (row < side && column < side) sum += image[(row * side + column) * in + k % in] * weights[k * out + channel];
    }
    float& greatest = pooled[(y / 2 * (side / 2) + x / 2) * out + channel];
    greatest = std::max(greatest, sum);
  }
  return pooled;
}

}  // namespace

int main() {
  const pk::Device device;
  std::mt19937 engine(std::random_device{}());
  const auto random = [&](const pk::Shape& shape) {
    Floats numbers(shape.count());
    std::ranges::generate(numbers, [&] { return std::uniform_real_distribution(-0.25F, 0.25F)(engine); });
    return device.tensor(numbers, shape);
  };
  const Layer first{random({9, 8}), random({8})};
  const Layer second{random({9 * 8, 16}), random({16})};
  const Layer last{random({kSide / 4 * kSide / 4 * 16, kClasses}), random({kClasses})};
  const pk::Tensor image = random({kSide, kSide, 1});

  const pk::Tensor scores = dense(convolve_and_pool(convolve_and_pool(image, first), second), last);
  std::printf("class %d\n", pk::argmax(scores).item<int>());

  const Floats features = convolve_and_pool_plainly(convolve_and_pool_plainly(image.to_vector<float>(), kSide, first),
                                                    kSide / 2, second);
  const Floats weights = last.weights.to_vector<float>();
  Floats expected = last.bias.to_vector<float>();
  for (std::size_t k = 0; k < weights.size(); ++k) expected[k % kClasses] += features[k / kClasses] * weights[k];
  const auto near = [](float got, float want) { return std::abs(got - want) < 1e-4F; };
  return std::ranges::equal(scores.to_vector<float>(), expected, near) ? 0 : 1;
}
