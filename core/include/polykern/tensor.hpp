// An array of numbers that lives wherever it is needed.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/detail/handle_watch.hpp>
#include <polykern/host_array.hpp>
#include <polykern/shape.hpp>

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace polykern {

namespace core {
struct LogicalDevice;
class Storage;
}  // namespace core

/// Which way up an image's rows are read.
enum class RowOrder : std::uint8_t { top_first, bottom_first };

/// A cheap, reference-counted handle to row-major numbers, safe to use from several threads. `Device::tensor` and
/// kernel calls make one. It may be given to a kernel of any `Device`, and may outlive them all.
///
/// Reading waits for the work that computes the tensor, and throws `Error` if that failed. It converts to the type
/// asked for. Between `float` and `double` that rounds; any other conversion that would change a value, such as 2.5 or
/// 300 to `std::uint8_t`, 2 to `bool` or the integer 2^24 + 1 to `float`, throws `InvalidError`.
class POLYKERN_API Tensor {
 public:
  /// A handle to no tensor, which is for assigning to. Any other use of its numbers throws `InvalidError`.
  Tensor() = default;

  /// Whether it stands for a tensor. One that was declared without a value, or moved from, does not.
  [[nodiscard]] bool has_value() const { return storage_ != nullptr; }
  /// The sizes, outermost first.
  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// The type of the elements.
  [[nodiscard]] DType dtype() const { return dtype_; }
  /// Whether it holds pixels: u8 or u16 of shape `{rows, columns, 4}` or `{images, rows, columns, 4}`, RGBA, top row
  /// first. A kernel sees their components in 0..1, with row 0 at the bottom.
  [[nodiscard]] bool is_image() const { return image_; }

  /// Reads all elements.
  template <Number T>
  [[nodiscard]] std::vector<T> to_vector() const {
    const std::size_t count = shape_.count();
    std::vector<T> numbers;
    numbers.reserve(count);
    prepare_memory(numbers.data(), count * sizeof(T));
#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE <= 14 && !defined(_GLIBCXX_DEBUG) && \
    !defined(_GLIBCXX_SANITIZE_VECTOR)
    // Filling a large vector with zeros, on one thread, takes longer than all the rest. So the numbers go into its
    // spare capacity, and it adopts them with a move onto themselves, which `memmove` skips. The standard does not
    // promise that, so only the libraries that are known to do it take this way.
    read(std::span(numbers.data(), count));
    numbers.assign(numbers.data(), numbers.data() + count);
#else
    numbers.resize(count);
    read(numbers);
#endif
    return numbers;
  }

  /// The same, as booleans.
  template <std::same_as<bool> T>
  [[nodiscard]] std::vector<T> to_vector() const {
    std::vector<std::uint8_t> bytes(shape_.count());
    read_as(DType::boolean, bytes.data(), bytes.size());
    return {bytes.begin(), bytes.end()};
  }

  /// Reads an image's RGBA bytes. Those of a 16-bit image are rounded; `to_vector` gives it in full.
  [[nodiscard]] std::vector<std::uint8_t> pixels(RowOrder order = RowOrder::top_first) const;

  /// Reads the element of a tensor that has exactly one.
  template <NumberOrBool T>
  [[nodiscard]] T item() const {
    T number{};
    read(std::span(&number, 1));
    return number;
  }

  /// Reads all elements into the caller's memory, which must have room for exactly that many.
  template <std::ranges::contiguous_range Range>
    requires NumberOrBool<std::ranges::range_value_t<Range>>
  void read(Range&& into) const {
    read_as(detail::dtype_of<std::ranges::range_value_t<Range>>(), std::ranges::data(into), std::ranges::size(into));
  }

  /// The same, into rows of the tensor's shape. The gaps between them are left alone.
  template <Number T>
    requires(!std::is_const_v<T>)
  void read(const Strided<T>& into) const {
    read_rows(detail::dtype_of<T>(), into.data, into.shape, into.row_stride);
  }

  /// Reads all elements as they are stored. `into` must have exactly `shape().count() * size_of(dtype())` bytes.
  void read_bytes(std::span<std::byte> into) const;

  /// Replaces all elements with a range's, of which there must be as many. They are converted as in reading. Calls made
  /// before this see the old numbers; later ones, and every handle to this tensor, see the new.
  template <HostRange Range>
  void write(const Range& range) const {
    detail::with_host_array(range, [&](const detail::HostArray& array) { write_array(array); });
  }

  /// A view of one place on the first axis, without that axis. A negative index counts from the end, and one out of
  /// range throws `InvalidError`. It is `const` so that `tensor[i] = x`, which would change nothing, does not compile.
  [[nodiscard]] const Tensor operator[](std::int64_t index) const;  // NOLINT(readability-const-return-type)

  /// Writes zeros.
  void clear() const;
  /// A tensor with the same numbers, which a write to this one leaves alone. Only borrowed memory is copied.
  [[nodiscard]] Tensor clone() const;
  /// Gives up the memory now, for every handle, or hands it back if it was borrowed. Until it is written to, using the
  /// tensor throws `InvalidError`.
  void release() const;

 private:
  friend struct detail::Access;
  Tensor(std::shared_ptr<core::Storage> storage, const Shape& shape, DType dtype)
      : storage_(std::move(storage)), shape_(shape), dtype_(dtype) {}
  /// Throws `InvalidError` if the handle has no value.
  [[nodiscard]] const std::shared_ptr<core::Storage>& storage() const;
  /// Spares new memory most of its page faults.
  static void prepare_memory(void* memory, std::size_t bytes);
  void read_as(DType dtype, void* into, std::size_t count) const;
  void read_rows(DType dtype, void* into, const Shape& shape, std::size_t row_stride) const;
  void write_array(const detail::HostArray& array) const;

  /// The `Device` that it came from, where operations on it run.
  std::shared_ptr<core::LogicalDevice> device_;
  std::shared_ptr<core::Storage> storage_;

  Shape shape_;
  DType dtype_ = DType::f32;
  bool image_ = false;
  bool single_ = false;
  detail::HandleWatch watch_;
};

/// The type, the shape and the numbers, for people to read: "f32 [3] [1, 2.5, 4]". Of more than 1,000 elements, it
/// shows the first and the last three on each axis.
POLYKERN_API std::string to_string(const Tensor& tensor);
/// Writes the same.
POLYKERN_API std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace polykern
