// The machine's backends, from which kernels and tensors are made.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/host_array.hpp>
#include <polykern/integer_list.hpp>
#include <polykern/kernel.hpp>
#include <polykern/number_list.hpp>
#include <polykern/profile.hpp>
#include <polykern/settings.hpp>
#include <polykern/shape.hpp>
#include <polykern/tensor.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace polykern {

namespace core {
struct LogicalDevice;
}

namespace detail {
template <typename Lambda>
struct Traceable;
}

/// An `EGLDisplay`, and an `EGLContext` of OpenGL ES on it.
struct EglContext {
  void* display = nullptr;
  void* context = nullptr;
};

/// Which backends a `Device` may use, and how they are set up.
struct DeviceOptions {
  /// A name ("cpu"), one device of a backend ("vulkan:1"), or a list in order of preference ("vulkan,cpu"). Nothing
  /// outside it is used. Left empty, it is `POLYKERN_BACKEND`, and without that every backend, best first,
  /// except that small calls run on the processor.
  std::string backend{};
  /// Searched for plugins before `POLYKERN_PLUGIN_PATH`, and before `polykern/` beside the library.
  std::vector<std::string> plugin_directories{};
  /// By a backend's name, the names and values of its options. One that it does not know is an `InvalidError`.
  std::map<std::string, std::map<std::string, std::string>> backend_options{};
  /// These four are added to the settings of every kernel from text. A kernel's own of the same name wins.
  std::vector<Function> functions{};
  std::vector<NativeFunction> native_functions{};
  std::string injected_native{};
  LiveValues live_values{};
  /// If set, `gl` and `gles2` come first, and share their objects with this context. They never change its state. It
  /// must outlive all that the `Device` makes.
  EglContext egl{};
};

/// What a backend's device is, from the best ranked to the worst.
enum class DeviceKind : std::uint8_t {
  discrete_gpu,
  integrated_gpu,
  cpu,
  software_gpu,  ///< A GPU driver that runs on the CPU.
  interpreter,   ///< The `reference` backend.
};

/// "discrete GPU", "CPU" and so on.
POLYKERN_API std::string_view to_string(DeviceKind kind);

/// One device of a backend.
struct DeviceInfo {
  /// As its driver gives it.
  std::string name{};
  /// The driver's name and version.
  std::string driver{};
  /// What ranks it.
  DeviceKind kind = DeviceKind::interpreter;
  /// Whether it opened, and passed the probe.
  bool usable = false;
  /// Why it is not usable.
  std::string reason{};
  /// Its limits and abilities as names and values, for people to read.
  std::vector<std::pair<std::string, std::string>> capabilities{};
};

/// A backend, whether or not it works here.
struct BackendInfo {
  /// As `DeviceOptions::backend` takes it.
  std::string name{};
  /// Whether one of its devices is.
  bool usable = false;
  /// Why it is not usable.
  std::string reason{};
  /// In the order of the indices that "name:index" takes.
  std::vector<DeviceInfo> devices{};
};

/// What the machine has, and what a `Device` chose.
struct Info {
  /// The backend that a heavy call tries first; empty if no allowed one is usable.
  std::string selected{};
  /// Which of that backend's devices.
  std::size_t selected_device = 0;
  /// All of them, allowed or not: the usable ones, best first, and then the others.
  std::vector<BackendInfo> backends{};
};

/// How `Device::linspace` ends.
struct LinspaceOptions {
  /// Without it, `stop` is where the number after the last would be.
  bool endpoint = true;
  DType dtype = DType::f32;
};

/// What `Device::uniform` draws.
struct UniformOptions {
  double low = 0;
  /// No number reaches it.
  double high = 1;
  /// A seed and a shape give the same numbers on every backend. Left empty, each call and each replay gives others.
  std::optional<std::uint64_t> seed{};
  /// f32 or f64.
  DType dtype = DType::f32;
};

/// What `Device::normal` draws.
struct NormalOptions {
  double mean = 0;
  double deviation = 1;
  /// As in `UniformOptions`, but that backends may round `log` and `cos` differently.
  std::optional<std::uint64_t> seed{};
  /// f32 or f64.
  DType dtype = DType::f32;
};

/// Where a kernel comes from, which names it if nothing else does.
struct KernelOrigin {
  /// By default the caller's place, which gives a name such as "main.cpp:12". With line 0, the name is the file as it
  /// stands.
  KernelOrigin(const char* path = __builtin_FILE(), unsigned number = __builtin_LINE()) : file(path), line(number) {}

  const char* file;
  unsigned line;
};

/// A cheap, reference-counted handle to the allowed backends, safe to use from several threads. Each is loaded when it
/// is first needed. Kernels and tensors keep alive what they need of it.
class POLYKERN_API Device {
 public:
  /// With the default options.
  Device();
  /// Throws `InvalidError` if the options or `POLYKERN_BACKEND` name an unknown backend.
  explicit Device(const DeviceOptions& options);

  /// A kernel from JavaScript text. Throws `SourceError` for a mistake in the text that shows without the arguments,
  /// and `InvalidError` for one in the settings.
  [[nodiscard]] Kernel kernel(std::string_view source, const Settings& settings = {}, KernelOrigin origin = {}) const;

