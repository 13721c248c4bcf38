#include "backends/cpu/codegen/memory.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <numeric>

namespace polykern::cpu {
namespace {

using llvm::Value;

llvm::Align alignment_of(llvm::Type* type) { return llvm::Align(Code::bytes_of(type)); }

Value* load_input(Code& code, llvm::Type* type, Value* address) {
  llvm::LoadInst* load = code.CreateAlignedLoad(type, address, llvm::Align());
  if (!code.changes_fetched())
    load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(code.getContext(), {}));
  return load;
}

/// Where these bytes of the array can be loaded from, for an address or a vector of them.
Value* readable(Code& code, const ArrayPointer& array, Value* address, std::uint64_t bytes) {
  if (array.edges[0] == nullptr) return address;
  const auto wide = [&](Value* scalar) { return address->getType()->isVectorTy() ? code.splat(scalar) : scalar; };
  Value* start = wide(code.CreatePtrToInt(array.address, code.getInt64Ty()));
  Value* place = code.CreateSub(code.CreatePtrToInt(address, start->getType()), start);
  Value* size = code.CreateMul(array.count, code.getInt64(Code::bytes_of(array.element)));
  Value* late = code.CreateICmpSGT(place, wide(code.CreateSub(size, code.getInt64(bytes))));
  Value* shift = code.CreateSelect(code.CreateIsNeg(place), wide(array.edges[0]),
                                   code.CreateSelect(late, wide(array.edges[1]), Code::zero(place->getType())));
  return code.CreateGEP(code.getInt8Ty(), address, shift);
}

/// The address of an element or, if it is not valid, one with `reach` zeros on both sides.
Value* address_or_zeros(Code& code, const ArrayPointer& array, Value* offset, Value* valid, std::int64_t reach) {
  Value* address = code.CreateGEP(array.element, array.address, offset);
  if (valid == code.getTrue()) return address;
  const auto bytes = static_cast<std::uint64_t>(reach + 1) * Code::bytes_of(array.element);
  Value* zeros =
      code.global(Code::zero(llvm::ArrayType::get(code.getInt8Ty(), 2 * bytes)), "zeros" + std::to_string(bytes));
  return code.CreateSelect(valid, address, code.CreateConstGEP1_64(code.getInt8Ty(), zeros, bytes));
}

/// The same shuffle of two vectors within each group of four lanes, where 4 to 7 name the second vector's.
Value* shuffle_quads(Code& code, Value* first, Value* second, std::array<int, 4> picks) {
  const auto lanes = static_cast<int>(code.isa().lanes());
  llvm::SmallVector<int, 16> mask;
  for (int quad = 0; quad < lanes; quad += 4) {
    for (const int pick : picks) mask.push_back(quad + (pick < 4 ? pick : lanes + pick - 4));
  }
  return code.CreateShuffleVector(first, second, mask);
}

void store_by_loop(Code& code, Value* address, llvm::ArrayRef<Value*> components, Value* count) {
  llvm::Type* vector = components[0]->getType();
  llvm::Type* element = vector->getScalarType();
  Value* gathered = code.storage(components.size() * code.isa().lanes() * Code::bytes_of(element));
  for (std::size_t index = 0; index < components.size(); ++index) {
    code.CreateAlignedStore(components[index], code.CreateConstGEP1_64(vector, gathered, index), alignment_of(element));
  }
  llvm::Type* cell = llvm::ArrayType::get(element, components.size());
  llvm::Type* row = llvm::ArrayType::get(element, code.isa().lanes());
  code.repeat(code.getInt32(0), count, [&](Value* lane) {
    code.repeat(code.getInt64(0), code.getInt64(components.size()), [&](Value* component) {
      code.CreateStore(code.CreateLoad(element, code.CreateGEP(row, gathered, {component, lane})),
                       code.CreateGEP(cell, address, {lane, component}));
    });
  });
}

void store_by_shuffle(Code& code, Value* address, llvm::ArrayRef<Value*> components, bool streams) {
  const unsigned lanes = code.isa().lanes();
  const auto count = static_cast<unsigned>(components.size());
  const unsigned length = llvm::cast<llvm::FixedVectorType>(components[0]->getType())->getNumElements();
  Value* cells = count == 1 ? components[0]
                            : code.CreateShuffleVector(llvm::concatenateVectors(code, components),
                                                       llvm::createInterleaveMask(length, count));
  llvm::StoreInst* store = code.CreateAlignedStore(cells, address, alignment_of(cells->getType()));
  const std::size_t alignment = std::gcd(std::size_t{lanes} * count * Code::bytes_of(cells->getType()), kAlignment);
  if (!streams || alignment < code.isa().vector_bytes) return;
  store->setAlignment(llvm::Align(alignment));
  store->setMetadata(llvm::LLVMContext::MD_nontemporal,
                     llvm::MDNode::get(code.getContext(), llvm::ConstantAsMetadata::get(code.getInt32(1))));
}

}  // namespace

Value* advanced(Code& code, llvm::Type* element, Value* address, std::int64_t count) {
  return code.CreateGEP(element, address, llvm::ConstantInt::getSigned(code.getInt64Ty(), count));
}

Value* extended(Code& code, Value* loaded, ir::Element element) {
  if (ir::size_of(element) >= 4) return loaded;
  return code.CreateIntCast(loaded, loaded->getType()->getWithNewBitWidth(32), !is_unsigned(element));
}

Value* nearby(Code& code, const ArrayPointer& array, Value* offset, std::int64_t reach) {
  Value* limit = code.CreateAdd(array.count, Code::integer(array.count, reach));
  limit = code.CreateTrunc(limit, offset->getType()->getScalarType());
  Value* moved = code.CreateAdd(offset, Code::integer(offset, reach));
  Value* near = code.CreateICmpULT(moved, offset->getType()->isVectorTy() ? code.splat(limit) : limit);
  return code.CreateSelect(near, offset, Code::zero(offset->getType()));
}

