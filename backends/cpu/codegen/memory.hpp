// Loads and stores of whole vectors. A load may run into the `kPadding` around its array, and a store never does.
#pragma once

#include <array>
#include <cstdint>

#include "backends/cpu/codegen/code.hpp"

namespace polykern::cpu {

/// More components than this are interleaved by a loop, not by shuffles.
inline constexpr std::size_t kMaxShuffledComponents = 8;

struct ArrayPointer {
  llvm::Value* address = nullptr;
  llvm::Type* element = nullptr;
  llvm::Value* count = nullptr;  ///< An i64. A local array has none.
  /// If it may lack padding: `ArgumentLayout::input_edge` for its start and its end.
  std::array<llvm::Value*, 2> edges{};
};

llvm::Value* advanced(Code& code, llvm::Type* element, llvm::Value* address, std::int64_t count);

/// Elements as they were loaded, in their `ir::value_type`.
llvm::Value* extended(Code& code, llvm::Value* loaded, ir::Element element);

/// An offset, or a vector of them, with 0 for each that is past the array's end or more than `reach` before its start.
llvm::Value* nearby(Code& code, const ArrayPointer& array, llvm::Value* offset, std::int64_t reach);

/// The element at a scalar offset, or 0 if `valid`, a scalar, is false.
llvm::Value* load_one(Code& code, const ArrayPointer& array, llvm::Value* offset, llvm::Value* valid);

/// So many elements, which together have at most `kEdge` bytes, as one long vector.
llvm::Value* load_stretch(Code& code, const ArrayPointer& array, llvm::Type* element, llvm::Value* lowest,
                          unsigned length);

/// A vector of elements that are a small stride apart, the lowest of them at `lowest`.
llvm::Value* load_strided(Code& code, const ArrayPointer& array, llvm::Type* element, llvm::Value* lowest,
                          std::int64_t stride);

/// `vectors` vectors, from the offset `first` on at a small stride, or zeros if `valid`, a scalar, is false. Of an
/// array without padding, all that this loads must lie inside.
Vectors load_run(Code& code, const ArrayPointer& array, llvm::Value* first, std::int64_t stride, llvm::Value* valid,
                 unsigned vectors);

/// Four elements from an address for each lane, as a vector of the first ones, one of the second, and so on.
Vectors load_transposed(Code& code, const ArrayPointer& array, llvm::ArrayRef<llvm::Value*> addresses);

/// What is at each offset: an element, or else one of this type.
llvm::Value* gather(Code& code, const ArrayPointer& array, llvm::Value* offsets, llvm::Type* type = nullptr);

/// The lane of `vector` that each of `places` names. The instruction set must have a `permute`.
llvm::Value* permute(Code& code, llvm::Value* vector, llvm::Value* places);

/// Asks for the line at any address to be brought into the second-level cache.
void prefetch(Code& code, llvm::Value* address);

/// Writes one vector of cells, given as a vector for each component. With a `count`, only that many cells.
/// Without one, components that are interleaved by shuffles may be several vectors long.
/// `streams` promises that the address is a whole number of vectors of cells into a buffer.
void store_cells(Code& code, llvm::Value* address, llvm::ArrayRef<llvm::Value*> components, llvm::Value* count,
                 bool streams);

}  // namespace polykern::cpu
