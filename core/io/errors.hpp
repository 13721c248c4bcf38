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

/// Gives `work()`. If that throws, `subject` goes in front of the message, unless it stands there already.
template <typename Work>
auto about(const std::string& subject, const Work& work) {
  const auto with_subject = [&](const std::string& message) {
    return message.starts_with(subject + ": ") ? message : subject + ": " + message;
  };
  try {
    return work();
  } catch (const InvalidError& error) {
    throw InvalidError(with_subject(error.what()));
  } catch (const std::runtime_error& error) {
    throw Error(with_subject(error.what()));
  }
}

}  // namespace polykern::formats
