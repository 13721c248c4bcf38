// A GPU has atomics on 32-bit integers, and perhaps adds f32. An input that needs any other is seen as u32 words, and
// its atomics try until no other cell has come in between. Afterwards an f32 input has only loads, stores and adds.
// An f64 input keeps its type, and has only loads, stores and exchanges. A narrow one that stays has loads and stores.
//
//                                         store $0, (atomic_at load in0, %i, %valid)
//   %old = atomic_at max in0, %i, %v  =>  loop: %w = load $0;  %new = bitcast (max (bitcast %w), %v)
//                                           store $0, (atomic_at compare_exchange in0, %i, %valid, %w, %new)
//                                           if (eq (load $0), %w) break
#pragma once

#include <functional>
#include <vector>

#include "ir/term.hpp"

namespace polykern::gpu {

/// What a device can do besides.
struct AtomicSupport {
  bool adds_floats = false;
  bool stores_narrow = false;  ///< An element of 8 or 16 bits, without the rest of its word.
};

/// For a finished launch, on a device where no buffer passes 4 GiB. What it builds needs no legalising.
ir::Kernel expand_atomics(const ir::Kernel& kernel, AtomicSupport support);

/// Builds an atomic on one element, and gives its result.
using AtomicOn = std::function<ir::Value(ir::Atomic, const std::vector<ir::Value>& arguments)>;

/// Replaces an element by what `changed` makes of it, with a loop of exchanges. It gives the element as it was.
ir::Term change_by_exchanges(ir::Builder& builder, const AtomicOn& element,
                             const std::function<ir::Term(ir::Term)>& changed);

/// A float as a signed integer on which `op`, a `min` or a `max`, makes the same choice: -0 is below 0, and a NaN wins.
ir::Term ordered_key(ir::Term real, ir::Op op);
ir::Term from_ordered_key(ir::Term key);

}  // namespace polykern::gpu
