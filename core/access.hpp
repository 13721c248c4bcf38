// The library's way into its own handles.
#pragma once

#include <polykern/argument.hpp>
#include <polykern/device.hpp>
#include <polykern/kernel.hpp>
#include <polykern/tensor.hpp>

#include <memory>
#include <utility>

namespace polykern::detail {

struct Access {
  using Unusable = Argument::Unusable;

  static const Argument::Value& value(const Argument& argument) { return argument.value_; }
  /// Null for a value that any kernel may take.
  static const Unusable* unusable(const Argument& argument) { return std::get_if<Unusable>(&argument.value_); }
  /// Null but for a range of `double`.
  static const Tensor* unrounded(const Argument& argument) { return argument.unrounded_.get(); }
  static Argument with_unrounded(Argument rounded, Tensor unrounded) {
    rounded.unrounded_ = std::make_shared<const Tensor>(std::move(unrounded));
    return rounded;
  }
  /// The tensor that a call in this precision gets; null for a number or a boolean.
  static const Tensor* tensor_in(const Argument& argument, bool doubles = false) {
    return doubles && argument.unrounded_ ? argument.unrounded_.get() : std::get_if<Tensor>(&argument.value_);
  }
  /// Whether the program gave a `float` or a `double`, whatever its value.
  static bool is_fraction(const Argument& argument) {
    return argument.was_real_ || std::holds_alternative<double>(argument.value_);
  }
  static std::uint64_t placeholder_id(const Argument& argument) { return argument.placeholder_id_; }
  static void set_placeholder_id(Argument& argument, std::uint64_t id) { argument.placeholder_id_ = id; }
  static core::Storage& storage(const Tensor& tensor) { return *tensor.storage(); }
  static std::size_t bytes(const Tensor& tensor) { return tensor.shape_.count() * size_of(tensor.dtype_); }
  static const std::shared_ptr<core::Storage>& shared_storage(const Tensor& tensor) { return tensor.storage(); }

  static Tensor tensor(std::shared_ptr<core::Storage> storage, const Shape& shape, DType dtype,
                       std::shared_ptr<core::LogicalDevice> device = {}) {
    Tensor tensor(std::move(storage), shape, dtype);
    tensor.device_ = std::move(device);
    return tensor;
  }

  /// With the shape and the type of another.
  static Tensor tensor_like(const Tensor& other, std::shared_ptr<core::Storage> storage) {
    Tensor tensor = other;
    tensor.storage_ = std::move(storage);
    return tensor;
  }

  /// The same storage, as plain numbers of another shape.
  static Tensor reshaped(Tensor tensor, const Shape& shape) {
    tensor.shape_ = shape;
    tensor.image_ = false;
    return tensor;
  }

  static void mark_as_image(Tensor& tensor) { tensor.image_ = true; }
  static void mark_as_booleans(Tensor& bytes) { bytes.dtype_ = DType::boolean; }
  /// Whether it is f64 and yet gives no call double precision, as the result of a call in single precision is.
  static bool is_single(const Tensor& tensor) { return tensor.single_; }
  /// Whether it gives a call double precision.
  static bool is_double(const Tensor& tensor) { return tensor.dtype_ == DType::f64 && !tensor.single_; }
  static Tensor made_in(bool doubles, Tensor tensor) {
    tensor.single_ = !doubles && tensor.dtype_ == DType::f64;
    return tensor;
  }

  /// Null in a tensor that was made from a host range for one call.
  static const std::shared_ptr<core::LogicalDevice>& device(const Tensor& tensor) { return tensor.device_; }
  static std::shared_ptr<core::LogicalDevice>& device(Tensor& tensor) { return tensor.device_; }

  static const std::shared_ptr<core::LogicalDevice>& state(const Device& device) { return device.state_; }

  static const std::shared_ptr<core::Dispatcher>& dispatcher(const Kernel& kernel) {
    kernel.watch_.note_use();
    return kernel.dispatcher_;
  }

  static Kernel kernel(std::shared_ptr<core::Dispatcher> dispatcher) { return Kernel(std::move(dispatcher)); }
};

}  // namespace polykern::detail
