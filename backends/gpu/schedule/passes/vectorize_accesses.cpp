// Vectorises accesses: those to neighbouring elements become one wide access, where they are provably aligned. It also
// drops repeated reads.
//
//   %1 = fetch in0, (mul %0, 2), true                   %3 = fetch_wide 2 in0, (mul %0, 2), true
//   %2 = fetch in0, (add (mul %0, 2), 1), true    =>    %1 = part %3.0;  %2 = part %3.1
#include "backends/gpu/schedule/passes/passes.hpp"

#include <array>
#include <deque>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "ir/analysis/affine.hpp"
#include "ir/analysis/changes.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// Accesses that become one. A read is made where its first member was, and a write where its last was.
struct Pack {
  std::uint32_t width = 1;
  std::size_t members_left = 0;
  Value read{};
  std::array<Value, 4> written{};
};

struct Membership {
  Pack* pack = nullptr;
  std::uint32_t part = 0;
};

bool is_read(Op op) { return op == Op::fetch || op == Op::load; }

Op wide_write_for(Op op) {
  if (op == Op::atomic_at) return Op::overwrite_wide;
  return op == Op::put ? Op::put_wide : Op::store_wide;
}

std::uint32_t accessed_by(const Instruction& access) {
  if (access.names(Names::input)) return access.input();
  return access.op == Op::put ? access.output() : access.slot();
}

class AccessVectorizer : public Rewriter {
 public:
  AccessVectorizer(const Kernel& kernel, bool buffers_too)
      : Rewriter(kernel), forms_(kernel), buffers_too_(buffers_too) {
    for (const ChangedInput& change : changes_of(kernel)) {
      if (!change.plain) contended_.insert(change.input);
    }
    survey(kernel.body);
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    const auto found = memberships_.find(&instruction);
    if (found == memberships_.end()) return copy(instruction);
    const auto [pack, part] = found->second;
    Instruction wide = remapped(instruction);
    wide.operands[0] = builder().apply(Op::sub, {wide.operands[0], builder().constant(Type::i32, part)});
    if (is_read(instruction.op)) return replace(instruction.result, read(std::move(wide), *pack, part));

    pack->written.at(part) = wide.operands.back();
    if (--pack->members_left > 0) return;
    wide.operands.pop_back();
    wide.operands.insert(wide.operands.end(), pack->written.begin(), pack->written.begin() + pack->width);
    builder().append({.op = wide_write_for(wide.op), .operands = std::move(wide.operands), .target = wide.target});
  }

 private:
  /// The operation, what it accesses, the id of its condition, and the offset but for its constant.
  using Family = std::tuple<Op, std::uint32_t, std::uint32_t, std::map<std::uint32_t, std::int64_t>>;
  using ByConstant = std::map<std::int64_t, std::vector<const Instruction*>>;
  using Open = std::map<Family, ByConstant>;

  Value read(Instruction access, Pack& pack, std::uint32_t part) {
    if (!pack.read)
      pack.read =
          pack.width > 1 ? builder().wide_read(std::move(access), pack.width) : builder().append(std::move(access));
    return pack.width > 1 ? builder().part(pack.read, part) : pack.read;
  }

  void survey(const Region& region) {
    Open open;
    for (const Instruction& instruction : region) {
      const Op op = instruction.op;
      if (op == Op::fetch || op == Op::put || op == Op::atomic_at ||
          ((op == Op::load || op == Op::store) && source().slots[instruction.slot()].shared)) {
        note(instruction, open);
      } else if (op == Op::barrier || !instruction.regions.empty()) {
        // After a jump, a fetch that was to follow might not have been in range.
        bool jumps = false;
        for (const Region& nested : instruction.regions) {
          survey(nested);
          walk(nested, [&](const Instruction& inner) { jumps = jumps || inner.is(Trait::jump); });
        }
        close(open, [&](const Family& family) { return jumps || std::get<Op>(family) != Op::fetch; });
      }
    }
    close(open, [](const Family&) { return true; });
  }

