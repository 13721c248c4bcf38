#include "backends/cpu/codegen/atomics.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "backends/cpu/codegen/element_update.hpp"
#include "backends/cpu/codegen/memory.hpp"
#include "backends/cpu/codegen/operations.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/atomics.hpp"

namespace polykern::cpu {
namespace {

using ir::Atomic;
using llvm::Value;

constexpr std::int64_t kMostComponents = 4;

class AtomicEmitter {
 public:
  AtomicEmitter(Code& code, const StepValues& values, const ir::Instruction& atomic)
      : code_(code),
        values_(values),
        atomic_(atomic),
        element_(values.lanes().kernel().inputs[atomic.input()].element),
        update_(code, atomic.atomic(), element_),
        type_(code.type_of(element_)),
        alignment_(Code::bytes_of(type_)),
        start_(code.input_address(atomic.input())),
        width_(code.isa().lanes()),
        pattern_(values.lanes().of(atomic.operands[0])),
        wanted_(values.each([&](unsigned vector) { return wanted_in(vector); })) {}

  /// Whether every lane of the step runs it, and has its element.
  Value* all_wanted() {
    if (values_.all_running() && is_always_valid()) return code_.getTrue();
    if (values_.all_running() && values_.lanes().of(atomic_.operands[1]).uniform())
      return values_.lane(atomic_.operands[1]);
    return code_.CreateNot((~Mask(code_, wanted_)).any());
  }

  Value* first_address(unsigned vector) { return address_at(values_.lane(atomic_.operands[0], vector * width_)); }

  Vectors arguments_in(unsigned vector) {
    Vectors arguments;
    for (const ir::Value argument : arguments_of(atomic_))
      arguments.push_back(code_.CreateTrunc(values_.vector(argument, vector), code_.vector_of(type_)));
    return arguments;
  }

  Vectors load() {
    llvm::Type* loaded = code_.vector_of(type_);
    return values_.each([&](unsigned vector) {
      Value* address = addresses_in(vector);
      return extended(code_,
                      is_in_a_row()
                          ? code_.CreateMaskedLoad(loaded, address, alignment_, wanted_[vector], Code::zero(loaded))
                          : code_.CreateMaskedGather(loaded, address, alignment_, wanted_[vector], Code::zero(loaded)),
                      element_);
    });
  }

  /// Many processors store slowly under a mask, or lane by lane.
  void store() {
    code_.branch(all_wanted(), [&] { store_all(); }, [&] { store_wanted(); });
  }
  void store_wanted() { store_where(wanted_); }

  /// Gives nothing unless the result is `used`.
  Vectors change(bool used, AtomicQueues& queues) {
    const std::optional<ir::Op> op = combining_op(atomic_.atomic());
    const bool regroups = type_->isIntegerTy() || (!used && (op != ir::Op::add || values_.lanes().kernel().relaxed));
    if (op && pattern_.uniform() && regroups) return change_together(*op, used);
    if (used) return change_lanes(true);
    const auto one_by_one = [&] {
      if (!queues.has(atomic_.input())) return static_cast<void>(change_lanes(false));
      queues.add(atomic_.input(), offsets(), argument(0), wanted_bits(), all_wanted());
    };
    const auto side_by_side = [&] {
      for (unsigned vector = 0; vector < values_.vectors(); ++vector)
        update_.plain(first_address(vector), arguments_in(vector));
    };
    code_.branch(is_in_a_row() ? code_.CreateAnd(is_exclusive(code_, atomic_.input()), all_wanted()) : code_.getFalse(),
                 side_by_side, one_by_one);
    return {};
  }

 private:
  [[nodiscard]] bool is_in_a_row() const { return pattern_ == LanePattern{.stride = 1}; }
  /// A range holds only for the lanes that are running.
  [[nodiscard]] bool is_always_valid() const { return values_.lanes().ranges().of(atomic_.operands[1]).low == 1; }

  Value* wanted_in(unsigned vector) {
    Value* running = values_.running_in(vector);
    return is_always_valid() ? running : code_.CreateAnd(running, values_.vector(atomic_.operands[1], vector));
  }

  /// One loop over these serves the whole step, since the processor seldom foresees its end.
  Value* wanted_bits() {
    llvm::Type* bits = code_.getIntNTy(std::max(values_.vectors() * width_, 32U));
    Value* all = Code::zero(bits);
    for (unsigned vector = 0; vector < values_.vectors(); ++vector)
      all = code_.CreateOr(
          code_.CreateShl(code_.CreateZExt(code_.bits_of(wanted_[vector]), bits), std::uint64_t{vector} * width_), all);
    return all;
  }

  Vectors offsets() {
    return values_.each([&](unsigned vector) { return values_.vector(atomic_.operands[0], vector); });
  }
  Vectors argument(std::size_t nth) {
    return values_.each([&](unsigned vector) { return arguments_in(vector)[nth]; });
  }

  Value* address_at(Value* offset) { return code_.CreateGEP(type_, start_, offset); }

