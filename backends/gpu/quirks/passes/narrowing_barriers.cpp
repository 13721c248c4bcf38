// SPIR-V cannot mark a conversion as exact, and Mesa 26 drops a rounding to f32 if the result is widened again, even
// by way of variables.
//
//   %1 = convert f32 %0      =>      %1 = bitcast (bit_xor (bitcast (convert f32 %0)), %zero)
#include "backends/gpu/quirks/passes/passes.hpp"

#include "backends/gpu/quirks/passes/opaque_zero.hpp"
#include "ir/features.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

class NarrowingBarriers : public OpaqueZero {
 public:
  using OpaqueZero::OpaqueZero;

 protected:
  void rewrite(const Instruction& cast) override {
    copy(cast);
    if (cast.op != Op::convert || cast.result.type != Type::f32 || cast.operands[0].type != Type::f64) return;
    const Term bits = bits_of(term(builder(), mapped(cast.result)));
    replace(cast.result, from_bits(bits.with(opaque_bits(bits.value))).value);
  }
};

}  // namespace

Kernel add_narrowing_barriers(const Kernel& kernel) {
  return features_of(kernel).f64 ? NarrowingBarriers(kernel).run() : kernel;
}

}  // namespace polykern::gpu
