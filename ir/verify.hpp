// The rules that every kernel keeps. Backends and passes rely on them and check nothing themselves.
#pragma once

#include <cstdint>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// An input may have one axis more than a tensor, for the words of a 64-bit element.
inline constexpr std::size_t kMaxInputRank = kMaxRank + 1;

enum class Form : std::uint8_t {
  draft,       ///< Inside a front end: `Type::number` may appear, as an index or a result too.
  general,     ///< What a front end makes.
  structured,  ///< What `simplify` makes and backends get: no blocks, and jumps name the innermost loop.
  scheduled,   ///< Structured, and run by groups of invocations. It is never saved.
};

/// Throws `InvalidKernel`, naming the first rule that is broken.
void verify(const Kernel& kernel, Form form = Form::general);

}  // namespace polykern::ir
