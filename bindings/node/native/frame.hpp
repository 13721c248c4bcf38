// The memory through which calls cross from JavaScript. lib/frame.js is the other side.
//
// Looking at one JavaScript value through Node-API takes as long as a tenth of a small call. So JavaScript writes a
// call down as numbers, in an array that both sides can read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "bindings/node/native/node.hpp"
#include "bindings/node/native/operands.hpp"
#include "bindings/node/native/slots.hpp"

namespace polykern::node {

/// The memory of a typed array, which is valid until JavaScript runs again.
std::span<std::byte> memory_of(const Napi::Value& typed_array);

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
  /// Reads a count, and as many values, which hold until the next time. Arrays that are not on the stage lie in the
  /// typed arrays of the list `lent`.
  std::span<const Operand> read_operands(Slots& slots, const Napi::Value& lent);
  void write_layout(const Layout& layout);

 private:
  std::span<double> take(std::size_t count) {
    if (count > numbers_.size() - position_) refuse_length();
    return numbers_.subspan(std::exchange(position_, position_ + count), count);
  }
  double& next() { return take(1).front(); }
  [[noreturn]] static void refuse_length();
  JsArray read_array(const Napi::Value& lent);

  Napi::Reference<Napi::Float64Array> numbers_array_;
  Napi::Reference<Napi::Uint8Array> stage_array_;
  std::span<double> numbers_;
  std::span<std::byte> stage_;
  std::size_t position_ = 0;
  std::vector<Operand> operands_;
};

}  // namespace polykern::node
