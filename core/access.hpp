// The library's way into its own handles.
#pragma once

#include <polykern/argument.hpp>
#include <polykern/kernel.hpp>
#include <polykern/tensor.hpp>

#include <memory>
#include <utility>

namespace polykern::detail {

struct Access {
  using Fault = Argument::Fault;

  static const Argument::Value& value(const Argument& argument) { return argument.value_; }
  static std::uint64_t mark(const Argument& argument) { return argument.mark_; }
  static void set_mark(Argument& argument, std::uint64_t mark) { argument.mark_ = mark; }
  static core::Storage& storage(const Tensor& tensor) { return *tensor.storage_; }

  static Tensor tensor(std::shared_ptr<core::Storage> storage, const Shape& shape, DType dtype) {
    return {std::move(storage), shape, dtype};
  }

  /// With the shape and the type of another.
  static Tensor tensor_like(const Tensor& other, std::shared_ptr<core::Storage> storage) {
    Tensor tensor = other;
    tensor.storage_ = std::move(storage);
    return tensor;
  }

  static void mark_as_image(Tensor& tensor) { tensor.image_ = true; }

  static Kernel kernel(std::shared_ptr<core::Dispatcher> dispatcher) { return Kernel(std::move(dispatcher)); }
};

}  // namespace polykern::detail