  void note(const Instruction& access, Open& open) {
    const Affine& offset = forms_.of(access.operands[0]);
    const Family family{access.op, accessed_by(access), access.names(Names::input) ? access.operands[1].id : 0,
                        offset.terms};
    if (access.names(Names::slot)) {
      close(open, [&](const Family& other) {
        const Op op = std::get<Op>(other);
        const bool in_slot = info(op).names == Names::slot && std::get<1>(other) == access.slot();
        return in_slot && other != family && (op == Op::store || access.op == Op::store);
      });
    }
    if (access.op == Op::atomic_at) {
      // A write may not move past another access that could name its element.
      const bool joins = access.atomic() == Atomic::store && !contended_.contains(access.input());
      close(open, [&](const Family& other) {
        return std::get<Op>(other) == Op::atomic_at && std::get<1>(other) == access.input() &&
               (other != family || !joins);
      });
      if (!joins) return;
    }
    open[family][offset.constant].push_back(&access);
  }

  template <typename Which>
  void close(Open& open, Which which) {
    for (auto& [family, accesses] : open) {
      if (!which(family)) continue;
      const Instruction& any = *accesses.begin()->second.front();
      const std::int64_t alignment = forms_.alignment({.terms = std::get<3>(family)});
      for (const std::uint32_t width : {4U, 2U, 1U}) {
        if (alignment % width == 0 && allows(any, width)) make_packs(accesses, width);
      }
    }
    std::erase_if(open, [&](const auto& entry) { return which(entry.first); });
  }

  [[nodiscard]] bool allows(const Instruction& access, std::uint32_t width) const {
    if (width == 1) return is_read(access.op);
    if (access.names(Names::slot)) {
      const Type type = source().slots[access.slot()].type;
      return width == 4 && (type == Type::f32 || type == Type::i32 || type == Type::u32);
    }
    const std::size_t size = size_of(access.names(Names::input) ? source().inputs[access.input()].element
                                                                : source().outputs[access.output()].element);
    return size < 4 ? size * width == 4 : buffers_too_ && size * width <= 16;
  }

  /// Takes out the accesses that it packs.
  void make_packs(ByConstant& accesses, std::uint32_t width) {
    for (auto first = accesses.begin(); first != accesses.end();) {
      const std::int64_t start = first->first & -std::int64_t{width};
      const auto end = accesses.lower_bound(start + width);
      const auto parts = static_cast<std::uint32_t>(std::distance(first, end));
      if (parts < width && (parts == 1 || !comes_in_wholes(*first->second.front(), width))) {
        first = end;
        continue;
      }
      Pack& pack = packs_.emplace_back(Pack{.width = width});
      for (; first != end; first = accesses.erase(first)) {
        for (const Instruction* access : first->second)
          memberships_[access] = {&pack, static_cast<std::uint32_t>(first->first - start)};
        pack.members_left += first->second.size();
      }
    }
  }

  /// Whether the rest of a pack exists wherever one of its elements does, so that it may be read in vain.
  [[nodiscard]] bool comes_in_wholes(const Instruction& access, std::uint32_t width) const {
    if (access.op != Op::fetch) return false;
    std::uint64_t count = 1;
    for (const Bounds axis : source().inputs[access.input()].shape)
      count *= axis.fixed() ? static_cast<std::uint64_t>(axis.low) : 1;
    return count % width == 0;
  }

  AffineForms forms_;
  bool buffers_too_;
  std::set<std::uint32_t> contended_;  ///< The inputs that a device may have to see as integers.
  std::deque<Pack> packs_;
  std::unordered_map<const Instruction*, Membership> memberships_;
};

}  // namespace

Kernel vectorize_accesses(const Kernel& kernel, bool buffers_too) {
  return remove_dead(AccessVectorizer(kernel, buffers_too).run());
}

}  // namespace polykern::gpu