  /// The first lane's address if the lanes lie side by side, and otherwise a vector of all.
  Value* addresses_in(unsigned vector) {
    return is_in_a_row() ? first_address(vector) : address_at(values_.vector(atomic_.operands[0], vector));
  }

  void store_where(const Vectors& masks) {
    for (unsigned vector = 0; vector < values_.vectors(); ++vector) {
      Value* stored = arguments_in(vector).front();
      if (is_in_a_row()) {
        code_.CreateMaskedStore(stored, addresses_in(vector), alignment_, masks[vector]);
      } else {
        code_.CreateMaskedScatter(stored, addresses_in(vector), alignment_, masks[vector]);
      }
    }
  }

  /// Several vectors of narrow elements are packed into one in fewer shuffles than each would take.
  void store_all() {
    if (!is_in_a_row()) return store_where(Vectors(values_.vectors(), code_.splat(code_.getTrue())));
    const Vectors parts = values_.each([&](unsigned vector) { return values_.vector(atomic_.operands[2], vector); });
    Value* all = parts.size() == 1 ? parts.front() : llvm::concatenateVectors(code_, parts);
    code_.CreateAlignedStore(code_.CreateTrunc(all, all->getType()->getWithNewType(type_)), first_address(0),
                             alignment_);
  }

  /// All lanes have one element, so their values are combined first. A lane's result includes those before it.
  Vectors change_together(ir::Op op, bool used) {
    const ir::Type type = ir::value_type(element_);
    const auto combined = [&](Value* one, Value* other) { return compute(code_, op, type, {one, other}); };
    Value* identity = code_.splat(code_.constant(ir::identity_of(op, type)));
    const auto later = [&](Value* vector, unsigned lanes) {
      llvm::SmallVector<int, 16> picks(width_);
      std::iota(picks.begin(), picks.end(), static_cast<int>(width_ - lanes));
      return code_.CreateShuffleVector(identity, vector, picks);
    };
    const auto scanned = [&](Value* vector) {
      for (unsigned lanes = 1; lanes < width_; lanes *= 2) vector = combined(vector, later(vector, lanes));
      return vector;
    };
    const auto last_of = [&](Value* vector) { return code_.CreateExtractElement(vector, width_ - 1); };
    Vectors before;
    Value* total = nullptr;
    for (unsigned vector = 0; vector < values_.vectors(); ++vector) {
      Value* own =
          code_.CreateSelect(wanted_[vector], extended(code_, arguments_in(vector).front(), element_), identity);
      if (used) {
        Value* carried = total != nullptr ? code_.splat(last_of(total)) : identity;
        before.push_back(combined(later(own = scanned(own), 1), carried));
        total = combined(own, carried);
      } else {
        total = total != nullptr ? combined(total, own) : own;
      }
    }
    Value* sum = code_.CreateTrunc(last_of(used ? total : scanned(total)), type_);
    Value* old = code_.choose(
        Mask(code_, wanted_).any(), [&] { return update_.at(atomic_.input(), first_address(0), {sum}); },
        [&] { return Code::zero(type_); });
    for (unsigned vector = 0; Value * &result : before) {
      result = code_.CreateTrunc(combined(code_.splat(extended(code_, old, element_)), result), code_.vector_of(type_));
      result = extended(code_, code_.CreateSelect(wanted_[vector++], result, Code::zero(result->getType())), element_);
    }
    return before;
  }

  ArrayPointer spilled(const Vectors& vectors) {
    llvm::Type* element = vectors.front()->getType()->getScalarType();
    const ArrayPointer array{code_.storage(vectors.size() * width_ * Code::bytes_of(element)), element};
    for (std::int64_t first = 0; Value * vector : vectors) {
      code_.CreateStore(vector, advanced(code_, array.element, array.address, first));
      first += width_;
    }
    return array;
  }

  Vectors change_lanes(bool used) {
    const ArrayPointer places = spilled(offsets());
    std::vector<ArrayPointer> given;
    while (given.size() < arguments_of(atomic_).size()) given.push_back(spilled(argument(given.size())));
    const ArrayPointer results = spilled(Vectors(values_.vectors(), Code::zero(code_.vector_of(type_))));
    for_each_lane(code_, wanted_bits(), [&](Value* lane) {
      const auto own = [&](const ArrayPointer& array) {
        return code_.CreateLoad(array.element, entry_of(code_, array, lane));
      };
      Vectors arguments;
      for (const ArrayPointer& array : given) arguments.push_back(own(array));
      Value* old = update_.at(atomic_.input(), address_at(own(places)), arguments);
      if (used) code_.CreateStore(old, entry_of(code_, results, lane));
    });
    if (!used) return {};
    return values_.each([&](unsigned vector) {
      Value* address = advanced(code_, type_, results.address, std::int64_t{vector} * width_);
      return extended(code_, code_.CreateLoad(code_.vector_of(type_), address), element_);
    });
  }

