// Node-API's C++ wrapper, as the addon configures it, and the conversions that it lacks.
#pragma once

// Any C++ exception that leaves a function of the addon becomes a JavaScript `Error`.
#define NODE_ADDON_API_CPP_EXCEPTIONS_ALL
// A worker thread that is being terminated can no longer be told of an error, which must not end the process.
#define NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS
#include <napi.h>

#include <cstdint>
#include <string>
#include <vector>

namespace polykern::node {

/// Converts each element of a JavaScript array.
template <typename Convert>
auto list_from(const Napi::Value& value, Convert convert) {
  const auto array = value.As<Napi::Array>();
  std::vector<decltype(convert(value))> list;
  for (std::uint32_t index = 0, count = array.Length(); index < count; ++index)
    list.push_back(convert(array.Get(index)));
  return list;
}

inline std::string text_from(const Napi::Value& value) { return value.As<Napi::String>(); }
inline std::uint32_t index_from(const Napi::Value& value) { return value.As<Napi::Number>().Uint32Value(); }

}  // namespace polykern::node
