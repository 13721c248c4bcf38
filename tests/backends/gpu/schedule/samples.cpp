#include "tests/backends/gpu/schedule/samples.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "ir/js/program.hpp"
#include "ir/transform/simplify/simplify.hpp"

namespace polykern::test {
namespace {

using ir::Element;

Array specials(const std::vector<std::int64_t>& shape) {
  Array array = Array::mixed(Element::f32, shape);
  std::vector<double> values = array.values();
  for (std::uint32_t state = 1; double& value : values) {
    state = state * 1664525 + 1013904223;
    const std::uint32_t roll = (state >> 8U) % 200;
    if (roll >= 4) value = roll < 30 ? -0.0 : 0.0;
    if (roll < 2) value = roll == 0 ? NAN : INFINITY;
  }
  array.bytes = Array::of(Element::f32, values).bytes;
  return array;
}

/// A loop over `k` that updates `s`.
std::string loop(const std::string& first, const std::string& iterations, const std::string& body,
                 const std::string& result = "s") {
  return "let s = " + first + "; for (let k = 0; k < " + iterations + "; k++) { " + body + " } return " + result + ";";
}

std::vector<Sample> products() {
  const std::string tiles = "threads:8x4 block:4x2 run:4x2 depth:8";
  const std::string lanes = "threads:4x2 block:2x2 run:2x2 depth:8 lanes:2 unroll:2";
  const std::string both = "staged inputs 0 and 1";
  const std::string product = loop("0", "b.length", "s += a[y][k] * b[k][x];");
  return {
      {"product", product, {37, 21, 1}, {{21, 27}, {27, 37}}, tiles, both},
      {"aligned_product", product, {36, 20, 1}, {{20, 28}, {28, 36}}, tiles, both + ", wide"},
      {"short_rows", product, {9, 9, 1}, {{7, 18}, {19, 8}}, tiles, both},
      {"product_of_bytes", product, {12, 8, 1}, {{8, 20}, {20, 12}}, tiles, both, Element::u8, Element::i32},
      {"product_of_doubles", product, {12, 6, 1}, {{6, 20}, {20, 12}}, tiles, both, Element::f64, Element::f64},
      {"both_transposed",
       loop("1", "a.length", "s += b[x][k] * a[k][y];", "[Math.max(s, 0), s + x]"),
       {12, 19, 1},
       {{20, 19}, {12, 20}},
       tiles,
       both},
      {"flat_product", loop("0", "20", "s += a[y * 20 + k] * b[k * 12 + x];"), {12, 9, 1}, {{180}, {240}}, tiles, both},
      {"batched", loop("0", "17", "s += a[z][y][k] * b[z][k][x];"), {9, 5, 3}, {{3, 5, 17}, {3, 17, 9}}, tiles, both},
      {"min_plus",
       loop("Infinity", "19", "s = Math.min(s, a[y][k] + b[k][x]);"),
       {13, 11, 1},
       {{11, 19}, {19, 13}},
       tiles,
       both,
       Element::f32,
       Element::f32,
       true},
      {"guarded_product",
       loop("0", "21", "if (k > 0 && x != y) s += a[y][k - 1] * b[k][x];"),
       {10, 9, 1},
       {{9, 20}, {21, 10}},
       tiles,
       both},
      {"falling_product",
       "let s = 0; for (let j = 0; j < 17; j++) for (let k = 40; k > j; k -= 2) s = (s ^ a[y][k]) + b[k][x] | 0; "
       "return s;",
       {5, 6, 1},
       {{6, 41}, {41, 5}},
       tiles,
       both,
       Element::i32,
       Element::i32},
      {"product_in_lanes", product, {13, 9, 1}, {{9, 91}, {91, 13}}, lanes, "2 lanes, " + both},
      {"nearest_in_lanes",
       "let at = -1; " + loop("99", "47", "const d = a[y][k] - b[k][x]; if (d <= s) { s = d; at = k; }", "[s, at]"),
       {5, 6, 1},
       {{6, 47}, {47, 5}},
       lanes,
       "2 lanes, " + both},
      {"triangle_in_lanes",
       loop("0", "19", "for (let j = 0; j < k; j++) s += a[y][j] * b[j][x];"),
       {5, 6, 1},
       {{6, 19}, {19, 5}},
       lanes,
       "2 lanes"},
      {"deep_product",
       loop("0", "150", "s += a[y][k] * b[k][x];"),
       {6, 5, 1},
       {{5, 150}, {150, 6}},
       tiles + " parts:2",
       "split into 2 parts"},
  };
}

std::vector<Sample> contractions() {
  const std::string tiles = "product threads:4x2 block:4x2 run:4x2 depth:8";
  const auto layer = [](const std::string& channels, const std::string& term) {
    return "let s = 0; for (let j = 0; j < 3; j++) for (let i = 0; i < 3; i++) for (let c = 0; c < " + channels +
           "; c++) " + term + " return s;";
  };
  return {
      {"channels_first",
       layer("3", "s += b[z % 9][c][j][i] * a[z / 9 | 0][c][y + j - 1][x + i - 1];"),
       {7, 3, 18},
       {{2, 3, 3, 7}, {9, 3, 3, 3}},
       tiles,
       "as 2 products of 9 rows and 21 columns"},
      {"channels_last",
       layer("4", "s += b[x][j][i][c] * a[2 * z + j - 1][2 * y + i - 1][c];"),
       {8, 3, 3},
       {{6, 6, 4}, {8, 3, 3, 4}},
       tiles,
       "staged inputs 0 and 1, wide"},
      {"skipping_groups",
       layer("2", "if (y + i > 0 && z + j < 4) s += b[x][j][i][c] * a[z + j - 1][y + i - 1][(x >> 3) * 2 + c];"),
       {16, 3, 3},
       {{3, 3, 4}, {16, 3, 3, 2}},
       tiles,
       "as 2 products of 9 rows and 8 columns",
       Element::f32,
       Element::f32,
       true},
  };
}

std::vector<Sample> reductions() {
  const std::string rows = "threads:2 lanes:16 stretch:4 unroll:2";
  const std::string columns = "threads:4 block:4 run:4 lanes:4 parts:4 unroll:2";
  const std::string spread = "spread over";
  const auto search = [](const std::string& test) {
    return "let at = -1; " + loop("a[x][3]", "103", "if (a[x][k] " + test + " s) { s = a[x][k]; at = k; }", "[s, at]");
  };
  const auto special = [&](const std::string& name, const std::string& source) {
    return Sample{name, source, {23, 1, 1}, {{23, 103}}, rows, spread, Element::f32, Element::f32, true};
  };
  return {
      {"row_sums", loop("7", "a[0].length", "s += a[x][k];"), {5, 1, 1}, {{5, 204}}, rows, "lanes, wide"},
      {"column_sums", loop("x", "a.length", "s -= a[k][x];"), {20, 1, 1}, {{171, 20}}, columns, "split into 4 parts"},
      {"total",
       loop("3", "a.length", "if (a[k] > 0) s++;"),
       {1, 1, 1},
       {{1001}},
       rows + " parts:8",
       "split into 8 parts"},
      {"triangle", loop("0", "3 * x", "if (k == x) continue; s += a[k];"), {30, 1, 1}, {{80}}, rows, spread},
      {"two_passes",
       "let m = -Infinity; for (let j = 0; j < 50; j++) m = Math.max(m, a[x][j]); " +
           loop("0", "50", "s += m - a[x][k];"),
       {7, 1, 1},
       {{7, 50}},
       rows,
       spread},
      {"nested_sum",
       loop("0", "20", "for (let j = 0; j < 19; j++) s += a[k][j + x];"),
       {3, 1, 1},
       {{20, 21}},
       rows,
       spread},
      {"pairs",
       "let t = 0; " +
           loop("0", "a.length", "const d = a[k][0] - a[x][0]; s += d * a[k][3]; t += d * a[k][1];", "[s, t, 1]"),
       {36, 1, 1},
       {{36, 4}},
       columns,
       spread},
      {"normalised_rows",
       "let m = 0; for (let j = 0; j < 20; j++) m = Math.max(m, a[y][j]); " +
           loop("0", "20", "s += a[y][k] - m;", "[a[y][x] - s, m]"),
       {20, 3, 1},
       {{3, 20}},
       "share",
       "run once"},
      {"centred", loop("0", "a.length", "s += a[k];", "a[x] * a.length - s"), {33, 2, 1}, {{33}}, "share", "run once"},
      special("row_minima", loop("5", "103", "s = Math.min(s, a[x][k]);")),
      special("row_maxima", loop("-0", "103", "s = Math.max(-Math.abs(a[x][k]), s);")),
      special("first_greatest", search(">")),
      special("last_least", search("<=")),
      {"sum_and_two_searches",
       "let least = 0, t = x, at = -1, last = -1; " +
           loop("0", "103",
                "const v = a[x][k]; t += v; if (v > s) { s = v; at = k; } if (v <= least) { least = v; last = k; }",
                "[t, at, last, s - least]"),
       {3, 1, 1},
       {{3, 103}},
       rows,
       spread},
      {"running_sum",
       "let t = 0; " + loop("0", "40", "t += a[x][k]; s += t;"),
       {5, 1, 1},
       {{5, 40}},
       rows,
       "[threads:2 unroll:2]"},
  };
}

std::vector<Sample> stencils() {
  const std::string blocks = "threads:2x2 block:4x2 run:4x2 interior unroll:4";
  const std::string interior = "interior, wide";
  const std::string sizes = "const w = a[0].length, h = a.length; ";
  const std::string clamped = "a[Math.min(Math.max(y + j, 0), h - 1)][Math.min(Math.max(x + i, 0), w - 1)]";
  const auto window = [&](const std::string& radius, const std::string& tap) {
    return sizes + "let s = 0; for (let j = -1; j <= 1; j++) for (let i = -" + radius + "; i <= " + radius +
           "; i++) s += " + tap + "; return s;";
  };
  const std::string transposes = "threads:4x2 block:2x4 transpose";
  return {
      {"clamped", window("2", clamped + " * b[j + 1][i + 2]"), {28, 13, 1}, {{13, 28}, {3, 5}}, blocks, interior},
      {"wide_window", window("9", clamped), {84, 9, 1}, {{9, 84}}, blocks, interior},
      {"zero_border", window("1", "a[y + j][x + i]"), {19, 11, 1}, {{11, 19}}, blocks, "interior"},
      {"torus", window("1", "a[(y + j + h) % h][(x + i + w) % w]"), {16, 12, 1}, {{12, 16}}, blocks, interior},
      {"fixed_border",
       sizes + "if (x == 0 || y < 1 || x >= w - 1 || y == h - 1) return 9; return a[y][x - 1] - a[y + 1][x] + a[y - "
               "1][x + 1];",
       {20, 10, 1},
       {{10, 20}},
       blocks,
       interior},
      {"line", "return 2 * a[x] + b[x];", {39, 1, 1}, {{39}, {39}}, blocks, interior},
      {"bytes", "return a[y][x] + 1;", {20, 3, 1}, {{3, 20}}, blocks, "wide", Element::i8, Element::u8},
      {"halves", "return a[y][x] - 1;", {10, 3, 1}, {{3, 10}}, blocks, "wide", Element::u16, Element::i16},
      {"transpose", "return a[x][y];", {13, 24, 1}, {{13, 24}}, transposes, "staged input 0, wide"},
      {"symmetric",
       "return x < y ? a[y][x] : a[x][y] + a[x - 1][y + 1];",
       {11, 11, 1},
       {{11, 11}},
       transposes,
       "staged input 0"},
      {"diverging",
       "let n = 0; for (let v = x + 1; v != 1 && n < 30 + y; n++) v = v & 1 ? 3 * v + 1 | 0 : v >> 1; return n;",
       {11, 5, 1},
       {},
       blocks,
       "8 cells"},
      {"escape", loop("a[y][x]", "22", "if (s > 90) return k; s += 7;"), {12, 4, 1}, {{4, 12}}, blocks, "8 cells"},
      {"capped",
       "let s = a[y][x], n = 0; while (s < 70 && n < 22) { s += 7; n++; } return [s, n];",
       {12, 4, 1},
       {{4, 12}},
       blocks,
       "8 cells"},
      {"histogram",
       "const h = [0, 0, 0, 0]; h[a[y][x] & 3]++; h[a[y][x + 1] & 3]++; return h[x & 3];",
       {18, 5, 1},
       {{5, 18}},
       blocks,
       "interior"},
  };
}

/// Cells leave in the first batch, in a later one, in the remainder or never, and an exit may hold only for a moment.
std::vector<Sample> short_loops() {
  const auto counted = [](const char* name, const std::string& source) {
    return Sample{name, source, {47, 3, 1}, {{3, 47}}, "threads:4 block:1x2 unroll:2", "unroll:2"};
  };
  return {
      counted("passing_exit",
              "let s = 0, t = 1; for (let k = 0; k < 43; k++) { s = (s + t) & 255; if (k === x) "
              "return [s, t, k]; t = ((t ^ s) + y) & 511; } return [s, t, -1];"),
      counted("two_exits_down",
              "let s = x; for (let k = 5 * x; k > y - 9; k -= 3) { if (s === 60) break; s++; "
              "if (k === 41) return -s; } return s;"),
      counted("until_nan", "let s = x + 0.5, n = 0; while (n < 150 && s - s <= 0) { s *= 2 << y; n++; } return n;"),
      counted("near_the_top",
              "let s = 0; for (let k = 2147483640 - 9 * x; k < 2147483640; k += 7) { "
              "if (s === 20 + y) break; s++; } return s;"),
  };
}

}  // namespace

const std::vector<Sample>& samples() {
  static const std::vector<Sample> kAll = [] {
    std::vector<Sample> all;
    for (const std::vector<Sample>& kind : {products(), contractions(), reductions(), stencils(), short_loops()})
      all.insert(all.end(), kind.begin(), kind.end());
    return all;
  }();
  return kAll;
}

ir::Kernel kernel_of(const Sample& sample, bool dynamic_shapes) {
  const auto bounds = [&](std::int64_t size) {
    return dynamic_shapes && size > 1 ? ir::Bounds{1, 32767} : ir::Bounds::exactly(size);
  };
  ir::Signature signature{.result = sample.result};
  std::ranges::transform(sample.grid, signature.grid.begin(), bounds);
  std::string parameters;
  for (const std::vector<std::int64_t>& shape : sample.shapes) {
    ir::Input input{.element = sample.input};
    std::ranges::transform(shape, std::back_inserter(input.shape), bounds);
    signature.arguments.emplace_back(ir::TensorType{input, false, sample.writable && parameters.empty()});
    parameters += parameters.empty() ? "a" : ", b";
  }
  const std::string text = "function (" + parameters + ") { const { x, y, z } = this.thread; " + sample.source + " }";
  return simplify(ir::js::Program({.kernel = text}).compile(signature));
}

Trial trial_of(const Sample& sample, bool dynamic_shapes) {
  Trial trial{kernel_of(sample, dynamic_shapes), {.grid = sample.grid}};
  for (const std::vector<std::int64_t>& shape : sample.shapes) {
    trial.call.inputs.push_back(sample.specials ? specials(shape) : Array::mixed(sample.input, shape));
  }
  return trial;
}

void expect_suitable_schedules_to_agree(const std::string& plugin, bool with_f64, bool dynamic_shapes) {
  std::map<std::string, PluginDevice> devices;
  for (const Sample& sample : samples()) {
    if (sample.input == Element::f64 && !with_f64) continue;
    const std::vector<polykern_option> forced{{"schedule", sample.schedule.c_str()}};
    const PluginDevice& device = devices.try_emplace(sample.schedule, plugin, forced).first->second;
    SCOPED_TRACE(sample.name);
    const auto [kernel, call] = trial_of(sample, dynamic_shapes);
    EXPECT_TRUE(agrees_on(device, device.compile(kernel), kernel, call));
  }
}

}  // namespace polykern::test
