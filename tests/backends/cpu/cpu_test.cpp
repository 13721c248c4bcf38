// Runs the backend suite at every vector width that this processor has, and tests what only the cpu backend does.
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <span>
#include <thread>

#include "ir/builder.hpp"
#include "ir/transform/simplify/simplify.hpp"
#include "tests/backends/support/random_kernel.hpp"
#include "tests/backends/support/row_device.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {

std::vector<Subject> subjects() {
  std::vector<Subject> found;
  const auto add = [&](const char* isa) { found.push_back({isa, POLYKERN_CPU_PLUGIN, {{"isa", isa}}}); };
#ifdef __x86_64__
  add("sse2");
  if (__builtin_cpu_supports("x86-64-v3")) add("avx2");
  if (__builtin_cpu_supports("x86-64-v4")) add("avx512");
#elif defined(__aarch64__)
  add("neon");
#else
  add("native");
#endif
  return found;
}

namespace {

using ir::Element;
using ir::Op;
using ir::Type;
using ir::Value;
using testing::AllOf;
using testing::ContainsRegex;
using testing::Not;

TEST(Cpu, RefusesOptionsThatItDoesNotKnow) {
  const auto opening = [](polykern_option option) { return [=] { PluginDevice(POLYKERN_CPU_PLUGIN, {option}); }; };
  EXPECT_THAT(opening({"speed", "high"}), fails_with(POLYKERN_INVALID, "isa, optimize and threads"));
  EXPECT_THAT(opening({"isa", "mmx"}), fails_with(POLYKERN_INVALID, "mmx"));
  EXPECT_THAT(opening({"optimize", "yes"}), fails_with(POLYKERN_INVALID, "not on, off or always"));
  for (const char* count : {"0", "-1", "2x", "", "99999999999"}) {
    EXPECT_THAT(opening({"threads", count}), fails_with(POLYKERN_INVALID, "not a number from 1"));
  }
}

TEST(Cpu, TheNativeInstructionSetIsTheWidest) {
  EXPECT_EQ(RowDevice(POLYKERN_CPU_PLUGIN, {{"isa", "native"}}).capability("isa"), subjects().back().name);
}

TEST_P(Backend, BuffersAreAlignedHostMemoryAndTooMuchIsOutOfMemory) {
  for (const std::uint64_t count : {0U, 3U, 5'000'000U}) {
    const void* address = device().table().host_address(device().handle(), device().allocate(Element::u8, count).get());
    EXPECT_NE(address, nullptr);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(address) % 64, 0);
  }
  for (const std::uint64_t count : {std::uint64_t{1} << 55U, std::uint64_t{1} << 62U}) {
    EXPECT_THAT([&] { return device().allocate(Element::f64, count); }, fails_with(POLYKERN_OUT_OF_MEMORY, "memory"));
  }
}

ir::Kernel with_local_array(const Call& call, std::uint32_t length) {
  ir::Builder b(outline_for(call, {{Element::i32}}));
  const std::uint32_t array = b.add_slot({Type::i32, length});
  b.store(array, b.apply(Op::mul, {b.cell(0), b.i32(4001)}), b.cell(0));
  b.for_(b.i32(0), b.i32(10'000), 1, [&](Value index, ir::Label) {
    b.store(array, b.i32(0),
            b.apply(Op::add, {b.load(array, b.i32(0)), b.load(array, b.apply(Op::mul, {index, b.i32(4001)}))}));
  });
  b.emit(0, 0, b.load(array, b.i32(0)));
  return std::move(b).finish();
}

TEST_P(Backend, ALocalArrayMayBeLargerThanAnyStack) {
  const Call call{.grid = {70, 1, 1}};
  EXPECT_TRUE(agrees(with_local_array(call, 1'000'000), call));
  EXPECT_THAT([&] { return device().compile(with_local_array(call, 100'000'000)); },
              fails_with(POLYKERN_UNSUPPORTED, "local array"));
}

