// Times what a C++ programmer would call in place of polykern's operations: OpenBLAS, and oneTBB's algorithms.
#include <cblas.h>
#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>
#include <tbb/parallel_scan.h>
#include <tbb/parallel_sort.h>

#include <functional>

#include "peer.hpp"

int main() {
  using Range = tbb::blocked_range<int>;
  constexpr int kSide = 1024;
  const peer::Arrays arrays;
  const float* in = arrays.a;
  float* out = arrays.out;

  const auto add_up = [=](const Range& range, float sum) {
    for (int i = range.begin(); i < range.end(); ++i) sum += in[i];
    return sum;
  };
  peer::report("sum", "oneTBB", peer::kCells,
               [&] { out[0] = tbb::parallel_reduce(Range(0, peer::kCells), 0.0F, add_up, std::plus<>()); });

  const auto run_on = [=](const Range& range, float sum, bool is_final) {
    if (!is_final) return add_up(range, sum);
    for (int i = range.begin(); i < range.end(); ++i) out[i] = sum += in[i];
    return sum;
  };
  peer::report("scan", "oneTBB", peer::kCells,
               [&] { tbb::parallel_scan(Range(0, peer::kCells), 0.0F, run_on, std::plus<>()); });

  // It sorts in place, so each run gets the numbers again, outside the time.
  peer::report(
      "sort", "oneTBB", peer::kCells, [&] { tbb::parallel_sort(out, out + peer::kCells); },
      [&] { std::copy_n(in, peer::kCells, out); });

  // Last, since its threads go on spinning for a while.
  peer::report("gemm", "OpenBLAS", kSide, [&] {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, kSide, kSide, kSide, 1, in, kSide, arrays.b, kSide, 0, out,
                kSide);
  });
}