  Code& code_;
  const StepValues& values_;
  const ir::Instruction& atomic_;
  ir::Element element_;
  ElementUpdate update_;
  llvm::Type* type_;
  llvm::Align alignment_;
  Value* start_;
  unsigned width_;
  LanePattern pattern_;
  Vectors wanted_;
};

/// For a step of one cell, all of whose values are scalars.
Value* emit_alone(Code& code, const StepValues& values, const ir::Instruction& atomic) {
  const ir::Element element = values.lanes().kernel().inputs[atomic.input()].element;
  llvm::Type* type = code.type_of(element);
  Vectors arguments;
  for (const ir::Value argument : arguments_of(atomic))
    arguments.push_back(code.CreateTrunc(values.lane(argument), type));
  const auto run = [&]() -> Value* {
    Value* address = code.CreateGEP(type, code.input_address(atomic.input()), values.lane(atomic.operands[0]));
    if (atomic.atomic() == Atomic::load) return code.CreateLoad(type, address);
    if (atomic.atomic() != Atomic::store)
      return ElementUpdate(code, atomic.atomic(), element).at(atomic.input(), address, arguments);
    code.CreateStore(arguments.front(), address);
    return Code::zero(type);
  };
  Value* old = code.choose(values.lane(atomic.operands[1]), run, [&] { return Code::zero(type); });
  return extended(code, old, element);
}

void store_components(Code& code, const StepValues& values, const std::vector<const ir::Instruction*>& components) {
  std::vector<AtomicEmitter> stores;
  Value* all_wanted = code.getTrue();
  for (const ir::Instruction* store : components)
    all_wanted = code.CreateAnd(stores.emplace_back(code, values, *store).all_wanted(), all_wanted);
  const auto interleave = [&] {
    for (unsigned vector = 0; vector < values.vectors(); ++vector) {
      Vectors stored;
      for (AtomicEmitter& store : stores) stored.push_back(store.arguments_in(vector).front());
      store_cells(code, stores.front().first_address(vector), stored, nullptr, false);
    }
  };
  code.branch(all_wanted, interleave, [&] { std::ranges::for_each(stores, &AtomicEmitter::store_wanted); });
}

}  // namespace

Atomics::Atomics(Code& code, StepValues& values, AtomicQueues* queues) : code_(code), values_(values), queues_(queues) {
  const ir::Kernel& kernel = values.lanes().kernel();
  if (!changes_inputs(kernel)) return;
  used_.resize(kernel.value_count);
  const ir::AffineForms forms(kernel);
  find_components(kernel.body, forms);
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    for (const ir::Value operand : instruction.operands) used_[operand.id] = true;
    for (const ir::Region& nested : instruction.regions) find_components(nested, forms);
  });
}

void Atomics::find_components(const ir::Region& region, const ir::AffineForms& forms) {
  const auto offset_of = [&](const ir::Instruction* store) -> const ir::Affine& {
    return forms.of(store->operands[0]);
  };
  // For each input, its latest stores, which can all wait for the last of them.
  std::map<std::uint32_t, Components> open;
  for (const ir::Instruction& store : region) {
    if (info(store.op).effect == ir::Effect::control) open.clear();
    if (store.op != ir::Op::atomic_at) continue;
    Components& stores = open[store.input()];
    const LanePattern pattern = values_.lanes().of(store.operands[0]);
    const bool suits =
        store.atomic() == Atomic::store && pattern.linear() && pattern.stride > 1 && pattern.stride <= kMostComponents;
    if (!suits || (!stores.empty() && offset_of(stores.front()).terms != offset_of(&store).terms)) stores.clear();
    if (!suits) continue;
    stores.push_back(&store);
    if (std::ssize(stores) < pattern.stride) continue;
    Components sorted = std::exchange(stores, {});
    std::ranges::sort(sorted, {}, [&](const ir::Instruction* one) { return offset_of(one).constant; });
    const auto leaves_gap = [&](const auto* one, const auto* next) {
      return offset_of(one).plus(1) != offset_of(next);
    };
    if (std::ranges::adjacent_find(sorted, leaves_gap) != sorted.end()) continue;
    for (const ir::Instruction* member : sorted) components_[member] = member == &store ? sorted : Components();
  }
}

void Atomics::emit(const ir::Instruction& atomic) {
  if (values_.lanes().holds_one_cell()) {
    Value* old = emit_alone(code_, values_, atomic);
    if (atomic.result) values_.define(atomic.result, {old});
    return;
  }
  if (const auto found = components_.find(&atomic); found != components_.end()) {
    if (!found->second.empty()) store_components(code_, values_, found->second);
    return;
  }
  AtomicEmitter emitter(code_, values_, atomic);
  switch (atomic.atomic()) {
    case Atomic::store: return emitter.store();
    case Atomic::load: return values_.define(atomic.result, emitter.load());
    default: return values_.define(atomic.result, emitter.change(used_[atomic.result.id], *queues_));
  }
}

}  // namespace polykern::cpu
