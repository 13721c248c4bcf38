// The disk cache, and the adapter's use of it, through a backend that counts what it is asked to do.
#include "backends/common/cache.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <thread>

#include "backends/common/backend.hpp"
#include "ir/builder.hpp"
#include "ir/bytes.hpp"

namespace polykern::backend {
namespace {

namespace fs = std::filesystem;

struct Driver {
  std::string version = "1";
  bool refuses_saved_code = false;
  int compiled = 0;
  std::function<void()> while_compiling = [] {};
} driver;

class SavedProgram final : public Program {
 public:
  polykern_ticket launch(const Launch&) override { return {}; }
  std::string summary() override { return "as written"; }
  std::string save() override { return "code"; }
};

class SavingDevice final : public Device {
 public:
  Properties capabilities() override { return {}; }
  std::unique_ptr<Buffer> allocate(ir::Element, std::uint64_t) override { return nullptr; }
  void wait(std::uint64_t) override {}
  std::string identity() override { return driver.version; }

  std::unique_ptr<Program> compile(const ir::Kernel&) override {
    ++driver.compiled;
    driver.while_compiling();
    return std::make_unique<SavedProgram>();
  }

  std::unique_ptr<Program> load(const ir::Kernel&, std::string_view saved) override {
    if (driver.refuses_saved_code || saved != "code") throw std::runtime_error("not mine");
    return std::make_unique<SavedProgram>();
  }
};

/// A call's status, with the program's line for the log or else the message.
using Outcome = std::pair<polykern_status, std::string>;

std::vector<std::uint8_t> kernel_giving(float result) {
  ir::Builder builder({.outputs = {{}}});
  builder.emit(0, 0, builder.f32(result));
  return ir::to_bytes(std::move(builder).finish());
}

/// Opens the device anew.
Outcome try_to_compile(const std::vector<std::uint8_t>& bytes, const std::vector<polykern_option>& options = {}) {
  const polykern_plugin_table& table = *polykern_plugin();
  polykern_message message{};
  polykern_device* device = nullptr;
  polykern_program* program = nullptr;
  table.open(0, options.data(), options.size(), &device, &message);
  const polykern_status status = table.compile(device, bytes.data(), bytes.size(), &program, &message);
  const std::string text = status == POLYKERN_OK ? table.summary(device, program) : message.text;
  if (status == POLYKERN_OK) table.release(device, program);
  table.close(device);
  return {status, text};
}

std::string compile(float result, const std::vector<polykern_option>& options = {}) {
  return try_to_compile(kernel_giving(result), options).second;
}

TEST(Adapter, OnlyTheBackendsOwnErrorDeclines) {
  const auto after_throwing = []<typename Thrown>(const Thrown& thrown) {
    // NOLINTNEXTLINE(bugprone-std-exception-baseclass): a backend may throw anything.
    driver = {.version = "", .while_compiling = [=] { throw Thrown(thrown); }};
    return try_to_compile(kernel_giving(1));
  };
  EXPECT_EQ(after_throwing(Error(POLYKERN_UNSUPPORTED, "too wide")), Outcome(POLYKERN_UNSUPPORTED, "too wide"));
  EXPECT_EQ(after_throwing(std::bad_alloc()).first, POLYKERN_OUT_OF_MEMORY);
  EXPECT_EQ(after_throwing(ir::InvalidKernel("no such slot")), Outcome(POLYKERN_FAULT, "no such slot"));
  EXPECT_EQ(after_throwing(std::out_of_range("map::at")), Outcome(POLYKERN_FAULT, "map::at"));
  EXPECT_EQ(after_throwing(42).first, POLYKERN_FAULT);
}

TEST(Adapter, DeclinesAKernelFromANewerLibrary) {
  std::vector<std::uint8_t> bytes = kernel_giving(1);
  bytes[4] = 200;  // The version follows the magic number.
  const auto [status, message] = try_to_compile(bytes);
  EXPECT_EQ(status, POLYKERN_UNSUPPORTED);
  EXPECT_TRUE(message.starts_with("the IR has version 200")) << message;
}

class Cache : public testing::Test {
 protected:
  void SetUp() override {
    driver = {};
    setenv("POLYKERN_CACHE_DIR", directory_.c_str(), 1);
  }
  void TearDown() override { fs::remove_all(directory_); }

  [[nodiscard]] std::vector<fs::path> files() const {
    std::vector<fs::path> found;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(directory_)) {
      if (entry.is_regular_file()) found.push_back(entry);
    }
    return found;
  }

