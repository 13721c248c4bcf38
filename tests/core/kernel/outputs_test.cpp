// Outputs of any shape, and results of a `DType`, in both languages.
#include <numeric>
#include <set>

#include "tests/core/every_backend.hpp"

namespace {

/// Both give each cell its place in the result, from its coordinates and the output's sizes.
std::vector<pk::Kernel> numbering_kernels(const pk::Device& device, const pk::Settings& settings) {
  const auto lambda = [](pk::Thread t, pk::Int first) {
    return first + (((t.v * t.output.w + t.w) * t.output.z + t.z) * t.output.y + t.y) * t.output.x + t.x;
  };
  return {device.kernel(lambda, settings),
          device.kernel("function (first) { const {x, y, z, w, v} = this.thread, n = this.output;"
                        "  return first + (((v * n.w + w) * n.z + z) * n.y + y) * n.x + x; }",
                        settings)};
}

void expect_numbered(const pk::Kernel& kernel, const pk::Shape& shape) {
  Ints places(shape.count());
  std::iota(places.begin(), places.end(), 7);
  const pk::Tensor result = kernel(7);
  EXPECT_EQ(result.shape(), shape);
  EXPECT_EQ(ints(result), places) << shape;
}

TEST_P(EveryBackend, AnOutputIsAnyShape) {
  for (const pk::Kernel& kernel :
       numbering_kernels(device(), {.return_type = pk::DType::i32, .dynamic_output = true})) {
    for (const pk::Shape& shape : {pk::Shape{2, 3, 5, 1, 3}, {3, 2, 1, 2, 2}, {3, 2, 2, 5}, {}}) {
      kernel.set_output(shape);
      expect_numbered(kernel, shape);
    }
  }
}

TEST(Outputs, MayHaveNoCells) {
  for (const pk::Shape& shape : {pk::Shape{0}, {2, 0, 3, 1, 2}, {0, 1, 2, 3}}) {
    for (const pk::Kernel& kernel : numbering_kernels(reference(), {.output = shape})) expect_numbered(kernel, shape);
  }
}

TEST(Outputs, AreSavedWithAllTheirAxes) {
  for (const pk::Shape& shape : {pk::Shape{2, 3, 4, 1, 2}, {2, 3, 1, 2}, {2, 0}, {}}) {
    for (const pk::Kernel& kernel : numbering_kernels(reference(), {.output = shape}))
      expect_numbered(reference().load(kernel.save({7})), shape);
  }
  const auto loaded_for = [](const pk::Kernel& kernel, const pk::Shape& shape) {
    const pk::Kernel loaded = reference().load(kernel.save({7}));
    loaded.set_output(shape);
    return loaded;
  };
  for (const pk::Kernel& kernel : numbering_kernels(reference(), {.output = {1, 1, 2, 3}, .dynamic_output = true})) {
    for (const pk::Shape& shape : {pk::Shape{2, 5, 2, 3}, {5, 2, 3}}) expect_numbered(loaded_for(kernel, shape), shape);
    EXPECT_ERROR(InvalidError, "at most 4 axes", loaded_for(kernel, {1, 3, 2, 1, 1})(7));
  }
  for (const pk::Kernel& kernel : numbering_kernels(reference(), {.output = {1, 1, 2, 3}}))
    EXPECT_ERROR(InvalidError, "4 axes, with the sizes [2] in z", loaded_for(kernel, {2, 3, 1, 1})(7));
}

TEST(Outputs, AreExportedWithOnlyTheSizesThatVary) {
  for (const bool dynamic : {false, true}) {
    for (const pk::Kernel& kernel : numbering_kernels(reference(), {.output = {1, 1, 2, 3}, .dynamic_output = dynamic}))
      EXPECT_EQ(kernel.export_code("cpp", {7}).find("scalar1") != std::string::npos, dynamic);
  }
}

TEST(Outputs, NameACellByAllItsAxes) {
  const std::vector<pk::Argument> arguments{7};
  for (const pk::Kernel& kernel : numbering_kernels(reference(), {.output = pk::Shape{2, 3, 4, 1, 2}})) {
    EXPECT_EQ(kernel.sample(arguments, std::vector<pk::Kernel::Cell>{{1, 0, 2, 1, 1}})[0].value, 7 + 24 + 8 + 4 + 1);
    EXPECT_ERROR(InvalidError, "w = 3, v = 0 is outside",
                 kernel.sample(arguments, std::vector<pk::Kernel::Cell>{{.w = 3}}));
  }
  const pk::Kernel stray = reference().kernel("a => a[this.thread.z + this.thread.w + this.thread.v]",
                                              {.output = pk::Shape{2, 3, 4, 1, 1}, .debug = true});
  EXPECT_ERROR(SourceError, "x = 0, y = 0, z = 3, w = 2, v = 1", stray(Floats(6)));
}

TEST(Outputs, GiveEachCellItsOwnRandomNumbers) {
  const pk::Settings settings{.output = pk::Shape{2, 3, 2, 1, 2}, .random_seed = 1};
  const Floats drawn = floats(reference().kernel("() => Math.random()", settings)());
  EXPECT_EQ(std::set(drawn.begin(), drawn.end()).size(), drawn.size());
  EXPECT_EQ(floats(reference().kernel([](pk::Thread, pk::Float k) { return k * pk::random(); }, settings)(1)), drawn);
}

TEST_P(EveryBackend, APipelineFollowsAnArgumentOfFourAxes) {
  const pk::Kernel add_w =
      device().kernel([](pk::Thread t, pk::In<float, 4> a) { return a[t.w][t.z][t.y][t.x] + t.w; });
  const pk::Kernel pair = device().kernel("a => [a[this.thread.w][this.thread.z][0][0], this.thread.z]");
  const pk::Pipeline both([&](const pk::Tensor& a) { return pair(add_w(a)); });
  const pk::Tensor result = both(device().tensor(Floats{10, 20, 30, 40, 50, 60}, {3, 2, 1, 1}));
  EXPECT_EQ(result.shape(), (pk::Shape{3, 2, 1, 1, 2}));
  EXPECT_EQ(floats(result), (Floats{10, 0, 20, 1, 31, 0, 41, 1, 52, 0, 62, 1}));
}

TEST(ReturnTypes, ABooleanHoldsWhetherTheValueIsTrue) {
  const pk::Settings settings{.return_type = pk::DType::boolean};
  const Floats given{0, 0.5F, 256, -0.0F};
  for (const pk::Kernel& kernel :
       {reference().kernel("a => a[this.thread.x]", settings),
        reference().kernel([](pk::Thread t, pk::In<float, 1> a) { return a[t.x]; }, settings)}) {
    for (const pk::Tensor& result : {kernel(given), reference().load(kernel.save({given}))(given)}) {
      EXPECT_EQ(result.dtype(), pk::DType::boolean);
      EXPECT_EQ(ints(result), (Ints{0, 1, 1, 0}));
      kernel.into(result, Floats{1, 0, 0, 0});
      EXPECT_EQ(ints(result), (Ints{1, 0, 0, 0}));
    }
  }
}

TEST(ReturnTypes, ABooleanResultLetsNoKernelWriteToBooleans) {
  const pk::Kernel spoil = reference().kernel("a => a[0] = 7", {.return_type = pk::DType::boolean, .writable = {"a"}});
  EXPECT_ERROR(InvalidError, "cannot hold booleans", spoil(reference().zeros({1}, pk::DType::boolean)));
}

TEST(ReturnTypes, AreStrings) {
  pk::Settings settings{.return_type = std::string("f32")};
  const std::string& name = settings.return_type;
  EXPECT_EQ(name.empty() ? std::string("none") : settings.return_type, "f32");
  settings.return_type = std::string_view("i16");
  EXPECT_TRUE(settings.return_type == "i16" && settings.return_type == pk::DType::i16);
  settings.return_type = pk::DType::u8;
  EXPECT_EQ("a " + settings.return_type, "a u8");
  settings.return_type = {};
  EXPECT_EQ(name, "");
}

}  // namespace
