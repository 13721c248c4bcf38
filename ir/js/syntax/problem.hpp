// A mistake in a kernel, as the front end finds it, and the message that a user reads.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir::js {

/// `Program` turns it into a `SourceError`, since only it has the text.
class Problem : public std::runtime_error {
 public:
  Problem(Position where, const std::string& what, std::string advice = {})
      : std::runtime_error(what), position(where), hint(std::move(advice)) {}

  Position position;
  std::string hint;
};

/// The problem, its line of `text` with a caret, and the hint. `owner` names the text, unless it is the kernel's.
std::string explain(const Problem& problem, std::string_view text, std::string_view owner);

/// A call that leads back to the function that makes it.
Problem recursion_problem(Position call, std::string_view name);

/// "a number" for no sizes, and otherwise such as "an array of 2 x 3".
std::string describe_shape(const std::vector<std::uint32_t>& sizes);

/// A name in backquotes, clipped if it is long.
std::string backquoted(std::string_view name);

/// "did you mean `x`?" if one of the names is a typing error away, and otherwise `fallback`.
std::string suggestion(std::string_view name, const std::vector<std::string_view>& names, std::string fallback);

}  // namespace polykern::ir::js
