// Saves this folder's kernels into the current one. README.md says which library it was linked with.
#include <polykern/polykern.hpp>

#include <array>
#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

namespace {

namespace pk = polykern;
using Floats = std::vector<float>;
using Ints = std::vector<std::int32_t>;
using Bytes = std::vector<std::uint8_t>;

void save(const std::string& name, const pk::Kernel& kernel, const std::vector<pk::Argument>& arguments) {
  const std::vector<std::byte> bytes = kernel.save(arguments);
  std::ofstream(name + ".pkrn", std::ios::binary).write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

constexpr auto kElements = R"(function (u8, i8, u16, i16, i32, u32, f32, flag, whole, large, fraction) {
  return [u8[1], i8[1], u16[1], i16[1], i32[1], u32[1], f32[1], flag ? whole : -whole, large | 0, fraction];
})";

constexpr auto kBits = R"((a, b) => [a & b, a | b, a ^ b, ~a, a << 3, a >> 1, a >>> 28, Math.clz32(b), Math.imul(a, b),
  (a / 4) | 0, a % b, a === b, a !== b, a < b, a <= b])";

constexpr auto kMaths = R"(function (a) {
  const v = a[0], w = a[1];
  return [Math.abs(-v), Math.min(v, w), Math.max(v, w), Math.floor(w), Math.ceil(w), Math.trunc(-w), Math.round(w),
          Math.sign(w), Math.sqrt(w), Math.cbrt(w), Math.exp(v), Math.expm1(v), Math.log(w), Math.log1p(w), Math.log2(w),
          Math.log10(w), Math.sin(v), Math.cos(v), Math.tan(v), Math.asin(v), Math.acos(v), Math.atan(v), Math.sinh(v),
          Math.cosh(v), Math.tanh(v), Math.asinh(v), Math.acosh(w), Math.atanh(v), Math.atan2(v, w), Math.hypot(v, w),
          Math.pow(w, v)];
})";

constexpr auto kControl = R"(function (starts) {
  const {x, y, z} = this.thread;
  const primes = [2, 3, 5, 7], counts = new Array(40).fill(0);
  let n = starts[z][y][x], steps = 0, pairs = 0;
  while (n !== 1) {
    steps++;
    if (n % 2 === 0) { n >>= 1; continue; }
    n = (3 * n + 1) & 0xFFFF;
  }
  for (let i = 9; i > x; i -= 2) counts[i % 3]++;
  search: for (let i = 0; i < 4; i++) {
    for (let j = 0; j < 4; j++) {
      if (j > i) continue search;
      if (i + j > 3 + z) break search;
      pairs++;
    }
  }
  return [[steps, pairs], [counts[1], primes[first_above(primes, 2 * z + x + 1)]]];
})";

constexpr auto kFirstAbove = R"(function first_above(list, least) {
  for (let i = 0; i < 4; i++) if (list[i] > least) return i;
  return 0;
})";

constexpr auto kSettings = R"(function (a) {
  const {x} = this.thread;
  return halve(a[x]) * this.constants.weights[x % 2] + this.constants.shift + time() + a.length * this.output.x;
})";

constexpr auto kPicture = R"(function (image) {
  const pixel = image[this.thread.y][this.thread.x];
  this.color(pixel.b, pixel.g, this.constants.tint[0][0].r, 1);
})";

constexpr auto kAtomics = R"(function (cells, total) {
  Atomics.add(total, 0, 0.5);
  if (this.thread.x > 0) return;
  Atomics.store(cells, 0, Atomics.load(cells, 1));
  cells[1] = Atomics.exchange(cells, 2, 5);
  Atomics.compareExchange(cells, 3, 12, 6);
  Atomics.sub(cells, 4, 10);
  Atomics.min(cells, 5, 10);
  Atomics.max(cells, 6, 20);
  Atomics.and(cells, 7, 10);
  Atomics.or(cells, 8, 10);
  Atomics.xor(cells, 9, 10);
})";

