// Gives each reader of a cheap stage a copy of its own, which it can then inline. That is for a stage whose result is
// as large as all that it reads, so that storing it would save its readers nothing, and for one with a single cell,
// which they compute in less time than a launch takes.
//
//   t2[n, m] = k0(t0[n, m], t1[n])                   t2 = k0(t0, t1);  t5 = k0(t0, t1)
//   t3[n]    = k1(t2)                      =>        t3 = k1(t2)
//   t4[n, m] = k2(t2, t3)                            t4 = k2(t5, t3)
#include <algorithm>
#include <utility>

#include "ir/fusion/passes.hpp"

namespace polykern::ir {
namespace {

/// Instructions that take about as long as a store to the cache.
constexpr double kLongestCopied = 6;
/// A row's own numbers, or a reduction's reads beyond its end, count for nothing.
constexpr double kAboutAsMuch = 1.25;

void rename_input(Stage& stage, TensorId from, TensorId to) {
  if (std::ranges::count(stage.inputs, from) == 0) return;
  std::ranges::replace(stage.inputs, from, to);
  stage.origin.reset();
  for (Stage& part : stage.parts) rename_input(part, from, to);
}

class StageCopier {
 public:
  StageCopier(Program& program, KernelTable& kernels) : program_(program), kernels_(kernels), uses_(program) {}

  bool run() {
    std::vector<Stage> stages;
    for (const Stage& stage : program_.stages) {
      stages.push_back(stage);
      if (!is_worth_copying(stage)) continue;
      const TensorId made = stage.outputs.front();
      for (const std::size_t reader : std::span(uses_.consumers[made]).subspan(1)) {
        Stage& copy = stages.emplace_back(stage);
        copy.outputs = {program_.add_tensor(program_.tensors[made])};
        copy.origin.reset();
        copy.parts.clear();
        rename_input(program_.stages[reader], made, copy.outputs.front());
      }
    }
    return std::exchange(program_.stages, stages).size() < stages.size();
  }

 private:
  [[nodiscard]] bool is_cheap(const Stage& stage) const {
    const KernelFacts& facts = kernels_.facts(stage);
    if (facts.loops || facts.transcendental || facts.length > kLongestCopied) return false;
    // One copy's product might fuse with an addition where the other's is rounded, and then `t - min(t)` could be below
    // 0.
    bool multiplies = false;
    walk(stage.kernel->body,
         [&](const Instruction& step) { multiplies |= step.op == Op::mul && step.result.type == Type::f32; });
    if (multiplies) return false;
    if (most_cells(*stage.kernel) == 1) return true;
    const auto is_slow = [](const Instruction& step) {
      return step.op == Op::div || step.op == Op::rem || step.op == Op::sqrt;
    };
    const auto reads_once = [](const Footprint& footprint) { return footprint.reads <= 1; };
    double bytes = 0;
    for (const TensorId input : stage.inputs) bytes += program_.most_bytes(input);
    return std::ranges::none_of(stage.kernel->body, is_slow) && std::ranges::all_of(facts.footprints, reads_once) &&
           bytes <= kAboutAsMuch * program_.most_bytes(stage.outputs.front());
  }

  [[nodiscard]] bool reads_about_once(const Stage& reader, const Stage& maker) const {
    if (reader.kind != StageKind::cells) return false;
    double elements = 0;
    for (std::size_t input = 0; const Footprint& footprint : kernels_.facts(reader).footprints)
      elements = std::max(elements, reader.inputs[input++] == maker.outputs.front() ? footprint.elements : 0);
    const double cells = most_cells(*maker.kernel);
    return cells == 1 ? elements <= 1 : elements * most_cells(*reader.kernel) <= kAboutAsMuch * cells;
  }

  [[nodiscard]] bool is_worth_copying(const Stage& stage) const {
    if (stage.kind != StageKind::cells || stage.outputs.size() != 1 || uses_.is_output[stage.outputs.front()])
      return false;
    const std::vector<std::size_t>& readers = uses_.consumers[stage.outputs.front()];
    return readers.size() > 1 && !changes_.ever(stage.outputs.front()) && is_cheap(stage) &&
           std::ranges::all_of(readers,
                               [&](std::size_t place) { return reads_about_once(program_.stages[place], stage); });
  }

  Program& program_;
  KernelTable& kernels_;
  Uses uses_;
  Changes changes_{program_};
};

}  // namespace

std::optional<Program> copy_cheap_stages(Program program, KernelTable& kernels) {
  if (!StageCopier(program, kernels).run()) return std::nullopt;
  return program;
}

}  // namespace polykern::ir
