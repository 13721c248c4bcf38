// Quotients and remainders of JavaScript numbers, exact wherever the operands are whole.
#pragma once

#include "ir/js/numbers/forms.hpp"

namespace polykern::ir::js {

/// `a % b` for `Op::rem`; for a rounding, that of `a / b`.
Forms divide_whole(FormBuilder& numbers, Op op, const Number& a, const Number& b, DivisionForm form);

/// `a / b` as a float32.
Value divide(FormBuilder& numbers, const Number& a, const Number& b);

}  // namespace polykern::ir::js
