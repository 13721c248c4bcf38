// `debug` reports an index out of range on every backend, as the interpreter does.
#include "tests/core/every_backend.hpp"

namespace {

std::string source_error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const pk::SourceError& error) {
    return error.what();
  }
  return "";
}

TEST_P(EveryBackend, DebugReportsWhatTheInterpreterDoes) {
  for (const char* text : {
           "a => a[this.thread.x + 1]",
           "a => {\n  const unused = a[this.thread.x - 1];\n  return 1;\n}",
           "a => { const local = [1, 2, 3]; return local[a[this.thread.x]]; }",
           "a => { let i = 0; while (a[i] !== 7) i++; return i; }",
           "a => { let s = 0; for (let i = 0; i <= a.length; i++) s += a[i]; return s; }",
       }) {
    const auto error_on = [&](const pk::Device& where) {
      return source_error_of([&] { where.kernel(text, {.debug = true})(Floats{1, 2, 3}); });
    };
    EXPECT_THAT(error_on(reference()), testing::HasSubstr("is out of range for a length of 3")) << text;
    EXPECT_EQ(error_on(device()), error_on(reference()));
  }
}

TEST_P(EveryBackend, DebugReportsFromALambdaInAPipeline) {
  const auto pick = [](pk::Thread thread, const pk::In<float, 1>& a, const pk::Int& by) { return a[thread.x + by]; };
  const pk::Kernel shift = device().kernel(pick, {.output = {.x = 2}, .debug = true});
  const pk::Pipeline pipeline([&](const pk::Tensor& a, const pk::Argument& by) { return shift(shift(a, by), 0); });
  EXPECT_EQ(floats(pipeline(Floats{1, 2, 3}, 1)), (Floats{2, 3}));
  EXPECT_EQ(shift.backend(), GetParam());
  EXPECT_ERROR(SourceError, "index 3 is out of range for a length of 3, in the cell x = 1",
               pipeline(Floats{1, 2, 3}, 2));
}

TEST_P(EveryBackend, UnderDebugAWritableArgumentChangesOnceOrNotAtAll) {
  const pk::Device either({.backend = std::string(GetParam()).append(",cpu")});
  const pk::Kernel bump = either.kernel("(a, by) => { a[this.thread.x + by] += 1; }",
                                        {.output = {.x = 2}, .debug = true, .writable = {"a"}});
  const pk::Tensor counts = either.tensor(Floats{0, 0, 0});
  bump(counts, 1);
  expect_no_fault(bump.fallbacks());
  EXPECT_EQ(floats(counts), (Floats{0, 1, 1}));
  EXPECT_ERROR(SourceError, "index 3 is out of range", bump(counts, 2));
  EXPECT_EQ(floats(counts), (Floats{0, 1, 1}));
}

}  // namespace
