// A fragment has nowhere to write but its texel. So a kernel that may fail is drawn twice, and the first time the first
// channel holds the failure, or 0. It is one program both times, so that a driver cuts the same loops short.
//
//   fail mistake         =>      store $0, (max (load $0), 1.0)
//   emit 0.0, %1                 emit 0.0, (select checking, (load $0), %1)
#include "backends/gles2/texels/passes.hpp"

#include "backends/gles2/texels/emulate/shader_builder.hpp"
#include "ir/rewriter.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

class FailureReporter : public Rewriter {
 public:
  FailureReporter(const Kernel& kernel, Uniforms& uniforms)
      : Rewriter(kernel), shader_{&builder(), &uniforms}, failure_(builder().add_slot({Type::f32})) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::fail) {
      builder().store(failure_, greater(failure(), static_cast<double>(instruction.failure())).value);
    } else if (instruction.op == Op::emit && instruction.output() == 0 && instruction.component() == 0) {
      first_channel_ = shader_.term(mapped(instruction.operands[0]));
    } else {
      copy(instruction);
    }
  }

  void rewrite_region(const Region& region) override {
    Rewriter::rewrite_region(region);
    if (&region != &source().body) return;
    const Term checking = shader_.uniform({.source = Uniform::Source::checking}) > 0;
    const Term channel = select(checking, failure().to(first_channel_.type()), first_channel_);
    builder().emit(0, 0, (channel.type() == Type::f32 ? shader_.opaque_output(channel) : channel).value);
  }

 private:
  Term failure() { return shader_.term(builder().load(failure_)); }

  ShaderBuilder shader_;
  std::uint32_t failure_;
  Term first_channel_;
};

}  // namespace

Kernel report_failures(const Kernel& kernel, Uniforms& uniforms) { return FailureReporter(kernel, uniforms).run(); }

}  // namespace polykern::gles2::texels