  /// A kernel from a C++ function, which is called once, here, to trace it. polykern/lambda.hpp has the language.
  template <typename Lambda>
    requires(!std::convertible_to<const Lambda&, std::string_view>)
  [[nodiscard]] Kernel kernel(const Lambda& lambda, const Settings& settings = {}, KernelOrigin origin = {}) const {
    return traced_kernel([&] { detail::Traceable<Lambda>::trace(lambda); }, settings, origin);
  }

  /// A kernel from what `Kernel::save` gave, in this or any earlier release. Throws `InvalidError` if the bytes are
  /// damaged, or if a live value that the kernel calls is neither given here nor in the options.
  [[nodiscard]] Kernel load(std::span<const std::byte> saved, const LiveValues& live_values = {},
                            KernelOrigin origin = {}) const;

  /// A copy of a range, with the range's own shape. Elements keep their type, `double` too; `bool` becomes u8. Throws
  /// `InvalidError` if the range is ragged.
  template <HostRange Range>
  [[nodiscard]] Tensor tensor(const Range& range) const {
    return detail::with_host_array(range, [&](const detail::HostArray& array) { return copy(array, nullptr, {}); });
  }

  /// The same, with another shape of as many elements.
  template <HostRange Range>
  [[nodiscard]] Tensor tensor(const Range& range, const Shape& shape) const {
    return detail::with_host_array(range, [&](const detail::HostArray& array) { return copy(array, &shape, {}); });
  }

  /// The same, converted to a type as in `Tensor::write`.
  template <HostRange Range, std::same_as<DType> Type>
  [[nodiscard]] Tensor tensor(const Range& range, Type dtype) const {
    return detail::with_host_array(range, [&](const detail::HostArray& array) { return copy(array, nullptr, dtype); });
  }

  /// From braces, as in `{{1, 2}, {3, 4}}`, or of rank 0 from a number. Elements keep their type, `bool` too. Those of
  /// several types take the widest float among them. Throws `InvalidError` if the list is ragged.
  [[nodiscard]] Tensor tensor(const NumberList& list) const { return listed(list, nullptr, {}); }
  /// The same, with another shape of as many elements.
  [[nodiscard]] Tensor tensor(const NumberList& list, const Shape& shape) const { return listed(list, &shape, {}); }
  /// The same, of a type that holds the numbers.
  template <std::same_as<DType> Type>
  [[nodiscard]] Tensor tensor(const NumberList& list, Type dtype) const {
    return listed(list, nullptr, dtype);
  }

  /// A copy of row-major elements in the host's byte order. They need not be aligned.
  [[nodiscard]] Tensor tensor(std::span<const std::byte> bytes, DType dtype, const Shape& shape) const;

  // These are computed where a kernel would be, and are stages in a pipeline. A number that the type cannot hold is an
  // `InvalidError`, but for the rounding of a fraction.

  /// Every element is 0.
  [[nodiscard]] Tensor zeros(const Shape& shape, DType dtype = DType::f32) const;
  /// Every element is 1.
  [[nodiscard]] Tensor ones(const Shape& shape, DType dtype = DType::f32) const;
  /// Every element is `value`. By default a fraction gives f32, and an integer i32 if that holds it.
  [[nodiscard]] Tensor full(const Shape& shape, TypedNumber value, std::optional<DType> dtype = {}) const;

  /// From `start` in steps, up to `stop` and without it. By default the type is f32 if one of the three is a `float` or
  /// a `double`, and otherwise the first of i32, i64 and u64 that holds the numbers.
  [[nodiscard]] Tensor arange(TypedNumber start, TypedNumber stop, TypedNumber step,
                              std::optional<DType> dtype = {}) const;
  /// In steps of 1.
  [[nodiscard]] Tensor arange(TypedNumber start, TypedNumber stop, std::optional<DType> dtype = {}) const {
    return arange(start, stop, 1, dtype);
  }
  /// From 0.
  [[nodiscard]] Tensor arange(TypedNumber stop, std::optional<DType> dtype = {}) const {
    return arange(0, stop, dtype);
  }

  /// So many evenly spaced numbers, of which the first is `start` and the last `stop`.
  [[nodiscard]] Tensor linspace(TypedNumber start, TypedNumber stop, std::int64_t count,
                                const LinspaceOptions& options = {}) const;
  /// The same, of this type.
  template <std::same_as<DType> Type>
  [[nodiscard]] Tensor linspace(TypedNumber start, TypedNumber stop, std::int64_t count, Type dtype) const {
    return linspace(start, stop, count, {.dtype = dtype});
  }

  /// A matrix of zeros, with ones where the column less the row is `diagonal`.
  [[nodiscard]] Tensor eye(std::int64_t rows, std::int64_t columns, std::int64_t diagonal,
                           DType dtype = DType::f32) const;
  /// With the main diagonal.
  [[nodiscard]] Tensor eye(std::int64_t rows, std::int64_t columns, DType dtype = DType::f32) const {
    return eye(rows, columns, 0, dtype);
  }
  /// The identity matrix.
  [[nodiscard]] Tensor eye(std::int64_t size, DType dtype = DType::f32) const { return eye(size, size, dtype); }

