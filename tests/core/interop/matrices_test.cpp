// Eigen's and OpenCV's matrices, borrowed as the manual says.
#include <gmock/gmock.h>
#include <polykern/operations/views.hpp>

#include <Eigen/Core>
#include <opencv2/core/mat.hpp>

#include "tests/core/expect.hpp"

namespace {

pk::Tensor of_eigen(const pk::Device& device, auto&& matrix) {
  return device.borrow(matrix.data(), {matrix.rows(), matrix.cols()}, {matrix.rowStride(), matrix.colStride()});
}

TEST(Eigen, ColumnMajorMatricesAndTheirBlocksAreReadAndWrittenInPlace) {
  for (const char* backend : {"cpu", "vulkan"}) {
    const pk::Device device({.backend = backend});
    const pk::Kernel product = device.kernel(R"((a, b) => {
      let sum = 0;
      for (let k = 0; k < b.length; k++) sum += a[this.thread.y][k] * b[k][this.thread.x];
      return sum;
    })",
                                             {.output = {.x = 7, .y = 4}});
    Eigen::MatrixXf a(9, 11);
    Eigen::MatrixXf b(5, 7);
    for (int index = 0; index < a.size(); ++index) a(index) = static_cast<float>(index % 13);
    for (int index = 0; index < b.size(); ++index) b(index) = static_cast<float>(index % 4);
    Eigen::MatrixXf expected = a;
    expected.block(5, 2, 4, 7) = a.block(1, 3, 4, 5).lazyProduct(b);
    product.into(of_eigen(device, a.block(5, 2, 4, 7)), of_eigen(device, a.block(1, 3, 4, 5)), of_eigen(device, b));
    EXPECT_TRUE(a == expected) << backend;
  }
}

TEST(OpenCv, ARegionAndOneChannelOfItAreReadAndWrittenInPlace) {
  for (const char* backend : {"cpu", "vulkan"}) {
    const pk::Device device({.backend = backend});
    cv::Mat picture(8, 10, CV_8UC3);
    for (int index = 0; index < 240; ++index) picture.data[index] = static_cast<std::uint8_t>(index);
    cv::Mat expected = picture.clone();
    const cv::Rect window(2, 1, 5, 6);
    cv::Mat region = picture(window);
    for (int y = 0; y < region.rows; ++y) {
      for (int x = 0; x < region.cols; ++x) expected(window).at<cv::Vec3b>(y, x)[1] = region.at<cv::Vec3b>(y, 4 - x)[2];
    }
    const pk::Tensor pixels = device.borrow(region.ptr<std::uint8_t>(), {region.rows, region.cols, region.channels()},
                                            {region.step1(), region.channels(), 1});
    const pk::Tensor green =
        device.borrow(region.ptr<std::uint8_t>() + 1, {region.rows, region.cols}, {region.step1(), region.channels()});
    pk::assign(green, {{}, {.step = -1}}, pk::permute_dims(pixels, {2, 0, 1})[2]);
    EXPECT_TRUE(std::equal(picture.datastart, picture.dataend, expected.datastart)) << backend;
  }
}

}  // namespace
