#include "core/ops/common/work_group.hpp"

#include <utility>

#include "ir/transform/flatten_accesses.hpp"

namespace polykern::core::ops {

WorkGroup::WorkGroup(KernelWriter& writer, std::int32_t invocations, std::int32_t tile,
                     const std::vector<Element>& outputs)
    : writer_(writer), invocations_(invocations) {
  ir::Kernel& outline = writer.builder().outline();
  outline.group = {static_cast<std::uint32_t>(invocations), {static_cast<std::uint32_t>(tile), 1, 1}};
  for (const Element element : outputs) outline.outputs.push_back({element});
  tile_ = writer.term(writer.builder().group(0)).to(Type::i32);
  row_ = writer.term(writer.builder().group(1)).to(Type::i32);
  invocation_ = invocations > 1 ? writer.term(writer.builder().invocation()).to(Type::i32) : writer.whole(0);
}

SlotArray WorkGroup::shared(Type type, std::int32_t length) const {
  return {writer_.builder(), {.type = type, .length = static_cast<std::uint32_t>(length), .shared = true}};
}

void WorkGroup::barrier() const { writer_.builder().barrier(); }

WorkGroup::Sums WorkGroup::add_up(Term value) {
  if (invocations_ == 1) return {value.like(0), value};
  while (sums_.size() < 2) sums_.push_back(shared(value.type(), invocations_));
  // Each iteration makes a sum reach four times as far back. What lies before the first invocation reads as 0.
  for (std::int32_t reach = 1;; reach *= 4) {
    std::swap(sums_[0], sums_[1]);
    sums_[0].set(invocation_, value);
    barrier();
    if (reach >= invocations_) break;
    for (std::int32_t back = reach; back < 4 * reach && back < invocations_; back += reach) {
      value = sums_[0].get(invocation_ - back) + value;
    }
  }
  const Sums sums{sums_[0].get(invocation_ - 1), sums_[0].get(writer_.whole(invocations_ - 1))};
  barrier();
  return sums;
}

void WorkGroup::join(const Terms& own, const std::function<Terms(const Terms&, const Terms&)>& both,
                     const std::function<void(const Terms&)>& use) const {
  std::vector<SlotArray> parts;
  for (const Term term : own) parts.push_back(shared(term.type(), invocations_));
  const auto keep = [&](const Terms& terms) {
    for (std::size_t index = 0; index < parts.size(); ++index) parts[index].set(invocation_, terms[index]);
  };
  const auto kept = [&](Term invocation) {
    Terms terms;
    for (const SlotArray& part : parts) terms.push_back(part.get(invocation));
    return terms;
  };
  keep(own);
  for (std::int32_t half = invocations_ / 2; half > 0; half /= 2) {
    barrier();
    writer_.if_(invocation_ < half, [&] {
      const Terms mine = kept(invocation_);
      keep(both(mine, kept(invocation_ + half)));
    });
  }
  writer_.if_(equal(invocation_, 0), [&] { use(kept(invocation_)); });
}

void WorkGroup::put(std::uint32_t output, Term column, Term value) const {
  ir::Builder& builder = writer_.builder();
  const ir::Value offset = output_offset(builder, output, {column.value, row_.value, builder.i32(0)}, 0);
  builder.put(output, offset, value.value);
}

}  // namespace polykern::core::ops
