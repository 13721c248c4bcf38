#include "backends/gpu/quirks/detect_cut_loops.hpp"

#include "ir/rewriter.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

class Witness : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  void rewrite_region(const Region& region) override {
    Rewriter::rewrite_region(region);
    if (&region == &source().body) add_witness(builder());
  }

 private:
  static void add_witness(Builder& builder) {
    std::vector<Scalar>& scalars = builder.outline().scalars;
    scalars.push_back({Type::i32, {0, INT32_MAX}});
    const Value wanted = builder.scalar(static_cast<std::uint32_t>(scalars.size() - 1));
    const std::uint32_t iterations = builder.add_slot({.type = Type::i32});
    builder.loop([&](Label loop) {
      const Value made = builder.apply(Op::add, {builder.load(iterations), builder.i32(1)});
      builder.store(iterations, made);
      builder.if_(builder.apply(Op::le, {wanted, made}), [&] { builder.break_(loop); });
    });
    // The driver's optimiser knows the exit test to have passed, so the check must ask something else.
    builder.if_(builder.apply(Op::ne, {builder.load(iterations), wanted}),
                [&] { builder.fail(Failure::loop_cut_short); });
  }
};

}  // namespace

Kernel detect_cut_loops(const Kernel& kernel) { return Witness(kernel).run(); }

}  // namespace polykern::gpu
