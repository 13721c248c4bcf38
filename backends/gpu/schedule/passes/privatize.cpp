#include "backends/gpu/schedule/passes/privatize.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backends/gpu/lower/expand_atomics.hpp"
#include "backends/gpu/schedule/passes/join_lanes.hpp"
#include "backends/gpu/schedule/passes/tiling.hpp"
#include "ir/analysis/changes.hpp"
#include "ir/atomics.hpp"
#include "ir/lower/wide/narrow_offsets.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/flatten_accesses.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// With a copy for each bank of shared memory, no two neighbours collide.
constexpr std::uint32_t kMostCopies = 32;
/// More than this is spent only on an input that needs it for one copy, since it keeps other groups off the core.
constexpr std::uint32_t kUsualEntries = 4096;
constexpr std::size_t kMostVariables = 16;

/// How the partial results for an element are held. A float's minimum is held as an integer's, which every device can
/// take in one step, and which needs no legalising.
struct Partial {
  Element element;
  Atomic what;

  [[nodiscard]] Op op() const { return *combining_op(what); }
  [[nodiscard]] bool is_key() const { return is_float(value_type(element)) && what != Atomic::add; }
  [[nodiscard]] Type type() const {
    if (!is_key()) return value_type(element);
    return element == Element::f32 ? Type::i32 : Type::i64;
  }
  [[nodiscard]] Constant identity() const { return identity_of(op(), type()); }
  [[nodiscard]] Term of(Term value) const { return is_key() ? ordered_key(value, op()) : as_element(element, value); }

  /// An element that got nothing is left alone, since a narrow one could not hold the identity.
  void add_to(std::uint32_t input, Term offset, Term valid, Term partial) const {
    const Term wanted = valid & !has_bits_of(partial, partial.with(partial.builder->constant(identity())));
    const Value value = is_key() ? from_ordered_key(partial).value : partial.value;
    atomic_at(*partial.builder, what, input, {offset.to(Type::i32).value, wanted.value}, {&value, 1});
  }
};

/// How many invocations in a row have the same element for all of their cells; 0 if not even one has, or that would
/// spare no atomic.
std::uint32_t lanes_with_one_element(Axes axes, const Schedule& schedule) {
  std::uint32_t lanes = 1;
  std::uint32_t cells = 1;
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    const std::uint32_t own = schedule.block[axis] * schedule.rounds[axis];
    if ((axes & axis_bit(axis)) != 0 && own > 1) return 0;
    if ((axes & (2 * axis_bit(axis) - 1)) == 0) lanes *= schedule.threads[axis];
    cells *= own;
  }
  return lanes * cells > 1 ? lanes : 0;
}

/// At least what `join_lanes` takes for a variable and the place of its element.
std::uint64_t bytes_to_join(Type type, std::uint32_t lanes, std::uint32_t invocations, const DeviceModel& device) {
  const std::uint32_t near = size_of(type) == 4 ? std::min(device.subgroup_size, lanes) : 1;
  const std::uint32_t joined = invocations % device.subgroup_size == 0 ? near : 1;
  return joined == lanes ? 0 : 2 * (size_of(type) + size_of(Type::u32)) * invocations / joined;
}

}  // namespace

class Privatizer::CellWriter : public Rewriter {
 public:
  /// Each atomic in `sites` has the variable with its place there.
  CellWriter(const Kernel& kernel, const std::vector<const Instruction*>& sites) : Rewriter(kernel), sites_(sites) {
    for (const Instruction* site : sites) {
      const Partial partial = partial_for(*site);
      builder().add_slot({.type = Type::u32});
      builder().store(builder().add_slot({.type = partial.type()}), builder().constant(partial.identity()));
      std::vector<Output>& outputs = builder().outline().outputs;
      outputs.insert(outputs.end(), {{Element::u32}, {*element_holding(partial.type())}});
    }
  }

