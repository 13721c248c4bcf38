// JavaScript's `Atomics`, on the arguments that the `writable` setting names.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/js/lower/term.hpp"

namespace polykern::ir::js {

struct Workshop;

/// The full names, such as "Atomics.add".
std::vector<std::string_view> atomics_names();

/// Calls one of them. Throws `Problem` if the arguments do not suit it.
Term call_atomics(Workshop& shop, const std::string& name, std::span<const Term> arguments);

}  // namespace polykern::ir::js
