// A plugin that interprets legalised kernels as badly as legalising allows a driver to: its few float functions are
// off by an ulp or two of a float32, subnormal results are flushed, and whatever a GPU leaves undefined gives nonsense.
// The option `quirks` is as for a real backend. Floats get barriers at the lowest level, or with `comparisons` the
// next.
#include <algorithm>

#include "backends/common/backend.hpp"
#include "backends/gpu/lower/legalize.hpp"
#include "backends/gpu/quirks/quirks.hpp"
#include "ir/interpret.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern::backend {
namespace {

using ir::Op;
using ir::Term;

/// Moves a normal result by up to `most` places, unless it is a power of two: hardware gets those right.
Term blurred(Term exact, int most) {
  const Term bits = bits_of(exact);
  const Term drift = select(equal(bits & 1, 0), bits.like(most), -most);
  return select(is_positive_normal(abs(exact) * 2) & unequal(bits & 0xFFFF, 0), from_bits(bits + drift), exact);
}

/// An f64 with only a float32's digits, which is all that Vulkan promises.
Term coarse(Term exact) { return select(is_positive_normal(abs(exact)), from_bits(bits_of(exact) & -0x1p30), exact); }

Term flushed(Term x) { return select(abs(x) < 0x1p-126, x * 0, x); }

std::optional<Term> spoil_integer(Op op, const std::vector<Term>& x) {
  const auto unless = [&](Term undefined) { return select(undefined, 12345, binary(op, x[0], x[1])); };
  switch (op) {
    case Op::div: return unless(equal(x[1], 0) | ((x[1] < 0) & equal(x[1], -1)));
    case Op::rem: return unless((x[0] < 0) | (x[1] <= 0));
    case Op::shl:
    case Op::shr: return unless((x[1] < 0) | (x[1] >= (is_integer64(x[0].type()) ? 64 : 32)));
    default: return std::nullopt;
  }
}

std::optional<Term> spoil(const ir::Instruction& instruction, const std::vector<Term>& x) {
  const Op op = instruction.op;
  const ir::Type type = instruction.result.type;
  if (op == Op::convert && is_float(x[0].type()) && is_integer(type)) {
    const Term whole = x[0].to(type);
    return select(equal(whole.to(x[0].type()), x[0].apply(Op::trunc)), whole, 12345);
  }
  if (!is_float(type)) return is_integer(type) ? spoil_integer(op, x) : std::nullopt;
  const bool fused = x[0].fma == ir::Fma::fused;
  const bool single = type == ir::Type::f32;
  if (op == Op::div && single) return flushed(blurred(x[0] / x[1], 2));
  if (op == Op::div && fused) return coarse(x[0] / x[1]);
  if (single && (op == Op::add || op == Op::sub || op == Op::mul)) return flushed(binary(op, x[0], x[1]));
  if (single && op == Op::fma && fused) return flushed(multiply_add(x[0], x[1], x[2]));
  const auto if_positive = [&](Term result) { return select(x[0] <= 0, 12345, result); };
  if (op == Op::rsqrt) return if_positive(single ? blurred(x[0].apply(op), 1) : coarse(x[0].apply(op)));
  if (single && op == Op::log) return if_positive(blurred(x[0].apply(op), 2));
  if (single && op == Op::exp) return blurred(x[0].apply(op), 2);
  const bool missing = op == Op::rem || op == Op::min || op == Op::max || op == Op::round || op == Op::sign ||
                       op == Op::sqrt || instruction.is(ir::Trait::transcendental) || (op == Op::fma && !fused);
  if (missing) throw Error(POLYKERN_UNSUPPORTED, "no " + std::string(info(op).name));
  return std::nullopt;
}

struct Memory : Buffer {
  explicit Memory(std::size_t size) : bytes(size) {}
  void upload(const void* data) override {
    std::copy_n(static_cast<const std::byte*>(data), bytes.size(), bytes.data());
  }
  void download(void* data) override { std::ranges::copy(bytes, static_cast<std::byte*>(data)); }
  void* host_address() override { return bytes.data(); }

  std::vector<std::byte> bytes;
};

struct Interpreted : Program {
  Interpreted(ir::Kernel legal, std::size_t scalars) : kernel(std::move(legal)), given_scalars(scalars) {}

  polykern_ticket launch(const Launch& launch) override {
    ir::HostArguments arguments{.grid = launch.grid()};
    for (std::size_t index = 0; index < kernel.inputs.size(); ++index) {
      const std::int64_t* shape = launch.shape(index);
      arguments.inputs.push_back(
          {launch.input(index).host_address(), {shape, shape + kernel.inputs[index].shape.size()}});
    }
    for (std::size_t index = 0; index < kernel.scalars.size(); ++index)
      arguments.scalars.push_back(index < given_scalars ? launch.scalar(index) : 0);
    std::vector<void*> outputs(kernel.outputs.size());
    for (std::size_t index = 0; index < outputs.size(); ++index) outputs[index] = launch.output(index).host_address();
    try {
      interpret(kernel, arguments, outputs);
    } catch (const ir::CellFailure& failure) {
      throw error_for(failure.failure);
    }
    return {};
  }

  ir::Kernel kernel;
  std::size_t given_scalars;  ///< Those after them are opaque zeros.
};

struct SimulatedGpu : Device {
  explicit SimulatedGpu(const gpu::Quirks& assumed) : quirks(assumed) {}

  Properties capabilities() override { return {}; }
  std::unique_ptr<Buffer> allocate(ir::Element element, std::uint64_t count) override {
    return std::make_unique<Memory>(count * size_of(element));
  }
  std::unique_ptr<Program> compile(const ir::Kernel& kernel) override {
    const ir::Kernel legal = gpu::legalize_accesses(gpu::legalize_arithmetic(kernel, quirks.arithmetic()));
    const ir::Kernel guarded = work_around_quirks(legal, quirks).kernel;
    return std::make_unique<Interpreted>(expand(guarded, quirks.arithmetic().fma, spoil), kernel.scalars.size());
  }
  void wait(std::uint64_t) override {}

  gpu::Quirks quirks;
};

}  // namespace

std::vector<DeviceInfo> list_devices() { return {{.name = "simulated GPU"}}; }

std::unique_ptr<Device> open_device(std::uint32_t, const Properties& options) {
  Properties others = options;
  gpu::Quirks quirks = gpu::take_quirks(others);
  quirks.inexact_division = quirks.unordered_zeros = true;
  quirks.float_barriers = others.empty() ? gpu::FloatBarriers::constants : gpu::FloatBarriers::comparisons;
  return std::make_unique<SimulatedGpu>(quirks);
}

}  // namespace polykern::backend
