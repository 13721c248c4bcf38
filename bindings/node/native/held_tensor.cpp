#include "bindings/node/native/held_tensor.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace polykern::node {

HeldTensor::HeldTensor(Tensor tensor)
    : layout_{tensor.shape(), tensor.dtype(), tensor.is_image()},
      size_(tensor.shape().count() * size_of(tensor.dtype())),
      tensor_(std::move(tensor)) {}

void HeldTensor::assign(const PreparedCall::Array& array) {
  layout_ = {array.shape, array.dtype};
  size_ = array.bytes.size();
  bytes_.assign(array.bytes.begin(), array.bytes.end());
  if (tensor_.has_value()) tensor_ = {};
}

HeldTensor HeldTensor::zeros_like() const {
  if (bytes_.empty() && tensor_.has_value()) {
    Tensor zeros = tensor_.clone();
    zeros.clear();
    return HeldTensor(std::move(zeros));
  }
  HeldTensor zeros;
  zeros.layout_ = layout_;
  zeros.size_ = size_;
  zeros.bytes_.resize(size_);
  return zeros;
}

const Tensor& HeldTensor::tensor_on(const Device& device) {
  if (!tensor_.has_value()) tensor_ = device.tensor(bytes_, layout_.dtype, layout_.shape);
  return tensor_;
}

void HeldTensor::read(std::span<std::byte> into) const {
  if (into.size() != size_) throw std::length_error("the array to read into has the wrong size");
  if (bytes_.empty() && tensor_.has_value()) return tensor_.read_bytes(into);
  std::ranges::copy(bytes_, into.begin());
}

}  // namespace polykern::node
