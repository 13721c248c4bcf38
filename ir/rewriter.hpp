// The frame of a pass: rebuild a kernel through a Builder, changing the instructions of interest.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ir/builder.hpp"
#include "ir/kernel.hpp"

namespace polykern::ir {

/// Without an override it copies the kernel, which folds constants, shares values and prunes constant branches.
class Rewriter {
 public:
  /// `source` must outlive the rewriter.
  explicit Rewriter(const Kernel& source);
  /// For writing the source's regions into another kernel, whose builder this is. `run` is not for such a rewriter.
  Rewriter(const Kernel& source, Builder& builder);
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  virtual ~Rewriter() = default;

  Kernel run();

 protected:
  /// Called on each reachable instruction in order. An override either calls `copy`, or builds something else and
  /// gives the result, if there is one, to `replace`.
  virtual void rewrite(const Instruction& instruction) { copy(instruction); }
  /// Calls `rewrite` on each instruction. A region may be rewritten more than once, as unrolling does.
  virtual void rewrite_region(const Region& region);

  void copy(const Instruction& instruction);
  /// Copies a loop or a block, but lets `body` build what is inside it.
  void copy_around(const Instruction& instruction, const std::function<void()>& body);
  void replace(Value old_value, Value new_value) { values_[old_value.id] = new_value; }
  void replace_label(Label old_label, Label new_label) { labels_[old_label] = new_label; }

  [[nodiscard]] Value mapped(Value old_value) const { return values_[old_value.id]; }
  [[nodiscard]] Label mapped_label(Label old_label) const { return labels_[old_label]; }
  [[nodiscard]] std::vector<Value> mapped_operands(const Instruction& instruction) const;
  /// An instruction without regions as it would stand in the new kernel, for the caller to change and append.
  [[nodiscard]] Instruction remapped(Instruction instruction) const;
  /// The index of a `load` or `store`; none for a variable.
  [[nodiscard]] Value mapped_index(const Instruction& access) const {
    return access.index_count() > 0 ? mapped(access.operands[0]) : Value{};
  }

  [[nodiscard]] const Kernel& source() const { return source_; }
  Builder& builder() { return builder_; }

 private:
  const Kernel& source_;
  std::optional<Builder> own_builder_;
  Builder& builder_;
  std::vector<Value> values_;
  std::vector<Label> labels_;
};

}  // namespace polykern::ir
