// Programs as bytes, and what fusing makes of ones that are too large to run in a test.
#include <gtest/gtest.h>

#include "ir/fusion/fuse.hpp"
#include "ir/program/program_bytes.hpp"
#include "tests/ir/simplified.hpp"

namespace polykern::ir {
namespace {

class Programs : public testing::Test {
 protected:
  TensorId tensor(const std::vector<std::int64_t>& sizes) {
    Tensor made;
    for (const std::int64_t size : sizes) made.shape.push_back(program_.fixed_size(size));
    return program_.add_tensor(made);
  }

  TensorId input(const std::vector<std::int64_t>& sizes) { return program_.inputs.emplace_back(tensor(sizes)); }

  /// The body reads `a` and `b`.
  TensorId stage(const std::vector<std::int64_t>& sizes, const std::string& body, TensorId a, TensorId b) {
    Stage made{.inputs = {a, b}, .outputs = {tensor(sizes)}};
    Signature signature{.arguments = {TensorType{program_.as_input(a)}, TensorType{program_.as_input(b)}}};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      made.grid.at(axis) = program_.fixed_size(axis < sizes.size() ? sizes[sizes.size() - 1 - axis] : 1);
      signature.grid.at(axis) = program_.size(made.grid.at(axis));
    }
    const js::Program source({"function (a, b) { const {x, y, z} = this.thread; " + body + " }"});
    made.kernel = kernels_.add(simplify(source.compile(signature)));
    program_.outputs = made.outputs;
    return program_.stages.emplace_back(made).outputs.front();
  }

  Program program_;
  KernelTable kernels_;
};

TEST_F(Programs, TheirBytesHoldThemAndBrokenOnesAreRefused) {
  const TensorId a = input({5, 7});
  stage({5}, "return a[x][0] + b[x][1];", stage({5, 7}, "return a[y][x] * b[y][x];", a, a), a);
  const Program read = program_from_bytes(to_bytes(program_));
  EXPECT_EQ(print(read), "given t0[5, 7]\nt1[5, 7] = k0(t0, t0)\nt2[5] = k1(t1, t0)\ngive t2[5]\n");
  EXPECT_EQ(*read.stages[1].kernel, *program_.stages[1].kernel);

  std::swap(program_.stages[0], program_.stages[1]);
  EXPECT_THROW(program_from_bytes(to_bytes(program_)), InvalidKernel);
  std::swap(program_.stages[0], program_.stages[1]);
  program_.stages[1].inputs[1] = input({5, 8});
  EXPECT_THROW(program_from_bytes(to_bytes(program_)), InvalidKernel);
}

TEST_F(Programs, NoTensorGrowsWithTheSquareOfAttentionsLength) {
  constexpr std::int64_t kLength = 32768;
  const TensorId keys = input({8, kLength, 64});
  const TensorId scores =
      stage({8, kLength, kLength}, "let s = 0; for (let k = 0; k < 64; k++) s += a[z][y][k] * b[z][x][k]; return s;",
            input({8, kLength, 64}), keys);
  stage({8, kLength, 64}, "let s = 0; for (let k = 0; k < 32768; k++) s += a[z][y][k] * b[z][k][x]; return s;", scores,
        keys);
  const std::size_t written = kernels_.size();
  const Program fused = fuse(program_, {}, kernels_);
  for (const Stage& stage : fused.stages) EXPECT_LE(fused.most_bytes(stage.outputs.front()), kSlabBytes);
  EXPECT_LE(kernels_.size(), written + 12) << "the slabs share their kernels";
}

TEST_F(Programs, APluginIsAskedLittleAboutALongChainAndGetsTheDepthThatItTakes) {
  TensorId u = input({50, 50});
  const TensorId f = input({50, 50});
  u = stage({50, 50}, "return a[y - 1][x] + a[y][x + 1] + b[y][x];", u, f);
  while (program_.stages.size() < 3000) {
    Stage next = program_.stages.back();
    next.inputs.front() = u;
    program_.outputs = next.outputs = {u = tensor({50, 50})};
    program_.stages.push_back(next);
  }
  int questions = 0;
  const auto fuses = [&](const Program& group) { return ++questions, group.stages.size() <= 6; };
  EXPECT_EQ(fuse(program_, {.fuses = fuses}, kernels_).stages.size(), 500U);
  EXPECT_LE(questions, 40);
}

TEST_F(Programs, FusingKeepsFewLargeIntermediatesAliveAtOnce) {
  const std::vector<std::int64_t> shape{4000, 4000};
  TensorId step = input(shape);
  TensorId total = input(shape);
  for (int turn = 0; turn < 20; ++turn) {
    step = stage(shape, "return a[y - 1][x] + b[y][x + 1] + a[y + 1][x];", step, step);
    total = stage(shape, "return a[y][x] + b[y][x];", total, step);
  }
  for (const Stage& stage : fuse(program_, {.tensors = 100}, kernels_).stages) EXPECT_LE(stage.inputs.size(), 6U);
}

TEST_F(Programs, WhatFollowsXAloneIsComputedOnceForAllRows) {
  const TensorId a = input({1000, 1000});
  stage({1000, 1000}, "return a[y][x] * Math.cos(x / 3) + Math.sin(y);", a, a);
  const Program fused = fuse(program_, {}, kernels_);
  ASSERT_EQ(fused.stages.size(), 2U);
  EXPECT_EQ(count(*fused.stages[0].kernel, Op::cos), 1);
  EXPECT_EQ(count(*fused.stages[1].kernel, Op::cos), 0);
}

}  // namespace
}  // namespace polykern::ir
