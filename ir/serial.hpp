// Records as bytes. Every number is LEB128, a list or a text has its length first, and an operation goes by its name,
// so that the opcode table may be reordered. A record's type has a function `fields(io, record)`, which serves both
// writing and reading.
#pragma once

#include <concepts>
#include <limits>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

template <typename Object, typename Kind>
concept Is = std::same_as<std::remove_const_t<Object>, Kind>;

class Writer {
 public:
  void operator()(const auto&... values) { (write(values), ...); }

  std::vector<std::uint8_t> bytes;

 private:
  void write(const std::string& text) {
    write(text.size());
    bytes.insert(bytes.end(), text.begin(), text.end());
  }

  template <typename Object>
  void write(const Object& object) {
    if constexpr (std::is_same_v<Object, Op>) {
      write(std::string(info(object).name));
    } else if constexpr (std::is_scalar_v<Object>) {
      auto rest = static_cast<std::uint64_t>(object);
      for (; rest >= 0x80; rest >>= 7U) bytes.push_back(static_cast<std::uint8_t>(rest | 0x80U));
      bytes.push_back(static_cast<std::uint8_t>(rest));
    } else if constexpr (std::ranges::range<Object>) {
      write(object.size());
      for (const auto& entry : object) write(entry);
    } else {
      fields(*this, object);
    }
  }
};

/// Throws `InvalidKernel`.
class Reader {
 public:
  explicit Reader(std::span<const std::uint8_t> bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (read(values), ...); }
  [[nodiscard]] bool finished() const { return rest_.empty(); }

 private:
  std::uint64_t number(std::uint64_t most) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      if (rest_.empty()) throw InvalidKernel("the IR is cut short");
      const std::uint64_t byte = rest_.front();
      rest_ = rest_.subspan(1);
      value |= (byte & 0x7FU) << shift;
      if (byte < 0x80 && value <= most) return value;
      if (byte < 0x80) break;
    }
    throw InvalidKernel("the IR holds a number that is out of range");
  }

  void read(Type& type) { type = static_cast<Type>(number(static_cast<unsigned>(Type::u64))); }
  void read(Element& element) { element = static_cast<Element>(number(kElements.size() - 1)); }
  void read(FloatStorage& storage) {
    storage = static_cast<FloatStorage>(number(static_cast<unsigned>(FloatStorage::floats)));
  }
  void read(std::string& text) {
    const std::uint64_t size = number(UINT64_MAX);
    if (size > rest_.size()) throw InvalidKernel("the IR is cut short");
    text.assign(rest_.begin(), rest_.begin() + static_cast<std::ptrdiff_t>(size));
    rest_ = rest_.subspan(size);
  }
  void read(std::int64_t& value) { value = static_cast<std::int64_t>(number(UINT64_MAX)); }

  void read(Op& op) {
    std::string name;
    read(name);
    const auto named = op_named(name);
    if (!named) throw InvalidKernel("the IR holds an operation that this version of polykern does not know");
    op = *named;
  }

  template <typename Object>
  void read(Object& object) {
    if constexpr (std::is_scalar_v<Object>) {
      object = static_cast<Object>(number(static_cast<std::uint64_t>(std::numeric_limits<Object>::max())));
    } else if constexpr (std::ranges::range<Object>) {
      // Each level of nesting is two lists. A list grows as it is read, so a false length costs nothing.
      if (++depth_ > 2 * kMaxNesting + 2) throw InvalidKernel("the IR is nested too deeply");
      for (std::uint64_t left = number(UINT64_MAX); left > 0; --left) {
        object.push_back({});
        read(object.back());
      }
      --depth_;
    } else {
      fields(*this, object);
    }
  }

  std::span<const std::uint8_t> rest_;
  std::size_t depth_ = 0;
};

}  // namespace polykern::ir
