// Draws a picture, then times and checks one matrix product on each usable backend.
// usage: polykern-demo [PICTURE.png]
#include <fmt/format.h>
#include <polykern/io.hpp>
#include <polykern/polykern.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <vector>

#include "tools/common/backends.hpp"
#include "tools/common/progress.hpp"
#include "tools/measure/timing.hpp"

namespace polykern::tools {
namespace {

constexpr auto kJuliaSet = R"(function (cr, ci) {
  function shade(re, im) {
    let iterations = 0;
    for (; iterations < 600 && re * re + im * im < 256; iterations++)
      [re, im] = [re * re - im * im + cr, 2 * re * im + ci];
    if (iterations === 600) return [1, 0.97, 0.9];
    // How far the point overshot gives the fraction of an iteration, which hides the bands.
    const smooth = iterations + 3 - Math.log2(Math.log2(re * re + im * im));
    const depth = Math.sqrt(Math.max(smooth, 0) / 600);
    const wave = phase => Math.min(depth * 3.2, 1) ** 2 * (0.55 + 0.45 * Math.cos(7.5 * depth + phase));
    return [wave(1.7), wave(2.4), wave(3.3)];
  }
  const scale = 3.3 / this.output.x;
  const sum = [0, 0, 0];
  for (const [dx, dy] of [[0.125, 0.625], [0.375, 0.125], [0.625, 0.875], [0.875, 0.375]]) {
    const colour = shade((this.thread.x + dx - this.output.x / 2) * scale,
                         (this.thread.y + dy - this.output.y / 2) * scale);
    for (let c = 0; c < 3; c++) sum[c] += colour[c] / 4;
  }
  this.color(sum[0], sum[1], sum[2]);
})";

constexpr auto kProduct = R"(function (a, b) {
  let sum = 0;
  for (let k = 0; k < b.length; k++) sum += a[this.thread.y][k] * b[k][this.thread.x];
  return sum;
})";

/// Small enough for the interpreter.
constexpr std::size_t kSide = 200;

void draw(const std::filesystem::path& path) {
  const Kernel julia = Device().kernel(kJuliaSet, {.output = {.x = 1280, .y = 720}, .graphical = true});
  {
    const Progress progress("drawing");
    write_file(path, julia(-0.7269F, 0.1889F));
  }
  fmt::print("Drew a Julia set on {}: {}\n\n", julia.backend(), std::filesystem::absolute(path).string());
}

std::vector<double> plain_product(const std::vector<double>& a, const std::vector<double>& b) {
  std::vector<double> product(kSide * kSide);
  for (std::size_t y = 0; y < kSide; ++y) {
    for (std::size_t k = 0; k < kSide; ++k) {
      for (std::size_t x = 0; x < kSide; ++x) product[y * kSide + x] += a[y * kSide + k] * b[k * kSide + x];
    }
  }
  return product;
}

/// Prints a row of the table, and says whether the product was right.
bool multiply_on(const std::string& backend, const Tensor& a, const Tensor& b, const std::vector<double>& expected) {
  const Device device({.backend = backend});
  const DeviceInfo hardware = selected_device(device);
  const Kernel multiply = device.kernel(kProduct, {.output = {.x = kSide, .y = kSide}});
  bool right = false;
  double ms = 0;
  {
    const Progress progress("multiplying on " + backend);
    right = std::ranges::equal(multiply(a, b).to_vector<double>(), expected,
                               [](double got, double want) { return std::abs(got - want) <= 1e-4 * want; });
    ms = median_ms(device, calls_per_wait(device), 500, [&] { multiply(a, b); });
  }
  const double operations = 2.0 * kSide * kSide * kSide;
  fmt::print("{:<10} {:>10.3f} {:>9.2f}  {:<8} {}\n", backend, ms, operations / ms / 1e6, right ? "yes" : "NO",
             hardware.name);
  return right;
}

bool compare_backends() {
  const Device device;
  const Tensor a = random_tensor(device, {kSide, kSide}, 1);
  const Tensor b = random_tensor(device, {kSide, kSide}, 2);
  const std::vector<double> expected = plain_product(a.to_vector<double>(), b.to_vector<double>());
  fmt::print("A product of two {0} x {0} matrices, with every cell checked:\n", kSide);
  fmt::print("{:<10} {:>10} {:>9}  {:<8} device\n", "backend", "ms", "GFLOP/s", "checked");
  bool right = true;
  for (const std::string& backend : each_backend("")) right = multiply_on(backend, a, b, expected) && right;
  return right;
}

}  // namespace
}  // namespace polykern::tools

int main(int argc, char** argv) {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    std::fputs("usage: polykern-demo [PICTURE.png]\n", stderr);
    return 2;
  }
  try {
    polykern::tools::draw(argc == 2 ? argv[1] : "polykern-demo.png");
    return polykern::tools::compare_backends() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "polykern-demo: %s\n", error.what());
    return 1;
  }
}
