// Everything that a program needs to use polykern. For kernels from text alone, <polykern/device.hpp> is enough.
//
// What lies in `polykern::detail` or `polykern::core` is not part of the interface. Nor are the members through which
// the templates pass it around: `handle`, `leaf`, `TracedType`, `With`, and the constructors that take a handle.
#pragma once

#include <polykern/argument.hpp>
#include <polykern/async.hpp>
#include <polykern/device.hpp>
#include <polykern/dlpack.hpp>
#include <polykern/error.hpp>
#include <polykern/kernel.hpp>
#include <polykern/lambda.hpp>
#include <polykern/operations.hpp>
#include <polykern/pipeline.hpp>
#include <polykern/prepared_call.hpp>
#include <polykern/profile.hpp>
#include <polykern/settings.hpp>
#include <polykern/shape.hpp>
#include <polykern/tensor.hpp>
#include <polykern/version.hpp>
