// Everything that a program needs to use polykern.
#pragma once

#include <polykern/argument.hpp>
#include <polykern/device.hpp>
#include <polykern/error.hpp>
#include <polykern/kernel.hpp>
#include <polykern/lambda.hpp>
#include <polykern/operations.hpp>
#include <polykern/pipeline.hpp>
#include <polykern/settings.hpp>
#include <polykern/shape.hpp>
#include <polykern/tensor.hpp>
