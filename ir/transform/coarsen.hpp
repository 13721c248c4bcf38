// Thread coarsening, or unroll and jam over the grid: computes a block of cells at once. Loops and branches that the
// cells take alike are jammed into one, so that what the cells share is read and computed once. Where their flow may
// differ, it is written out for one after another.
//
//   for %k {                                for %k {
//     %a = read in0[%y, %k]                   %a = read in0[%y, %k]
//     %b = read in1[%k, %x]         =>        %b = read in1[%k, %x0];  %c = read in1[%k, %x1]
//     $0 += %a * %b                           $0 += %a * %b;           $1 += %a * %c
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ir/analysis/access_patterns.hpp"
#include "ir/builder.hpp"

namespace polykern::ir {

/// A cell of the block, by i32 values of the kernel that is being built.
struct Cell {
  std::array<Value, 3> at{};  ///< Within the grid. For a block that overhangs it, repeat a cell at the edge,
                              ///< unless the kernel has atomics, which run whether the cell is wanted or not.
  Value wanted{};             ///< If given, the boolean that says whether to write its results.
};

/// What one `emit` gives for one cell.
struct Emitted {
  std::size_t cell = 0;
  std::uint32_t output = 0;
  std::uint32_t component = 0;
  Value value{};
};

/// Builds the body of a structured kernel, for all the cells, where the builder stands. The builder's kernel has the
/// source's inputs and scalars, and gets new slots. Each cell has its own copies, so run `remove_dead` afterwards.
/// The code may be put in a loop only if the source stores to each slot before it loads it; see `clear_slots`.
class Coarsener {
 public:
  /// `source` must outlive it.
  Coarsener(const Kernel& source, Builder& builder, std::vector<Cell> cells);
  Coarsener(const Coarsener&) = delete;
  Coarsener& operator=(const Coarsener&) = delete;
  virtual ~Coarsener() = default;

  /// Sets the cells' slots to zeros, as they are at the start of a kernel.
  void clear_slots();
  /// Computes the cells, and gives their results.
  std::vector<Emitted> compute();
  /// Writes results with `put`.
  void put(const std::vector<Emitted>& results);

 protected:
  /// The cells that run a piece of code together, by their index.
  using Members = std::vector<std::size_t>;

  /// Called on each instruction in order. An override calls this one, or builds something else and calls `replace`.
  virtual void jam(const Instruction& instruction, const Members& members);
  void jam_region(const Region& region, const Members& members);

  void replace(std::size_t cell, Value old_value, Value new_value) { values_[cell][old_value.id] = new_value; }
  [[nodiscard]] Value mapped(std::size_t cell, Value old_value) const { return values_[cell][old_value.id]; }

  [[nodiscard]] std::uint32_t slot_of(std::size_t cell, std::uint32_t old_slot) const { return slots_[cell][old_slot]; }

  [[nodiscard]] const Kernel& source() const { return source_; }
  [[nodiscard]] const AccessPatterns& patterns() const { return patterns_; }
  Builder& builder() { return builder_; }

 private:
  /// Sorts cells into those that agree on these axes.
  [[nodiscard]] std::vector<Members> alike(const Members& members, Axes axes) const;
  Value copy(const Instruction& instruction, std::size_t cell);
  void jam_control(const Instruction& control, const Members& members);

  const Kernel& source_;
  Builder& builder_;
  AccessPatterns patterns_;
  std::vector<Cell> cells_;
  std::vector<std::vector<Value>> values_;
  std::vector<std::vector<std::uint32_t>> slots_;
  std::vector<Label> labels_;
  std::vector<Emitted> results_;
};

}  // namespace polykern::ir
