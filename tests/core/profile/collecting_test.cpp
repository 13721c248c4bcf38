// What a profile holds, on plugins that have no timers and that fail, and how it is written out.
#include <sstream>
#include <thread>

#include "tests/core/mock_machine.hpp"

namespace {

using pk::Profile;
using testing::HasSubstr;

class Profiles : public MockMachine {
 protected:
  pk::Device machine_ = device();
  pk::Kernel copy_ = machine_.kernel(kCopy, {.name = "copy"});
  pk::Tensor pair_ = machine_.tensor(Floats{1, 2});
};

/// Each as "kind name backend timer bytes".
Names listed(const std::vector<Profile::Entry>& entries) {
  Names lines;
  for (const Profile::Entry& entry : entries) {
    std::ostringstream line;
    line << to_string(entry.kind) << ' ' << entry.name << ' ' << entry.backend << ' ' << to_string(entry.timer) << ' '
         << entry.bytes;
    lines.push_back(line.str());
  }
  return lines;
}

TEST_F(Profiles, ListLaunchesTransfersAndCompilationsApart) {
  const Profile profile = machine_.profile([&] { floats(copy_(pair_)); });
  EXPECT_EQ(listed(profile.entries), Names{"launch copy vulkan wait 16"});
  EXPECT_EQ(listed(profile.transfers), (Names{"upload copy vulkan host 8", "download  vulkan host 8"}));
  EXPECT_EQ(listed(profile.compilations), Names{"compilation copy vulkan host 0"});
}

TEST_F(Profiles, LeaveOutOtherDevicesAndDoNotMakeThemWait) {
  const pk::Kernel other = device().kernel(kCopy);
  const Profile profile = machine_.profile([&] { other(pair_); });
  EXPECT_TRUE(profile.entries.empty() && profile.transfers.empty() && profile.compilations.empty());
  EXPECT_EQ(gpu().calls["wait"], 0);
}

TEST_F(Profiles, NestAndCountEveryThread) {
  Profile inner;
  const Profile outer = machine_.profile([&] {
    copy_(pair_);
    inner = machine_.profile([&] {
      const std::jthread other([&] { copy_(pair_); });
      copy_(pair_);
    });
    copy_(pair_);
  });
  EXPECT_EQ(outer.entries.size(), 4U);
  ASSERT_EQ(inner.entries.size(), 2U);
  EXPECT_NE(inner.entries[0].thread, inner.entries[1].thread);
}

TEST_F(Profiles, EndWithAnException) {
  EXPECT_THROW(machine_.profile([] { throw std::logic_error("mine"); }), std::logic_error);
  copy_(pair_);
  EXPECT_EQ(gpu().calls["wait"], 0);
  const pk::Pipeline pipeline([&](const pk::Tensor& a) {
    machine_.profile([] {});
    return copy_(a);
  });
  EXPECT_ERROR(InvalidError, "cannot take a profile", pipeline(pair_));
}

TEST_F(Profiles, ShowWhereAFallbackRan) {
  gpu().faults["launch"] = {POLYKERN_UNSUPPORTED};
  EXPECT_EQ(listed(machine_.profile([&] { copy_(pair_); }).entries), Names{"launch copy cpu host 16"});
}

TEST_F(Profiles, HaveNoTimeForALostLaunchAndDoNotHideTheLoss) {
  gpu().failed_ticket = 1;
  pk::Tensor result;
  EXPECT_EQ(listed(machine_.profile([&] { result = copy_(pair_); }).entries), Names{"launch copy vulkan none 16"});
  EXPECT_ERROR(Error, "the launch crashed", floats(result));
}

TEST_F(Profiles, TakeAPluginsOwnTimesWithoutWaitingInBetween) {
  static polykern_plugin_table* table = nullptr;
  MockState& plugin = add_plugin("timed", {POLYKERN_DISCRETE_GPU});
  table = &plugin.table;
  table->make_timer = [](polykern_device*) { return reinterpret_cast<polykern_timer*>(new double(-1)); };
  table->free_timer = [](polykern_device*, polykern_timer* timer) { delete reinterpret_cast<double*>(timer); };
  table->read_timer = [](polykern_device*, polykern_timer* timer) { return *reinterpret_cast<double*>(timer); };
  table->launch_timed = [](auto* open, auto* program, auto* launch, auto* timer, auto* ticket, auto* message) {
    const polykern_status status = table->launch(open, program, launch, ticket, message);
    if (ticket->id != 2) *reinterpret_cast<double*>(timer) = static_cast<double>(ticket->id);
    return status;
  };
  const pk::Device timed = device("timed");
  const pk::Kernel copy = timed.kernel(kCopy, {.name = "copy"});
  const Profile profile = timed.profile([&] {
    copy(copy(copy(pair_)));
    EXPECT_EQ(plugin.calls["wait"], 0);
  });
  EXPECT_EQ(listed(profile.entries),
            (Names{"launch copy timed device 16", "launch copy timed none 16", "launch copy timed device 16"}));
  EXPECT_EQ(profile.entries.at(0).rate(), 16);
  EXPECT_EQ(profile.entries.at(2).seconds, 3);
}

TEST_F(Profiles, SumWhatIsBeyondTheirLimit) {
  const pk::Device host = device("cpu");
  const pk::Kernel copy = host.kernel(kCopy);
  const Profile profile = host.profile([&] {
    for (std::size_t call = 0; call < Profile::kMostSingleEntries + 10; ++call) copy(pair_);
  });
  ASSERT_EQ(profile.entries.size(), Profile::kMostSingleEntries + 1);
  EXPECT_EQ(profile.entries.back().count, 10U);
  EXPECT_EQ(profile.entries.back().bytes, 160U);
}

Profile by_hand(const std::string& name) {
  const Profile::Entry blur{
      .name = name, .backend = "vulkan", .timer = Profile::Timer::device, .bytes = 500'000, .seconds = 0.5e-3};
  return {.entries = {blur, {.name = "sum", .backend = "cpu", .timer = Profile::Timer::host, .seconds = 3e-3}, blur},
          .transfers = {{.name = "sum", .backend = "gl", .kind = Profile::Kind::upload, .bytes = 12}},
          .seconds = 1.5};
}

TEST(ProfileTable, IsSummedByNameWithTheLongestFirst) {
  EXPECT_EQ(to_string(by_hand("blur")), R"(3 launches took 4 ms, of 1.5 s in all

     time   share    count      each     bytes       rate  timer   backend    launch
     3 ms   75.0%        1      3 ms         -          -  host    cpu        sum
     1 ms   25.0%        2    500 us      1 MB     1 GB/s  device  vulkan     blur

     time   share    count      each     bytes       rate  timer   backend    transfer
        -       -        1         -      12 B          -  none    gl         upload for sum
)");
}

TEST(ProfileTrace, HasAGpusLaunchesOneAfterAnother) {
  const std::string trace = by_hand("blur").chrome_trace();
  EXPECT_THAT(trace, HasSubstr(R"({"name":"blur","cat":"launch","ph":"X","pid":1,"tid":1,"ts":0.000,"dur":500.000,)"));
  EXPECT_THAT(trace,
              HasSubstr(R"({"name":"blur","cat":"launch","ph":"X","pid":1,"tid":1,"ts":500.000,"dur":500.000,)"));
}

TEST(ProfileText, IsSafeForAnyName) {
  const Profile profile = by_hand("{}\"\\\n\x1b\xff\xed\xa0\x80 \u00e9\U0001F600\xc3");
  const std::string rest = "\\u000a\\u001b\uFFFD\uFFFD\uFFFD\uFFFD \u00e9\U0001F600\uFFFD";
  EXPECT_THAT(to_string(profile), HasSubstr("{}\"\\" + rest + '\n'));
  EXPECT_THAT(profile.chrome_trace(), HasSubstr(R"("{}\"\\)" + rest + '"'));
}

}  // namespace
