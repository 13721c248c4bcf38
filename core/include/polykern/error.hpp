// The exceptions that polykern throws.
#pragma once

#include <polykern/detail/api.hpp>

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace polykern {

/// The base of them all.
class POLYKERN_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A mistake in a kernel, its settings or its arguments. No backend could run it, so there is no fallback.
class POLYKERN_API InvalidError : public Error {
 public:
  using Error::Error;
};

/// A mistake at a place in a kernel. `what()` shows the line with a caret, or for a lambda names its file.
class POLYKERN_API SourceError : public InvalidError {
 public:
  /// `message` is all of `what()`.
  SourceError(const std::string& message, int line, int column) : InvalidError(message), line_(line), column_(column) {}

  /// Counted from 1, in the text of the kernel, or in the function or the file that the message names.
  [[nodiscard]] int line() const { return line_; }
  /// Counted from 1, in characters.
  [[nodiscard]] int column() const { return column_; }

 private:
  int line_;
  int column_;
};

/// A backend that did not run a kernel, and why.
struct Fallback {
  /// Its name, such as "vulkan".
  std::string backend{};
  /// For people to read.
  std::string reason{};

  /// What the reason starts with if the backend did not decline, but failed through a bug of its own or of its driver.
  static constexpr const char* kFault = "internal error: ";
  [[nodiscard]] bool is_fault() const { return reason.starts_with(kFault); }
};

/// No allowed backend could run a sound kernel.
class POLYKERN_API DeclinedError : public Error {
 public:
  /// `message` is all of `what()`.
  DeclinedError(const std::string& message, std::vector<Fallback> reasons)
      : Error(message), reasons_(std::move(reasons)) {}

  /// Each candidate's reason, in the order in which they were tried.
  [[nodiscard]] const std::vector<Fallback>& reasons() const { return reasons_; }

 private:
  std::vector<Fallback> reasons_;
};

}  // namespace polykern
