// What the native peers share: their inputs, their loop over cells, and their timing.
#pragma once

#include <tbb/parallel_for.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <random>
#include <vector>

namespace peer {

inline constexpr int kCells = 1 << 24;
inline constexpr const char* kAsWritten = "C++ as written";

/// Three inputs and an output, each of `kCells` floats.
struct Arrays {
  Arrays() {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run times the same numbers.
    for (float& value : memory) value = std::uniform_real_distribution<float>()(random);
  }

  std::vector<float> memory = std::vector<float>(4L * kCells);
  const float* a = memory.data();
  const float* b = a + kCells;
  const float* c = b + kCells;
  float* out = memory.data() + 3L * kCells;
};

/// Prints the median time of a call as a line of JSON. `prepare` runs before each, and is not timed.
void report(const char* kernel, const char* peer, int n, auto call, const std::function<void()>& prepare = [] {}) {
  std::vector<double> times;
  prepare();
  call();
  for (int i = 0; i < 7; ++i) {
    prepare();

    const auto start = std::chrono::steady_clock::now();
    call();
    times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  std::printf("{\"kernel\": \"%s\", \"peer\": \"%s\", \"n\": %d, \"ms\": %.3f}\n", kernel, peer, n, times[3]);
}

/// A task is a row, or `Run` cells of a single row.
template <int Width, int Height, int Run = Height == 1 ? 512 : Width>
void grid(float* out, auto cell) {
  static_assert(Width % Run == 0);
  tbb::parallel_for(0, Width * Height / Run, [=](int run) {
    const int y = Height == 1 ? 0 : run;
    const int first = Height == 1 ? run * Run : 0;
#pragma GCC ivdep
    for (int x = first; x < first + Run; ++x) out[y * Width + x] = cell(x, y);
  });
}

}  // namespace peer
