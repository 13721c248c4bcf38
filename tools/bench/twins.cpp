// Times each kernel of suite.json beside the same kernel written as a C++ lambda, and compares their results.
// usage: polykern-twins SUITE.json    (POLYKERN_BACKEND picks the backend)
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "tools/measure/suite.hpp"
#include "tools/measure/timing.hpp"

namespace polykern::tools {
namespace {

using Row = const In<float, 1>&;
using Matrix = const In<float, 2>&;

Float saxpy(Thread thread, Float alpha, Row x, Row y) { return alpha * x[thread.x] + y[thread.x]; }

Float transpose(Thread thread, Matrix a) { return a[thread.x][thread.y]; }

Float rowsum(Thread thread, Matrix a) {
  Var<float> sum;
  for_(0, a.size(1), [&](Int k) { sum += a[thread.x][k]; });
  return sum;
}

Float matmul(Thread thread, Matrix a, Matrix b) {
  Var<float> sum;
  for_(0, b.size(), [&](Int k) { sum += a[thread.y][k] * b[k][thread.x]; });
  return sum;
}

Float convolve(Thread thread, Matrix image, Matrix weights) {
  const Int last = image.size() - 1;
  Var<float> sum;
  for_(-3, 4, [&](Int dy) {
    for_(-3, 4, [&](Int dx) {
      sum += image[clamp(thread.y + dy, 0, last)][clamp(thread.x + dx, 0, last)] * weights[dy + 3][dx + 3];
    });
  });
  return sum;
}

Float heat(Thread thread, Matrix u) {
  const Int x = thread.x;
  const Int y = thread.y;
  const Int last = u.size() - 1;
  if_(x == 0 || y == 0 || x == last || y == last, [&] { return_(u[y][x]); });
  return u[y][x] + 0.2 * (u[y][x - 1] + u[y][x + 1] + u[y - 1][x] + u[y + 1][x] - 4 * u[y][x]);
}

Float mandelbrot(Thread thread, Float left, Float bottom, Float span) {
  const Float cr = left + span * thread.x / thread.output.x;
  const Float ci = bottom + span * thread.y / thread.output.y;
  Var<float> re;
  Var<float> im;
  Var<int> steps;
  while_([&] { return steps < 256 && re * re + im * im <= 4; },
         [&] {
           const Float next = re * re - im * im + cr;
           im = 2 * re * im + ci;
           re = next;
           ++steps;
         });
  return steps;
}

Array<float, 3> nbody(Thread thread, Matrix bodies) {
  Array<float, 3> pulled;
  for_(0, bodies.size(), [&](Int j) {
    const Float dx = bodies[j][0] - bodies[thread.x][0];
    const Float dy = bodies[j][1] - bodies[thread.x][1];
    const Float dz = bodies[j][2] - bodies[thread.x][2];
    const Float inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + 0.01);
    const Float pull = bodies[j][3] * inverse * inverse * inverse;
    pulled[0] += dx * pull;
    pulled[1] += dy * pull;
    pulled[2] += dz * pull;
  });
  return pulled;
}

Float normal(Float d) {
  const Float t = 1 / (1 + 0.2316419 * abs(d));
  const Float series = t * (0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
  const Float tail = 0.39894228 * exp(-0.5 * d * d) * series;  // NOLINT(modernize-use-std-numbers): as in options.js.
  return select(d > 0, 1 - tail, tail);
}

Float options(Thread thread, Row spots, Row strikes, Row years) {
  const Float spot = 5 + 25 * spots[thread.x];
  const Float strike = 1 + 99 * strikes[thread.x];
  const Float time = 0.25 + 9.75 * years[thread.x];
  const Float spread = 0.3 * sqrt(time);
  const Float d1 = (log(spot / strike) + 0.065 * time) / spread;
  return spot * normal(d1) - strike * exp(-0.02 * time) * normal(d1 - spread);
}

Kernel twin_of(const Device& device, const Benchmark& benchmark) {
  const Settings settings{.output = benchmark.output};
  const std::map<std::string, Kernel> twins{
      {"saxpy.js", device.kernel(saxpy, settings)},           {"transpose.js", device.kernel(transpose, settings)},
      {"rowsum.js", device.kernel(rowsum, settings)},         {"matmul.js", device.kernel(matmul, settings)},
      {"convolve.js", device.kernel(convolve, settings)},     {"heat.js", device.kernel(heat, settings)},
      {"mandelbrot.js", device.kernel(mandelbrot, settings)}, {"nbody.js", device.kernel(nbody, settings)},
      {"options.js", device.kernel(options, settings)}};
  if (!twins.contains(benchmark.name)) throw Error(benchmark.name + " has no twin in C++");
  return twins.at(benchmark.name);
}

/// Prints a row, and says whether the results agree.
bool compare(const Device& device, const Benchmark& benchmark) {
  constexpr int kRepeats = 3;
  const std::vector<Argument> arguments = to_arguments(make_operands(device, benchmark));
  const std::array kernels{make_kernel(device, benchmark), twin_of(device, benchmark)};
  std::array<double, 2> ms{HUGE_VAL, HUGE_VAL};
  for (std::size_t run = 0; run < kRepeats * kernels.size(); ++run) {
    const auto call = [&] { run_steps(kernels.at(run % 2), arguments, benchmark.steps); };
    ms.at(run % 2) = std::min(ms.at(run % 2), median_ms(device, calls_per_wait(device), 1000, call));
  }
  const std::vector<float> text = kernels[0].apply(arguments).result.to_vector<float>();
  const std::vector<float> lambda = kernels[1].apply(arguments).result.to_vector<float>();
  const auto alike = [](float one, float another) {
    return std::abs(one - another) <= 1e-4F * std::max(1.0F, std::abs(one)) ? 1.0 : 0.0;
  };
  const double share = std::inner_product(text.begin(), text.end(), lambda.begin(), 0.0, std::plus{}, alike) /
                       static_cast<double>(text.size());
  fmt::print("{:<16} {:>14.4f} {:>10.4f} {:>7.3f}  {:.3f}%\n", benchmark.name, ms[0], ms[1], ms[1] / ms[0],
             100 * share);
  // As in `polykern bench`, since the two may fuse different products, and rounding can flip a branch.
  return share >= 0.99;
}

}  // namespace
}  // namespace polykern::tools

int main(int argc, char** argv) try {
  using namespace polykern::tools;
  if (argc != 2) {
    std::fputs("usage: polykern-twins SUITE.json\n", stderr);
    return 2;
  }
  const polykern::Device device;
  fmt::print("{:<16} {:>14} {:>10} {:>7}  agree\n", "kernel", "JavaScript, ms", "C++, ms", "ratio");
  bool agree = true;
  for (const Benchmark& benchmark : read_suite(argv[1], device)) {
    agree = compare(device, benchmark) && agree;
  }
  return agree ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "polykern-twins: %s\n", error.what());
  return 1;
}
