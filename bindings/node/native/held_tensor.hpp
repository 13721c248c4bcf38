// A tensor as a slot holds it.
#pragma once

#include <polykern/device.hpp>
#include <polykern/prepared_call.hpp>

#include <cstddef>
#include <span>
#include <vector>

namespace polykern::node {

/// All that a tensor is, apart from its numbers.
struct Layout {
  Shape shape{};
  DType dtype = DType::f32;
  bool is_image = false;
};

/// The result of a prepared call is kept as plain bytes, since the next call is likely to be such a call too. It
/// becomes a `Tensor` only if something asks for one.
class HeldTensor {
 public:
  HeldTensor() = default;
  explicit HeldTensor(Tensor tensor);

  /// Reuses its memory.
  void assign(const PreparedCall::Array& array);
  [[nodiscard]] HeldTensor zeros_like() const;

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] std::size_t size_in_bytes() const { return size_; }
  /// Null if it has only a tensor.
  [[nodiscard]] const std::byte* plain_bytes() const { return bytes_.empty() ? nullptr : bytes_.data(); }
  const Tensor& tensor_on(const Device& device);
  void read(std::span<std::byte> into) const;

 private:
  Layout layout_;
  std::size_t size_ = 0;
  std::vector<std::byte> bytes_;
  Tensor tensor_;
};

}  // namespace polykern::node
