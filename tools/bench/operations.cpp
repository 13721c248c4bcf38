// Times gemm, sum, scan and sort, checks each result on the host, and prints a line of JSON for each.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <string_view>

#include "tools/measure/suite.hpp"
#include "tools/measure/timing.hpp"

namespace polykern::tools {
namespace {

using Floats = std::vector<float>;

/// Says whether the result was right.
bool measure(const Device& device, const std::string& name, std::int64_t n, const std::function<Tensor()>& call,
             const std::function<bool(const Floats&)>& is_right) {
  const int calls = calls_per_wait(device);
  const double first_ms = time_ms(device, 1, call);
  const double ms = median_ms(device, calls, 5000, call);
  const bool checked = is_right(call().to_vector<float>());
  print_json({.kernel = name, .n = n, .ms = ms, .first_ms = first_ms, .checked = checked});
  return checked;
}

/// For sums of terms that are all positive.
bool is_near(float given, double exact, double tolerance) { return std::abs(given - exact) <= tolerance * exact; }

bool measure_gemm(const Device& device, std::size_t n) {
  const Tensor a = random_tensor(device, {n, n}, 1);
  const Tensor b = random_tensor(device, {n, n}, 2);
  const auto is_right = [&](const Floats& product) {
    const Floats left = a.to_vector<float>();
    const Floats right = b.to_vector<float>();
    // A prime step visits every part of the matrix, from its last cell backward.
    for (std::size_t back = 0; back < n * n; back += 4099) {
      const std::size_t cell = (n * n) - 1 - back;
      double exact = 0;
      for (std::size_t k = 0; k < n; ++k) exact += double{left[(cell / n * n) + k]} * right[(k * n) + (cell % n)];
      if (!is_near(product[cell], exact, 1e-4)) return false;
    }
    return true;
  };
  return measure(device, "gemm", static_cast<std::int64_t>(n), [&] { return gemm(1, a, b); }, is_right);
}

bool measure_rows(const Device& device, std::int64_t n) {
  const Tensor row = random_tensor(device, {n}, 3);
  Floats numbers = row.to_vector<float>();
  const double total = std::accumulate(numbers.begin(), numbers.end(), 0.0);
  const auto is_total = [&](const Floats& given) { return is_near(given[0], total, 1e-6); };
  const auto is_running_sum = [&](const Floats& given) {
    double exact = 0;
    return std::ranges::equal(given, numbers, [&](float one, float term) { return is_near(one, exact += term, 1e-5); });
  };
  const auto is_sorted = [&](const Floats& given) { return given == numbers; };
  const bool summed = measure(device, "sum", n, [&] { return sum(row); }, is_total);
  const bool scanned = measure(device, "scan", n, [&] { return scan(row); }, is_running_sum);
  std::ranges::sort(numbers);
  return measure(device, "sort", n, [&] { return sort(row); }, is_sorted) && summed && scanned;
}

}  // namespace
}  // namespace polykern::tools

int main(int argc, char** argv) try {
  using namespace polykern::tools;
  const std::string_view size = argc == 3 ? argv[1] : "";
  if (size != "cpu" && size != "gpu") {
    std::fputs("usage: polykern-operations cpu|gpu BACKEND    (the first chooses the sizes)\n", stderr);
    return 2;
  }
  turn_caches_off();
  const polykern::Device device({.backend = argv[2]});
  const bool multiplied = measure_gemm(device, size == "gpu" ? 4096 : 1024);
  return measure_rows(device, size == "gpu" ? 1 << 26 : 1 << 24) && multiplied ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "polykern-operations: %s\n", error.what());
  return 1;
}
