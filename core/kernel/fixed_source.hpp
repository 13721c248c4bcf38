// A kernel that is already IR. Its types are fixed, and it is specialised to each signature's sizes.
#pragma once

#include <string>
#include <vector>

#include "core/kernel/source.hpp"
#include "ir/frontend/axes.hpp"

namespace polykern::core {

class FixedSource final : public KernelSource {
 public:
  /// Its argument is the next input of the kernels, or for a number their next scalar.
  void add_parameter(std::string name, const ir::ArgumentType& type);
  /// Makes a size part of the type of an input's parameter.
  void fix_axis(std::size_t input, std::size_t axis, std::int64_t size);

  /// Throws `InvalidError` unless the signature is within what the kernels declare.
  [[nodiscard]] std::vector<ir::Kernel> forms(const ir::Signature& signature) const override;
  [[nodiscard]] std::optional<ir::PrintingKernel> printing_form(const ir::Signature& signature) const override;
  void refuse(ir::Position position, const std::string& problem) const override;
  [[nodiscard]] std::string unnamed_parameters() const override;
  [[nodiscard]] bool has_doubles() const override;
  [[nodiscard]] bool changes(std::size_t parameter) const override;

  /// As `forms` gives them, for the widest signature.
  std::vector<ir::Kernel> kernels;
  /// As `printing_form` gives it, for the widest signature.
  std::optional<ir::PrintingKernel> printing;
  /// Their scalars that follow those of the parameters.
  ir::FoldedSizes folded;
  /// The tensors that follow the arguments among the inputs, in the order of their names.
  std::vector<std::pair<std::string, ir::TensorType>> constants;
  /// What `ir::Position::source` counts, if the places are in C++.
  std::vector<std::string> files;

 private:
  void require_output(const ir::Signature& signature) const;
  [[nodiscard]] ir::Kernel specialised(ir::Kernel kernel, const ir::Signature& signature) const;

  std::vector<ir::ArgumentType> types_;
};

}  // namespace polykern::core
