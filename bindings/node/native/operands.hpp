// A call's values as JavaScript gives them, and as the library takes them.
#pragma once

#include <polykern/device.hpp>

#include <cstddef>
#include <span>
#include <variant>
#include <vector>

#include "bindings/node/native/held_tensor.hpp"

namespace polykern::node {

/// Numbers in JavaScript's memory, which are valid until JavaScript runs again.
struct JsArray {
  Layout layout{};
  std::span<std::byte> bytes{};
  /// It is large, so the call is to use it where it lies.
  bool is_lent = false;
};

using Operand = std::variant<double, bool, HeldTensor*, JsArray>;

/// A tensor that stands for a typed array's memory, and gives that up when it is destroyed.
class Loan {
 public:
  Loan(const Device& device, const JsArray& array);
  Loan(Loan&&) = default;
  Loan(const Loan&) = delete;
  Loan& operator=(Loan&&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  Tensor tensor;
};

/// JavaScript's whole numbers are exact, so an index that is computed from them must be exact too.
Argument number_argument(double number);

class Arguments {
 public:
  Arguments(const Device& device, std::span<const Operand> operands);

  /// The tensor for an array. It is borrowed if the array is lent.
  Tensor tensor_for(const Device& device, const JsArray& array);
  /// A result that may outlive these arguments. An operation may give back a tensor that it was lent.
  [[nodiscard]] Tensor lasting(Tensor result) const { return loans_.empty() ? std::move(result) : result.clone(); }

  std::vector<Argument> values;

 private:
  std::vector<Loan> loans_;
};

}  // namespace polykern::node
