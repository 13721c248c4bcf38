#include "ir/print.hpp"

#include <gmock/gmock.h>

#include "tests/ir/running_sum.hpp"

namespace polykern::ir {
namespace {

using testing::HasSubstr;

TEST(Printer, ShowsTheInterfaceAndTheNesting) {
  EXPECT_THAT(print(running_sum()), testing::AllOf(HasSubstr("in0: f32[3]\n"), HasSubstr("step 1 {\n  %"),
                                                   HasSubstr("read in0["), HasSubstr("}\n%")));
}

}  // namespace
}  // namespace polykern::ir
