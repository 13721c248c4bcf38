// What becomes of a shader in shaderc.
#include <gmock/gmock.h>

#include <cstring>
#include <vector>

#include "backends/common/backend.hpp"
#include "backends/glsl/spirv.hpp"

namespace polykern::test {
namespace {

auto is_refused_as(polykern_status status) {
  return testing::Throws<backend::Error>(testing::Field(&backend::Error::status, status));
}

auto compiling_to_spirv(const std::string& code) {
  return [=] { return glsl::compile_to_spirv("#version 450\n" + code, glsl::Stage::compute); };
}

TEST(VulkanShaders, WrongGeneratedCodeIsAFault) {
  EXPECT_THAT(compiling_to_spirv("void main() { v1 = 1; }"), is_refused_as(POLYKERN_FAULT));
}

TEST(VulkanShaders, EachFmaIsDecoratedNoContractionOnce) {
  const std::string spirv = compiling_to_spirv(
      "layout(binding = 0) buffer B { float x[]; };\n"
      "void main() { precise float a = fma(x[0], x[1], x[2]); x[0] = fma(a, a, x[3]); }")();
  std::vector<std::uint32_t> words(spirv.size() / 4);
  std::memcpy(words.data(), spirv.data(), spirv.size());
  int decorations = 0;
  for (std::size_t at = 5; at < words.size(); at += words[at] >> 16U)
    decorations += words[at] == 0x30047 && words[at + 2] == 42 ? 1 : 0;  // OpDecorate NoContraction
  EXPECT_EQ(decorations, 2);
}

TEST(VulkanShaders, WrongNativeCodeAndACompilersLimitsDecline) {
  const auto declines = is_refused_as(POLYKERN_UNSUPPORTED);
  EXPECT_THAT(compiling_to_spirv("float native_0() { return oops; } void main() {}"), declines);
  EXPECT_THAT(compiling_to_spirv("layout(local_size_x = 99999) in; void main() {}"), declines);
  EXPECT_THAT(compiling_to_spirv("layout(binding = 99999) uniform sampler2D in9; void main() {}"), declines);
  EXPECT_THAT(compiling_to_spirv("void main() " + std::string(9000, '{') + std::string(9000, '}')), declines);
}

}  // namespace
}  // namespace polykern::test