 protected:
  void rewrite_region(const Region& region) override {
    Rewriter::rewrite_region(region);
    for (std::uint32_t nth = 0; &region == &source().body && nth < 2 * sites_.size(); ++nth)
      builder().emit(static_cast<std::uint32_t>(source().outputs.size()) + nth, 0, builder().load(slot_at(nth)));
  }

  /// An element is named by its offset plus 1, and none by 0.
  void rewrite(const Instruction& atomic) override {
    const auto site = std::ranges::find(sites_, &atomic);
    if (site == sites_.end()) return copy(atomic);
    const std::uint32_t first = slot_at(2 * static_cast<std::uint32_t>(site - sites_.begin()));
    const std::vector<Value> operands = mapped_operands(atomic);
    const Term value = term(builder(), operands.back());
    const Place place = place_in(builder(), atomic.input(), std::span(operands).first(operands.size() - 1), Type::u32);
    builder().store(first, select(value.with(place.valid), value.with(place.offset) + 1, 0).value);
    const Partial partial = partial_for(atomic);
    builder().store(first + 1, binary(partial.op(), value.with(builder().load(first + 1)), partial.of(value)).value);
  }

 private:
  [[nodiscard]] Partial partial_for(const Instruction& atomic) const {
    return {source().inputs[atomic.input()].element, atomic.atomic()};
  }
  [[nodiscard]] std::uint32_t slot_at(std::uint32_t nth) const {
    return static_cast<std::uint32_t>(source().slots.size()) + nth;
  }

  const std::vector<const Instruction*>& sites_;
};

class Privatizer::GroupWriter : public Rewriter {
 public:
  GroupWriter(const Kernel& kernel, const Privatizer& plan)
      : Rewriter(kernel),
        plan_(plan),
        own_outputs_(kernel.outputs.size() - (2 * plan.variables_.size())),
        self_(invocation(builder())) {
    builder().outline().outputs.resize(own_outputs_);
    for (const Variable& variable : plan.variables_) {
      const Partial partial = partial_for(variable.input, variable.what);
      start_reduction(Op::bit_or, {Type::u32, 0});
      start_reduction(partial.op(), partial.identity());
    }
    for (const auto& [input, copies] : plan.copies_) start_copies(input, copies);
    if (!shared_.empty()) builder().barrier();
  }

 protected:
  void rewrite_region(const Region& region) override {
    Rewriter::rewrite_region(region);
    if (&region != &source().body) return;
    if (!shared_.empty()) builder().barrier();
    for (const auto& [input, copies] : shared_) finish_copies(input, copies);
    for (std::size_t nth = 0; nth < plan_.variables_.size(); ++nth) finish_variable(nth);
  }

  void rewrite(const Instruction& access) override {
    if (access.op == Op::put && access.output() >= own_outputs_) {
      const Reduction& reduction = reductions_[access.output() - own_outputs_];
      builder().store(reduction.slot,
                      binary(reduction.op, held(reduction.slot), self_.with(mapped(access.operands[1]))).value);
    } else if (access.op == Op::atomic_at && shared_.contains(access.input())) {
      change_copy(access, shared_.at(access.input()));
    } else {
      copy(access);
    }
  }

 private:
  /// The copies of an element lie side by side. A float sum is held as its bits.
  struct SharedCopies {
    Partial partial;
    std::uint32_t slot = 0;
    Term elements{};  ///< Those of the input that have copies.
    Term copies{};
    bool complete = false;
  };

  [[nodiscard]] Partial partial_for(std::uint32_t input, Atomic what) const {
    return {source().inputs[input].element, what};
  }
  Term held(std::uint32_t slot) { return self_.with(builder().load(slot)); }
  static Term as_word(Term partial) { return is_float(partial.type()) ? partial.reinterpreted(Type::u32) : partial; }
  static Term from_word(Term word, Type type) { return is_float(type) ? word.reinterpreted(type) : word; }

