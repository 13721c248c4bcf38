#include "ir/interpret.hpp"

#include <gmock/gmock.h>

#include "tests/ir/running_sum.hpp"

namespace polykern::ir {
namespace {

TEST(Interpreter, RunsEveryCell) {
  const std::array<float, 3> input{5, 7, 9};
  std::array<float, 3> output{};
  interpret(running_sum(), {.grid = {3, 1, 1}, .inputs = {{input.data(), {3}}}}, {output.data()});
  EXPECT_THAT(output, testing::ElementsAre(0, 5, 12));
}

}  // namespace
}  // namespace polykern::ir
