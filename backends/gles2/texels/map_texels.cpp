// A fragment fills one texel, wherever that falls among the cells. This gives the kernel of a texel: its grid is the
// texture, and each output's components are the elements of one texel.
//
//   emit 0.0, %a             %texel = add (mul (cell y), width), (cell x)
//   emit 0.1, %b      =>     ...the body, for the cell (div %texel, 2)...
//                            emit 0.0, (select (lt (rem %texel, 2), 1), %a, %b)
//
// A texel that holds parts of several cells loops over them. Texels past the end compute the last cell again.
#include "backends/gles2/texels/passes.hpp"

#include <algorithm>

#include "backends/gles2/texels/emulate/shader_builder.hpp"
#include "ir/rewriter.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

class TexelMapper : public Rewriter {
 public:
  TexelMapper(const Kernel& kernel, const Draw& draw, Uniforms& uniforms)
      : Rewriter(kernel),
        draw_(draw),
        shader_{&builder(), &uniforms},
        components_(kernel.outputs[draw.outputs[0]].components()),
        lanes_(elements_per_texel(draw.target.format, kernel.outputs[draw.outputs[0]].element)),
        emitted_(kernel.outputs.size()) {
    Kernel& outline = builder().outline();
    outline.grid = {draw.target.width, draw.target.height, Bounds::exactly(1)};
    outline.outputs.clear();
    for (const std::uint32_t output : draw.outputs) {
      outline.outputs.push_back({kernel.outputs[output].element, {lanes_}});
      emitted_[output].assign(components_, term(builder().constant(value_type(kernel.outputs[output].element), 0)));
    }
  }

 protected:
  void rewrite_region(const Region& region) override {
    if (&region != &source().body) return Rewriter::rewrite_region(region);
    const Term texel = term(builder().cell(1)) * term(builder().grid(0)) + term(builder().cell(0));
    components_ % lanes_ == 0 ? fill_from_one_cell(texel) : fill_from_several_cells(texel);
  }

  void rewrite(const Instruction& instruction) override {
    switch (instruction.op) {
      case Op::cell: return replace(instruction.result, cell_.at(instruction.axis()).value);
      case Op::grid: return replace(instruction.result, grid(instruction.axis()).value);
      case Op::emit:
        if (std::vector<Term>& values = emitted_[instruction.output()]; !values.empty()) {
          values[instruction.component()] = term(mapped(instruction.operands[0]));
        }
        return;
      default: copy(instruction);
    }
  }

 private:
  [[nodiscard]] Term term(Value value) const { return shader_.term(value); }

  [[nodiscard]] Term grid(std::uint32_t axis) const {
    return shader_.uniform({.source = Uniform::Source::grid, .axis = axis}, {Type::i32, source().grid.at(axis)});
  }

  [[nodiscard]] Term cell_count() const {
    const std::int64_t most = draw_.target.large ? INT32_MAX : kExactLimit;
    Bounds count = Bounds::exactly(1);
    for (const Bounds axis : source().grid) {
      count = {std::min(count.low * axis.low, most), std::min(count.high * axis.high, most)};
    }
    return shader_.uniform({.source = Uniform::Source::cells}, {Type::i32, count});
  }

  void compute(Term cell) {
    Term rest = lesser(cell, cell_count() - 1);
    for (std::uint32_t axis = 0; axis < 3; ++axis) {
      const auto later = std::span(source().grid).subspan(axis + 1);
      const bool outermost = std::ranges::all_of(later, [](Bounds size) { return size.high == 1; });
      // The clamp changes nothing, but gives the range analysis the axis's bounds.
      cell_.at(axis) = outermost ? lesser(rest, grid(axis) - 1) : rest % grid(axis);
      rest = outermost ? rest.like(0) : rest / grid(axis);
    }
    Rewriter::rewrite_region(source().body);
  }

  void fill_from_one_cell(Term texel) {
    const std::uint32_t texels_per_cell = components_ / lanes_;
    compute(texel / texels_per_cell);
    for (std::uint32_t output = 0; output < draw_.outputs.size(); ++output) {
      for (std::uint32_t lane = 0; lane < lanes_; ++lane) {
        std::vector<Term> choices(texels_per_cell);
        for (std::uint32_t part = 0; part < texels_per_cell; ++part) {
          choices[part] = emitted_[draw_.outputs[output]][part * lanes_ + lane];
        }
        builder().emit(output, lane, choose(texel % texels_per_cell, choices).value);
      }
    }
  }

  void fill_from_several_cells(Term texel) {
    const bool aligned = lanes_ % components_ == 0;
    const std::uint32_t cells = aligned ? lanes_ / components_ : 2;
    const Term first_cell = aligned ? texel * cells : texel * lanes_ / components_;
    const Term first_component = aligned ? texel.like(0) : texel * lanes_ % components_;

    std::vector<std::uint32_t> slots(draw_.outputs.size() * lanes_);
    for (std::size_t index = 0; index < slots.size(); ++index) {
      slots[index] = builder().add_slot({value_type(builder().outline().outputs[index / lanes_].element)});
    }
    builder().for_(builder().i32(0), builder().constant(Type::i32, cells), 1, [&](Value iteration, Label) {
      clear_variables();
      compute(first_cell + term(iteration));
      // A lane that belongs to a later cell is overwritten in that cell's iteration.
      for (std::size_t index = 0; index < slots.size(); ++index) {
        const Term component = first_component + static_cast<double>(index % lanes_) - term(iteration) * components_;
        const Term value = choose(component, emitted_[draw_.outputs[index / lanes_]]);
        builder().store(slots[index], select(component < 0, term(builder().load(slots[index])), value).value);
      }
    });
    for (std::uint32_t index = 0; index < slots.size(); ++index) {
      builder().emit(index / lanes_, index % lanes_, builder().load(slots[index]));
    }
  }

  void clear_variables() {
    for (std::uint32_t index = 0; index < source().slots.size(); ++index) {
      const Slot& slot = source().slots[index];
      if (slot.length == 0) builder().store(index, builder().constant(slot.type, 0));
    }
  }

  const Draw& draw_;
  ShaderBuilder shader_;
  std::uint32_t components_;
  std::uint32_t lanes_;
  std::array<Term, 3> cell_{};
  std::vector<std::vector<Term>> emitted_;  ///< Empty for an output of another draw.
};

}  // namespace

Kernel map_texels(const Kernel& kernel, const Draw& draw, Uniforms& uniforms) {
  return TexelMapper(kernel, draw, uniforms).run();
}

}  // namespace polykern::gles2::texels