  const fs::path directory_ = fs::temp_directory_path() / std::to_string(getpid()).insert(0, "polykern-cache-");
};

TEST_F(Cache, GivesBackAnyBytesUnderTheirOwnKey) {
  const std::string value("\0\r\n\xFF", 4);
  remember("key", value);
  remember("empty", "");
  EXPECT_EQ(cached("key"), value);
  EXPECT_EQ(cached("empty"), "");
  EXPECT_EQ(cached("other"), std::nullopt);
}

TEST_F(Cache, HoldsTypedValuesAndFindsAgainOneThatDoesNotParse) {
  using Names = std::vector<std::string>;
  const auto finding = [](const char* name) { return [=] { return Names{name}; }; };
  EXPECT_EQ(cached_or("key", finding("first")), Names{"first"});
  EXPECT_EQ(cached_or("key", finding("second")), Names{"first"});
  remember("key", "not a list");
  EXPECT_EQ(cached<Names>("key"), std::nullopt);
  EXPECT_EQ(cached_or("key", finding("third")), Names{"third"});
}

TEST_F(Cache, PassesOverAnEntryThatIsDamagedOrCutShort) {
  remember("key", "value");
  const fs::path file = files().at(0);
  std::fstream(file).seekp(-1, std::ios::end).put('!');
  EXPECT_EQ(cached("key"), std::nullopt);
  fs::resize_file(file, 5);
  EXPECT_EQ(cached("key"), std::nullopt);
  remember("key", "mended");
  EXPECT_EQ(cached("key"), "mended");
}

TEST_F(Cache, IsOffWithAnEmptyDirectoryNameOrOneThatCannotBeMade) {
  for (const char* name : {"", "/dev/null/cache"}) {
    setenv("POLYKERN_CACHE_DIR", name, 1);
    remember("key", "value");
    EXPECT_EQ(cached("key"), std::nullopt);
  }
}

TEST_F(Cache, IsPrivateAndNotUsedOnceOthersMayReachIt) {
  remember("key", "value");
  EXPECT_EQ(fs::status(directory_ / "v1").permissions(), fs::perms::owner_all);
  for (const fs::path& path : {directory_ / "v1", files().at(0)}) {
    for (const fs::perms opening : {fs::perms::group_write, fs::perms::others_read}) {
      fs::permissions(path, opening, fs::perm_options::add);
      EXPECT_EQ(cached("key"), std::nullopt) << path;
      fs::permissions(path, opening, fs::perm_options::remove);
      EXPECT_EQ(cached("key"), "value");
    }
  }
}

TEST_F(Cache, PassesOverAnEntryThatIsNoFileOrIsHuge) {
  remember("key", "value");
  const fs::path file = files().at(0);
  fs::resize_file(file, std::uintmax_t{1} << 36U);
  EXPECT_EQ(cached("key"), std::nullopt);
  fs::remove(file);
  ASSERT_EQ(mkfifo(file.c_str(), S_IRUSR | S_IWUSR), 0);
  EXPECT_EQ(cached("key"), std::nullopt);
  fs::remove(file);
  fs::create_directory(file);
  remember("key", "value");
  EXPECT_EQ(cached("key"), std::nullopt);
  EXPECT_TRUE(files().empty());
}

TEST_F(Cache, KeepsTheOldEntryWhenThereIsNoRoomForTheNew) {
  remember("key", "old");
  const auto program = [] {
    const rlimit limit{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    remember("key", std::string(2000, 'x'));
    std::_Exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(cached("key"), "old");
  EXPECT_EQ(files().size(), 1);
}

TEST_F(Cache, StaysWithin128MiBAndKeepsWhatIsInUse) {
  remember("favourite", "value");
  const std::string large(std::size_t{3} << 20U, 'x');
  for (int key = 0; key < 60; ++key) {
    remember(std::to_string(key), large);
    ASSERT_EQ(cached("favourite"), "value");
  }
  std::uintmax_t total = 0;
  for (const fs::path& file : files()) total += fs::file_size(file);
  EXPECT_LE(total, std::uintmax_t{128} << 20U);
}

TEST_F(Cache, AlwaysHasAWholeValueWhileWritersRace) {
  const std::array<std::string, 2> values{std::string(50'000, 'a'), std::string(90'000, 'b')};
  remember("key", values[0]);
  const auto race = [&](const std::string& value) {
    for (int iteration = 0; iteration < 50; ++iteration) {
      remember("key", value);
      const std::optional<std::string> found = cached("key");
      EXPECT_TRUE(found == values[0] || found == values[1]);
    }
  };
  const std::jthread first(race, values[0]);
  const std::jthread second(race, values[1]);
}

TEST_F(Cache, SparesCompilingTheSameKernelForTheSameDriverAndOptions) {
  EXPECT_EQ(compile(1), "as written");
  EXPECT_EQ(compile(1), "as written; from the disk cache");
  EXPECT_EQ(driver.compiled, 1);
  EXPECT_EQ(compile(2), "as written");
  EXPECT_EQ(compile(1, {{"lanes", "4"}}), "as written");
  driver.version = "2";
  EXPECT_EQ(compile(1), "as written");
}

TEST_F(Cache, GivesWayToCompilingWhenTheDriverRefusesSavedCode) {
  compile(1);
  driver.refuses_saved_code = true;
  EXPECT_EQ(compile(1), "as written");
  EXPECT_EQ(driver.compiled, 2);
}

}  // namespace

std::vector<DeviceInfo> list_devices() { return {{}}; }
std::unique_ptr<Device> open_device(std::uint32_t, const Properties&) { return std::make_unique<SavingDevice>(); }

}  // namespace polykern::backend
