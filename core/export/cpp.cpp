#include "core/export/cpp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "ir/atomics.hpp"
#include "ir/transform/flatten_accesses.hpp"

namespace polykern::core {
namespace {

using ir::Instruction;
using ir::Op;

/// The operations that C++ has in another form, or leaves undefined. The functions of <cmath> are called on doubles.
constexpr std::string_view kPrelude = R"(#if defined(__GNUC__) && !defined(__clang__)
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
template <typename T> constexpr bool real = std::is_floating_point_v<T>;
template <typename T> constexpr int last_bit = 8 * sizeof(T) - 1;
template <typename T> auto wide(T a) { if constexpr (real<T>) return a; else return std::uint64_t(a); }
template <typename T> T add(T a, T b) { return T(wide(a) + wide(b)); }
template <typename T> T sub(T a, T b) { return T(wide(a) - wide(b)); }
template <typename T> T mul(T a, T b) { return T(wide(a) * wide(b)); }
template <typename T> T neg(T a) { return T(-wide(a)); }
template <typename T> bool is_minus_one(T a) { return std::is_signed_v<T> && a == T(-1); }
template <typename T> T div(T a, T b) { return real<T> ? a / b : b == 0 ? 0 : is_minus_one(b) ? neg(a) : a / b; }
template <typename T> T rem(T a, T b) {
  if constexpr (real<T>) return std::fmod(a, b); else return b == 0 || is_minus_one(b) ? 0 : a % b;
}
template <typename T> T abs(T a) { return std::signbit(a) ? neg(a) : a; }
template <typename T> T min(T a, T b) { return a != a || a < b || (a == b && std::signbit(a)) ? a : b; }
template <typename T> T max(T a, T b) { return a != a || a > b || (a == b && !std::signbit(a)) ? a : b; }
template <typename T> T bit_not(T a) { if constexpr (std::is_same_v<T, bool>) return !a; else return ~a; }
template <typename T> T shl(T a, T b) { return T(wide(a) << (b & last_bit<T>)); }
template <typename T> T shr(T a, T b) { return a >> (b & last_bit<T>); }
template <typename T> T clz(T a) { T n = last_bit<T> + 1; for (auto bits = std::make_unsigned_t<T>(a); bits != 0; bits >>= 1) --n; return n; }
template <typename T, typename F> T convert(F a) {
  using Limits = std::numeric_limits<T>;
  if constexpr (real<T> || !real<F>) return T(a);
  else return a != a ? 0 : a <= F(Limits::min()) ? Limits::min() : a >= F(Limits::max()) ? Limits::max() : T(a);
}
template <typename T> T wrap(double a) { return std::isfinite(a) ? T(std::int64_t(std::fmod(a, 4294967296.0))) : 0; }
template <typename T, typename F> T bitcast(F a) { T b; std::memcpy(&b, &a, sizeof b); return b; }
template <typename T> bool same_bits(T a, T b) { return std::memcmp(&a, &b, sizeof a) == 0; }
inline double round(double a) { return std::copysign(std::floor(a) + (a - std::floor(a) >= 0.5), a); }
inline double fround(double a) { return float(a); }
inline double sign(double a) { return a == 0 || a != a ? a : std::copysign(1.0, a); }
inline double rsqrt(double a) { return 1 / std::sqrt(a); }
inline double cbrt(double a) { const double n = std::round(std::cbrt(a)); return n * n * n == a ? n : std::cbrt(a); }
inline double pow(double a, double b) { return b != b || (std::fabs(a) == 1 && std::isinf(b)) ? b - b : std::pow(a, b); }
}  // namespace polykern_op
)";

std::string literal(ir::Constant constant) {
  const std::string_view type = cpp_name_of(constant.type);
  if (!is_float(constant.type)) return fmt::format("{}({}ull)", type, constant.bits);
  const double value = constant.real();
  if (std::isfinite(value)) return fmt::format("{}({:a})", type, value);
  if (std::isnan(value)) return fmt::format("{}(NAN)", type);
  return fmt::format("{}({}INFINITY)", type, value < 0 ? "-" : "");
}

