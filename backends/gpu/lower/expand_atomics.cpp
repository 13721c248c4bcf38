#include "backends/gpu/lower/expand_atomics.hpp"

#include <map>

#include "backends/gpu/lower/passes.hpp"
#include "ir/atomics.hpp"
#include "ir/lower/maths/formulas.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/flatten_accesses.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

bool needs_words(const Instruction& access, Element element, AtomicSupport support) {
  if (size_of(element) < 4) return is_read_modify_write(access) || !support.stores_narrow;
  return element == Element::f32 && is_read_modify_write(access) &&
         (access.atomic() != Atomic::add || !support.adds_floats);
}

Term greatest_like(Term integer) {
  return integer.with(integer.builder->constant(Constant::of_integer(integer.type(), bounds_of(integer.type()).high)));
}

/// Turns the order of the negative numbers round. It is its own inverse.
Term mirrored(Term bits) { return select(bits < 0, bits ^ greatest_like(bits), bits); }

/// As `ir::after`, without a float `min` or `max`.
Term legally_after(Atomic what, Element element, Term old, std::span<const Value> arguments) {
  if (!is_float(old.type()) || (what != Atomic::min && what != Atomic::max))
    return after(what, element, old, arguments);
  const Op op = *combining_op(what);
  return from_ordered_key(binary(op, ordered_key(old, op), ordered_key(old.with(arguments.back()), op)));
}

/// An element within its u32 word.
struct PackedElement {
  Element element;
  Term shift;

  [[nodiscard]] std::uint32_t bits() const { return 8 * static_cast<std::uint32_t>(size_of(element)); }
  [[nodiscard]] std::uint32_t mask() const { return UINT32_MAX >> (32 - bits()); }
  [[nodiscard]] PackedElement later(std::uint32_t elements) const { return {element, shift + elements * bits()}; }

  [[nodiscard]] Term in(Term word) const {
    const Term low = word >> shift;
    return element == Element::f32 ? low.reinterpreted(Type::f32) : as_element(element, low.to(Type::i32));
  }
  [[nodiscard]] Term placed(Value value) const {
    const Term given = shift.with(value);
    return (element == Element::f32 ? given.reinterpreted(Type::u32) : given.to(Type::u32) & mask()) << shift;
  }
  [[nodiscard]] Term replaced(Term word, Term value) const {
    return (word & ~(shift.like(mask()) << shift)) | placed(value.value);
  }
};

class AtomicExpander : public Rewriter {
 public:
  AtomicExpander(const Kernel& kernel, AtomicSupport support) : Rewriter(kernel) {
    walk(kernel.body, [&](const Instruction& access) {
      if (access.op != Op::atomic_at && access.op != Op::overwrite_wide) return;
      if (needs_words(access, kernel.inputs[access.input()].element, support))
        builder().outline().inputs[access.input()].element = Element::u32;
    });
  }

 protected:
  void rewrite(const Instruction& access) override {
    if (const auto word = access.op == Op::part ? wide_reads_.find(access.operands[0].id) : wide_reads_.end();
        word != wide_reads_.end()) {
      const PackedElement field = word->second.later(access.component());
      return replace(access.result, field.in(term(builder(), mapped(access.operands[0]))).value);
    }
    if (!access.is(Trait::flat) || !access.names(Names::input)) return copy(access);
    const Element element = source().inputs[access.input()].element;
    if (builder().outline().inputs[access.input()].element != element) return access_word(access, element);
    if (element != Element::f64 || access.op != Op::atomic_at || !combining_op(access.atomic())) return copy(access);
    const std::vector<Value> operands = mapped_operands(access);
    const auto changed = [&](Term old) { return legally_after(access.atomic(), element, old, {&operands.back(), 1}); };
    replace(access.result, change_by_exchanges(builder(), on(access, {operands[0], operands[1]}), changed).value);
  }

 private:
  AtomicOn on(const Instruction& access, Place place) {
    return [this, input = access.input(), place](Atomic what, const std::vector<Value>& arguments) {
      return atomic_at(builder(), what, input, place, arguments);
    };
  }

  /// A wide access to narrow elements covers one word.
  void access_word(const Instruction& access, Element element) {
    const std::vector<Value> operands = mapped_operands(access);
    const std::span arguments = std::span(operands).subspan(2);
    const Term offset = term(builder(), operands[0]).to(Type::u32);
    const auto per_word = static_cast<std::uint32_t>(4 / size_of(element));
    const bool whole = per_word == 1 || access.is(Trait::wide);
    const PackedElement field{element, whole ? offset.like(0) : offset % per_word * (32 / per_word)};
    const Place place{(offset / per_word).to(Type::i32).value, operands[1]};
    const auto fetched = [&] { return offset.with(builder().fetch(access.input(), place.offset, place.valid)); };
    switch (access.op) {
      case Op::fetch: return replace(access.result, field.in(fetched()).value);
      case Op::fetch_wide: wide_reads_.emplace(access.result.id, field); return replace(access.result, fetched().value);
      case Op::overwrite_wide: {
        Term word = offset.like(0);
        for (std::uint32_t part = 0; const Value value : arguments) word = word | field.later(part++).placed(value);
        on(access, place)(Atomic::store, {word.value});
        return;
      }
      default: {
        const Term word = change(access.atomic(), on(access, place), field, arguments);
        if (access.result) replace(access.result, field.in(word).value);
      }
    }
  }

  /// Gives the word as it was.
  Term change(Atomic what, const AtomicOn& word, const PackedElement& field, std::span<const Value> arguments) {
    if (what == Atomic::load || (field.bits() == 32 && !combining_op(what))) {
      std::vector<Value> words;
      for (const Value argument : arguments) words.push_back(field.placed(argument).value);
      return term(builder(), word(what, words));
    }
    return change_by_exchanges(builder(), word, [&](Term seen) {
      return field.replaced(seen, legally_after(what, field.element, field.in(seen), arguments));
    });
  }

  std::map<std::uint32_t, PackedElement> wide_reads_;  ///< The first element of each that has become a word's.
};

}  // namespace

Kernel expand_atomics(const Kernel& kernel, AtomicSupport support) {
  return changes_inputs(kernel) ? AtomicExpander(kernel, support).run() : kernel;
}

Term change_by_exchanges(Builder& builder, const AtomicOn& element, const std::function<Term(Term)>& changed) {
  const Value first = element(Atomic::load, {});
  const std::uint32_t seen = builder.add_slot({.type = first.type});
  builder.store(seen, first);
  builder.loop([&](Label again) {
    const Term old = term(builder, builder.load(seen));
    const Term wanted = changed(old);
    // Most of many minima change nothing, and then need not wait for each other.
    builder.if_(has_bits_of(wanted, old).value, [&] { builder.break_(again); });
    const Term found = old.with(element(Atomic::compare_exchange, {old.value, wanted.value}));
    builder.store(seen, found.value);
    builder.if_(has_bits_of(found, old).value, [&] { builder.break_(again); });
  });
  return term(builder, builder.load(seen));
}

Term ordered_key(Term real, Op op) {
  const Term bits = bits_of(real);
  const Term most = greatest_like(bits);
  const Term is_nan = (bits & most) > bits_of(real.like(kInfinity));
  return select(is_nan, op == Op::max ? most : ~most, mirrored(bits));
}

Term from_ordered_key(Term key) { return from_bits(mirrored(key)); }

}  // namespace polykern::gpu
