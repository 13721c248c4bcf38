// Marks what libpolykern exports; all else in it is hidden.
#pragma once

#define POLYKERN_API __attribute__((visibility("default")))
