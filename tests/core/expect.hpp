// What the tests of the library share.
#pragma once

#include <polykern/device.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <typeinfo>
#include <vector>

namespace pk = polykern;
using Floats = std::vector<float>;
using Doubles = std::vector<double>;
using Ints = std::vector<std::int32_t>;
using Longs = std::vector<std::int64_t>;
using Names = std::vector<std::string>;

pk::Device reference();
Floats floats(const pk::Tensor& tensor);
inline Ints ints(const pk::Tensor& tensor) { return tensor.to_vector<std::int32_t>(); }
inline Longs longs(const pk::Tensor& tensor) { return tensor.to_vector<std::int64_t>(); }
/// Each as "backend: reason".
Names described(const std::vector<pk::Fallback>& fallbacks);
/// Fails the test if a backend was passed by for a bug, and not because it declined.
void expect_no_fault(const std::vector<pk::Fallback>& fallbacks);

/// Fails the test unless `work` throws exactly this type of error, with these words in its message. A fault does not
/// pass for a decline, unless the words name it.
void expect_error(const std::type_info& type, const std::string& words, const std::function<void()>& work);
#define EXPECT_ERROR(Type, words, ...) expect_error(typeid(pk::Type), words, [&] { static_cast<void>(__VA_ARGS__); })
