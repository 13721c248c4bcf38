// Holds groups of stages that run in strips against the same stages one by one on the interpreter, and checks which
// groups the cpu backend takes unasked.
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/backends/cpu/group.hpp"

namespace polykern::test {
namespace {

using ir::Element;
using testing::HasSubstr;

std::string total(int count, const std::string& term) {
  return "let s = 0; for (let k = 0; k < " + std::to_string(count) + "; k++) s += " + term + "; return s % 97;";
}

const std::string kCross = "return u[y - 1][x] + u[y + 1][x] - u[y][x - 1] - u[y][x + 1] + f[y][x];";

GroupSource repeated_stencil(std::int64_t width, std::int64_t height, std::size_t steps) {
  return {"repeated",
          {{"u", {height, width}}, {"f", {height, width}}},
          std::vector<Step>(steps, {"u", "u f", {width, height}, kCross})};
}

GroupSource normalized_rows(int width, std::int64_t height) {
  return {"rows",
          {{"a", {height, width}}},
          {{"h", "a", {width, height}, "return a[y][x] + y;"},
           {"m", "h", {height}, total(width, "h[x][k]")},
           {"r", "h m", {width, height}, "return h[y][x] - m[y];"}},
          "m"};
}

/// All their numbers are whole and small, so that a sum is the same in any order.
std::vector<GroupSource> groups() {
  const std::string box = "let s = 0; for (let j = -1; j <= 1; j++) for (let i = -1; i <= 1; i++) s += ";
  return {
      repeated_stencil(131, 13, 4),
      normalized_rows(37, 21),
      {"two_outputs_of_a_stage",
       {{"a", {11, 70}}},
       {{"p q", "a", {70, 11}, "return [a[y][x + 1] + 1, a[y - 1][x] - 1];"},
        {"r", "p q", {67, 7}, box + "p[y + j][x + i] - q[y + j + 2][x + i - 20]; return s;"}},
       "q"},
      {"halved_bytes",
       {{"a", {21, 75}}},
       {{"b", "a", {75, 21}, "return a[y][x] * 5 + 1;", Element::u8},
        {"r", "b", {38, 11}, "return b[2 * y - 1][2 * x] + b[2 * y + 1][2 * x + 1];"}},
       "b"},
      {"products",
       {{"q", {2, 15, 19}}, {"v", {2, 21, 19}}},
       {{"t", "q v", {21, 15, 2}, total(19, "q[z][y][k] * v[z][x][k]")},
        {"m", "t", {15, 2}, total(21, "t[y][x][k]")},
        {"r", "t m v", {19, 15, 2}, total(21, "(t[z][y][k] - m[z][y]) * v[z][k][x]")}}},
      {"short_rows",
       {{"a", {9, 23, 2}}},
       {{"b", "a", {2, 23, 9}, "return a[z][y][1 - x] + 1;"},
        {"r", "b", {2, 23, 9}, "return b[z - 1][y + 1][x] + b[z + 1][y - 2][x];"}}},
      {"ragged_rows",
       {{"a", {9, 45}}},
       {{"b", "a", {45, 9}, "return a[y][x] + 1;"},
        {"c",
         "a b",
         {45, 9},
         "let s = 0; for (let k = a[y][x] & 7; k < (a[y][x + 1] & 63); k++) s += b[y][k]; return s;"},
        {"r", "c", {45, 9}, "return c[y - 1][x] + c[y + 1][x];"}}},
      {"transposed_pairs",
       {{"a", {19, 33}}},
       {{"b", "a", {33, 19}, "return [a[y][x], x + 1];"},
        {"r", "b", {19, 33}, "return b[x][y + 1][0] + b[x - 1][y][1];"}}},
      {"shared_term",
       {{"a", {2, 7, 35}}},
       {{"m", "a", {7, 2}, total(35, "Math.round(Math.log2(2 ** (a[y][x][k] & 7)))")},
        {"r", "m a", {35, 7, 2}, "return Math.round(Math.log2(2 ** (a[z][y][x] & 7))) - m[z][y];"}}},
      {"siblings",
       {{"a", {17, 40}}},
       {{"m", "a", {19}, total(40, "a[x][k]")}, {"r", "a", {40, 9}, "return a[y + 1][x];"}},
       "m"},
      {"output_with_a_halo",
       {{"a", {300}}},
       {{"b", "a", {300}, "return a[x] + x;"},
        {"c", "b", {300}, "return b[x - 2];"},
        {"r", "c", {300}, "return c[x - 1] + c[x + 1];"}},
       "c"},
      {"stale_numbers_would_never_end_its_loop",
       {{"a", {300}}},
       {{"b", "a", {300}, "return Math.abs(a[x]) + 1;"},
        {"c", "b", {300}, "let n = 0; for (let v = b[x]; v < 50; v *= 2) n++; return n;"},
        {"r", "c", {300}, "return c[x - 1] + c[x + 2];"}}},
  };
}

/// Runs it on the device's own memory, or on the test's.
testing::AssertionResult fuses_rightly(const PluginDevice& device, const Group& group,
                                       const std::vector<Array>& expected, bool borrows = false) {
  const ir::Program& program = group.program;
  std::vector<Array> arrays;
  arrays.reserve(program.inputs.size() + program.outputs.size());
  for (const ir::TensorId input : program.inputs) arrays.push_back(expected[input]);
  for (const ir::TensorId output : program.outputs)
    std::ranges::fill(arrays.emplace_back(expected[output]).bytes, std::byte{0x5A});
  const polykern_plugin_table& table = device.table();
  std::vector<PluginDevice::Buffer> buffers;
  for (Array& array : arrays) {
    polykern_buffer* buffer = nullptr;
    const auto element = static_cast<polykern_element>(array.element);
    if (borrows) {
      checked(table.borrow, device.handle(), element, array.count(), array.bytes.data(), &buffer);
    } else {
      checked(table.allocate, device.handle(), element, array.count(), &buffer);
      checked(table.upload, device.handle(), buffer, array.bytes.data());
    }
    buffers.emplace_back(buffer, [&](polykern_buffer* done) { table.free(device.handle(), done); });
  }
  const PluginDevice::Program compiled = group.compile(device);
  group.launch(device, compiled, buffers);
  for (std::size_t index = program.inputs.size(); const ir::TensorId output : program.outputs) {
    if (!borrows) checked(table.download, device.handle(), buffers[index].get(), arrays[index].bytes.data());
    if (arrays[index++].values() != expected[output].values())
      return testing::AssertionFailure() << "t" << output << " differs in "
                                         << table.summary(device.handle(), compiled.get());
  }
  return testing::AssertionSuccess();
}

TEST(Strips, KeepTheMeaningWhateverTheirSizes) {
  const PluginDevice forced(POLYKERN_CPU_PLUGIN, {{"optimize", "always"}});
  for (const GroupSource& source : groups()) {
    Group fixed(source);
    const std::vector<Array> expected = fixed.interpret();
    EXPECT_EQ(fixed.refusal(forced), "") << source.name;
    EXPECT_TRUE(fuses_rightly(forced, fixed, expected)) << source.name;
    fixed.program.shuffle = 1;
    EXPECT_TRUE(fuses_rightly(forced, fixed, expected, true)) << source.name << ", borrowed";
    Group dynamic(source, true);
    dynamic.program.shuffle = 2;
    EXPECT_TRUE(fuses_rightly(forced, dynamic, expected)) << source.name << ", dynamic";
  }
}

TEST(Strips, AreSharedByThreads) {
  const PluginDevice cpu(POLYKERN_CPU_PLUGIN, {{"threads", "2"}});
  for (const GroupSource& source : {repeated_stencil(301, 101, 2), normalized_rows(300, 101)}) {
    const Group group(source);
    EXPECT_TRUE(fuses_rightly(cpu, group, group.interpret())) << source.name;
  }
}

TEST(Strips, ComputeOnceWhatARowAndItsTotalShare) {
  const PluginDevice cpu(POLYKERN_CPU_PLUGIN, {});
  const auto summary = [&](const std::string& term) {
    const Group group({"softmax",
                       {{"a", {9, 40}}},
                       {{"m", "a", {9}, total(40, term)}, {"r", "a m", {40, 9}, "return Math.exp(a[y][x]) / m[y];"}}});
    return std::string(cpu.table().summary(cpu.handle(), group.compile(cpu).get()));
  };
  EXPECT_THAT(summary("Math.exp(a[x][k])"), HasSubstr("3 stages"));
  EXPECT_THAT(summary("Math.exp(a[k][x])"), HasSubstr("2 stages"));
}

TEST(Strips, AreTakenWhereTheySaveTraffic) {
  const PluginDevice cpu(POLYKERN_CPU_PLUGIN, {{"threads", "2"}});
  for (const bool dynamic_shapes : {false, true}) {
    EXPECT_EQ(Group(repeated_stencil(30000, 3000, 4), dynamic_shapes).refusal(cpu), "");
    EXPECT_EQ(Group(normalized_rows(1000, 9000), dynamic_shapes).refusal(cpu), "");
  }
  EXPECT_THAT(Group(repeated_stencil(100, 100, 2)).refusal(cpu), HasSubstr("stay in the cache"));
  EXPECT_THAT(Group(repeated_stencil(3000, 3000, 60)).refusal(cpu), HasSubstr("would not fit"));
  const GroupSource columns{
      "columns",
      {{"a", {4000, 4000}}},
      {{"m", "a", {4000}, total(4000, "a[k][x]")}, {"r", "a m", {4000, 4000}, "return a[y][x] - m[x];"}}};
  EXPECT_THAT(Group(columns).refusal(cpu), HasSubstr("would not fit"));
  EXPECT_THAT(Group(normalized_rows(1000000, 1)).refusal(cpu), HasSubstr("may need all"));
  const PluginDevice plain(POLYKERN_CPU_PLUGIN, {{"optimize", "off"}});
  EXPECT_EQ(Group(repeated_stencil(3000, 3000, 2)).refusal(plain), "optimize is off");
}

}  // namespace
}  // namespace polykern::test
