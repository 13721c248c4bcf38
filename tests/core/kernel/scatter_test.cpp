// Kernels that change their arguments, under every kind of schedule, against the interpreter. Their outcomes do not
// depend on the order of the cells, and their numbers are small and whole, so that a sum is the same in any order.
#include <gmock/gmock.h>
#include <polykern/polykern.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace {

namespace pk = polykern;
using enum pk::DType;

struct Operand {
  std::string name;
  pk::DType dtype;
  pk::Shape shape;
  bool writable = true;
};

struct Scatter {
  std::string name;
  std::string body;
  pk::Output output;
  std::vector<Operand> operands;
};

constexpr int kLong = 20'011;
constexpr int kWidth = 148;
constexpr int kHeight = 139;

const std::vector<Scatter>& scatters() {
  const pk::Output line{.x = kLong};
  const pk::Output plane{.x = kWidth, .y = kHeight};
  const pk::Shape rows{kHeight, kWidth};
  const Operand keys{"k", i32, {kLong}, false};
  const Operand values{"v", f32, {kLong}, false};
  const Operand image{"m", f32, rows, false};
  // A NaN, an infinity or a zero of either sign in some cells.
  const std::string special = "const s = x % 997 == 3 ? NaN : x % 499 == 1 ? v[x] / 0 : x % 3 ? v[x] * 0 : v[x];";
  static const std::vector<Scatter> kAll{
      {"counts, with keys out of range",
       "Atomics.add(a, k[x], 1); Atomics.sub(b, k[x], v[x]); return k[x];",
       line,
       {{"a", u32, {37}}, {"b", f32, {61}}, keys, values}},
      {"bit operations",
       "const bit = 1 << (x % 31); if (x % 89 == 0) { Atomics.or(a, k[x], bit); Atomics.and(b, k[x], ~bit); }"
       "Atomics.xor(c, k[x], x);",
       line,
       {{"a", i32, {50}}, {"b", u32, {50}}, {"c", i32, {50}}, keys}},
      {"extremes of floats",
       special + "Atomics.min(a, x % 301, s); Atomics.max(b, x % 301, s);",
       line,
       {{"a", f32, {303}}, {"b", f32, {303}}, values}},
      {"extremes of floats, into one element each",
       special + "Atomics.min(a, 0, s); if (s == s) Atomics.min(a, 1, s); if (s == 0) Atomics.min(a, 2, s);"
                 "if (x < 0) Atomics.min(a, 3, s); Atomics.min(a, 4, s); Atomics.max(b, 0, -Math.abs(v[x] * 0));",
       line,
       {{"a", f32, {4}}, {"b", f32, {1}}, values}},
      {"narrow elements wrap",
       "Atomics.add(a, k[x], x); if (x % 97 == 0) { Atomics.max(b, k[x], x * 5); Atomics.min(c, k[x], x * 77); }"
       "Atomics.add(a, 1, x); if (x % 1001 == 7) Atomics.min(b2, 0, x);",
       line,
       {{"a", u8, {43}}, {"b", i8, {120}}, {"c", u16, {120}}, {"b2", u8, {2}}, keys}},
      {"two kinds on one input",
       "Atomics.add(a, k[x] & 7, 1); Atomics.max(a, 8, k[x]);",
       line,
       {{"a", i32, {9}}, keys}},
      {"several kinds of total in one input",
       "Atomics.add(a, 0, v[x]); Atomics.min(a, 1, v[x] - x); Atomics.max(a, 2, v[x] + x); Atomics.add(a, 3, 1);"
       "Atomics.add(b[x], 0, 5); Atomics.min(b[x], k[x] & 1, 7); Atomics.min(c, 0, k[x] - x); Atomics.xor(c, 1, x);",
       line,
       {{"a", f32, {4}}, {"b", i32, {kLong, 2}}, {"c", i32, {2}}, keys, values}},
      {"a target too large to copy",
       "Atomics.add(a, x * 7 % 70001 + k[x], v[x]);",
       line,
       {{"a", f32, {70'001}}, keys, values}},
      {"a target larger than its copy", "Atomics.add(a[x % 83], k[x] + 20, 1);", line, {{"a", i32, {80, 90}}, keys}},
      {"an empty target", "Atomics.add(a, k[x], 1); Atomics.add(a, 0, 1);", line, {{"a", i32, {0}}, keys}},
      {"in a loop of any length",
       "for (let j = 0; j < (k[x] & 7); j++) { if (j == 2) continue; Atomics.add(a[j][x & 1], k[x + j] & 3, j);"
       "Atomics.add(b, 0, j); }",
       line,
       {{"a", i32, {6, 2, 4}}, {"b", f32, {1}}, keys}},
      {"totals of rows, columns and all",
       "Atomics.add(a, y, m[y][x]); Atomics.add(b, x - 1, m[y][x]); Atomics.max(c, 0, m[y][x] * x + y);",
       plane,
       {{"a", f32, {kHeight - 2}}, {"b", f32, {kWidth}}, {"c", f32, {1}}, image}},
      {"totals of columns and planes",
       "Atomics.add(a, x, m[y][x] + z); Atomics.add(b, z, m[y][x]);",
       {.x = 70, .y = 61, .z = 5},
       {{"a", i32, {70}}, {"b", i32, {5}}, image}},
      {"each cell gets a ticket of its own",
       "if (k[x] > 9) Atomics.add(b, Atomics.add(a, 0, 2), 1); Atomics.add(d, Atomics.add(c, k[x] & 1, 1), 1);",
       line,
       {{"a", i32, {1}}, {"b", i32, {kLong}}, {"c", i32, {2}}, {"d", u8, {kLong}}, keys}},
      {"updates in place",
       "const old = a[y][x]; a[y][x] = m[y][x + 1]; b[y][x] += m[y][x] * 3; b[y][x] *= 2; c[y][x] -= x; return old;",
       plane,
       {{"a", f32, rows}, {"b", u8, rows}, {"c", i16, {kHeight - 3, kWidth - 5}}, image}},
      {"a cell sees its own writes, but none out of range",
       "a[x] = 300; const first = a[x]; if (k[x] > 0) a[x] += k[x]; return first + a[x] + Atomics.add(b, x, 5) +"
       "Atomics.compareExchange(b, x, 7, 1) + Atomics.min(b, x, 260) + b[x];",
       line,
       {{"a", u8, {kLong - 9}}, {"b", i8, {kLong - 2}}, keys}},
      {"components of a cell",
       "a[x][2] += v[x]; a[x][0] -= a[x][2]; a[x][1] = x; b[2 * x + 1] = v[x]; b[2 * x] = x; c[3 * x] = 1; c[3 * x + "
       "2] = 2;",
       line,
       {{"a", f32, {kLong - 1, 3}}, {"b", i32, {(2 * kLong) - 3}}, {"c", u8, {3 * kLong}}, values}},
      {"short rows",
       "const old = a[y][x]; a[y][x] += v[y] * x; Atomics.add(b, x, old); Atomics.add(b, 3, 1); return old;",
       {.x = 3, .y = 7001},
       {{"a", f32, {7000, 3}}, {"b", i32, {4}}, values}},
      {"elements that may be one",
       "a[x][k[x] & 1] = 5; a[x][0] += 1; a[x][k[x] & 3] *= 2; return a[x][1];",
       line,
       {{"a", i32, {kLong, 3}}, keys}},
      {"red cells from black ones",
       "if ((x + y) % 2 == 0) a[y][x] = a[y][x - 1] + a[y][x + 1] + a[y - 1][x] + a[y + 1][x];",
       plane,
       {{"a", f32, rows}}},
      {"a transpose", "a[y][x] += m[x][y];", plane, {{"a", f32, rows}, image}},
      {"a product that adds to its result",
       "for (let j = 0; j < 33; j++) { a[y][x] += m[y][j] * m[j][x]; b[y * 70 + x] -= m[y][j]; }",
       {.x = 70, .y = 43},
       {{"a", f32, {43, 70}}, {"b", f32, {43 * 70}}, image}},
      {"a convolution that adds to its result",
       "let s = 0; for (let c = 0; c < 7; c++) for (let i = 0; i < 3; i++) s += m[z][3 * c + i] * m[9 * c + y][x + i];"
       "a[z][y][x] += s;",
       {.x = 30, .y = 9, .z = 20},
       {{"a", f32, {20, 9, 30}}, image}},
      {"a search, and then counts",
       "let best = 1e9, at = 0; const odd = m[x][0] > 0; for (let j = 0; j < 148; j++) if (m[x][j] < best) { best = "
       "m[x][j]; at = j; }"
       "Atomics.add(a, at, odd ? 1 : 2); b[x] += best; return at;",
       {.x = kHeight},
       {{"a", i32, {kWidth}}, {"b", f32, {kHeight}}, image}},
      {"ragged rows",
       "for (let j = 3 * x; j < 3 * x + (k[x] & 15); j++) a[x] += v[j] * v[k[j]];",
       {.x = 3001},
       {{"a", f32, {3001}}, keys, values}},
      {"atomics along ragged rows",
       "let seen = 0; for (let j = 3 * x; j < 3 * x + (k[x] & 15); j++) { Atomics.min(a, k[j], v[j] - x); "
       "Atomics.add(b, k[j], j);"
       "seen += Atomics.exchange(c[x], k[j] & 7, j); c[x][j & 3] += 1; } return seen;",
       {.x = 3001},
       {{"a", f32, {50}}, {"b", u8, {50}}, {"c", i16, {3000, 6}}, keys, values}},
      {"elements of 64 bits",
       special + "Atomics.add(a, 0, v[x]); Atomics.add(a, k[x], 1); if (x % 997 != 3) Atomics.min(b, 0, s); "
                 "Atomics.max(b, 1, s);"
                 "Atomics.max(c, k[x] & 3, k[x] - x); Atomics.max(c, 4, x); d[x] += v[x];",
       line,
       {{"a", f64, {40}}, {"b", f64, {2}}, {"c", i64, {5}}, {"d", f64, {kLong}}, keys, values}},
      {"one long sum",
       "let s = a[x]; for (let j = 0; j < 20011; j++) s += v[j]; a[x] = s;",
       {.x = 2},
       {{"a", f32, {2}}, values}},
  };
  return kAll;
}

pk::Tensor filled(const pk::Device& device, const Operand& operand) {
  std::vector<std::byte> bytes;
  for (std::uint32_t state = 1, count = 0; count < operand.shape.count(); ++count) {
    state = (state * 1664525) + 1013904223;
    const auto whole = static_cast<std::int32_t>((state >> 8U) % 71) - 10;
    std::int64_t word = whole;
    if (operand.dtype == f32) word = std::bit_cast<std::int32_t>(static_cast<float>(whole));
    if (operand.dtype == f64) word = std::bit_cast<std::int64_t>(static_cast<double>(whole));
    const auto all = std::bit_cast<std::array<std::byte, sizeof word>>(word);
    bytes.insert(bytes.end(), all.begin(), all.begin() + static_cast<std::ptrdiff_t>(pk::size_of(operand.dtype)));
  }
  return device.tensor(bytes, operand.dtype, operand.shape);
}

/// The bits of the result's numbers and of each writable argument's, with one NaN for all.
std::vector<std::vector<std::uint64_t>> outcome(const pk::Device& device, const Scatter& scatter, bool dynamic) {
  pk::Settings settings{.output = scatter.output, .dynamic_output = dynamic, .dynamic_arguments = dynamic};
  if (scatter.operands.front().dtype == f64) settings.precision = pk::Precision::double_;
  std::string parameters;
  std::vector<pk::Argument> arguments;
  std::vector<pk::Tensor> tensors;
  for (const Operand& operand : scatter.operands) {
    parameters += (parameters.empty() ? "" : ", ") + operand.name;
    const pk::Tensor tensor = filled(device, operand);
    arguments.emplace_back(tensor);
    if (!operand.writable) continue;
    settings.writable.push_back(operand.name);
    tensors.push_back(tensor);
  }
  const std::string text = "function (" + parameters + ") { const { x, y, z } = this.thread; " + scatter.body + " }";
  tensors.push_back(device.kernel(text, settings).apply(arguments).result);
  std::vector<std::vector<std::uint64_t>> all;
  for (const pk::Tensor& tensor : tensors) {
    std::vector<std::uint64_t>& bits = all.emplace_back();
    for (const double number : tensor.to_vector<double>())
      bits.push_back(std::isnan(number) ? 1 : std::bit_cast<std::uint64_t>(number));
  }
  return all;
}

bool has_wide_atomics(const pk::Device& device) {
  const pk::Info info = device.info();
  const pk::BackendInfo& backend = *std::ranges::find(info.backends, info.selected, &pk::BackendInfo::name);
  const auto& capabilities = backend.devices.at(info.selected_device).capabilities;
  return std::ranges::count(capabilities, std::pair<std::string, std::string>("f64_atomics", "1")) > 0;
}

struct Target {
  std::string name;
  std::string backend;
  std::map<std::string, std::string> options{};
  bool dynamic = false;

  friend std::ostream& operator<<(std::ostream& out, const Target& target) { return out << target.name; }
};

class Scattering : public testing::TestWithParam<Target> {};

constexpr auto kBlocks = "threads:8x4 block:4x2 run:4 rounds:2x2x2 unroll:2 interior privatize";

INSTANTIATE_TEST_SUITE_P(
    , Scattering,
    testing::Values(Target{"one_core", "cpu", {{"threads", "1"}}},
                    Target{"cores_dynamic", "cpu", {{"threads", "4"}, {"optimize", "always"}}, true},
                    Target{"vulkan", "vulkan"},
                    Target{"vulkan_dynamic", "vulkan", {{"schedule", "threads:16x2 block:2 rounds:4 privatize"}}, true},
                    Target{"gl_blocks", "gl", {{"schedule", kBlocks}}}),
    [](const auto& test) { return test.param.name; });

TEST_P(Scattering, GivesWhatTheInterpreterGives) {
  const auto& [name, backend, options, dynamic] = GetParam();
  const pk::Device device({.backend = backend, .backend_options = {{backend, options}}});
  static std::map<std::string, std::vector<std::vector<std::uint64_t>>> expected;
  for (const Scatter& scatter : scatters()) {
    if (scatter.operands.front().dtype == f64 && backend != "cpu" && !has_wide_atomics(device)) continue;
    if (!expected.contains(scatter.name))
      expected[scatter.name] = outcome(pk::Device({.backend = "reference"}), scatter, false);
    const auto got = outcome(device, scatter, dynamic);
    for (std::size_t tensor = 0; const std::vector<std::uint64_t>& wanted : expected[scatter.name]) {
      const auto wrong = std::ranges::mismatch(wanted, got[tensor]).in1;
      EXPECT_TRUE(wrong == wanted.end()) << scatter.name << ": tensor " << tensor << " at " << wrong - wanted.begin();
      ++tensor;
    }
  }
}

}  // namespace