TEST(Cpu, DeclinesAScheduledKernelThatUsesWhatOnlyLargerGroupsNeed) {
  ir::Builder b({.outputs = {{Element::u32}}, .group = {.invocations = 1}});
  b.put(0, b.i32(0), b.invocation());
  const ir::Kernel kernel = std::move(b).finish();
  EXPECT_THAT([&] { return PluginDevice(POLYKERN_CPU_PLUGIN, {}).compile(kernel); },
              fails_with(POLYKERN_UNSUPPORTED, "not in the form"));
}

TEST_P(Backend, AnOutputLargerThanTheCacheIsWrittenWhole) {
  const Call call{.grid = {1'400'003, 1, 1}};
  ir::Builder b(outline_for(call, {{Element::i32, {3}}, {Element::u8}}));
  for (std::uint32_t component = 0; component < 3; ++component) {
    b.emit(0, component, b.apply(Op::shl, {b.cell(0), b.constant(Type::i32, component)}));
  }
  b.emit(1, 0, b.cell(0));
  EXPECT_TRUE(agrees(std::move(b).finish(), call));
}

TEST(Cpu, ReadsAndWritesMoreThanTwoToTheThirtyOneCells) {
  const PluginDevice cpu(POLYKERN_CPU_PLUGIN, {});
  constexpr std::int32_t kWidth = 65'537;
  constexpr std::int32_t kHeight = 32'770;
  constexpr std::uint64_t kCells = std::uint64_t{kWidth} * kHeight;
  ir::Kernel outline = outline_for({.grid = {kWidth, kHeight, 1}}, {{Element::u8}});
  outline.inputs = {{Element::u8, {ir::Bounds::exactly(kHeight), ir::Bounds::exactly(kWidth)}}};
  ir::Builder b(outline);
  b.emit(0, 0, b.apply(Op::add, {b.read(0, {b.i32(kHeight - 1), b.cell(0)}), b.cell(1)}));

  // Only the input's last row is ever touched, so the rest takes no memory.
  const auto bytes_of = [&](const PluginDevice::Buffer& buffer) {
    return std::span(static_cast<std::uint8_t*>(cpu.table().host_address(cpu.handle(), buffer.get())), kCells);
  };
  const PluginDevice::Buffer input = cpu.allocate(Element::u8, kCells);
  const PluginDevice::Buffer output = cpu.allocate(Element::u8, kCells);
  for (std::size_t x = 0; x < kWidth; ++x) bytes_of(input).last(kWidth)[x] = static_cast<std::uint8_t>(x * 7);
  const std::vector<std::int64_t> shape{kHeight, kWidth};
  const polykern_input argument{input.get(), shape.data()};
  polykern_buffer* result = output.get();
  cpu.launch(cpu.compile(std::move(b).finish()),
             {sizeof(polykern_launch), {kWidth, kHeight, 1}, &argument, nullptr, &result});

  for (std::uint64_t cell = (kCells - 1) % 9973; cell < kCells; cell += 9973) {
    ASSERT_EQ(bytes_of(output)[cell], static_cast<std::uint8_t>((cell % kWidth * 7) + (cell / kWidth))) << cell;
  }
}

