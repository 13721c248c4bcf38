// Takes back what compilers and bundlers do to a kernel's text, where they make it refer to the module around it.
//
//   (0, _lib.add)(a, b)                  =>      add(a, b)
//   Object(_lib["add"])(a, b)            =>      add(a, b)          (this one and the rest only for gpu.js)
//   _this.thread.x                       =>      this.thread.x
//   _slicedToArray(pair, 2)              =>      pair
#pragma once

#include <functional>
#include <string_view>

#include "ir/js/syntax/tree.hpp"

namespace polykern::ir::js {

/// What the names mean at a place in a text.
struct VisibleNames {
  /// Whether it is neither declared nor built in.
  std::function<bool(std::string_view)> is_free;
  /// The helper that was given under this name, or null.
  std::function<Binding*(std::string_view)> helper;
};

/// Without the `(0, ...)` that keeps a module from becoming `this`.
Node& callee_of(const Node& call);

/// Rewrites a node in place, before its children are resolved.
void unbundle(Module& module, Node& node, const VisibleNames& names);

}  // namespace polykern::ir::js
