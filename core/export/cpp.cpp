#include "core/export/cpp.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "ir/atomics.hpp"
#include "ir/emit/emitter.hpp"
#include "ir/transform/flatten_accesses.hpp"

namespace polykern::core {
namespace {

using ir::Instruction;
using ir::Op;
using ir::OperandTexts;

constexpr std::string_view kIntroduction =
    R"(// A kernel, exported by polykern as C++17. Tensors are row-major, and an output is [z][y][x][component].
// The inputs are the tensor arguments and then the tensor constants; the scalars are the other arguments,
// then any live values, then any two words of a random key. It returns false if a cell failed, as by a loop that passed its limit.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")  // Or else a difference of equal products is not 0.
#endif
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <vector>

namespace polykern_op {
struct DefaultFloatMode {
  std::fenv_t callers;
  DefaultFloatMode() { std::fegetenv(&callers); std::fesetenv(FE_DFL_ENV); }
  ~DefaultFloatMode() { std::fesetenv(&callers); }
};
)";

struct CppHelper {
  std::optional<Op> op;  ///< The operation that it computes, and is named after.
  std::string_view definition;
};

/// The operations that C++ has in another form, or leaves undefined. Each helper may use those before it.
// clang-format off
constexpr auto kHelpers = std::to_array<CppHelper>({
    {{}, "template <typename T> constexpr bool real = std::is_floating_point_v<T>;"},
    {{}, "template <typename T> constexpr int last_bit = 8 * sizeof(T) - 1;"},
    {{}, "template <typename T> auto wide(T a) { if constexpr (real<T>) return a; else return std::uint64_t(a); }"},
    {Op::add, "template <typename T> T add(T a, T b) { return T(wide(a) + wide(b)); }"},
    {Op::sub, "template <typename T> T sub(T a, T b) { return T(wide(a) - wide(b)); }"},
    {Op::mul, "template <typename T> T mul(T a, T b) { return T(wide(a) * wide(b)); }"},
    {Op::neg, "template <typename T> T neg(T a) { return T(-wide(a)); }"},
    {{}, "template <typename T> bool is_minus_one(T a) { return std::is_signed_v<T> && a == T(-1); }"},
    {Op::div, "template <typename T> T div(T a, T b) { return real<T> ? a / b : b == 0 ? 0 : is_minus_one(b) ? neg(a) : a / b; }"},
    {Op::rem, R"(template <typename T> T rem(T a, T b) {
  if constexpr (real<T>) return std::fmod(a, b); else return b == 0 || is_minus_one(b) ? 0 : a % b;
})"},
    {Op::abs, "template <typename T> T abs(T a) { return std::signbit(a) ? neg(a) : a; }"},
    {Op::min, "template <typename T> T min(T a, T b) { return a != a || a < b || (a == b && std::signbit(a)) ? a : b; }"},
    {Op::max, "template <typename T> T max(T a, T b) { return a != a || a > b || (a == b && !std::signbit(a)) ? a : b; }"},
    {Op::bit_not, "template <typename T> T bit_not(T a) { if constexpr (std::is_same_v<T, bool>) return !a; else return ~a; }"},
    {Op::shl, "template <typename T> T shl(T a, T b) { return T(wide(a) << (b & last_bit<T>)); }"},
    {Op::shr, "template <typename T> T shr(T a, T b) { return a >> (b & last_bit<T>); }"},
    {Op::clz, "template <typename T> T clz(T a) { T n = last_bit<T> + 1; for (auto bits = std::make_unsigned_t<T>(a); bits != 0; bits >>= 1) --n; return n; }"},
    {Op::convert, R"(template <typename T, typename F> T convert(F a) {
  using Limits = std::numeric_limits<T>;
  if constexpr (real<T> || !real<F>) return T(a);
  else return a != a ? 0 : a <= F(Limits::min()) ? Limits::min() : a >= F(Limits::max()) ? Limits::max() : T(a);
})"},
    {Op::wrap, "template <typename T> T wrap(double a) { return std::isfinite(a) ? T(std::int64_t(std::fmod(a, 4294967296.0))) : 0; }"},
    {Op::bitcast, "template <typename T, typename F> T bitcast(F a) { T b; std::memcpy(&b, &a, sizeof b); return b; }"},
    {{}, "template <typename T> bool same_bits(T a, T b) { return std::memcmp(&a, &b, sizeof a) == 0; }"},
    {Op::round, "inline double round(double a) { return std::copysign(std::floor(a) + (a - std::floor(a) >= 0.5), a); }"},
    {Op::fround, "inline double fround(double a) { return float(a); }"},
    {Op::sign, "inline double sign(double a) { return a == 0 || a != a ? a : std::copysign(1.0, a); }"},
    {Op::rsqrt, "inline double rsqrt(double a) { return 1 / std::sqrt(a); }"},
    {Op::cbrt, "inline double cbrt(double a) { const double n = std::round(std::cbrt(a)); return n * n * n == a ? n : std::cbrt(a); }"},
    {Op::pow, "inline double pow(double a, double b) { return b != b || (std::fabs(a) == 1 && std::isinf(b)) ? b - b : std::pow(a, b); }"},
});
// clang-format on