TEST_P(Backend, ThreadsCompileAndLaunchSideBySide) {
  std::vector<std::jthread> threads;
  static_cast<void>(device());
  for (unsigned seed = 100; seed < 103; ++seed) {
    threads.emplace_back([seed] {
      EXPECT_TRUE(agrees(random_trial(seed)));
      const Call call{.grid = {40, 1, 1}};
      EXPECT_TRUE(agrees(with_local_array(call, 50'000), call));
    });
  }
}

/// Each cell is the product of its element and the next, over a grid of fixed size.
Trial neighbours(std::int32_t width) {
  const Call call{.grid = {width, 1, 1}, .inputs = {Array::mixed(Element::f32, {width})}};
  ir::Builder b(outline_for(call, {{Element::f32}}));
  const Value next = b.apply(Op::add, {b.cell(0), b.i32(1)});
  b.emit(0, 0, b.apply(Op::mul, {b.read(0, {b.cell(0)}), b.read(0, {next})}));
  return {ir::simplify(std::move(b).finish()), call};
}

TEST_P(Backend, TinyGridsAreRightBelowAndAboveOneVector) {
  for (const std::int32_t width : {1, 3, 4, 5, 8, 9, 15, 16, 17, 64}) EXPECT_TRUE(agrees(neighbours(width))) << width;
}

TEST_P(Backend, CodeDoesNotDependOnWhatWasCompiledBefore) {
  const auto code_of = [](const Trial& trial) {
    return std::string(device().table().generated_code(device().handle(), device().compile(trial.kernel).get()));
  };
  for (const std::int32_t width : {3, 5000}) {
    const std::string first = code_of(neighbours(width));
    EXPECT_NE(code_of(neighbours(width - 1)), first);
    EXPECT_EQ(code_of(neighbours(width)), first);
  }
}

TEST(Cpu, TheDiskCacheKeepsTheCodeForBorrowedMemoryToo) {
  namespace fs = std::filesystem;
  const fs::path folder = testing::TempDir().append("polykern-cpu-").append(std::to_string(getpid()));
  setenv("POLYKERN_CACHE_DIR", folder.c_str(), 1);
  const auto run_borrowed = [] {
    const PluginDevice device(POLYKERN_CPU_PLUGIN, {});
    Trial trial = neighbours(21);
    std::vector<Array> outputs = blank_outputs(trial.kernel, trial.call);
    const auto borrow = [&](Array& array) {
      polykern_buffer* buffer = nullptr;
      checked(device.table().borrow, device.handle(), POLYKERN_F32, array.count(), array.bytes.data(), &buffer);
      return PluginDevice::Buffer(buffer, [&](polykern_buffer* done) { device.table().free(device.handle(), done); });
    };
    const PluginDevice::Buffer from = borrow(trial.call.inputs[0]);
    const PluginDevice::Buffer to = borrow(outputs[0]);
    const polykern_input input{from.get(), trial.call.inputs[0].shape.data()};
    polykern_buffer* output = to.get();
    device.launch(device.compile(trial.kernel), {.size = sizeof(polykern_launch),
                                                 .grid = {21, 1, 1},
                                                 .inputs = &input,
                                                 .scalars = nullptr,
                                                 .outputs = &output});
    EXPECT_EQ(outputs[0].values(), interpreted(trial.kernel, trial.call)[0].values());
  };
  const auto entries = [&] {
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder / "v1"))
      if (entry.is_regular_file()) files.push_back(entry);
    return files;
  };
  run_borrowed();
  // An entry that was written again would be a new file, without the second link.
  for (const fs::path& entry : entries()) fs::create_hard_link(entry, folder / entry.filename());
  run_borrowed();
  EXPECT_EQ(entries().size(), 2);
  for (const fs::path& entry : entries()) EXPECT_EQ(fs::hard_link_count(entry), 2);
  setenv("POLYKERN_CACHE_DIR", "", 1);
  fs::remove_all(folder);
}

#if defined(__x86_64__) || defined(__aarch64__)
TEST_P(Backend, ConsecutiveReadsAreVectorLoads) {
  const Call call{.grid = {4096, 1, 1}, .inputs = {Array::mixed(Element::f32, {4096})}};
  ir::Builder b(outline_for(call, {{Element::f32}}));
  b.emit(0, 0, b.apply(Op::sqrt, {b.read(0, {b.cell(0)})}));
  const PluginDevice::Program program = device().compile(ir::simplify(std::move(b).finish()));
  const std::map<std::string, std::string> roots{{"avx512", "sqrtps[^\n]*%zmm"},
                                                 {"avx2", "sqrtps[^\n]*%ymm"},
                                                 {"sse2", "sqrtps[^\n]*%xmm"},
                                                 {"neon", "fsqrt\tv[0-9]+\\.4s"}};
  EXPECT_THAT(device().table().generated_code(device().handle(), program.get()),
              AllOf(ContainsRegex(roots.at(GetParam().name)), Not(ContainsRegex("gather|movss|ldr\ts|ld1\t"))));
}
#endif

}  // namespace
}  // namespace polykern::test
