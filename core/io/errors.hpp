// How the readers and writers say what is wrong.
#pragma once

#include <fmt/format.h>
#include <polykern/error.hpp>

#include <stdexcept>
#include <string>
#include <utility>

namespace polykern::formats {

template <typename... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> problem, Values&&... values) {
  throw InvalidError(fmt::format(problem, std::forward<Values>(values)...));
}

/// Gives `work()`. If that throws, `subject` goes in front of the message.
template <typename Work>
auto about(const std::string& subject, const Work& work) {
  try {
    return work();
  } catch (const InvalidError& error) {
    throw InvalidError(subject + ": " + error.what());
  } catch (const std::runtime_error& error) {
    throw Error(subject + ": " + error.what());
  }
}

}  // namespace polykern::formats