std::string computed(const Instruction& instruction, const std::vector<std::string>& operands) {
  const ir::OpInfo& op = info(instruction.op);
  const std::string list = fmt::to_string(fmt::join(operands, ", "));
  const auto between = [&](std::string_view sign) { return fmt::format("{} {} {}", operands[0], sign, operands[1]); };
  switch (instruction.op) {
    case Op::eq: return between("==");
    case Op::ne: return between("!=");
    case Op::lt: return between("<");
    case Op::le: return between("<=");
    case Op::bit_and: return between("&");
    case Op::bit_or: return between("|");
    case Op::bit_xor: return between("^");
    case Op::select: return fmt::format("{} ? {} : {}", operands[0], operands[1], operands[2]);
    case Op::fma: return fmt::format("std::fma({})", list);
    default: break;
  }
  if (op.typing == ir::Typing::cast)
    return fmt::format("op::{}<{}>({})", op.name, cpp_name_of(instruction.result.type), list);
  // Whatever the prelude does not define is a function of <cmath> by the same name.
  if (kPrelude.find(fmt::format(" {}(", op.name)) != std::string_view::npos)
    return fmt::format("op::{}({})", op.name, list);
  return fmt::format("std::{}(double({}))", op.name, fmt::join(operands, "), double("));
}

class Writer {
 public:
  explicit Writer(const ir::Kernel& kernel) : kernel_(kernel), names_(kernel.value_count) {}

  std::string run() && {
    const std::string parameters = declare_parameters();
    text_ = fmt::format(
        "// A kernel, exported by polykern as C++17. Tensors are row-major, and an output is "
        "[z][y][x][component].\n// The inputs are the tensor arguments and then the tensor constants; "
        "the scalars are the other arguments,\n// then any live values, then any two words of a random "
        "key. It returns false if a cell failed, as by a loop that passed its limit.\n{}\nbool polykern_kernel({}) "
        "{{\n",
        kPrelude, parameters);
    line("namespace op = polykern_op;");
    line("const op::DefaultFloatMode float_mode;");
    line("bool succeeded = true;");
    for (std::size_t index = 0; const ir::Slot& slot : kernel_.slots) declare(index++, slot);
    for (const std::size_t axis : {2U, 1U, 0U}) {
      line("for (std::int32_t {0} = 0; {0} < {1}; ++{0})", "xyz"[axis], grid(axis));
    }
    nest("", [&] {
      for (std::size_t index = 0; const ir::Slot& slot : kernel_.slots) clear(index++, slot);
      write(kernel_.body);
    });
    line("return succeeded;");
    return text_ + "}\n";
  }