/// An operation without a helper or an operator is the function of <cmath> by its name, called on doubles.
std::string computed(Op op, const OperandTexts& operands, ir::Type result) {
  const ir::OpInfo& row = info(op);
  if (std::ranges::find(kHelpers, op, &CppHelper::op) != kHelpers.end()) {
    const std::string argument = row.typing == ir::Typing::cast ? fmt::format("<{}>", cpp_name_of(result)) : "";
    return fmt::format("op::{}{}({})", row.name, argument, fmt::join(operands, ", "));
  }
  const std::string_view pattern = op == Op::fma ? "std::fma({0}, {1}, {2})" : operator_pattern(op, false);
  if (!pattern.empty()) return spell(op, pattern, operands);
  return fmt::format("std::{}(double({}))", row.name, fmt::join(operands, "), double("));
}

class CppEmitter : public ir::Emitter {
 public:
  using Emitter::Emitter;

  std::string run() && {
    line("namespace op = polykern_op;");
    line("const op::DefaultFloatMode float_mode;");
    line("bool succeeded = true;");
    for (std::size_t index = 0; const ir::Slot& slot : kernel().slots) {
      if (slot.length > 0) line("std::vector<{}> s{}{{{}}};", cpp_name_of(slot.type), index, table_of(slot));
      ++index;
    }
    for (const std::size_t axis : {2U, 1U, 0U}) {
      line("for (std::int32_t {0} = 0; {0} < {1}; ++{0})", "xyz"[axis], grid(axis));
    }
    open("");
    for (std::size_t index = 0; const ir::Slot& slot : kernel().slots) {
      if (slot.length == 0) line("{} s{} = 0;", cpp_name_of(slot.type), index);
      if (slot.length > 0 && slot.table.empty()) line("s{}.assign({}, 0);", index, slot.length);
      ++index;
    }
    write_region(kernel().body);
    close();
    line("return succeeded;");

    std::string prelude(kIntroduction);
    for (const CppHelper& helper : kHelpers) prelude.append(helper.definition).append("\n");
    return fmt::format("{}}}  // namespace polykern_op\n\nbool polykern_kernel(\n    {}) {{\n{}}}\n", prelude,
                       fmt::join(parameters(), ",\n    "), take_text());
  }

 protected:
  [[nodiscard]] std::string literal(ir::Constant constant) const override {
    const std::string_view type = cpp_name_of(constant.type);
    if (!is_float(constant.type)) return fmt::format("{}({}ull)", type, constant.bits);
    const double value = constant.real();
    if (std::isfinite(value)) return fmt::format("{}({:a})", type, value);
    if (std::isnan(value)) return fmt::format("{}(NAN)", type);
    return fmt::format("{}({}INFINITY)", type, value < 0 ? "-" : "");
  }

  [[nodiscard]] std::string declared(ir::Type type) const override {
    return std::string("const ").append(cpp_name_of(type));
  }

  std::string expression(const Instruction& instruction, const OperandTexts& operands) override {
    switch (instruction.op) {
      case Op::cell: return {"xyz"[instruction.axis()]};
      case Op::grid: return grid(instruction.axis());
      case Op::length: return fmt::format("in{}_size{}", instruction.input(), instruction.axis());
      case Op::scalar: return fmt::format("scalar{}", instruction.scalar());
      case Op::fetch: return fmt::format("{} ? in{}[{}] : 0", operands[1], instruction.input(), operands[0]);
      default: return computed(instruction.op, operands, instruction.result.type);
    }
  }

