// Work that leaves the event loop free.
#pragma once

#include <functional>

#include "bindings/node/native/node.hpp"

namespace polykern::node {

/// Runs `work` on one of Node's threads, and then `finish` on this one. The promise is rejected if either throws.
Napi::Promise in_background(Napi::Env env, std::function<void()> work, std::function<void()> finish);

}  // namespace polykern::node
