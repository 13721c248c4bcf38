#include "backends/cpu/memory.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <cstdlib>
#include <numeric>

namespace polykern::cpu {
namespace {

using llvm::Value;

/// More components than this are interleaved by a loop, not by shuffles.
constexpr std::size_t kMaxShuffledComponents = 4;

llvm::Align alignment_of(llvm::Type* type) { return llvm::Align(Code::bytes_of(type)); }

Value* advanced(Code& code, llvm::Type* element, Value* address, std::int64_t count) {
  return code.CreateGEP(element, address, llvm::ConstantInt::getSigned(code.getInt64Ty(), count));
}

/// No input overlaps an output, so nothing changes one.
Value* load_input(Code& code, llvm::Type* type, Value* address) {
  llvm::LoadInst* load = code.CreateAlignedLoad(type, address, alignment_of(type));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(code.getContext(), {}));
  return load;
}

/// The address of an element or, if it is not valid, one with `reach` zeros on both sides.
Value* address_or_zeros(Code& code, const Array& array, Value* offset, Value* valid, std::int64_t reach) {
  Value* address = code.CreateGEP(array.element, array.address, offset);
  if (valid == code.getTrue()) return address;
  Value* zeros =
      code.global(Code::zero(llvm::ArrayType::get(array.element, static_cast<std::uint64_t>((2 * reach) + 1))));
  return code.CreateSelect(valid, address, advanced(code, array.element, zeros, reach));
}

/// Reads nothing before the lowest lane's element or after the highest's.
Value* load_strided(Code& code, llvm::Type* element, Value* address, std::int64_t stride) {
  const std::int64_t lanes = code.target().lanes();
  if (stride < 0) {
    return code.CreateVectorReverse(
        load_strided(code, element, advanced(code, element, address, (lanes - 1) * stride), -stride));
  }
  if (stride == 1) return load_input(code, code.vector_of(element), address);
  // Two windows that overlap a little, one from each end.
  const std::int64_t window = lanes * stride / 2;
  llvm::Type* type = llvm::FixedVectorType::get(element, static_cast<unsigned>(window));
  llvm::SmallVector<int, 16> picks;
  for (std::int64_t lane = 0; lane < lanes; ++lane) {
    picks.push_back(static_cast<int>((lane * stride) + (lane < lanes / 2 ? 0 : stride - 1)));
  }
  Value* low = load_input(code, type, address);
  return code.CreateShuffleVector(low, load_input(code, type, advanced(code, element, address, window - stride + 1)),
                                  picks);
}

void store_by_loop(Code& code, Value* address, llvm::ArrayRef<Value*> components, Value* count) {
  llvm::Type* vector = components[0]->getType();
  llvm::Type* element = vector->getScalarType();
  Value* staged = code.storage(components.size() * code.target().lanes() * Code::bytes_of(element));
  for (std::size_t index = 0; index < components.size(); ++index) {
    code.CreateAlignedStore(components[index], code.CreateConstGEP1_64(vector, staged, index), alignment_of(element));
  }
  llvm::Type* cell = llvm::ArrayType::get(element, components.size());
  llvm::Type* row = llvm::ArrayType::get(element, code.target().lanes());
  code.repeat(code.getInt32(0), count, [&](Value* lane) {
    code.repeat(code.getInt64(0), code.getInt64(components.size()), [&](Value* component) {
      code.CreateStore(code.CreateLoad(element, code.CreateGEP(row, staged, {component, lane})),
                       code.CreateGEP(cell, address, {lane, component}));
    });
  });
}

void store_by_shuffle(Code& code, Value* address, llvm::ArrayRef<Value*> components, bool streams) {
  const unsigned lanes = code.target().lanes();
  const auto count = static_cast<unsigned>(components.size());
  Value* cells = count == 1 ? components[0]
                            : code.CreateShuffleVector(llvm::concatenateVectors(code, components),
                                                       llvm::createInterleaveMask(lanes, count));
  llvm::StoreInst* store = code.CreateAlignedStore(cells, address, alignment_of(cells->getType()));
  const std::size_t alignment = std::gcd(std::size_t{lanes} * count * Code::bytes_of(cells->getType()), kAlignment);
  if (!streams || alignment < code.target().vector_bytes) return;
  store->setAlignment(llvm::Align(alignment));
  store->setMetadata(llvm::LLVMContext::MD_nontemporal,
                     llvm::MDNode::get(code.getContext(), llvm::ConstantAsMetadata::get(code.getInt32(1))));
}

}  // namespace

