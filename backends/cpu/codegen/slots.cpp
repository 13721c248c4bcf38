#include "backends/cpu/codegen/slots.hpp"

#include "backends/cpu/codegen/memory.hpp"

namespace polykern::cpu {

Slots::Slots(Code& code, const ir::Kernel& kernel, StepValues& values) : code_(code), kernel_(kernel), values_(values) {
  for (std::uint32_t slot = 0; slot < kernel.slots.size(); ++slot) {
    storage_.push_back(allocate(kernel.slots[slot], values.lanes().of_slot(slot).linear()));
  }
}

Slots::SlotMemory Slots::allocate(const ir::Slot& slot, bool shared) {
  const ir::Type type = slot.type == ir::Type::boolean ? ir::Type::i32 : slot.type;
  llvm::Type* element = code_.type_of(type);
  llvm::Type* row = shared ? element : code_.vector_of(element);
  if (!slot.table.empty()) {
    std::vector<llvm::Constant*> entries;
    entries.reserve(slot.length);
    for (const std::uint64_t bits : slot.table) {
      entries.push_back(code_.constant({type, slot.type == ir::Type::boolean ? bits * UINT32_MAX : bits}));
    }
    return {
        element, row, {code_.global(llvm::ConstantArray::get(llvm::ArrayType::get(element, slot.length), entries))}};
  }
  const auto cleared = [&](unsigned /*vector*/) -> llvm::Value* {
    if (slot.length == 0) return code_.variable(Code::zero(row));
    // The row after the last takes the stores of lanes that are off.
    const std::size_t row_bytes = row->getPrimitiveSizeInBits() / 8;
    llvm::Value* address = code_.storage((slot.length + std::size_t{1}) * row_bytes);
    if (!slot.shared) code_.CreateMemSet(address, code_.getInt8(0), slot.length * row_bytes, llvm::Align(kAlignment));
    return address;
  };
  return {element, row, shared ? Vectors{cleared(0)} : values_.each(cleared)};
}

bool Slots::has_varying_index(const ir::Instruction& access) const {
  return kernel_.slots[access.slot()].length != 0 && !values_.lanes().of(access.operands[0]).uniform();
}

bool Slots::is_consecutive(const ir::Instruction& access) const {
  const Lanes& lanes = values_.lanes();
  return access.index_count() > 0 && lanes.holds_one_cell() && values_.all_running() &&
         lanes.of(access.operands[0]) == LanePattern{.stride = 1};
}

llvm::Value* Slots::row_address(const ir::Instruction& access, unsigned vector) {
  const SlotMemory& storage = storage_[access.slot()];
  if (kernel_.slots[access.slot()].length == 0) return storage.addresses[vector];
  return code_.CreateGEP(storage.row, storage.addresses[vector], values_.lane(access.operands[0]));
}

llvm::Value* Slots::interleaved(llvm::Value* indices) {
  llvm::Value* rows = code_.CreateMul(indices, Code::integer(indices, code_.isa().lanes()));
  return code_.CreateAdd(rows, code_.ramp(code_.getInt32(0), 1));
}

Vectors Slots::load(const ir::Instruction& load) {
  const SlotMemory& storage = storage_[load.slot()];
  const bool shared = storage.row == storage.element;
  const auto load_vector = [&](unsigned vector) -> llvm::Value* {
    if (!has_varying_index(load)) {
      return code_.CreateAlignedLoad(storage.row, row_address(load, vector), llvm::Align(Code::bytes_of(storage.row)));
    }
    if (is_consecutive(load)) {
      return code_.CreateAlignedLoad(code_.vector_of(storage.element), row_address(load, 0),
                                     llvm::Align(Code::bytes_of(storage.row)));
    }
    llvm::Value* indices = values_.vector(load.operands[0], vector);
    if (shared && values_.all_running() && llvm::isa<llvm::Constant>(indices) &&
        kernel_.slots[load.slot()].length == code_.isa().lanes()) {
      llvm::Value* whole = code_.CreateAlignedLoad(code_.vector_of(storage.element), storage.addresses[0],
                                                   llvm::Align(Code::bytes_of(storage.row)));
      return code_.CreateShuffleVector(whole, whole, indices);
    }
    indices = code_.CreateSelect(values_.running_in(vector), indices, Code::zero(indices->getType()));
    return gather(code_, {storage.addresses[shared ? 0 : vector], storage.element},
                  shared ? indices : interleaved(indices));
  };
  Vectors loaded = values_.lanes().of(load.result).linear() ? Vectors{load_vector(0)} : values_.each(load_vector);
  if (load.result.type == ir::Type::boolean) {
    for (llvm::Value*& value : loaded) value = code_.CreateIsNeg(value);
  }
  return loaded;
}

void Slots::store(const ir::Instruction& store) {
  const SlotMemory& storage = storage_[store.slot()];
  const ir::Value source = store.operands.back();
  const llvm::Align alignment(Code::bytes_of(storage.row));
  if (is_consecutive(store)) {
    llvm::Value* values = code_.CreateSExt(values_.vector(source, 0), code_.vector_of(storage.element));
    code_.CreateAlignedStore(values, row_address(store, 0), alignment);
    return;
  }
  for (unsigned vector = 0; vector < storage.addresses.size(); ++vector) {
    llvm::Value* value = storage.row == storage.element ? values_.lane(source) : values_.vector(source, vector);
    if (source.type == ir::Type::boolean) value = code_.CreateSExt(value, storage.row);
    if (has_varying_index(store)) {
      llvm::Value* indices = values_.vector(store.operands[0], vector);
      llvm::Value* spare = Code::integer(indices, kernel_.slots[store.slot()].length);
      llvm::Value* offsets = interleaved(code_.CreateSelect(values_.running_in(vector), indices, spare));
      code_.CreateMaskedScatter(value, code_.CreateGEP(storage.element, storage.addresses[vector], offsets), alignment);
      continue;
    }
    llvm::Value* address = row_address(store, vector);
    if (values_.lanes().masked(store)) {
      value = code_.CreateSelect(values_.running_in(vector), value,
                                 code_.CreateAlignedLoad(storage.row, address, alignment));
    }
    code_.CreateAlignedStore(value, address, alignment);
  }
}

}  // namespace polykern::cpu
