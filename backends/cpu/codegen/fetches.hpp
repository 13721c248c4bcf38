// A step's reads of its inputs: the cheapest kind of load that the pattern of the offsets allows.
#pragma once

#include <map>
#include <utility>

#include "backends/cpu/codegen/memory.hpp"
#include "backends/cpu/codegen/values.hpp"
#include "backends/cpu/schedule/lanes/fetch_groups.hpp"
#include "backends/cpu/schedule/lanes/permutations.hpp"
#include "backends/cpu/schedule/loop_nest.hpp"

namespace polykern::cpu {

class Fetches {
 public:
  Fetches(Code& code, const LoopNest& nest, StepValues& values, const Permutations& permutations);

  /// The result, as `StepValues::define` takes it.
  Vectors fetch(const ir::Instruction& fetch);
  /// Prefetches what lies a distance, an i64, beyond the element of a uniform fetch.
  void prefetch_beyond(const ir::Instruction& fetch, llvm::Value* distance);

 private:
  /// One vector of a fetch.
  struct VectorFetch {
    ArrayPointer array{};
    ir::Value offset{};
    unsigned vector = 0;
    bool all_inside = false;    ///< Every lane's offset is known to be in the array.
    bool first_inside = false;  ///< The first lane's is.
  };

  /// Lanes that are not valid hold anything.
  llvm::Value* load(const ir::Instruction& fetch, const VectorFetch& access);
  /// The 32 bits that start `back` elements before each lane's offset.
  llvm::Value* load_words(const VectorFetch& access, std::int64_t back);
  /// The same for four elements of 32 bits: a vector of each.
  Vectors load_quads(const VectorFetch& access, std::int64_t back);
  /// The same, where the offsets rise by less than four from lane to lane.
  Vectors load_interleaved(const VectorFetch& access, std::int64_t back);
  /// Elements that are `unit` apart, if the offsets stay within one vector of those, as a clamped x does.
  llvm::Value* load_clamped(const VectorFetch& access, std::int64_t back, llvm::Type* element, std::int64_t unit);
  llvm::Value* load_likely_dense(const VectorFetch& access);
  /// From one stretch of memory for the whole piece, in which the lanes have these places.
  llvm::Value* load_permuted(const VectorFetch& access, PlaceInPiece member, const std::vector<int>& places);

  /// The address `shift` elements from a lane's offset, from which `reach` elements may be loaded whatever it is.
  llvm::Value* address_of(const VectorFetch& access, unsigned lane, std::int64_t shift, std::int64_t reach);
  /// One lane of a value that is computed from linear ones, without its vector.
  llvm::Value* recomputed(ir::Value value, unsigned index, std::map<std::uint32_t, llvm::Value*>& known);
  /// From the same lane of its terms, which many offsets share, so that its vector need not be computed.
  llvm::Value* lane_of(ir::Value offset, unsigned index);
  /// The first lane of a linear integer as an i64, in a form whose loop-invariant part LLVM can see.
  llvm::Value* widened(ir::Value value, unsigned depth = 0);
  /// Whether each lane holds what the one before does, or one more.
  [[nodiscard]] bool rises_by_at_most_one(ir::Value value) const;

  Code& code_;
  const ir::Kernel& kernel_;
  bool borrows_;
  StepValues& values_;
  const Lanes& lanes_;
  const Permutations& permutations_;
  ir::AffineForms forms_;
  FetchGroups groups_;
  std::map<std::pair<std::uint32_t, unsigned>, Vectors> pieces_;          ///< Those loaded so far, by name and vector.
  std::map<std::pair<std::uint32_t, unsigned>, llvm::Value*> stretches_;  ///< The same for permuted fetches.
};

}  // namespace polykern::cpu
