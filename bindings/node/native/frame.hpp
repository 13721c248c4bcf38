// The memory through which calls cross from JavaScript. lib/frame.js is the other side.
//
// Looking at one JavaScript value through Node-API takes as long as a tenth of a small call. So JavaScript writes a
// call down as numbers, in an array that both sides can read.
#pragma once

#include <polykern/device.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "bindings/node/native/node.hpp"
#include "bindings/node/native/slots.hpp"

namespace polykern::node {

/// The memory of a typed array, which is valid until JavaScript runs again.
std::span<std::byte> memory_of(const Napi::Value& typed_array);

/// A tensor that stands for a typed array's memory, and gives that up when it is destroyed.
class Loan {
 public:
  Loan(const Device& device, std::span<std::byte> memory, DType dtype, const Shape& shape);
  Loan(Loan&&) = default;
  Loan(const Loan&) = delete;
  Loan& operator=(Loan&&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  Tensor tensor;
};

/// The values of one call.
struct Arguments {
  std::vector<Argument> values;
  std::vector<Loan> loans;
};

class Frame {
 public:
  explicit Frame(Napi::Env env);

  /// Gives JavaScript the frame's `numbers`, and the `stage` for small arrays.
  void share(Napi::Object exports) const;
  [[nodiscard]] std::span<std::byte> stage() const { return stage_; }

  /// Goes back to the first number. What is written follows what was read.
  void rewind() { position_ = 0; }
  std::uint32_t read_index() { return static_cast<std::uint32_t>(next()); }
  /// Reads a count, and as many numbers.
  std::span<const double> read_list();
  /// Reads a count, and as many arguments. Those that are not on the stage lie in the typed arrays of the list `lent`.
  Arguments read_arguments(const Slots& slots, const Device& device, const Napi::Value& lent);
  Tensor read_array(const Device& device, const Napi::Value& lent, std::vector<Loan>& loans);
  /// Writes all that a tensor is, apart from its numbers.
  void write_layout(DType dtype, const Shape& shape, bool is_image);

 private:
  std::span<double> take(std::size_t count) {
    if (count > numbers_.size() - position_) refuse_length();
    return numbers_.subspan(std::exchange(position_, position_ + count), count);
  }
  double& next() { return take(1).front(); }
  [[noreturn]] static void refuse_length();

  Napi::Reference<Napi::Float64Array> numbers_array_;
  Napi::Reference<Napi::Uint8Array> stage_array_;
  std::span<double> numbers_;
  std::span<std::byte> stage_;
  std::size_t position_ = 0;
};

}  // namespace polykern::node
