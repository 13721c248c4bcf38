// `console.log` and `print`. The text of each line in JavaScript is what Node prints.
#include "tests/core/every_backend.hpp"

namespace {

std::string printed_by(const std::function<void()>& work) {
  testing::internal::CaptureStdout();
  try {
    work();
  } catch (const pk::Error& error) {
    return testing::internal::GetCapturedStdout() + error.what();
  }
  return testing::internal::GetCapturedStdout();
}

/// What one cell prints, without the line's end.
std::string logged(const std::string& arguments, pk::Precision precision = pk::Precision::automatic) {
  const std::string text = printed_by([&] {
    reference().kernel("(a, n) => { console.log(" + arguments + "); }",
                       {.output = pk::Shape(), .precision = precision, .debug = true})(Floats{0.1F, -2, 1e30F}, 7);
  });
  return text.substr(0, text.size() - (text.ends_with('\n') ? 1 : 0));
}

TEST(ConsoleLog, WritesValuesAsNodeDoes) {
  EXPECT_EQ(logged(""), "");
  EXPECT_EQ(logged("n, n / 2, n ** 18, -0, n / 0, 0 / 0, 1e21, 1e-6, 1.5e-7, 100, 1 / 3"),
            "7 3.5 1628413597910449 -0 Infinity NaN 1e+21 0.000001 1.5e-7 100 0.3333333333333333");
  EXPECT_EQ(logged("n > 1, n < 1 ? 2 : false, undefined, a?.[3] ?? void 0"), "true false undefined undefined");
  EXPECT_EQ(logged("a, [[1, true], [n, 4]], [], ...a"), "[ 0.1, -2, 1e+30 ] [ [ 1, true ], [ 7, 4 ] ] [] 0.1 -2 1e+30");
  EXPECT_EQ(logged("a[0], n / 3", pk::Precision::double_), "0.10000000149011612 2.3333333333333335");
  EXPECT_THAT(logged("new Array(150).fill(n)"), testing::EndsWith(" 7, 7, ... 50 more items ]"));
  EXPECT_THAT(logged("...new Array(1001).fill(n)"), testing::EndsWith(" 7 7 ..."));
}

TEST(ConsoleLog, JoinsStrings) {
  EXPECT_EQ(logged(R"('it\'s', "a\tb\x41\u00e9\u{1F600}{", `\${n}`)"), "it's a\tbA\u00e9\U0001F600{ ${n}");
  EXPECT_EQ(logged("`n is ${n}, ${`${[n, -0]}}`}${(() => { return 1; })()}`"), "n is 7, 7,0}1");
  EXPECT_EQ(logged("1 + n + ' = ' + 1 + n"), "8 = 17");
  EXPECT_EQ(logged("'%d%% of %i, %s', true, 2.5, 'all', n"), "1% of 2, all 7");
  EXPECT_THAT(logged("n > 1 ? 'yes' : 'no'"), testing::HasSubstr("cannot use a string"));
  EXPECT_THAT(logged("`${n n}`"), testing::HasSubstr("expected `}`"));
}

TEST(ConsoleLog, WithoutDebugOnlyHasItsArgumentsEffects) {
  const auto kernel = [](const std::string& statement) {
    return reference().kernel("a => { let n = a[0]; " + statement + "; return n; }");
  };
  const pk::Kernel logging = kernel("console.log(`secret ${n++}`, a, Math.sin(n))");
  EXPECT_EQ(printed_by([&] { EXPECT_EQ(floats(logging(Floats{1})), Floats{2}); }), "");
  EXPECT_EQ(logging.export_code("cpp", {Floats{1}}), kernel("n++").export_code("cpp", {Floats{1}}));
}

TEST_P(EveryBackend, LinesComeOnceAndInTheOrderOfTheCells) {
  const pk::Device either({.backend = std::string(GetParam()).append(",reference")});
  const pk::Kernel count = either.kernel(
      "a => { for (let i = 0; i < this.thread.x; i++) console.log(Atomics.add(a, 0, 1)); return Math.random(); }",
      {.output = {.x = 3, .y = 2}, .debug = true, .writable = {"a"}});
  const pk::Pipeline unused([&](const pk::Tensor& a) { return count(a), a; });
  const pk::Tensor counter = either.tensor(Ints{0});
  EXPECT_EQ(
      printed_by([&] { unused(counter); }),
      "[x = 1, y = 0] 0\n[x = 2, y = 0] 1\n[x = 2, y = 0] 2\n[x = 1, y = 1] 3\n[x = 2, y = 1] 4\n[x = 2, y = 1] 5\n");
  EXPECT_EQ(ints(counter), Ints{6});
}

TEST_P(EveryBackend, ADeviceFindsTheCellsThatPrintInALargeCall) {
  const pk::Kernel sums = device().kernel(
      "function () { const {x, y, z, w} = this.thread; let sum = x + y + z + w;"
      "  for (let i = 0; i < 100; i++) sum += i; if (sum > 4950 + 50) console.log(sum); return sum; }",
      {.output = {.x = 25, .y = 25, .z = 3, .w = 2}, .debug = true});
  EXPECT_EQ(printed_by([&] { sums(); }), "[x = 24, y = 24, z = 2, w = 1] 5001\n");
}

TEST(ConsoleLog, PrintsTheRandomNumbersOfItsCall) {
  const pk::Kernel draw =
      reference().kernel("() => { const n = Math.floor(Math.random() * 1e6); console.log(n); return n; }",
                         {.output = pk::Shape(), .debug = true});
  for (int call = 0; call < 2; ++call) {
    int drawn = 0;
    const std::string text = printed_by([&] { drawn = draw().item<int>(); });
    EXPECT_EQ(text, std::to_string(drawn) + "\n");
  }
}

TEST(ConsoleLog, ReadsThroughAView) {
  const pk::Kernel show = reference().kernel("a => { console.log(a[this.thread.x], a.wrapped[-1][0]); }",
                                             {.output = {.x = 2}, .dynamic_arguments = true, .debug = true});
  const pk::Tensor columns = pk::transpose(reference().tensor(Floats{1, 2, 3, 4}, {2, 2}));
  EXPECT_EQ(printed_by([&] { show(columns); }), "[x = 0] [ 1, 3 ] 2\n[x = 1] [ 2, 4 ] 2\n");
}

TEST(ConsoleLog, ChangesMemoryWithGapsOnce) {
  Floats memory{1, 2, 0, 3, 4};
  const pk::Tensor rows = reference().borrow(pk::Strided{memory.data(), {2, 2}, 3});
  const pk::Kernel bump = reference().kernel("a => { console.log(a[1][this.thread.x] += 10); }",
                                             {.output = {.x = 2}, .debug = true, .writable = {"a"}});
  EXPECT_EQ(printed_by([&] { bump(rows); }), "[x = 0] 13\n[x = 1] 14\n");
  EXPECT_EQ(memory, (Floats{1, 2, 0, 13, 14}));
}

TEST(ConsoleLog, StopsAtItsCapOrAtAMistake) {
  const pk::Kernel each = reference().kernel("a => { console.log(a[this.thread.x]); }", {.debug = true});
  const std::string many = printed_by([&] { each(Floats(10'001)); });
  EXPECT_THAT(many, testing::EndsWith("\n[x = 9999] 0\n... a call prints only its first 10000 lines\n"));
  each.set_output({.x = 3});
  EXPECT_THAT(printed_by([&] { each(Floats{5}); }),
              testing::AllOf(testing::StartsWith("[x = 0] 5\n"), testing::HasSubstr("index 1 is out of range")));
}

TEST(ConsoleLog, NamesAPixelAsTheKernelSeesIt) {
  const pk::Kernel draw = reference().kernel("function () { console.log(this.thread.y); this.color(0, 0, 0); }",
                                             {.output = {.x = 1, .y = 2}, .graphical = true, .debug = true});
  EXPECT_EQ(printed_by([&] { draw(); }), "[x = 0, y = 1] 1\n[x = 0, y = 0] 0\n");
}

TEST(ConsoleLog, NeedsThePortableBodyOfANativeFunctionThatItPrints) {
  const auto with_body = [](const std::string& portable) {
    const pk::NativeFunction twice{"twice", "float twice(float x) { return 2.0 * x; }", portable};
    return printed_by([&] {
      reference().kernel("n => { console.log(twice(n)); }",
                         {.output = pk::Shape(), .native_functions = {twice}, .debug = true})(2);
    });
  };
  EXPECT_EQ(with_body("x => 2 * x"), "4\n");
  EXPECT_THAT(with_body(""), testing::HasSubstr("portable body"));
}

struct Particle {
  pk::Vec2 place;
  pk::Bool alive;
};

TEST_P(EveryBackend, ALambdaPrints) {
  const auto show = [](pk::Thread thread, pk::In<float, 2> a, pk::Long n) {
    const pk::Var<Particle> particle = Particle{pk::Vec2(a.linear()[thread.x * 0.5]), thread.x > 0};
    pk::print("{} of {}:", thread.x, n * n, particle, pk::Mat2::identity(), 0.1, '!');
    return thread.x;
  };
  const pk::Tensor rows = device().tensor(Floats{0.1F, 2, 0.1F, 3}, {2, 2});
  const auto printed_under = [&](bool debug) {
    return printed_by([&] { device().kernel(show, {.output = {.x = 2}, .debug = debug})(rows, -2'000'000'001); });
  };
  EXPECT_EQ(printed_under(true),
            "[x = 0] 0 of 4000000004000000001: { [ 0.1, 2 ], false } [ [ 1, 0 ], [ 0, 1 ] ] 0.1 !\n"
            "[x = 1] 1 of 4000000004000000001: { [ 0.1, 2.5 ], true } [ [ 1, 0 ], [ 0, 1 ] ] 0.1 !\n");
  EXPECT_EQ(printed_under(false), "");
}

TEST(Print, TakesDoublesArraysAndComplexNumbersAndIsNotSaved) {
  const pk::Kernel third = reference().kernel(
      [](pk::Double n) {
        pk::print(n / 3, pk::Array<unsigned, 2>{1, UINT32_MAX}, pk::Complex<float>{1, -2}, std::string("{}"));
        return n;
      },
      {.output = pk::Shape(), .debug = true});
  EXPECT_EQ(printed_by([&] { third(1); }), "0.3333333333333333 [ 1, 4294967295 ] [ 1, -2 ] {}\n");
  EXPECT_EQ(printed_by([&] { reference().load(third.save({1}))(1); }), "");
}

}  // namespace
