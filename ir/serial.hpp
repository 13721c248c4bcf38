// Records as bytes: for saved kernels, for the IR on its way to a plugin, and for the disk cache.
//
// A record's type has a function `fields(io, record)`, which serves both writing and reading:
//
//   void fields(auto& io, Is<Slot> auto& it) {
//     io(it.type, it.length);           // By position. Once a release has stored these, they never change.
//     io.added("aligned", it.aligned);  // By name. Every later field is given in this way.
//   }
//
// Every number is LEB128, a list or a text has its length first, and an operation goes by its name, so that the opcode
// table may be reordered. The added fields that are not `{}` follow all the rest, as a list of `AddedField`. So older
// bytes open with those fields at `{}`, and an older reader refuses only the bytes that use one.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

template <typename Object, typename Kind>
concept Is = std::same_as<std::remove_const_t<Object>, Kind>;

template <typename Object>
std::string serialize(const Object& object);

/// Throws `InvalidKernel` for anything but the whole bytes of such an object.
template <typename Object>
void deserialize(std::string_view bytes, Object& object);

struct AddedField {
  std::uint64_t record = 0;  ///< Records are numbered in the order in which they begin.
  std::string name{};
  std::string bytes{};
};

void fields(auto& io, Is<AddedField> auto& it) { io(it.record, it.name, it.bytes); }

void fields(auto& io, Is<Bounds> auto& it) { io(it.low, it.high); }
void fields(auto& io, Is<Scalar> auto& it) { io(it.type, it.bounds); }

inline std::string_view as_text(std::span<const std::uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// What the writer and the reader do alike.
class RecordCounter {
 protected:
  void visit(auto& io, auto& record) {
    const std::uint64_t outer = std::exchange(record_, ++records_);
    fields(io, record);
    record_ = outer;
  }

  std::uint64_t record_ = 0;
  std::vector<AddedField> added_;

 private:
  std::uint64_t records_ = 0;
};

template <typename Number>
using BitsOf = std::conditional_t<sizeof(Number) == 8, std::uint64_t,
                                  std::conditional_t<sizeof(Number) == 4, std::uint32_t, std::uint8_t>>;

class Writer : RecordCounter {
 public:
  void operator()(const auto&... values) { (write(values), ...); }

  template <typename Field>
  void added(std::string_view name, const Field& field) {
    if (field != Field{}) added_.push_back({record_, std::string(name), serialize(field)});
  }

  std::string finish() && {
    if (!added_.empty()) write(added_);
    return std::move(bytes_);
  }

 private:
  void write(Op op) { write(std::string(info(op).name)); }
  void write(const std::string& text) {
    write(text.size());
    bytes_ += text;
  }
  template <typename Entry>
  void write(const std::vector<Entry>& list) {
    write(list.size());
    for (const auto& entry : list) write(entry);
  }
  template <typename Entry, std::size_t Size>
  void write(const std::array<Entry, Size>& entries) {
    for (const Entry& entry : entries) write(entry);
  }
  template <typename Entry>
  void write(const std::optional<Entry>& entry) {
    write(entry.has_value());
    if (entry) write(*entry);
  }

  template <typename Object>
  void write(const Object& object) {
    if constexpr (std::is_scalar_v<Object>) {
      std::uint64_t rest{std::bit_cast<BitsOf<Object>>(object)};
      for (; rest >= 0x80; rest >>= 7U) bytes_ += static_cast<char>(rest | 0x80U);
      bytes_ += static_cast<char>(rest);
    } else {
      visit(*this, object);
    }
  }

  std::string bytes_;
};

class Reader : RecordCounter {
 public:
  explicit Reader(std::string_view bytes, std::vector<AddedField> added = {}) : rest_(bytes) {
    // In reverse, so that the next field that is due is the last.
    std::ranges::reverse(added);
    added_ = std::move(added);
  }

  void operator()(auto&... values) { (read(values), ...); }

  void added(std::string_view name, auto& field) {
    if (added_.empty() || added_.back().record != record_ || added_.back().name != name) return;
    deserialize(added_.back().bytes, field);
    added_.pop_back();
  }

  /// The bytes that have not been read.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool knew_every_field() const { return added_.empty(); }

 private:
  std::uint64_t number(std::uint64_t most = UINT64_MAX) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1).front());
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80 && value <= most) return value;
      if (byte < 0x80) break;
    }
    throw InvalidKernel("it holds a number that is out of range");
  }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) throw InvalidKernel("it is cut short");
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  void read(bool& flag) { flag = number(1) != 0; }
  void read(Type& type) { type = static_cast<Type>(number(static_cast<unsigned>(Type::u64))); }
  void read(Element& element) { element = static_cast<Element>(number(kElements.size() - 1)); }
  void read(FloatStorage& storage) {
    storage = static_cast<FloatStorage>(number(static_cast<unsigned>(FloatStorage::floats)));
  }
  void read(std::string& text) { text = take(number()); }
  void read(Op& op) {
    const std::optional<Op> named = op_named(take(number()));
    if (!named) throw InvalidKernel("it holds an operation that this version of polykern does not know");
    op = *named;
  }

  template <typename Entry>
  void read(std::vector<Entry>& list) {
    // Each level of nesting is two lists. A list grows as it is read, so a false length costs nothing.
    if (++depth_ > 2 * kMaxNesting + 2) throw InvalidKernel("it is nested too deeply");
    list.clear();
    for (std::uint64_t left = number(); left > 0; --left) {
      Entry entry{};
      read(entry);
      list.push_back(std::move(entry));
    }
    --depth_;
  }
  template <typename Entry, std::size_t Size>
  void read(std::array<Entry, Size>& entries) {
    for (Entry& entry : entries) read(entry);
  }
  template <typename Entry>
  void read(std::optional<Entry>& entry) {
    entry.reset();
    if (number(1) != 0) read(entry.emplace());
  }

  template <typename Object>
  void read(Object& object) {
    if constexpr (std::is_scalar_v<Object>) {
      using Bits = BitsOf<Object>;
      object = std::bit_cast<Object>(static_cast<Bits>(number(std::numeric_limits<Bits>::max())));
    } else {
      visit(*this, object);
    }
  }

  std::string_view rest_;
  std::size_t depth_ = 0;
};

template <typename Object>
std::string serialize(const Object& object) {
  Writer writer;
  writer(object);
  return std::move(writer).finish();
}

template <typename Object>
void deserialize(std::string_view bytes, Object& object) {
  Reader reader(bytes);
  reader(object);
  if (reader.rest().empty()) return;

  // The added fields come last, so the records are read once more with them in hand.
  std::vector<AddedField> added;
  reader(added);
  if (added.empty() || !reader.rest().empty()) throw InvalidKernel("bytes follow its end");
  Reader again(bytes, std::move(added));
  again(object);
  if (!again.knew_every_field()) throw InvalidKernel("it holds a field that this version of polykern does not know");
}

}  // namespace polykern::ir
