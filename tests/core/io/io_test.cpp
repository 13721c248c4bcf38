// polykern::io as a program uses it. The command's tests hold the formats against NumPy and Pillow.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>
#include <polykern/io.hpp>
#include <polykern/lambda.hpp>

#include <cfenv>
#include <clocale>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

#include "core/io/bytes.hpp"

namespace polykern {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

class Files : public testing::Test {
 protected:
  void SetUp() override { fs::create_directory(folder_); }
  void TearDown() override { fs::remove_all(folder_); }

  [[nodiscard]] Tensor read_text(const std::string& name, const std::string& text,
                                 const ReadOptions& options = {}) const {
    std::ofstream(folder_ / name) << text;
    return read_file(device_, folder_ / name, options);
  }

  template <typename T>
  void expect_extremes_survive() const {
    const std::vector<T> numbers{std::numeric_limits<T>::lowest(), std::numeric_limits<T>::min(),
                                 std::numeric_limits<T>::max()};
    for (const char* name : {"a.npy", "a.npz", "a.json", "a.csv", "a.tsv"}) {
      write_file(folder_ / name, device_.tensor(numbers));
      EXPECT_EQ(read_file(device_, folder_ / name).to_vector<T>(), numbers) << name;
    }
  }

  Device device_{{.backend = "reference"}};
  fs::path folder_ = fs::temp_directory_path() / ("polykern-io-" + std::to_string(getpid()));
};

// It comes first, so that it is the one that loads the image library.
TEST_F(Files, PicturesLeaveTheProcessAsItWasAndWorkAfterFork) {
  const std::vector<std::uint8_t> rgba(std::size_t{300} * 300 * 4, 7);
  const auto survives = [&] {
    write_file(folder_ / "a.tif", device_.image(rgba, {300, 300, 4}));
    return read_file(device_, folder_ / "a.tif").pixels() == rgba;
  };
  const auto handler = std::signal(SIGTERM, SIG_DFL);
  ASSERT_TRUE(survives());
  EXPECT_EQ(std::signal(SIGTERM, handler), SIG_DFL);
  EXPECT_STREQ(std::setlocale(LC_ALL, nullptr), "C");
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(survives() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(Files, BooleansKeepTheirTypeWhereTheFormatHasIt) {
  for (const std::string name : {"a.npy", "a.npz", "a.json", "a.csv"}) {
    write_file(folder_ / name, device_.tensor({{true, false}, {false, false}}));
    const Tensor flags = read_file(device_, folder_ / name);
    EXPECT_EQ(flags.dtype(), name == "a.csv" ? DType::u8 : DType::boolean) << name;
    EXPECT_THAT(flags.to_vector<bool>(), ElementsAre(true, false, false, false)) << name;
  }
  EXPECT_EQ(read_file(device_, folder_ / "a.npy", {.writable = true}).dtype(), DType::u8);
  EXPECT_EQ(read_text("a.json", "[true, 2]").dtype(), DType::u8);
  EXPECT_EQ(read_text("a.json", R"({"dtype": "bool", "shape": [1], "data": [1]})").dtype(), DType::boolean);
  EXPECT_THROW(static_cast<void>(read_text("a.json", R"({"dtype": "bool", "shape": [1], "data": [2]})")), InvalidError);
}

TEST_F(Files, TheExtremesOfEachTypeSurviveEachFormatOfNumbers) {
  expect_extremes_survive<std::int8_t>();
  expect_extremes_survive<std::uint16_t>();
  expect_extremes_survive<std::int32_t>();
  expect_extremes_survive<std::int64_t>();
  expect_extremes_survive<std::uint64_t>();
  expect_extremes_survive<float>();
  expect_extremes_survive<double>();
}

TEST_F(Files, IntegersInTextGetTheNarrowestTypeThatHoldsThem) {
  const std::vector<std::pair<std::string, DType>> cases{
      {"255", DType::u8},         {"-128", DType::i8},
      {"256", DType::u16},        {"-129", DType::i16},
      {"65536", DType::i32},      {"2147483648", DType::u32},
      {"4294967296", DType::i64}, {"9223372036854775808", DType::u64},
      {"1.0", DType::f32}};
  for (const auto& [number, dtype] : cases) {
    EXPECT_EQ(read_text("a.json", "[1, " + number + "]").dtype(), dtype) << number;
    EXPECT_EQ(read_text("a.csv", "1\n" + number).dtype(), dtype) << number;
  }
}

TEST_F(Files, FractionsInTextAreF64OnlyIfTheirDigitsSayMoreThanF32Holds) {
  const auto expect = [&](const std::string& number, DType dtype) {
    EXPECT_EQ(read_text("a.csv", number).dtype(), dtype) << number;
    EXPECT_EQ(read_text("a.json", "[" + number + "]").dtype(), dtype) << number;
  };
  for (const char* number : {"0.1", "3.1415927", "0.100000001", "1.000000014901161194e-01", "0.250000000000", "1e30"})
    expect(number, DType::f32);
  for (const char* number :
       {"3.14159265", "1.000000000000000056e-01", "16777217.0", "1700000000.5", "1234567.89", "1e300", "1e-50"})
    expect(number, DType::f64);
}

TEST_F(Files, ADeepImageSurvivesAndRoundsToBytes) {
  const std::vector<std::uint16_t> rgba{128, 129, 65535, 40000};
  io::write_file(folder_ / "a.png", device_.image(rgba, {1, 1, 4}));
  const Tensor image = io::read_file(device_, folder_ / "a.png");
  EXPECT_EQ(image.to_vector<std::uint16_t>(), rgba);
  EXPECT_THAT(image.pixels(), ElementsAre(0, 1, 255, 156));
}

TEST_F(Files, PlainBytesAndShortsAreAPicturesLevels) {
  write_file(folder_ / "bytes.png", device_.tensor(std::vector<std::uint8_t>{7, 200}, {2, 1}));
  EXPECT_THAT(read_file(device_, folder_ / "bytes.png").to_vector<int>(),
              testing::ElementsAre(200, 200, 200, 255, 7, 7, 7, 255));
  for (const char* name : {"shorts.png", "shorts.tif"}) {
    write_file(folder_ / name, device_.tensor(std::vector<std::uint16_t>{1, 300, 60001}, {1, 1, 3}));
    EXPECT_THAT(read_file(device_, folder_ / name).to_vector<int>(), testing::ElementsAre(1, 300, 60001, 65535))
        << name;
  }
}

TEST_F(Files, ADeepImageIsASavedKernelsConstantButNoLambdasImage) {
  const Tensor image = device_.image(std::vector<std::uint16_t>{1, 2, 3, 4}, {1, 1, 4});
  const Kernel red =
      device_.kernel("() => this.constants.i[0][0].r", {.output = {.x = 1}, .constants = {{"i", image}}});
  EXPECT_EQ(device_.load(red.save({}))().item<float>(), 1.0F / 65535);
  const Kernel lambda = device_.kernel([](const Image& pixels) { return pixels[0][0].r; });
  EXPECT_THAT([&] { lambda(image); }, testing::ThrowsMessage<InvalidError>(testing::HasSubstr("one of u16")));
}

TEST_F(Files, EachFailureIsAnErrorOfPolykerns) {
  EXPECT_THROW(static_cast<void>(read_file(device_, folder_ / "absent.npy")), Error);
  EXPECT_THROW(static_cast<void>(read_text("a.json", "[1,")), InvalidError);
  EXPECT_THROW(write_file(folder_ / "a.gif", device_.tensor(std::vector{1})), InvalidError);
}

TEST_F(Files, TheHostsRoundingModeChangesNoNumber) {
  std::fesetround(FE_DOWNWARD);
  const Tensor tenth = read_text("a.csv", "0.1");
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(mode, FE_DOWNWARD);
  EXPECT_EQ(tenth.item<double>(), double{0.1F});
}

TEST_F(Files, ACommitThatFailsHalfWayIsUndone) {
  std::ofstream(folder_ / "a") << "old";
  fs::create_directory(folder_ / "gone");
  {
    formats::Transaction transaction;
    for (const char* name : {"a", "b", "gone/c"}) transaction.write(folder_ / name, "new");
    fs::remove_all(folder_ / "gone");
    EXPECT_THROW(transaction.commit(), Error);
  }
  EXPECT_EQ(formats::read_bytes(folder_ / "a"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 1);
}

}  // namespace
}  // namespace polykern
