// SwiftShader searches a loop's blocks breadth first, and marks a block only as it leaves the queue. So where the two
// ways through a branch are about equally long, all that follows is queued twice, and 30 branches take hours. The block
// after a branch is done with in time if one way leads straight to it, and the other through at least two blocks.
//
//   if %0 { A } else { B }      =>      if %0 { if (eq %zero, 1) break; A }
//                                       if (bit_not %0) { if (eq %zero, 2) break; B }
//
// An access that may not be valid becomes a branch in the shader, so it is made one here.
#include "backends/gpu/quirks/passes/passes.hpp"

#include <map>
#include <optional>
#include <utility>

#include "backends/gpu/quirks/passes/opaque_zero.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// Each level of loops searches those within it again, so the 2^8 paths of these must stay cheap.
constexpr std::size_t kFewBranches = 8;

class BranchLengthener : public OpaqueZero {
 public:
  explicit BranchLengthener(const Kernel& kernel) : OpaqueZero(kernel), definitions_(definitions(kernel)) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.is(Trait::loop)) return rewrite_loop(instruction);
    if (instruction.op == Op::part && parts_.contains(instruction.operands[0].id))
      return replace(instruction.result, builder().load(parts_[instruction.operands[0].id] + instruction.component()));
    if (!loop_ || !branches(instruction)) return copy(instruction);
    if (instruction.op != Op::if_) return rewrite_access(instruction);
    const Term condition = term(builder(), mapped(instruction.operands[0]));
    only_if(condition, [&] { rewrite_region(instruction.regions[0]); });
    if (!instruction.regions[1].empty()) only_if(!condition, [&] { rewrite_region(instruction.regions[1]); });
  }

 private:
  [[nodiscard]] bool branches(const Instruction& instruction) const {
    if (instruction.op == Op::if_)
      return falls_through(instruction.regions[0]) && falls_through(instruction.regions[1]);
    if (!instruction.is(Trait::flat) || !instruction.names(Names::input)) return false;
    return definitions_[instruction.operands[1].id]->op != Op::constant;
  }

  void rewrite_loop(const Instruction& loop) {
    std::size_t count = 0;
    walk(loop.regions[0], [&](const Instruction& inner) { count += branches(inner) ? 1U : 0U; });
    const std::optional<Label> outer = loop_;
    if (outer || count > kFewBranches) loop_ = loop.label();
    copy(loop);
    loop_ = outer;
  }

  void only_if(Term condition, const std::function<void()>& body) {
    builder().if_(condition.value, [&] {
      builder().if_(never(), [&] { builder().break_(mapped_label(*loop_)); });
      body();
    });
  }

  void rewrite_access(const Instruction& access) {
    const Type type = access.result.type;
    const bool wide = access.op == Op::fetch_wide;
    const auto first = static_cast<std::uint32_t>(builder().outline().slots.size());
    const std::uint32_t results = wide ? access.width() : static_cast<std::uint32_t>(type != Type::none);
    for (std::uint32_t index = 0; index < results; ++index)
      builder().store(builder().add_slot({.type = type}), builder().constant(type, 0));

    Instruction twin = remapped(access);
    const Value valid = std::exchange(twin.operands[1], builder().boolean(true));
    only_if(term(builder(), valid), [&] {
      const Value result = builder().append(twin);
      for (std::uint32_t index = 0; index < results; ++index)
        builder().store(first + index, wide ? builder().part(result, index) : result);
    });
    if (wide) {
      parts_[access.result.id] = first;
    } else if (access.result) {
      replace(access.result, builder().load(first));
    }
  }

  std::vector<const Instruction*> definitions_;
  std::optional<Label> loop_;                     ///< The innermost one, within a loop that has many branches.
  std::map<std::uint32_t, std::uint32_t> parts_;  ///< The first of the variables that hold each wide read.
};

}  // namespace

Kernel lengthen_branches(const Kernel& kernel) { return BranchLengthener(kernel).run(); }

}  // namespace polykern::gpu
