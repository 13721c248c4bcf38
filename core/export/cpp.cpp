#include "core/export/cpp.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/export/sequential.hpp"
#include "ir/atomics.hpp"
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

class CppEmitter : public SequentialEmitter {
 public:
  using SequentialEmitter::SequentialEmitter;

  std::string run() && {
    line("namespace op = polykern_op;");
    line("const op::DefaultFloatMode float_mode;");
    line("bool succeeded = true;");
    write_cells();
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

  [[nodiscard]] std::string variable(ir::Type type) const override { return std::string(cpp_name_of(type)); }

  /// An operation without a helper or an operator is the function of <cmath> by its name, called on doubles.
  std::string computed(Op op, const OperandTexts& operands, ir::Type /*from*/, ir::Type result) override {
    const ir::OpInfo& row = info(op);
    if (std::ranges::find(kHelpers, op, &CppHelper::op) != kHelpers.end()) {
      const std::string argument = row.typing == ir::Typing::cast ? fmt::format("<{}>", cpp_name_of(result)) : "";
      return fmt::format("op::{}{}({})", row.name, argument, fmt::join(operands, ", "));
    }
    const std::string_view pattern = op == Op::fma ? "std::fma({0}, {1}, {2})" : operator_pattern(op, false);
    if (!pattern.empty()) return spell(op, pattern, operands);
    return fmt::format("std::{}(double({}))", row.name, fmt::join(operands, "), double("));
  }

  std::string stored(ir::Element element, const std::string& value) override {
    return fmt::format("{}({})", cpp_name_of(element), value);
  }

  [[nodiscard]] std::string same_bits(const std::string& one, const std::string& other) const override {
    return fmt::format("op::same_bits({}, {})", one, other);
  }

  void make_array(std::size_t index, const ir::Slot& slot) override {
    line("std::vector<{}> s{}{{{}}};", cpp_name_of(slot.type), index, table_of(slot));
  }

  void clear_array(std::size_t index, const ir::Slot& slot) override { line("s{}.assign({}, 0);", index, slot.length); }

  void define_old_value(ir::Value old, std::string_view text) override {
    line("[[maybe_unused]] {} {} = {};", declared(old.type), name(old), text);
  }

  void write(const Instruction& instruction, const OperandTexts& operands) override {
    switch (instruction.op) {
      case Op::fail: return line("succeeded = false;");
      case Op::for_: return write_counted_loop(instruction, operands[0], operands[1]);
      default: return SequentialEmitter::write(instruction, operands);
    }
  }

 private:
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