  /// Random numbers that are evenly spread over a range.
  [[nodiscard]] Tensor uniform(const Shape& shape, const UniformOptions& options = {}) const;
  /// Random numbers with a normal distribution.
  [[nodiscard]] Tensor normal(const Shape& shape, const NormalOptions& options = {}) const;

  /// A tensor that is the range's own memory, which must outlive it or its `release`. Each call reads the numbers as
  /// they are then, and a write to the tensor is in the range when it returns; one to a `const` range is an
  /// `InvalidError`. `cpu` works on the memory where it lies, and a GPU copies it at every call.
  template <Borrowable Range>
  [[nodiscard]] Tensor borrow(Range&& range, const Shape& shape) const {
    using Element = std::remove_reference_t<std::ranges::range_reference_t<Range>>;
    return detail::with_host_array(std::span(range), [&](const detail::HostArray& array) {
      return lent(array, shape, !std::is_const_v<Element>);
    });
  }

  /// The same, as one row.
  template <Borrowable Range>
  [[nodiscard]] Tensor borrow(Range&& range) const {
    return borrow(range, {std::ranges::size(range)});
  }

  /// The same, for elements that lie any number of elements apart on each axis, or backward, or in one place. `first`
  /// is the one whose indices are all 0. A write leaves the gaps alone, and is an `InvalidError` if elements overlap.
  template <typename T>
    requires Number<std::remove_const_t<T>>
  [[nodiscard]] Tensor borrow(T* first, const Shape& shape, const IntegerList& strides) const {
    return lent({.data = first, .dtype = detail::dtype_of<std::remove_const_t<T>>()}, shape, &strides,
                !std::is_const_v<T>);
  }

  /// The same, for rows with gaps.
  template <typename T>
  [[nodiscard]] Tensor borrow(const Strided<T>& rows) const {
    return detail::with_host_array(
        rows, [&](const detail::HostArray& array) { return lent(array, rows.shape, nullptr, !std::is_const_v<T>); });
  }

  /// Another library's tensor, as `polykern::from_dlpack` in polykern/dlpack.hpp takes it.
  template <typename Managed>
  [[nodiscard]] Tensor from_dlpack(Managed* managed) const;

  /// A copy of RGBA pixels, top row first. The shape is `{rows, columns, 4}` or `{images, rows, columns, 4}`.
  [[nodiscard]] Tensor image(std::span<const std::uint8_t> rgba, const Shape& shape) const;
  /// The same, with 16 bits a component.
  template <std::ranges::contiguous_range Range>
    requires std::same_as<std::ranges::range_value_t<Range>, std::uint16_t>
  [[nodiscard]] Tensor image(const Range& rgba, const Shape& shape) const {
    return as_image(tensor(rgba, shape));
  }
  /// The same, of either depth, from rows with gaps.
  template <typename Component>
    requires std::same_as<const Component, const std::uint8_t> || std::same_as<const Component, const std::uint16_t>
  [[nodiscard]] Tensor image(const Strided<Component>& rgba) const {
    return as_image(tensor(rgba));
  }

  /// A copy of a 2-D texture of `DeviceOptions::egl`, after the work of the context that is current. RGBA8 is u8 of
  /// shape `{rows, columns, 4}`, and gives an image. RGBA32F is f32 of that shape, and R32F of `{rows, columns}`. A
  /// kernel sees the texture's row y as its row y.
  [[nodiscard]] Tensor from_texture(unsigned texture, DType dtype, const Shape& shape) const;
  /// The name of a new texture with the numbers of such a tensor. It is the caller's to delete.
  [[nodiscard]] unsigned to_texture(const Tensor& tensor) const;

  /// Returns when every call made so far has finished. Throws `Error`, once, if one failed after it had returned.
  void wait() const;

  /// Calls `work`, and gives all that this `Device` did meanwhile, for any thread. It waits for those launches to
  /// finish.
  Profile profile(const std::function<void()>& work) const;  // NOLINT(modernize-use-nodiscard): `work` has effects.

  /// Loads and opens every backend, and says how that went.
  [[nodiscard]] Info info() const;

 private:
  [[nodiscard]] Tensor copy(const detail::HostArray& array, const Shape* shape, std::optional<DType> wanted) const;
  [[nodiscard]] Tensor listed(const NumberList& list, const Shape* shape, std::optional<DType> dtype) const;
  [[nodiscard]] Tensor lent(const detail::HostArray& array, const Shape& shape, bool writable) const;
  /// Without strides, it has the array's `row_stride`.
  [[nodiscard]] Tensor lent(const detail::HostArray& array, const Shape& shape, const IntegerList* strides,
                            bool writable) const;
  static Tensor as_image(Tensor pixels);
  [[nodiscard]] Kernel traced_kernel(const std::function<void()>& trace, const Settings& settings,
                                     KernelOrigin origin) const;

  friend struct detail::Access;
  std::shared_ptr<const DeviceOptions> options_;
  std::shared_ptr<core::LogicalDevice> state_;
};

}  // namespace polykern
