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
  static core::Storage& storage(const Tensor& tensor) { return *tensor.storage_; }

  static Tensor tensor(std::shared_ptr<core::Storage> storage, const Shape& shape, DType dtype) {
    return {std::move(storage), shape, dtype};
  }

  static void mark_as_image(Tensor& tensor) { tensor.image_ = true; }

  static Kernel kernel(std::shared_ptr<core::Dispatcher> dispatcher) { return Kernel(std::move(dispatcher)); }
};

}  // namespace polykern::detail
