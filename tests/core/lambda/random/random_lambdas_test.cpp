// Random lambdas, held bit for bit against the same code as plain C++. LAMBDA_SEEDS="FIRST COUNT" chooses others.
#include <gtest/gtest.h>
#include <polykern/error.hpp>

#include <cstdlib>
#include <sstream>
#include <string_view>

#include "tests/core/lambda/random/cell.hpp"

namespace polykern::test {
namespace {

const std::vector<std::int64_t> kWholes{0,
                                        1,
                                        -1,
                                        2,
                                        -7,
                                        1000,
                                        16777217,
                                        INT32_MAX,
                                        INT32_MIN,
                                        3000000000,
                                        1LL << 32,
                                        (1LL << 32) + 2,
                                        INT64_MAX,
                                        INT64_MIN,
                                        -5000000001,
                                        282475249,
                                        0x123456789ABCDEF,
                                        999999999};
const std::vector<float> kReals{0.1F, 0,   -2.5F,   1,     16777216, -0.75F, 3e9F,  7,    1e19F,
                                2,    0.5, -3.3e9F, 1e-3F, 0x1p31F,  -1,     33.3F, 5e9F, 1e9F};

Plain::Result in_plain_cpp(const Program& program, std::size_t x) try {
  return Cell<Plain>(program, static_cast<int>(x), kWholes.at(x), kReals.at(x)).run();
} catch (const Plain::Result& early) {
  return early;
}

void check(const Device& device, const Program& program) {
  const auto lambda = [&](const Thread& thread, const In<std::int64_t, 1>& wholes, const In<float, 1>& reals) {
    return Cell<Traced>(program, thread.x, wholes[thread.x], reals[thread.x]).run();
  };
  const auto got = device.kernel(lambda, {.tactic = Tactic::precision})(kWholes, kReals).to_vector<std::uint64_t>();
  for (std::size_t x = 0; x < kWholes.size(); ++x) {
    const Plain::Result want = in_plain_cpp(program, x);
    for (std::size_t index = 0; index < want.size(); ++index)
      ASSERT_EQ(got.at((x * want.size()) + index), want.at(index)) << "in cell " << x << ", number " << index;
  }
}

class RandomLambdas : public testing::TestWithParam<const char*> {};

TEST_P(RandomLambdas, GiveTheValuesOfPlainCpp) {
  const std::string_view backend = GetParam();
  std::uint64_t first = 0;
  std::uint64_t count = backend == "reference" ? 200 : 9;
  if (const char* seeds = std::getenv("LAMBDA_SEEDS")) std::istringstream(seeds) >> first >> count;
  const Device device({.backend = GetParam()});
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const Program program = random_program(seed);
    if (program.has_doubles && backend.starts_with("gl")) continue;
    SCOPED_TRACE(testing::Message() << "seed " << seed << ":\n" << to_text(program));
    EXPECT_NO_THROW(check(device, program));
  }
}

INSTANTIATE_TEST_SUITE_P(, RandomLambdas, testing::Values(BACKENDS), [](const auto& test) { return test.param; });

}  // namespace
}  // namespace polykern::test
