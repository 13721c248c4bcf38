// Helpers in GLSL. Each portable body differs from its GLSL on purpose, to show which of the two ran.
#include "tests/core/every_backend.hpp"

namespace {

bool compiles_glsl(std::string_view backend) { return backend != "cpu" && backend != "reference"; }

TEST_P(EveryBackend, ANativeFunctionRunsAsGlslOrElseAsItsPortableBody) {
  const pk::Kernel kernel = device().kernel(
      "a => scaled(a[this.thread.x]) + 1",
      {.native_functions = {{"scaled",
                             "// float scaled(int decoy)\nhighp float scaled(const in float v) { return v * FACTOR; }",
                             "v => v * 100"}},
       .injected_native = "#define FACTOR 10.0"});
  const Floats expected = compiles_glsl(GetParam()) ? Floats{11, 26} : Floats{101, 251};
  EXPECT_EQ(floats(kernel(Floats{1, 2.5F})), expected);
  EXPECT_EQ(floats(device().load(kernel.save({Floats{0, 0}}))(Floats{1, 2.5F})), expected);
}

TEST_P(EveryBackend, ANativeFunctionTakesAndGivesEveryKindOfValue) {
  const pk::Kernel kernel =
      pk::Device(
          {.backend = GetParam(),
           .native_functions = {{"turn",
                                 "mat2 turn(vec2 v, bool flip) { return flip ? mat2(v.y, v.x, 3., 4.) : mat2(0.); }"},
                                {"apply", "vec2 apply(mat2 m, ivec2 v) { return m * vec2(v); }"},
                                {"less", "int less(int n) { return n - 70000; }"},
                                {"yes", "bool yes(void) { return true; }"}}})
          .kernel("(a, n) => { const m = turn(a, yes()); return [m[0][1], ...apply(m, [1, -10]), less(n)]; }",
                  {.output = {.x = 1}});
  if (compiles_glsl(GetParam())) {
    EXPECT_EQ(floats(kernel(Floats{1, 2}, -5)), (Floats{1, -28, -39, -70005}));
  } else {
    EXPECT_ERROR(DeclinedError, "native function", kernel(Floats{1, 2}, -5));
  }
}

TEST_P(EveryBackend, AHelperOfANativeFunctionsNameIsItsPortableBody) {
  const pk::Device with({.backend = GetParam(),
                         .functions = {"const offset = v => v + 100"},
                         .native_functions = {{"offset", "float offset(float v) { return v + base(); }"}},
                         .injected_native = "float base() { return 1.0; }"});
  EXPECT_EQ(floats(with.kernel("a => offset(a[0])")(Floats{2})), Floats{compiles_glsl(GetParam()) ? 3.0F : 102.0F});
}

TEST_P(EveryBackend, GlslThatDoesNotCompileGivesWayToThePortableBody) {
  const auto with = [](const char* portable) {
    return device().kernel("a => f(a[0])",
                           {.native_functions = {{"f", "float f(float v) { return oops; }", portable}}});
  };
  EXPECT_EQ(floats(with("v => -v")(Floats{2})), Floats{-2});
  EXPECT_ERROR(DeclinedError, compiles_glsl(GetParam()) ? "oops" : "native function", with("")(Floats{2}));
}

TEST(NativeFunction, AMistakeInItsSignatureOrItsCallIsRefused) {
  const auto call = [](const char* text, const char* glsl, const char* portable = "") {
    reference().kernel(text, {.output = {.x = 1}, .native_functions = {{"f", glsl, portable}}})();
  };
  EXPECT_ERROR(InvalidError, "defines no function of that name", call("() => 1", "float g() { return f(); }"));
  EXPECT_ERROR(InvalidError, "`sampler2D`", call("() => 1", "float f(sampler2D s) {}"));
  EXPECT_ERROR(InvalidError, "`out`", call("() => 1", "float f(out float v) {}"));
  EXPECT_ERROR(InvalidError, "`[`", call("() => 1", "float f(float v[2]) {}"));
  EXPECT_ERROR(SourceError, "takes 1 arguments, and is given 2", call("() => f(1, 2)", "float f(float v) {}"));
  EXPECT_ERROR(SourceError, "shape of a `vec3`", call("() => f([1, 2])", "float f(vec3 v) {}"));
  EXPECT_ERROR(InvalidError, "another with their portable", call("() => f()", "float f() {}", "() => [1, 2]"));
}

}  // namespace
