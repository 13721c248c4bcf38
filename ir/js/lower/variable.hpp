// Memory for a value that depends on the path taken: a variable that is assigned to, the two arms of `?:`, or what a
// helper returns.
#pragma once

#include <string>
#include <vector>

#include "ir/builder.hpp"
#include "ir/frontend/random.hpp"
#include "ir/js/lower/arrays.hpp"
#include "ir/js/lower/knowledge.hpp"
#include "ir/js/lower/operators.hpp"
#include "ir/js/lower/term.hpp"

namespace polykern::ir::js {

/// The means of lowering that all its parts share.
struct Workshop {
  Workshop(const Kernel& outline, Knowledge& known)
      : builder(outline), operators(builder), arrays(builder, operators, known), knowledge(known) {}

  Builder builder;
  Operators operators;
  Arrays arrays;
  Knowledge& knowledge;
  RandomStream random{builder};
};

/// It holds numbers or arrays, not both. Either may be undefined.
class Variable {
 public:
  /// Starts as undefined. `description` is its name in messages.
  Variable(Workshop& shop, Holdings& holdings, std::string description);

  void assign(const Term& value);
  /// An array that comes back shifts with later assignments.
  [[nodiscard]] Term read() const;
  /// For the last use, after which nothing is assigned to it.
  [[nodiscard]] Term take() &&;

 private:
  /// The memory for one of the kinds of array that it may hold.
  struct Option {
    Holdings::Option* known = nullptr;
    std::vector<std::uint32_t> indices{};
    LocalView local{};
    std::vector<Variable> elements{};
  };

  void add_option(Holdings::Option& known);
  std::size_t option_for(const Term& array);
  void assign_array(const Term& array);
  [[nodiscard]] Term read_option(const Option& option, bool shifting) const;
  [[nodiscard]] Term read(bool shifting) const;
  [[noreturn]] void refuse_mixture() const;

  Workshop* shop_;
  Holdings* holdings_;
  std::string description_;
  std::uint32_t value_;  ///< The number, or which option holds the array.
  std::uint32_t tag_;
  std::optional<std::uint32_t> absent_;
  bool held_number_ = false;
  std::vector<Option> options_;
};

}  // namespace polykern::ir::js
