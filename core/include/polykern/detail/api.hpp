// Marks what libpolykern exports; all else in it is hidden.
#pragma once

#include <polykern/version.hpp>

#define POLYKERN_API __attribute__((visibility("default")))
