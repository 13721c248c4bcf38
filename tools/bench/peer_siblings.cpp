// Times siblings.json, at its "cpu" sizes, in the way that peer_native.cpp times suite.json.
#include <cblas.h>

#include <array>
#include <cfloat>
#include <cmath>

#include "peer.hpp"

namespace {

using peer::grid;
using peer::kAsWritten;
using peer::report;

template <int Count>
float sum_of(auto term) {
  float sum = 0;
  for (int k = 0; k < Count; ++k) sum += term(k);
  return sum;
}

void time_products(const float* a, const float* b, const float* c, float* out) {
  report("matmul.js", kAsWritten, 1000, [=] {
    grid<1000, 1000>(
        out, [=](int x, int y) { return sum_of<1000>([=](int k) { return a[y * 1000 + k] * b[k * 1000 + x]; }); });
  });
  report("siblings/matmul_tn.js", kAsWritten, 1000, [=] {
    grid<1000, 1000>(
        out, [=](int x, int y) { return sum_of<1000>([=](int k) { return b[k * 1000 + x] * a[k * 1000 + y]; }); });
  });
  report("siblings/matmul_nt.js", kAsWritten, 1001, [=] {
    grid<1001, 1001>(
        out, [=](int x, int y) { return sum_of<1001>([=](int k) { return a[y * 1001 + k] * b[x * 1001 + k]; }); });
  });
  report("siblings/minplus.js", kAsWritten, 1000, [=] {
    grid<1000, 1000>(out, [=](int x, int y) {
      float best = FLT_MAX;
      for (int k = 0; k < 1000; ++k) best = std::min(best, a[y * 1000 + k] + b[k * 1000 + x]);
      return best;
    });
  });
  report("siblings/dense.js", kAsWritten, 30000, [=] {
    grid<72, 30000>(out, [=](int x, int y) {
      return std::max(c[x] + sum_of<256>([=](int k) { return a[y * 256 + k] * b[k * 72 + x]; }) - 64, 0.F);
    });
  });
  report("siblings/batched.js", kAsWritten, 100, [=] {
    grid<100, 200 * 100>(out, [=](int x, int row) {
      return sum_of<100>([=](int k) { return a[row * 100 + k] * b[(row / 100 * 100 + k) * 100 + x]; });
    });
  });
  report("siblings/distances.js", kAsWritten, 2000, [=] {
    grid<2000, 2000>(out, [=](int x, int y) {
      return std::sqrt(sum_of<64>([=](int k) {
        const float difference = a[y * 64 + k] - b[x * 64 + k];
        return difference * difference;
      }));
    });
  });
}

void time_reductions(const float* a, const float* b, float* out) {
  report("siblings/colsum.js", kAsWritten, 4000, [=] {
    grid<4000, 1, 400>(out, [=](int x, int) { return sum_of<4000>([=](int k) { return a[k * 4000 + x]; }); });
  });
  report("siblings/rowmax.js", kAsWritten, 3001, [=] {
    grid<3001, 1, 1>(out, [=](int x, int) {
      float most = -FLT_MAX;
      for (int k = 0; k < 3001; ++k) most = std::max(most, a[x * 3001 + k]);
      return most;
    });
  });
  report("siblings/matvec.js", kAsWritten, 4000, [=] {
    grid<4000, 1, 400>(out, [=](int x, int) { return sum_of<4000>([=](int k) { return a[x * 4000 + k] * b[k]; }); });
  });
}

void time_stencils(const float* a, float* out) {
  report("siblings/sobel.js", kAsWritten, 3001, [=] {
    grid<3001, 3001>(out, [=](int x, int y) {
      if (x < 1 || y < 1 || x >= 3000 || y >= 3000) return 0.F;
      const auto at = [=](int dy, int dx) { return a[(y + dy) * 3001 + x + dx]; };
      const float across = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
      const float down = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
      return std::sqrt(across * across + down * down);
    });
  });
  report("siblings/blur.js", kAsWritten, 1000, [=] {
    tbb::parallel_for(0, 1000, [=](int y) {
#pragma GCC ivdep
      for (int x = 0; x < 1000; ++x) {
        std::array<float, 3> sum{};
        for (int j = -2; j <= 2; ++j) {
          for (int i = -2; i <= 2; ++i) {
            const int pixel = std::clamp(y + j, 0, 999) * 1000 + std::clamp(x + i, 0, 999);
            sum = {sum[0] + a[4L * pixel], sum[1] + a[4L * pixel + 1], sum[2] + a[4L * pixel + 2]};
          }
        }
        for (int channel = 0; channel < 3; ++channel) out[(y * 1000 + x) * 3 + channel] = sum[channel] / 25;
      }
    });
  });
}

/// Feeds each step's result to the next.
void twenty_steps(const float* u, float* out, auto step) {
  for (int iteration = 0; iteration < 20; ++iteration) {
    float* next = out + (iteration % 2 << 20);
    step(u, next);
    u = next;
  }
}

void time_simulations(const float* a, float* out) {
  report("siblings/torus.js", kAsWritten, 1000, [=] {
    twenty_steps(a, out, [](const float* u, float* next) {
      grid<1000, 1000>(next, [=](int x, int y) {
        return sum_of<3>([=](int j) {
                 return sum_of<3>([=](int i) { return u[(y + j + 999) % 1000 * 1000 + (x + i + 999) % 1000]; });
               }) /
               9;
      });
    });
  });
  report("siblings/heat3d.js", kAsWritten, 100, [=] {
    twenty_steps(a, out, [](const float* u, float* next) {
      grid<100, 100 * 100>(next, [=](int x, int row) {
        const int i = row * 100 + x;
        if (x == 0 || x == 99 || row % 100 == 0 || row % 100 == 99 || row < 100 || row >= 9900) return u[i];
        return u[i] + 0.1F * (u[i - 1] + u[i + 1] + u[i - 100] + u[i + 100] + u[i - 10000] + u[i + 10000] - 6 * u[i]);
      });
    });
  });
}

void time_the_rest(const float* a, const float* b, float* out) {
  report("transpose.js", kAsWritten, 3001,
         [=] { grid<3001, 3001>(out, [=](int x, int y) { return a[x * 3001 + y]; }); });
  report("siblings/symmetrize.js", kAsWritten, 4000,
         [=] { grid<4000, 4000>(out, [=](int x, int y) { return 0.5F * (a[y * 4000 + x] + a[x * 4000 + y]); }); });
  report("siblings/julia.js", kAsWritten, 1000, [=] {
    grid<1000, 1000>(out, [](int x, int y) {
      float re = 3 * static_cast<float>(x) / 1000 - 1.5F;
      float im = 3 * static_cast<float>(y) / 1000 - 1.5F;
      int step = 0;
      for (; step < 200 && re * re + im * im <= 4; ++step) {
        const float next = re * re - im * im - 0.4F;
        im = 2 * re * im + 0.5F;
        re = next;
      }
      return static_cast<float>(step);
    });
  });
  report("siblings/density.js", kAsWritten, 5000, [=] {
    grid<5000, 1, 200>(out, [=](int i, int) {
      return sum_of<5000>([=](long j) {
        const float dx = a[2 * j] - a[2L * i];
        const float dy = a[2 * j + 1] - a[2L * i + 1];
        return std::exp(-20 * (dx * dx + dy * dy));
      });
    });
  });
  report("siblings/waves.js", kAsWritten, 4000000, [=] {
    grid<4000000, 1, 800>(out, [=](int x, int) { return std::tanh(std::sin(20 * a[x]) + std::cos(20 * a[x] * b[x])); });
  });
}

void time_library(const float* a, const float* b, float* out) {
  const auto product = [=](const char* kernel, int n, CBLAS_TRANSPOSE left, CBLAS_TRANSPOSE right) {
    report(kernel, "OpenBLAS", n, [=] { cblas_sgemm(CblasRowMajor, left, right, n, n, n, 1, a, n, b, n, 0, out, n); });
  };
  product("matmul.js", 1000, CblasNoTrans, CblasNoTrans);
  product("siblings/matmul_tn.js", 1000, CblasTrans, CblasNoTrans);
  product("siblings/matmul_nt.js", 1001, CblasNoTrans, CblasTrans);
  report("siblings/matvec.js", "OpenBLAS", 4000,
         [=] { cblas_sgemv(CblasRowMajor, CblasNoTrans, 4000, 4000, 1, a, 4000, b, 1, 0, out, 1); });
}

}  // namespace

int main() {
  const peer::Arrays arrays;
  time_products(arrays.a, arrays.b, arrays.c, arrays.out);
  time_reductions(arrays.a, arrays.b, arrays.out);
  time_stencils(arrays.a, arrays.out);
  time_simulations(arrays.a, arrays.out);
  time_the_rest(arrays.a, arrays.b, arrays.out);
  // Last, because its threads go on spinning for a while.
  time_library(arrays.a, arrays.b, arrays.out);
}
