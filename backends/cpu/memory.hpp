// Loads and stores of whole vectors. None touches memory outside its array.
#pragma once

#include <cstdint>

#include "backends/cpu/code.hpp"
#include "ir/passes/lanes.hpp"

namespace polykern::cpu {

/// An array with room for at least one element, even if its count is 0.
struct Array {
  llvm::Value* address = nullptr;
  llvm::Type* element = nullptr;
  llvm::Value* count = nullptr;  ///< An i64. Only `load_lanes` needs it.
};

/// Whether loads and shuffles beat a gather.
constexpr bool is_dense(std::int64_t stride) { return stride != 0 && stride >= -4 && stride <= 4; }

/// The element at a scalar offset, or 0 if `valid`, a scalar, is false.
llvm::Value* load_one(Code& code, const Array& array, llvm::Value* offset, llvm::Value* valid);

/// `vectors` vectors, from `first` on at a dense stride, or zeros if `valid`, a scalar, is false.
Vectors load_run(Code& code, const Array& array, llvm::Value* first, std::int64_t stride, llvm::Value* valid,
                 unsigned vectors);

/// The element at each offset, or 0 where `valid` is false.
llvm::Value* gather(Code& code, const Array& array, llvm::Value* offsets, llvm::Value* valid);

/// As `gather`, by a faster way where the pattern of the offsets, the first of which is `first`, allows one.
llvm::Value* load_lanes(Code& code, const Array& array, llvm::Value* first, llvm::Value* offsets, ir::Pattern pattern,
                        llvm::Value* valid);

/// Writes one vector of cells, given as a vector for each component. With a `count`, only that many cells.
/// `streams` promises that the address is a whole number of vectors of cells into a buffer.
void store_cells(Code& code, llvm::Value* address, llvm::ArrayRef<llvm::Value*> components, llvm::Value* count,
                 bool streams);

}  // namespace polykern::cpu