  /// Shares so many numbers among the group.
  void for_each_below(Term count, const std::function<void(Term)>& body) {
    builder().for_(self_.to(Type::i32).value, count.to(Type::i32).value, source().group.invocations,
                   [&](Value number, Label) { body(self_.with(number).to(Type::u32)); });
  }

  void start_reduction(Op op, Constant identity) {
    reductions_.push_back({builder().add_slot({.type = identity.type}), op, identity});
    builder().store(reductions_.back().slot, builder().constant(identity));
  }

  void finish_variable(std::size_t nth) {
    const auto& [input, what, lanes] = plan_.variables_[nth];
    const LoopReductions both{.reductions = {reductions_[2 * nth], reductions_[(2 * nth) + 1]}};
    join_lanes(builder(), both, {.count = lanes}, plan_.device_, JoinRuns::once);
    const Term name = held(both.reductions[0].slot);
    const Term valid = equal(self_ % lanes, 0) & unequal(name, 0);
    partial_for(input, what).add_to(input, name - 1, valid, held(both.reductions[1].slot));
  }

  void start_copies(std::uint32_t input, const Copies& wanted) {
    SharedCopies shared{.partial = partial_for(input, wanted.what), .elements = self_.like(1), .complete = true};
    for (std::size_t axis = 0; const Bounds size : source().inputs[input].shape) {
      const Term length = self_.with(builder().length(input, axis++)).to(Type::u32);
      shared.elements = lesser(shared.elements * lesser(length, wanted.entries), wanted.entries);
      shared.complete = shared.complete && size.fixed();
    }
    shared.copies = self_.like(1);
    for (std::uint32_t more = 2; more <= std::min(kMostCopies, source().group.invocations); more *= 2)
      shared.copies = select(shared.elements * more <= wanted.entries, more, shared.copies);
    const Value identity = as_word(self_.with(builder().constant(shared.partial.identity()))).value;
    shared.slot = builder().add_slot({.type = identity.type, .length = wanted.entries, .shared = true});
    for_each_below(shared.elements * shared.copies, [&](Term entry) { store_shared(shared.slot, entry, identity); });
    shared_.emplace(input, shared);
  }

  void change_copy(const Instruction& atomic, const SharedCopies& shared) {
    Instruction direct = remapped(atomic);
    const Term offset = self_.with(direct.operands[0]).to(Type::u32);
    const Term valid = self_.with(direct.operands[1]);
    const Term has_copy = shared.complete ? valid : valid & (offset < shared.elements);
    builder().if_(has_copy.value, [&] {
      const Value index = (offset * shared.copies + (self_ & (shared.copies - 1))).to(Type::i32).value;
      const AtomicOn entry = [&](Atomic what, std::vector<Value> operands) {
        operands.insert(operands.begin(), index);
        return builder().append({.op = Op::atomic_shared,
                                 .result = {.type = builder().outline().slots[shared.slot].type},
                                 .operands = std::move(operands),
                                 .target = shared.slot,
                                 .immediate = static_cast<std::uint64_t>(what)});
      };
      const Term value = shared.partial.of(self_.with(direct.operands[2]));
      if (is_float(value.type())) {
        change_by_exchanges(builder(), entry, [&](Term sum) { return as_word(from_word(sum, value.type()) + value); });
      } else {
        entry(atomic.atomic(), {value.value});
      }
    });
    if (shared.complete) return;
    direct.operands[1] = (valid & !has_copy).value;
    builder().append(std::move(direct));
  }

  void finish_copies(std::uint32_t input, const SharedCopies& shared) {
    const Partial& partial = shared.partial;
    const std::uint32_t total = builder().add_slot({.type = partial.type()});
    for_each_below(shared.elements, [&](Term offset) {
      builder().store(total, builder().constant(partial.identity()));
      repeat(shared.copies, [&](Term nth, Label) {
        // Neighbours start at different copies, and so in different banks.
        const Term entry = offset * shared.copies + ((offset + nth) & (shared.copies - 1));
        const Term part = from_word(self_.with(load_shared(shared.slot, entry)), partial.type());
        builder().store(total, binary(partial.op(), held(total), part).value);
      });
      partial.add_to(input, offset, self_.with(builder().boolean(true)), held(total));
    });
  }

