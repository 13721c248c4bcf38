// A kernel prints by appending numbers to a log, which is one more input. Its text stays outside the IR.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ir/builder.hpp"
#include "ir/interpret.hpp"

namespace polykern::ir {

/// Of one call. The cell that would print one more fails.
inline constexpr std::size_t kMaxPrintedLines = 10'000;

/// The texts before, between and after the values of a line.
using LineFormat = std::vector<std::string>;

struct ListStyle {
  std::string_view open = "[ ";
  std::string_view separator = ", ";
  std::string_view close = " ]";
};

/// What one statement prints.
class PrintedLine {
 public:
  void add_text(std::string_view text) { format_.back() += text; }
  /// `shown_as` is an i32 that holds a `Type`, if that is not the value's own: `boolean` for a number that stands for
  /// one, or `none` for JavaScript's undefined.
  void add_value(Value value, Value shown_as = {});
  /// `add_item` adds to this line. A long list ends with a count of the rest.
  void add_list(std::size_t size, const std::function<void(std::size_t)>& add_item, ListStyle style = {});

 private:
  friend class LogWriter;

  LineFormat format_{""};
  std::vector<std::pair<Value, Value>> values_;
  std::size_t open_lists_ = 0;
  std::size_t items_ = 0;  ///< In the outermost open list, at any depth.
};

/// The log is the kernel's last input, which the first line adds, so all others must be there by then.
class LogWriter {
 public:
  explicit LogWriter(Builder& builder) : builder_(builder) {}

  void write(const PrintedLine& line);
  /// Empty if the kernel has no log.
  [[nodiscard]] const std::vector<LineFormat>& formats() const { return formats_; }

 private:
  Builder& builder_;
  std::vector<LineFormat> formats_;
};

/// A kernel that has a log.
struct PrintingKernel {
  Kernel kernel;
  std::vector<LineFormat> formats;
};

/// The same results, and nothing printed.
Kernel without_log(const Kernel& kernel);
/// The same lines, and no outputs.
Kernel with_only_log(const Kernel& kernel);
/// No log, and one output of u8, which is 1 in the cells that print.
Kernel marking_printing_cells(const Kernel& kernel);

/// The memory of a log, for one run of the interpreter.
class Log {
 public:
  /// `formats` must outlive it.
  explicit Log(const std::vector<LineFormat>& formats);

  [[nodiscard]] HostInput as_input();
  /// Whether a cell failed because there was no room for its line.
  [[nodiscard]] bool has_overflowed() const { return words_[0] > kMaxPrintedLines; }
  /// Calls `visit` with each line in turn. Its numbers are written as JavaScript writes them.
  void read(const std::function<void(const Coordinates& cell, const std::string& text)>& visit) const;

 private:
  const std::vector<LineFormat>& formats_;
  std::size_t width_;
  std::unique_ptr<std::uint64_t[]> words_;  // NOLINT(modernize-avoid-c-arrays): a vector would write every page.
};

}  // namespace polykern::ir
