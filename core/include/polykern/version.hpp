// The release that these headers belong to. A program written for one release builds with every later one.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): they are for `#if`.
#define POLYKERN_VERSION_MAJOR 0
#define POLYKERN_VERSION_MINOR 2
#define POLYKERN_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

/// The three as one number that rises: 0.1.0 is 100, and 1.2.3 would be 10203.
#define POLYKERN_VERSION ((POLYKERN_VERSION_MAJOR * 10000) + (POLYKERN_VERSION_MINOR * 100) + POLYKERN_VERSION_PATCH)
