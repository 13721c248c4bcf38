// The machine types that JavaScript's numbers get.
#include <gmock/gmock.h>

#include "ir/features.hpp"
#include "tests/ir/simplified.hpp"

namespace polykern::ir {
namespace {

bool needs_64_bits(const std::string& body) {
  const Features features = features_of(simplified(body));
  return features.i64 || features.f64;
}

TEST(Numbers, StayIn32BitsWhereTheLanguageSaysSo) {
  EXPECT_FALSE(needs_64_bits("return a[y][(x + n) % this.output.x];"));
  EXPECT_FALSE(needs_64_bits("let s = x; for (let i = 0; i < n; i++) s = (s * 1664525 + 1013904223) >>> 0; return s;"));
  EXPECT_FALSE(needs_64_bits("let product = 1; for (let i = 1; i < n; i++) product *= i; return product * 0.5;"));
  EXPECT_FALSE(needs_64_bits("let tries = 0; while (tries < n && a[0][tries % 100] < x) tries++; return tries;"));
  EXPECT_FALSE(needs_64_bits(
      "return a[Math.floor(a[y][x]) + 1][Math.floor(Math.sqrt(x * x + y * y))] + Math.floor(x / n * 7);"));
  EXPECT_FALSE(needs_64_bits(R"(let re = 3 * x / n - 2, im = 3 * y / n - 1, steps = 0;
    for (; steps < 99 && re * re + im * im < 4; steps++) [re, im] = [re * re - im * im + x / n, 2 * re * im + y / n];
    return steps;)"));
  EXPECT_FALSE(needs_64_bits("return Math.floor(a[y][x]) % 3;"));
  for (const std::string test : {"d * d <= n", "d + 3 < n", "2 * d + 1 < n", "n - d > x", "d * n < 5000"})
    EXPECT_FALSE(needs_64_bits("let d = 2; while (" + test + " && a[0][d] > 0) d++; return d;")) << test;
  EXPECT_FALSE(needs_64_bits(R"(let low = 0, high = a.length;
    while (low < high) { const mid = Math.floor((low + high) / 2); if (a[0][mid] < x) low = mid + 1; else high = mid; }
    return low;)"));
}

TEST(Numbers, TakeI64ForALargeRemainderThatStaysExact) {
  const Features features =
      features_of(simplified("let s = x + 1; for (let i = 0; i < n; i++) s = (s * 16807) % 2147483647; return s;"));
  EXPECT_TRUE(features.i64);
  EXPECT_FALSE(features.f64);
}

TEST(Numbers, GetTheNarrowestResultThatHoldsEveryWholeValue) {
  for (const auto& [body, element] : std::initializer_list<std::pair<const char*, Element>>{
           {"return x * y * n;", Element::f32},
           {"return x / n * 1000;", Element::f32},
           {"return x > y ? 2 ** 40 : a[y][x];", Element::f32},
           {"return Math.floor(a[y][x] / 8) * 8;", Element::f32},
           {"return Math.floor(Math.random() * 6) + 1;", Element::f32},
           {"let sum = 0; for (let i = 0; i < 9; i++) sum += (x + i) / 9; return sum;", Element::f32},
           {"return n * n * n * 0.5;", Element::f32},
           {"return n * n * n;", Element::i32},
           {"return -n >>> 0;", Element::u32},
           {"return [-n, -n >>> 0];", Element::i64},
           {"let tries = 0; while (a[0][tries % 100] < x) tries++; return tries;", Element::i64},
           {"return n * n * n / 2;", Element::f64},
           {"return 3 ** n;", Element::f64}}) {
    EXPECT_EQ(simplified(body).outputs.front().element, element) << body;
  }
}

}  // namespace
}  // namespace polykern::ir
