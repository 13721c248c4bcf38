// When the commands of launches reach GL, and what becomes of their errors.
#include "backends/egl/queue.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

namespace polykern::egl {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Batches : public testing::Test {
 protected:
  std::uint64_t launch(int number, bool hurried = false) {
    Commands commands(queue_);
    if (hurried) commands.hurry();
    commands.add([this, number](const Current& gl) {
      // GL has nothing of this number to enable.
      if (number == kRefused) gl->Enable(0);
      sent_.push_back(number);
    });
    return commands.end().id;
  }

  void wait(std::uint64_t ticket) {
    queue_.wait(ticket, [&](const Current& /*gl*/) { ++waits_; });
  }

  static auto fails_as(polykern_status status) {
    return testing::Throws<backend::Error>(testing::Field(&backend::Error::status, status));
  }

  static constexpr int kRefused = -1;

  std::vector<int> sent_;
  int waits_ = 0;
  Context context_{2, 0};
  Queue queue_{context_};
};

TEST_F(Batches, AnIdleDeviceStartsAtOnce) {
  wait(launch(1));
  launch(2);
  EXPECT_THAT(sent_, ElementsAre(1, 2));
  EXPECT_EQ(library().current_context(), EGL_NO_CONTEXT);
}

TEST_F(Batches, AnyUseOfTheContextSendsWhatWasKeptBack) {
  queue_.gather(true);
  launch(1);
  launch(2);
  EXPECT_THAT(sent_, IsEmpty());
  launch(3, true);
  launch(4);
  EXPECT_THAT(sent_, ElementsAre(1, 2, 3));
  const Current gl(context_);
  EXPECT_THAT(sent_, ElementsAre(1, 2, 3, 4));
  launch(5);
  EXPECT_THAT(sent_, ElementsAre(1, 2, 3, 4, 5));
}

TEST_F(Batches, AFullOneIsSentAndSoIsTheLast) {
  queue_.gather(true);
  for (int number = 0; number < 100; ++number) launch(number);
  EXPECT_EQ(sent_.size(), 64);
  queue_.gather(false);
  EXPECT_EQ(sent_.size(), 100);
}

TEST_F(Batches, OneWaitServesAllEarlierTickets) {
  for (const std::uint64_t ticket : {launch(1), launch(2), launch(3)}) wait(ticket);
  EXPECT_THAT(sent_, ElementsAre(1, 2, 3));
  EXPECT_EQ(waits_, 1);
}

TEST_F(Batches, WorkThatWasKeptBackHasItsTimeAfterTheWait) {
  if (!query_limits(Current(context_)).extensions.contains("GL_EXT_disjoint_timer_query")) GTEST_SKIP() << "no timers";
  const auto timer = std::make_shared<backend::Timer>();
  const polykern_launch values{};
  queue_.gather(true);
  const std::uint64_t ticket = [&] {
    Commands commands(queue_);
    commands.add_work(backend::Launch(values, timer), [this](const Current& /*gl*/) { sent_.push_back(1); });
    return commands.end().id;
  }();
  EXPECT_THAT(sent_, IsEmpty());
  wait(ticket);
  EXPECT_THAT(sent_, ElementsAre(1));
  EXPECT_GT(timer->seconds(), 0);
}

TEST_F(Batches, AnErrorInAHurriedLaunchDeclinesOnlyThatLaunch) {
  queue_.gather(true);
  launch(1);
  EXPECT_THAT([&] { launch(kRefused, true); }, fails_as(POLYKERN_UNSUPPORTED));
  EXPECT_NO_THROW(wait(launch(2)));
}

TEST_F(Batches, AnErrorInALaunchThatWasKeptBackLosesTheDevice) {
  queue_.gather(true);
  const std::uint64_t ticket = launch(kRefused);
  queue_.gather(false);
  EXPECT_THAT([&] { wait(ticket); }, fails_as(POLYKERN_DEVICE_LOST));
  EXPECT_THAT([&] { launch(1); }, fails_as(POLYKERN_DEVICE_LOST));
  EXPECT_THAT([&] { const Current gl(context_); }, fails_as(POLYKERN_DEVICE_LOST));
}

}  // namespace
}  // namespace polykern::egl