  const Privatizer& plan_;
  std::size_t own_outputs_;
  Term self_;
  std::vector<Reduction> reductions_;  ///< One for each added output.
  std::map<std::uint32_t, SharedCopies> shared_;
};

Axes axes_of_element(const Instruction& atomic, const Dependence& dependence) {
  Axes axes = 0;
  for (const Value index : place_of(atomic)) {
    axes |= dependence.axes(index);
    for (const Instruction* around = dependence.parent(atomic); around != nullptr;
         around = dependence.parent(*around)) {
      if (is_loop(*around) && dependence.varies_in(*around, index)) return kAllAxes;
    }
  }
  return axes;
}

std::uint32_t private_entries(const Input& input, std::uint64_t bytes) {
  // A size that is given at launch is most likely far below the end of its bounds, but only these bounds are close.
  constexpr std::int64_t kLargestSmallSize = 1 << 15;
  const double room = std::floor(static_cast<double>(bytes) / 4);
  double least = 1;
  double most = 1;
  for (const Bounds size : input.shape) {
    least *= static_cast<double>(size.high > kLargestSmallSize ? size.high : size.low);
    most *= static_cast<double>(size.high);
  }
  if (size_of(input.element) > 4 || most == 0 || least > room) return 0;
  double copies = kMostCopies;
  while (copies > 1 && copies * most > std::min<double>(kUsualEntries, room)) copies /= 2;
  return static_cast<std::uint32_t>(std::min({copies * most, std::max<double>(least, kUsualEntries), room}));
}

Privatizer::Privatizer(const Kernel& kernel, const Schedule& schedule, const DeviceModel& device) : device_(device) {
  const Dependence dependence(kernel);
  std::uint64_t room = device.shared_bytes;
  std::vector<const Instruction*> sites;
  std::vector<const ChangedInput*> scattered;
  const std::vector<ChangedInput> changes = changes_of(kernel);
  for (const ChangedInput& change : changes) {
    if (!change.accumulates || change.owned) continue;
    const Type type = value_type(kernel.inputs[change.input].element);
    const std::size_t before = sites.size();
    for (const Instruction* atomic : change.atomics) {
      const Axes axes = axes_of_element(*atomic, dependence);
      const std::uint32_t lanes = axes == kAllAxes ? 0 : lanes_with_one_element(axes, schedule);
      if (lanes == 0 || sites.size() == kMostVariables) continue;
      const std::uint64_t bytes = bytes_to_join(type, lanes, schedule.invocations(), device);
      if (bytes > room) continue;
      room -= bytes;
      sites.push_back(atomic);
      variables_.push_back({change.input, atomic->atomic(), lanes});
    }
    if (change.accumulation && sites.size() - before < change.atomics.size()) scattered.push_back(&change);
  }
  for (std::size_t left = scattered.size(); const ChangedInput* change : scattered) {
    const Input& input = kernel.inputs[change->input];
    std::uint32_t entries = private_entries(input, room / left--);
    if (entries == 0) entries = private_entries(input, room);
    if (entries > 0) copies_[change->input] = {*change->accumulation, entries};
    room -= std::uint64_t{4} * entries;
  }
  cells_ = promote_slots(CellWriter(kernel, sites).run());
}

Kernel Privatizer::join(const Kernel& scheduled) const {
  return GroupWriter(narrow_offsets(flatten_accesses(scheduled)), *this).run();
}

std::vector<std::string> Privatizer::notes() const {
  std::vector<std::string> notes;
  if (!variables_.empty())
    notes.push_back(fmt::format("{} atomic{} reduced", variables_.size(), variables_.size() > 1 ? "s" : ""));
  for (const auto& [input, copies] : copies_) notes.push_back(fmt::format("shared copies of input {}", input));
  return notes;
}

}  // namespace polykern::gpu
