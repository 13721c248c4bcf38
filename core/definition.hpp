// A kernel's text and settings, checked: all that stays the same from call to call.
#pragma once

#include <polykern/error.hpp>
#include <polykern/settings.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "ir/js/program.hpp"

namespace polykern::core {

struct Parameter {
  std::string name;
  /// A `float` or `double` that is whole is passed as a whole number.
  bool prefers_whole = false;
};

struct Definition {
  /// Throws `InvalidError`.
  Definition(std::string_view source, const Settings& settings);

  ir::js::Program program;
  std::vector<Parameter> parameters;
  std::size_t required_arguments;
  /// The output's sizes, outermost first; of rank 0 if each call's arguments give them.
  Shape output;
  /// Every call's signature, but for the grid and the arguments.
  ir::js::Signature common;
  /// In the order of `common.constants`.
  std::vector<Tensor> tensor_constants;
  /// In the order of the outputs that follow the result.
  std::vector<std::string> map_names;
  bool dynamic_output;
  bool dynamic_arguments;
};

/// The front end's error as the user gets it.
[[noreturn]] void throw_source_error(const ir::js::SourceError& error);

/// Refuses a value that no kernel can take. `role` is "argument" or "constant".
void require_usable(const Argument& value, std::string_view role, std::string_view name);

/// Refuses an output that cannot be an image.
void require_picture(const Shape& output);

}  // namespace polykern::core
