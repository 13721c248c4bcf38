// What a kernel is made from: JavaScript text, or IR that was traced or loaded.
#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

#include "ir/frontend/printing.hpp"
#include "ir/frontend/signature.hpp"

namespace polykern::core {

struct SourceParameter {
  std::string name{};
  /// A `float` or `double` that is whole is passed as a whole number.
  bool prefers_whole = false;
  /// The type that a number is converted to; none if the kernel follows its argument.
  ir::Type scalar = ir::Type::none;
  /// Whether a whole number may round in that, as a fraction does.
  bool rounds = false;
  /// Whether it takes a whole number beyond 2^53.
  bool takes_64_bits = false;
  /// The element that a tensor must have; none if the kernel follows its argument.
  std::optional<ir::Element> element{};
  /// The axes of a tensor that can have only one size, even under `dynamic_arguments`.
  std::bitset<ir::kMaxRank> fixed_axes{};
  /// So do this many of its last axes, whatever its rank. They make a vector or a matrix.
  std::size_t cell_axes = 0;
};

/// It does not change once it is shared.
class KernelSource {
 public:
  virtual ~KernelSource() = default;

  /// The cell kernel, with its scalars in the order of `ScalarRole`, and the rest as `js::Program::compile` lays it
  /// out. If it calls native functions that all have portable bodies, a second one follows with those in their place.
  /// Throws `InvalidError`.
  [[nodiscard]] virtual std::vector<ir::Kernel> forms(const ir::Signature& signature) const = 0;
  /// The last of the forms with a log, if the kernel prints. It is asked for only under `debug`. Throws `InvalidError`.
  [[nodiscard]] virtual std::optional<ir::PrintingKernel> printing_form(const ir::Signature& /*signature*/) const {
    return std::nullopt;
  }
  /// Throws the error for a problem at a place, if the place can be shown.
  virtual void refuse(ir::Position position, const std::string& problem) const = 0;
  /// For an error about an argument: the parameters with their types, if they have only numbers for names.
  [[nodiscard]] virtual std::string unnamed_parameters() const { return {}; }
  /// Whether its own types are f64, so that every call has double precision.
  [[nodiscard]] virtual bool has_doubles() const { return false; }
  /// Whether it changes the argument of a parameter that has an `element`.
  [[nodiscard]] virtual bool changes(std::size_t /*parameter*/) const { return false; }

  std::vector<SourceParameter> parameters;
  std::size_t required_arguments = 0;
  /// In the order of the outputs that follow the result.
  std::vector<std::string> map_names;
  std::vector<std::string> live_values;
  bool graphical = false;
  /// Its result is u8 that holds only 0 and 1, and becomes a tensor of booleans.
  bool gives_booleans = false;
  /// It stores only 0 and 1 in the arguments that it changes, so those may hold booleans.
  bool stores_booleans = false;
  /// If not empty, a mistake does not fail the call. Using a result then throws `InvalidError` with this message.
  std::string problem;
  /// Its types are those of each call's arguments, so a range of `double` gives it double precision.
  bool follows_arguments = false;
  /// In a call of single precision, it has f64 only to keep whole numbers exact.
  bool keeps_wholes_in_f64 = false;
};

}  // namespace polykern::core