void save_numbers(const pk::Device& device) {
  const pk::Output one{.x = 1};
  save("elements", device.kernel(kElements, {.output = one}),
       {Bytes(2), std::vector<std::int8_t>(2), std::vector<std::uint16_t>(2), std::vector<std::int16_t>(2), Ints(2),
        std::vector<std::uint32_t>(2), Floats(2), false, 1, std::int64_t{1} << 40U, 0.5F});
  save("bits", device.kernel(kBits, {.output = one, .return_type = "i16"}), {1, 1});
  save("maths", device.kernel(kMaths, {.output = one, .tactic = pk::Tactic::precision}), {Floats(2)});
  save("doubles",
       device.kernel("(a, k) => [a[0] / k + this.constants.small[0] + time(), Math.fround(a[0])]",
                     {.output = one,
                      .constants = {{"small", device.tensor(std::vector{0x1p-40})}},
                      .live_values = {{"time", [] { return 0.0; }}},
                      .precision = pk::Precision::double_}),
       {device.tensor(std::vector{0.0}), 0.5});
}

void save_statements(const pk::Device& device) {
  save("control", device.kernel(kControl, {.output = {.x = 2, .y = 1, .z = 2}, .functions = {kFirstAbove}}),
       {device.tensor(Ints(4), {2, 1, 2})});
  save("checks",
       device.kernel("(a, n) => { let sum = 0; for (let i = 0; i < n; i++) sum += a[i]; return sum; }",
                     {.output = {.x = 1}, .loop_max_iterations = 4, .dynamic_arguments = true, .debug = true}),
       {Floats(1), 1});
  save("atomics", device.kernel(kAtomics, {.output = {.x = 6}, .writable = {"cells", "total"}}),
       {device.tensor(Ints(10)), device.tensor(Floats(1))});
  const auto lambda = [](pk::Thread thread, pk::In<float, 2> a, pk::Uint bits) {
    pk::Array<float, 2> sums;
    pk::for_(0, a.size(1), [&](pk::Int k) { sums[k % 2] += a[thread.x][k]; });
    pk::keep("float", pk::bit_cast<float>(bits));
    pk::keep("next", bits + 1U);
    return sums;
  };
  save("lambda", device.kernel(lambda, {.output = {.x = 2}}), {device.tensor(Floats(6), {2, 3}), 0U});
}

void save_settings(const pk::Device& device) {
  save("settings",
       device.kernel(kSettings, {.constants = {{"weights", std::vector<std::int16_t>{-300, 2}}, {"shift", 1000}},
                                 .map = {{"half", "function halve(v) { return v / 2; }"}},
                                 .live_values = {{"time", [] { return 0.0; }}},
                                 .precision = pk::Precision::single,
                                 .optimize_float_memory = true,
                                 .dynamic_output = true,
                                 .dynamic_arguments = true}),
       {Floats(1)});
  save("seed", device.kernel("() => Math.random()", {.output = {.x = 2}, .random_seed = (1ULL << 40U) + 7}), {});
  save("picture",
       device.kernel(kPicture, {.output = {.x = 1, .y = 2},
                                .constants = {{"tint", device.image(Bytes{200, 0, 0, 255}, {1, 1, 4})}},
                                .graphical = true,
                                .precision = pk::Precision::unsigned_}),
       {device.image(Bytes(8), {2, 1, 4})});
  // The portable body differs from the GLSL, to show which of the file's two forms ran.
  save("native",
       device.kernel("a => scaled(a[this.thread.x]) + 1",
                     {.native_functions = {{"scaled", "float scaled(float v) { return v * FACTOR; }", "v => v * 100"}},
                      .injected_native = "#define FACTOR 10.0"}),
       {Floats(2)});
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): it is run by hand.
  const pk::Device device({.backend = "reference"});
  save_numbers(device);
  save_statements(device);
  save_settings(device);
}