 private:
  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_.append(2 * depth_, ' ');
    fmt::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
    text_ += '\n';
  }

  void nest(const std::string& head, const auto& body) {
    line("{}{{", head);
    ++depth_;
    body();
    --depth_;
    line("}}");
  }

  [[nodiscard]] std::string grid(std::size_t axis) const {
    const ir::Bounds cells = kernel_.grid.at(axis);
    return cells.fixed() ? std::to_string(cells.low) : fmt::format("cells_{}", "xyz"[axis]);
  }

  [[nodiscard]] std::string declare_parameters() const {
    const std::vector<std::uint32_t> changed = ir::changed_inputs(kernel_);
    std::vector<std::string> list;
    for (std::size_t index = 0; index < kernel_.inputs.size(); ++index) {
      const ir::Input& input = kernel_.inputs[index];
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
    for (std::size_t index = 0; const ir::Scalar& scalar : kernel_.scalars) {
      list.push_back(fmt::format("{} scalar{}", cpp_name_of(scalar.type), index++));
    }
    for (std::size_t axis = 0; axis < kernel_.grid.size(); ++axis) {
      if (!kernel_.grid.at(axis).fixed()) list.push_back(fmt::format("std::int32_t {}", grid(axis)));
    }
    for (std::size_t index = 0; const ir::Output& output : kernel_.outputs) {
      list.push_back(fmt::format("{}* out{} /* [{}][{}][{}][{}] */", cpp_name_of(output.element), index++, grid(2),
                                 grid(1), grid(0), output.components()));
    }
    return fmt::format("\n    {}", fmt::join(list, ",\n    "));
  }

  void declare(std::size_t index, const ir::Slot& slot) {
    std::vector<std::string> entries;
    entries.reserve(slot.table.size());
    for (const std::uint64_t bits : slot.table) entries.push_back(literal({slot.type, bits}));
    if (slot.length > 0) line("std::vector<{}> s{}{{{}}};", cpp_name_of(slot.type), index, fmt::join(entries, ", "));
  }

  void clear(std::size_t index, const ir::Slot& slot) {
    if (slot.length == 0) line("{} s{} = 0;", cpp_name_of(slot.type), index);
    if (slot.length > 0 && slot.table.empty()) line("s{}.assign({}, 0);", index, slot.length);
  }

  void write(const ir::Region& region) {
    for (const Instruction& instruction : region) {
      std::vector<std::string> operands;
      operands.reserve(instruction.operands.size());
      for (const ir::Value operand : instruction.operands) operands.push_back(names_[operand.id]);
      const ir::Value result = instruction.result;
      if (result)
        names_[result.id] =
            instruction.op == Op::constant ? literal(instruction.constant()) : fmt::format("v{}", result.id);
      if (instruction.op == Op::atomic_at) {
        change(instruction, operands);
      } else if (!result || instruction.op == Op::for_) {
        statement(instruction, operands);
      } else if (instruction.op != Op::constant) {
        line("const {} v{} = {};", cpp_name_of(result.type), result.id, expression(instruction, operands));
      }
    }
  }

  /// The cells run one after another, so an atomic is a plain read and write.
  void change(const Instruction& atomic, const std::vector<std::string>& operands) {
    const std::string_view stored = cpp_name_of(kernel_.inputs[atomic.target].element);
    const std::string place = fmt::format("in{}[{}]", atomic.target, operands[0]);
    const ir::Value old = atomic.result;
    if (old) line("[[maybe_unused]] const {} v{} = {} ? {} : 0;", cpp_name_of(old.type), old.id, operands[1], place);
    if (atomic.atomic() == ir::Atomic::load) return;
    std::string condition = operands[1];
    std::string next = fmt::format("{}({})", stored, operands.back());
    if (atomic.atomic() == ir::Atomic::compare_exchange) {
      condition += fmt::format(" && op::same_bits({}, {}({}))", place, stored, operands[2]);
    } else if (const std::optional<Op> op = combining_op(atomic.atomic())) {
      next = fmt::format("{}({})", stored, computed({.op = *op}, {place, next}));
    }
    line("if ({}) {} = {};", condition, place, next);
  }

  static std::string slot_of(const Instruction& access, const std::vector<std::string>& operands) {
    return access.index_count() == 0 ? fmt::format("s{}", access.target)
                                     : fmt::format("s{}[{}]", access.target, operands[0]);
  }

  [[nodiscard]] std::string expression(const Instruction& instruction, const std::vector<std::string>& operands) const {
    const std::uint32_t target = instruction.target;
    switch (instruction.op) {
      case Op::cell: return {"xyz"[target]};
      case Op::grid: return grid(target);
      case Op::length: return fmt::format("in{}_size{}", target, instruction.immediate);
      case Op::scalar: return fmt::format("scalar{}", target);
      case Op::load: return slot_of(instruction, operands);
      case Op::fetch: return fmt::format("{} ? in{}[{}] : 0", operands[1], target, operands[0]);
      default: return computed(instruction, operands);
    }
  }

  void statement(const Instruction& instruction, const std::vector<std::string>& operands) {
    const auto region = [&](std::size_t index) { return [&, index] { write(instruction.regions[index]); }; };
    switch (instruction.op) {
      case Op::store: return line("{} = {};", slot_of(instruction, operands), operands.back());
      case Op::put: return line("out{}[{}] = {};", instruction.target, operands[0], operands[1]);
      case Op::fail: return line("succeeded = false;");
      case Op::break_: return line("break;");
      case Op::continue_: return line("continue;");
      case Op::loop: return nest("for (;;) ", region(0));
      case Op::if_:
        nest(fmt::format("if ({}) ", operands[0]), region(0));
        if (!instruction.regions[1].empty()) nest("else ", region(1));
        return;
      default:
        // In 64 bits, the last step cannot overflow.
        nest(fmt::format("for (std::int64_t n = {}; n {} {}; n += {}) ", operands[0],
                         instruction.step() > 0 ? '<' : '>', operands[1], instruction.step()),
             [&] {
               line("const auto v{} = std::int32_t(n);", instruction.result.id);
               region(0)();
             });
    }
  }

  const ir::Kernel& kernel_;
  std::vector<std::string> names_;
  std::string text_;
  std::size_t depth_ = 1;
};

}  // namespace

std::string to_cpp(const ir::Kernel& kernel) { return Writer(ir::flatten_accesses(kernel)).run(); }

}  // namespace polykern::core
