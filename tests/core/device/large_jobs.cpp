// Runs jobs of more than 2^31 cells on the best backend, in 4.3 GB of memory, or with the argument "long" one of many
// seconds. It checks every number, and fails if that backend leaves a job to another.
#include <polykern/polykern.hpp>

#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace {

namespace pk = polykern;

constexpr std::uint32_t kWidth = 46'349;
constexpr std::uint32_t kHeight = 46'351;
static_assert(std::uint64_t{kWidth} * kHeight > (1U << 31U));

constexpr auto kPattern = "() => (this.thread.x ^ (this.thread.x >> 9)) + 3 * this.thread.y + (this.thread.y >> 8)";
std::uint8_t pattern(std::uint32_t x, std::uint32_t y) {
  return static_cast<std::uint8_t>((x ^ (x >> 9U)) + (3 * y) + (y >> 8U));
}

template <typename... Arguments>
pk::Tensor call(const pk::Kernel& kernel, const Arguments&... arguments) {
  pk::Tensor result = kernel(arguments...);
  for (const pk::Fallback& fallback : kernel.fallbacks()) {
    throw std::runtime_error(fallback.backend + " declined: " + fallback.reason);
  }
  return result;
}

void report(const char* what, std::uint64_t wrong) {
  if (wrong > 0) throw std::runtime_error(std::string(what) + ": " + std::to_string(wrong) + " numbers are wrong");
  std::printf("%s: right\n", what);
}

void check_plane(const pk::Device& device, std::vector<std::uint8_t>& host) {
  const pk::Tensor plane = call(device.kernel(kPattern, {.output = {.x = kWidth, .y = kHeight}, .return_type = "u8"}));
  constexpr auto kRowSum = "a => { let sum = 0; for (const v of a[this.thread.x]) sum += v; return sum; }";
  const auto sums =
      call(device.kernel(kRowSum, {.output = {.x = kHeight}, .return_type = "u32"}), plane).to_vector<std::uint32_t>();
  constexpr auto kMarkEnds = "a => { const row = a[this.thread.x]; row[0] ^= 1; Atomics.xor(row, row.length - 1, 2); }";
  call(device.kernel(kMarkEnds, {.output = {.x = kHeight}, .writable = {"a"}}), plane);

  host.resize(plane.shape().count());
  plane.read(host);
  std::uint64_t wrong_cells = 0;
  std::uint64_t wrong_sums = 0;
  for (std::uint32_t y = 0; y < kHeight; ++y) {
    std::uint8_t* row = &host[std::size_t{y} * kWidth];
    row[0] ^= 1U;
    row[kWidth - 1] ^= 2U;
    std::uint32_t sum = 0;
    std::uint32_t wrong = 0;
    for (std::uint32_t x = 0; x < kWidth; ++x) {
      sum += pattern(x, y);
      wrong += row[x] != pattern(x, y) ? 1 : 0;
    }
    wrong_cells += wrong;
    wrong_sums += sums[y] != sum ? 1 : 0;
  }
  report("writing and changing 46349 x 46351 cells", wrong_cells);
  report("summing their rows", wrong_sums);
}

void check_longest_axis(const pk::Device& device, std::vector<std::uint8_t>& host) {
  host.resize(INT32_MAX);
  call(device.kernel(kPattern, {.output = {.x = INT32_MAX}, .return_type = "u8"})).read(host);
  std::uint32_t wrong = 0;
  const std::uint8_t* cells = host.data();
  for (std::uint32_t x = 0; x < INT32_MAX; ++x) wrong += cells[x] != pattern(x, 0) ? 1 : 0;
  report("one axis of 2^31 - 1 cells", wrong);
}

std::uint32_t scrambled(std::uint32_t state, std::int32_t steps) {
  for (std::int32_t step = 0; step < steps; ++step) state = (state ^ (state >> 15U)) * 1664525U + 1;
  return state;
}

/// Lengthens a job until it takes several times a watchdog's patience. The cells repeat, so a few tell all.
void check_long_job(const pk::Device& device) {
  constexpr std::uint32_t kDistinct = 61;
  const pk::Kernel scramble = device.kernel(
      "steps => { let s = (this.thread.x + 4096 * this.thread.y) % 61;"
      "  for (let k = 0; k < steps; k++) s = (Math.imul(s ^ (s >>> 15), 1664525) + 1) | 0; return s; }",
      {.output = {.x = 4096, .y = 4096}, .return_type = "u32"});
  double seconds = 0;
  for (std::int32_t steps = 64; seconds < 8 && steps < (1 << 28); steps *= 4) {
    std::vector<std::uint32_t> expected(kDistinct);
    for (std::uint32_t seed = 0; seed < kDistinct; ++seed) expected[seed] = scrambled(seed, steps);
    // The first call is timed in pieces, and the second goes by that time.
    for (int iteration = 0; iteration < 2; ++iteration) {
      const auto start = std::chrono::steady_clock::now();
      const auto states = call(scramble, steps).to_vector<std::uint32_t>();
      seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      std::uint64_t wrong = 0;
      for (std::size_t cell = 0; cell < states.size(); ++cell)
        wrong += states[cell] != expected[cell % kDistinct] ? 1 : 0;
      report((std::to_string(steps) + " steps a cell, in " + std::to_string(seconds) + " s").c_str(), wrong);
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const pk::Device device;
  if (argc > 1 && std::string_view(argv[1]) == "long") {
    check_long_job(device);
    return 0;
  }
  std::vector<std::uint8_t> host;
  check_plane(device, host);
  check_longest_axis(device, host);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