Value* load_one(Code& code, const Array& array, Value* offset, Value* valid) {
  return load_input(code, array.element, address_or_zeros(code, array, offset, valid, 0));
}

Vectors load_run(Code& code, const Array& array, Value* first, std::int64_t stride, Value* valid, unsigned vectors) {
  const std::int64_t distance = stride * code.target().lanes();
  Value* address = address_or_zeros(code, array, first, valid, std::abs(distance) * vectors);
  Vectors loaded;
  for (unsigned vector = 0; vector < vectors; ++vector) {
    loaded.push_back(
        load_strided(code, array.element, advanced(code, array.element, address, vector * distance), stride));
  }
  return loaded;
}

Value* gather(Code& code, const Array& array, Value* offsets, Value* valid) {
  llvm::Type* type = code.vector_of(array.element);
  if (code.target().gathers && Code::bytes_of(type) >= 4) {
    return code.CreateMaskedGather(type, code.CreateGEP(array.element, array.address, offsets), alignment_of(type),
                                   valid, Code::zero(type));
  }
  // A mask would become a branch for each lane, so a lane that is not valid reads the first element.
  Value* safe = code.CreateSelect(valid, offsets, Code::zero(offsets->getType()));
  Value* loaded = Code::zero(type);
  for (std::uint64_t lane = 0; lane < code.target().lanes(); ++lane) {
    Value* address = code.CreateGEP(array.element, array.address, code.CreateExtractElement(safe, lane));
    loaded = code.CreateInsertElement(loaded, code.CreateLoad(array.element, address), lane);
  }
  return code.CreateSelect(valid, loaded, Code::zero(type));
}

Value* load_lanes(Code& code, const Array& array, Value* first, Value* offsets, ir::Pattern pattern, Value* valid) {
  if (!is_dense(pattern.stride)) return gather(code, array, offsets, valid);
  llvm::Type* type = code.vector_of(array.element);
  const auto address = [&] { return code.CreateGEP(array.element, array.address, first); };
  if (pattern.linear() && pattern.stride == 1 && Code::bytes_of(type) >= code.target().masked_load_bytes) {
    return code.CreateMaskedLoad(type, address(), alignment_of(type), valid, Code::zero(type));
  }
  Value* start = code.CreateSExt(first, code.getInt64Ty());
  Value* end = code.CreateAdd(start, Code::integer(start, pattern.stride * (code.target().lanes() - 1)));
  Value* plain = code.CreateAnd(code.CreateICmpULT(start, array.count), code.CreateICmpULT(end, array.count));
  if (!pattern.linear()) {
    plain =
        code.CreateAnd(plain, code.CreateNot(code.any(code.CreateICmpNE(offsets, code.ramp(first, pattern.stride)))));
  }
  const auto load = [&] {
    return code.CreateSelect(valid, load_strided(code, array.element, address(), pattern.stride), Code::zero(type));
  };
  return code.choose(plain, load, [&] { return gather(code, array, offsets, valid); });
}

void store_cells(Code& code, Value* address, llvm::ArrayRef<Value*> components, Value* count, bool streams) {
  Value* lanes = code.getInt32(code.target().lanes());
  if (components.size() > kMaxShuffledComponents) {
    store_by_loop(code, address, components, count != nullptr ? count : lanes);
  } else if (count == nullptr) {
    store_by_shuffle(code, address, components, streams);
  } else {
    llvm::BasicBlock* partial = code.new_block();
    llvm::BasicBlock* after = code.new_block();
    code.require(code.CreateICmpEQ(count, lanes), partial);
    store_by_shuffle(code, address, components, streams);
    code.CreateBr(after);
    code.SetInsertPoint(partial);
    store_by_loop(code, address, components, count);
    code.fall_into(after);
  }
}

}  // namespace polykern::cpu
