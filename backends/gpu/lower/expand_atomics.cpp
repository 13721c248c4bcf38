// A GPU has atomics on 32-bit integers, and perhaps adds f32. An input that needs any other is seen as u32 words, and
// its atomics try until no other cell has come in between. Afterwards an f32 input has only loads, stores and adds.
// An f64 input keeps its type, and has only loads, stores and exchanges.
//
//                                  store $0, (atomic_at load in0, %i, %valid)
//   %old = atomic max in0[%i], %v  =>  loop: %w = load $0;  %new = bitcast (max (bitcast %w), %v)
//                                        store $0, (atomic_at compare_exchange in0, %i, %valid, %w, %new)
//                                        if (eq (load $0), %w) break
#include "backends/gpu/lower/passes.hpp"

#include <functional>

#include "ir/atomics.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"
#include "ir/transform/flatten_accesses.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

bool needs_words(Atomic what, Element element, bool adds_floats) {
  if (element != Element::f32) return size_of(element) < 4;
  return what != Atomic::load && what != Atomic::store && (what != Atomic::add || !adds_floats);
}

/// An element within its u32 word.
struct PackedElement {
  Element element;
  Term shift;

  [[nodiscard]] std::uint32_t bits() const { return 8 * static_cast<std::uint32_t>(size_of(element)); }
  [[nodiscard]] std::uint32_t mask() const { return UINT32_MAX >> (32 - bits()); }

  /// The value that the lowest bits stand for.
  [[nodiscard]] Term value_of(Term low) const {
    if (element == Element::f32) return low.reinterpreted(Type::f32);
    if (is_unsigned(element)) return (low & mask()).to(Type::i32);
    return (low.to(Type::i32) << (32 - bits())) >> (32 - bits());
  }
  [[nodiscard]] Term bits_of(Term value) const {
    return element == Element::f32 ? value.reinterpreted(Type::u32) : value.to(Type::u32) & mask();
  }

  [[nodiscard]] Term in(Term word) const { return value_of(word >> shift); }
  [[nodiscard]] Term replaced(Term word, Term value) const {
    return (word & ~(shift.like(mask()) << shift)) | (bits_of(value) << shift);
  }
};

class AtomicExpander : public Rewriter {
 public:
  AtomicExpander(const Kernel& kernel, bool adds_floats) : Rewriter(kernel) {
    walk(kernel.body, [&](const Instruction& access) {
      if (access.op == Op::atomic && needs_words(access.atomic(), kernel.inputs[access.input()].element, adds_floats)) {
        builder().outline().inputs[access.input()].element = Element::u32;
      }
    });
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op != Op::atomic) return copy(instruction);
    const std::uint32_t input = instruction.input();
    const Element element = source().inputs[input].element;
    const std::optional<Op> wide_op = element == Element::f64 ? combining_op(instruction.atomic()) : std::nullopt;
    if (!wide_op && builder().outline().inputs[input].element == element) return copy(instruction);
    const std::vector<Value> operands = mapped_operands(instruction);
    const std::size_t rank = place_of(instruction).size();
    Place place = place_in(builder(), input, std::span(operands).first(rank), Type::i32);
    if (wide_op) {
      const Term old = retry(input, place, [&](Term seen) { return binary(*wide_op, seen, term(operands.back())); });
      if (instruction.result) replace(instruction.result, old.value);
      return;
    }
    const Term offset = term(place.offset).to(Type::u32);
    const auto per_word = static_cast<std::uint32_t>(4 / size_of(element));
    const PackedElement field{element, per_word == 1 ? offset.like(0) : offset % per_word * (32 / per_word)};
    place.offset = (offset / per_word).to(Type::i32).value;

    const Term word = apply(instruction.atomic(), input, place, field, std::span(operands).subspan(rank));
    if (instruction.result) replace(instruction.result, field.in(word).value);
  }

 private:
  Term term(Value value) { return {.builder = &builder(), .value = value}; }

  /// Gives the word as it was.
  Term apply(Atomic what, std::uint32_t input, Place place, const PackedElement& field,
             std::span<const Value> arguments) {
    if (what == Atomic::load || (field.bits() == 32 && !combining_op(what))) {
      std::vector<Value> words;
      for (const Value argument : arguments) words.push_back(field.bits_of(term(argument)).value);
      return term(atomic_at(builder(), what, input, place, words));
    }
    return retry(input, place,
                 [&](Term word) { return field.replaced(word, next(what, field, field.in(word), arguments)); });
  }

  /// Replaces a u32 or an f64 by what `changed` makes of it, and gives it as it was.
  Term retry(std::uint32_t input, Place place, const std::function<Term(Term)>& changed) {
    const auto bits = [](Term word) { return is_float(word.type()) ? word.reinterpreted(Type::i64) : word; };
    const Value first = atomic_at(builder(), Atomic::load, input, place, {});
    const std::uint32_t seen = builder().add_slot({.type = first.type});
    builder().store(seen, first);
    builder().loop([&](Label again) {
      const Term word = term(builder().load(seen));
      const std::vector<Value> exchanged{word.value, changed(word).value};
      const Term found = term(atomic_at(builder(), Atomic::compare_exchange, input, place, exchanged));
      builder().store(seen, found.value);
      builder().if_(equal(bits(found), bits(word)).value, [&] { builder().break_(again); });
    });
    return term(builder().load(seen));
  }

  Term next(Atomic what, const PackedElement& field, Term old, std::span<const Value> arguments) {
    const auto wrapped = [&](Value argument) { return field.value_of(field.bits_of(term(argument))); };
    const Term given = wrapped(arguments.back());
    if (what == Atomic::compare_exchange) return select(equal(old, wrapped(arguments.front())), given, old);
    const std::optional<Op> op = combining_op(what);
    return op ? binary(*op, old, given) : given;
  }
};

}  // namespace

Kernel expand_atomics(const Kernel& kernel, bool adds_floats) {
  return changes_inputs(kernel) ? AtomicExpander(kernel, adds_floats).run() : kernel;
}

}  // namespace polykern::gpu
