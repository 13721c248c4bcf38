// Quotients and remainders of JavaScript numbers, exact wherever the operands are whole.
#pragma once

#include "ir/js/numbers/forms.hpp"

namespace polykern::ir::js {

/// `a % b` for `Op::rem`; for `floor`, `ceil` and `trunc`, that rounding of `a / b`. `is_wide` asks for a wide result.
Forms divide_whole(FormBuilder& numbers, Op op, const Number& a, const Number& b, bool is_wide);

/// `a / b`.
Forms divide(FormBuilder& numbers, const Number& a, const Number& b);

}  // namespace polykern::ir::js
