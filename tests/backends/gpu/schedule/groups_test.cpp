// The scheduled level of the IR: the interpreter and the verifier refuse what a device would leave undefined.
#include <gmock/gmock.h>

#include "backends/gpu/schedule/passes/tiling.hpp"
#include "ir/bytes.hpp"
#include "ir/interpret.hpp"
#include "ir/print.hpp"
#include "ir/verify.hpp"

namespace polykern::ir {
namespace {

using Steps = std::function<void(Builder&, Term self)>;

auto refusal(const char* words) { return testing::ThrowsMessage<InvalidKernel>(testing::HasSubstr(words)); }

void put(Term offset, Value value) { offset.builder->put(0, offset.to(Type::i32).value, value); }

/// Each of four invocations stores its number, takes these steps, and puts the number of the one opposite.
Kernel exchange(const Steps& steps) {
  Builder builder({.grid = {Bounds::exactly(4), Bounds::exactly(1), Bounds::exactly(1)},
                   .outputs = {{Element::u32}},
                   .slots = {{.type = Type::u32, .length = 5, .shared = true}},
                   .group = {4, {4, 1, 1}}});
  const Term self = gpu::invocation(builder);
  gpu::store_shared(0, self, self.value);
  steps(builder, self);
  put(self, gpu::load_shared(0, 3 - self));
  return std::move(builder).finish();
}

std::array<std::uint32_t, 4> run(const Steps& steps) {
  const Kernel kernel = exchange(steps);
  verify(kernel, Form::scheduled);
  std::array<std::uint32_t, 4> results{};
  interpret(kernel, {.grid = {4, 1, 1}}, {results.data()});
  return results;
}

void wait(Builder& builder, Term /*self*/) { builder.barrier(); }

auto after_barrier(const Steps& steps) {
  return [steps] {
    run([&](Builder& builder, Term self) {
      wait(builder, self);
      steps(builder, self);
    });
  };
}

TEST(Groups, SeeWhatWasStoredBeforeABarrier) {
  EXPECT_THAT(run(wait), testing::ElementsAre(3, 2, 1, 0));
  EXPECT_THAT(print(exchange(wait)),
              testing::AllOf(testing::HasSubstr("$0: shared u32[5]"), testing::HasSubstr("barrier")));
}

TEST(Groups, MayNotRace) {
  EXPECT_THAT(after_barrier([](Builder&, Term self) { gpu::store_shared(0, self, self.value); }), refusal("race"));
  EXPECT_THAT(after_barrier([](Builder&, Term self) { gpu::store_shared(0, self.like(4), self.value); }),
              refusal("race"));
  EXPECT_THAT(after_barrier([](Builder&, Term self) { gpu::load_shared(0, self.like(4)); }),
              refusal("before it is stored to"));
}

TEST(Groups, MustComeToABarrierTogether) {
  EXPECT_THAT(
      after_barrier([](Builder& builder, Term self) { builder.if_((self < 2).value, [&] { wait(builder, self); }); }),
      refusal("divergent"));
  EXPECT_THAT(after_barrier([](Builder& builder, Term self) {
                repeat(self.like(2), [&](Term, Label label) {
                  builder.if_((self < 2).value, [&] { builder.break_(label); });
                  wait(builder, self);
                });
              }),
              refusal("divergent"));
}

Value shuffle(Term word, Term mask) {
  return word.builder->append({.op = Op::shuffle_xor, .result = word.value, .operands = {word.value, mask.value}});
}

TEST(Groups, ShuffleWordsByTheXorOfTheirNumbers) {
  const auto swap_pairs = [](Builder& builder, Term self) {
    gpu::store_shared(0, self, shuffle(self * 10, self.like(1)));
    wait(builder, self);
  };
  EXPECT_THAT(run(swap_pairs), testing::ElementsAre(20, 30, 0, 10));
  EXPECT_THAT([] { run([](Builder&, Term self) { shuffle(self, self.like(1)); }); }, refusal("race"));
}

TEST(Groups, ShuffleTogetherAndAmongThemselves) {
  EXPECT_THAT(after_barrier([](Builder& builder, Term self) {
                builder.if_((self < 2).value, [&] { shuffle(self, self.like(1)); });
              }),
              refusal("divergent"));
  EXPECT_THAT(after_barrier([](Builder&, Term self) { shuffle(self, self.like(4)); }), refusal("leaves the group"));
  EXPECT_THAT(after_barrier([](Builder&, Term self) { shuffle(self, self); }), refusal("not a constant"));
  EXPECT_THAT(after_barrier([](Builder&, Term self) { shuffle(self.to(Type::f32), self.like(1)); }), refusal("types"));
}

TEST(Groups, PutEachResultOnceAndAlignWideAccesses) {
  EXPECT_THAT(after_barrier([](Builder&, Term self) { put(self, self.value); }), refusal("put twice"));
  EXPECT_THAT(after_barrier([](Builder& builder, Term) {
                builder.wide_read({.op = Op::load, .result = {.type = Type::u32}, .operands = {builder.i32(1)}}, 2);
              }),
              refusal("not aligned"));
}

TEST(Groups, AreNoPartOfACellKernel) {
  Kernel kernel = exchange(wait);
  EXPECT_EQ(to_bytes(from_plugin_bytes(to_bytes(kernel))), to_bytes(kernel));
  EXPECT_THAT([&] { from_bytes(to_bytes(kernel)); }, refusal("not polykern IR"));
  EXPECT_THAT([&] { verify(kernel, Form::structured); }, refusal("only a scheduled kernel"));
  kernel.group = {};
  kernel.slots[0].shared = false;
  EXPECT_THAT([&] { from_bytes(to_bytes(kernel)); }, refusal("a scheduled operation"));
}

}  // namespace
}  // namespace polykern::ir
