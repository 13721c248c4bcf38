// A cache on disk, for what is slow to find out: compiled code, probe results, tuned schedules.
//
// An entry belongs to the plugin file that wrote it, so another build never sees it. The key must hold all else that
// the value depends on. An entry that is missing, damaged or cannot be written is no error.
#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "ir/serial.hpp"

namespace polykern::backend {

/// Keys and values are any bytes. Both functions are safe beside other threads and processes.
std::optional<std::string> cached(std::string_view key);
void remember(std::string_view key, std::string_view value);

/// A value that is not yet bytes, and has `fields` as ir/serial.hpp describes.
template <typename Value>
concept Serializable = !std::convertible_to<Value, std::string_view>;

template <Serializable Value>
std::optional<Value> cached(std::string_view key) {
  const std::optional<std::string> bytes = cached(key);
  if (!bytes) return std::nullopt;
  try {
    Value value{};
    ir::deserialize(*bytes, value);
    return value;
  } catch (const ir::InvalidKernel&) {
    return std::nullopt;
  }
}

void remember(std::string_view key, const Serializable auto& value) { remember(key, ir::serialize(value)); }

/// The cached value, or else what `find` gives, which is then remembered.
template <typename Find, typename Value = std::invoke_result_t<Find>>
Value cached_or(std::string_view key, Find find) {
  if (std::optional<Value> known = cached<Value>(key)) return *std::move(known);
  Value found = find();
  remember(key, found);
  return found;
}

}  // namespace polykern::backend