Value* load_one(Code& code, const ArrayPointer& array, Value* offset, Value* valid) {
  return load_input(code, array.element, address_or_zeros(code, array, offset, valid, 0));
}

Value* load_stretch(Code& code, const ArrayPointer& array, llvm::Type* element, Value* lowest, unsigned length) {
  return load_input(code, llvm::FixedVectorType::get(element, length),
                    readable(code, array, lowest, std::uint64_t{length} * Code::bytes_of(element)));
}

Value* load_strided(Code& code, const ArrayPointer& array, llvm::Type* element, Value* lowest, std::int64_t stride) {
  const unsigned lanes = code.isa().lanes();
  const auto distance = static_cast<unsigned>(std::abs(stride));
  Value* window = load_stretch(code, array, element, lowest, lanes * std::bit_ceil(distance));
  if (distance > 1) window = code.CreateShuffleVector(window, llvm::createStrideMask(0, distance, lanes));
  return stride < 0 ? code.CreateVectorReverse(window) : window;
}

Vectors load_run(Code& code, const ArrayPointer& array, Value* first, std::int64_t stride, Value* valid,
                 unsigned vectors) {
  const std::int64_t distance = stride * code.isa().lanes();
  Value* address = address_or_zeros(code, array, first, valid, std::abs(distance) * (vectors + 1));
  Vectors loaded;
  for (unsigned vector = 0; vector < vectors; ++vector) {
    const std::int64_t lowest = (vector * distance) + std::min<std::int64_t>(distance - stride, 0);
    loaded.push_back(load_strided(code, {}, array.element, advanced(code, array.element, address, lowest), stride));
  }
  return loaded;
}

Vectors load_transposed(Code& code, const ArrayPointer& array, llvm::ArrayRef<Value*> addresses) {
  // Row n holds the quads of lanes n, n + 4 and so on, so that no shuffle has to leave its group of four lanes.
  std::array<Value*, 4> rows{};
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Vectors quads;
    for (std::size_t lane = row; lane < addresses.size(); lane += 4) {
      Value* address = readable(code, array, addresses[lane], std::uint64_t{4} * Code::bytes_of(array.element));
      quads.push_back(load_input(code, llvm::FixedVectorType::get(array.element, 4), address));
    }
    rows.at(row) = quads.size() == 1 ? quads[0] : llvm::concatenateVectors(code, quads);
  }
  Vectors columns;
  for (const int half : {0, 2}) {
    Value* upper = shuffle_quads(code, rows[0], rows[1], {half, half + 4, half + 1, half + 5});
    Value* lower = shuffle_quads(code, rows[2], rows[3], {half, half + 4, half + 1, half + 5});
    columns.push_back(shuffle_quads(code, upper, lower, {0, 1, 4, 5}));
    columns.push_back(shuffle_quads(code, upper, lower, {2, 3, 6, 7}));
  }
  return columns;
}

Value* gather(Code& code, const ArrayPointer& array, Value* offsets, llvm::Type* type) {
  if (type == nullptr) type = array.element;
  llvm::Type* vector = code.vector_of(type);
  const auto address_of = [&](Value* offset) {
    Value* address = code.CreateGEP(array.element, array.address, offset);
    return type == array.element ? address : readable(code, array, address, Code::bytes_of(type));
  };
  if (code.isa().gathers) return code.CreateMaskedGather(vector, address_of(offsets), llvm::Align());
  Value* loaded = Code::zero(vector);
  for (std::uint64_t lane = 0; lane < code.isa().lanes(); ++lane) {
    Value* address = address_of(code.CreateExtractElement(offsets, lane));
    loaded = code.CreateInsertElement(loaded, code.CreateAlignedLoad(type, address, llvm::Align()), lane);
  }
  return loaded;
}

Value* permute(Code& code, Value* vector, Value* places) {
  llvm::Type* bits = code.vector_of(code.getIntNTy(vector->getType()->getScalarSizeInBits()));
  Value* words = code.CreateZExt(code.CreateBitCast(vector, bits), places->getType());
  Value* moved = code.call(code.isa().permute, places->getType(), {words, places});
  return code.CreateBitCast(code.CreateTrunc(moved, bits), vector->getType());
}

void prefetch(Code& code, Value* address) {
  code.CreateIntrinsic(llvm::Intrinsic::prefetch, {code.getPtrTy()},
                       {address, code.getInt32(0), code.getInt32(2), code.getInt32(1)});
}

void store_cells(Code& code, Value* address, llvm::ArrayRef<Value*> components, Value* count, bool streams) {
  Value* lanes = code.getInt32(code.isa().lanes());
  if (components.size() > kMaxShuffledComponents) {
    store_by_loop(code, address, components, count != nullptr ? count : lanes);
  } else if (count == nullptr) {
    store_by_shuffle(code, address, components, streams);
  } else {
    const auto store_some = [&] {
      llvm::Type* type = components[0]->getType();
      if (components.size() > 1 || Code::bytes_of(type) < code.isa().masked_store_bytes) {
        return store_by_loop(code, address, components, count);
      }
      code.CreateMaskedStore(components[0], address, alignment_of(type),
                             code.CreateICmpSLT(code.ramp(code.getInt32(0), 1), code.splat(count)));
    };
    code.branch(
        code.CreateICmpEQ(count, lanes), [&] { store_by_shuffle(code, address, components, false); }, store_some);
  }
}

}  // namespace polykern::cpu