  void write(const Instruction& instruction, const OperandTexts& operands) override {
    switch (instruction.op) {
      case Op::put: return line("out{}[{}] = {};", instruction.output(), operands[0], operands[1]);
      case Op::atomic_at: return write_atomic(instruction, operands);
      case Op::fail: return line("succeeded = false;");
      case Op::for_: return write_counted_loop(instruction, operands[0], operands[1]);
      default: return Emitter::write(instruction, operands);
    }
  }

 private:
  [[nodiscard]] std::string grid(std::size_t axis) const {
    const ir::Bounds cells = kernel().grid.at(axis);
    return cells.fixed() ? std::to_string(cells.low) : fmt::format("cells_{}", "xyz"[axis]);
  }

  [[nodiscard]] std::vector<std::string> parameters() const {
    const std::vector<std::uint32_t> changed = changed_inputs(kernel());
    std::vector<std::string> list;
    for (std::size_t index = 0; index < kernel().inputs.size(); ++index) {
      const ir::Input& input = kernel().inputs[index];
      std::vector<std::string> sizes;
      const std::size_t place = list.size();
      for (const ir::Bounds size : input.shape) {
        sizes.push_back(size.fixed() ? std::to_string(size.low) : fmt::format("in{}_size{}", index, sizes.size()));
        if (!size.fixed()) list.push_back(fmt::format("std::int32_t {}", sizes.back()));
      }
      list.insert(list.begin() + static_cast<std::ptrdiff_t>(place),
                  fmt::format("{}{}* in{} /* [{}] */", std::ranges::count(changed, index) > 0 ? "" : "const ",
                              cpp_name_of(input.element), index, fmt::join(sizes, "][")));
    }
    for (std::size_t index = 0; const ir::Scalar& scalar : kernel().scalars) {
      list.push_back(fmt::format("{} scalar{}", cpp_name_of(scalar.type), index++));
    }
    for (std::size_t axis = 0; axis < kernel().grid.size(); ++axis) {
      if (!kernel().grid.at(axis).fixed()) list.push_back(fmt::format("std::int32_t {}", grid(axis)));
    }
    for (std::size_t index = 0; const ir::Output& output : kernel().outputs) {
      list.push_back(fmt::format("{}* out{} /* [{}][{}][{}][{}] */", cpp_name_of(output.element), index++, grid(2),
                                 grid(1), grid(0), output.components()));
    }
    return list;
  }

  /// The cells run one after another, so an atomic is a plain read and write.
  void write_atomic(const Instruction& atomic, const OperandTexts& operands) {
    const std::string_view stored = cpp_name_of(kernel().inputs[atomic.input()].element);
    const std::string place = fmt::format("in{}[{}]", atomic.input(), operands[0]);
    const ir::Value old = atomic.result;
    if (old) line("[[maybe_unused]] {} {} = {} ? {} : 0;", declared(old.type), name(old), operands[1], place);
    if (atomic.atomic() == ir::Atomic::load) return;
    std::string condition = operands[1];
    std::string next = fmt::format("{}({})", stored, operands.back());
    if (atomic.atomic() == ir::Atomic::compare_exchange) {
      condition += fmt::format(" && op::same_bits({}, {}({}))", place, stored, operands[2]);
    } else if (const std::optional<Op> op = combining_op(atomic.atomic())) {
      next = fmt::format("{}({})", stored, computed(*op, {place, next}, old.type));
    }
    line("if ({}) {} = {};", condition, place, next);
  }

  /// In 64 bits, the last step cannot overflow.
  void write_counted_loop(const Instruction& loop, const std::string& begin, const std::string& end) {
    open(fmt::format("for (std::int64_t n = {}; n {} {}; n += {})", begin, loop.step() > 0 ? '<' : '>', end,
                     loop.step()));
    line("const auto {} = std::int32_t(n);", name(loop.result));
    write_region(loop.regions[0]);
    close();
  }
};

}  // namespace

std::string to_cpp(const ir::Kernel& kernel) { return CppEmitter(ir::flatten_accesses(kernel)).run(); }

}  // namespace polykern::core
