// The fixture of tests that run once on each backend, forced.
#pragma once

#include <gmock/gmock.h>
#include <polykern/polykern.hpp>

#include <string>
#include <vector>

#include "tests/core/expect.hpp"

using Bytes = std::vector<std::uint8_t>;

class EveryBackend : public testing::TestWithParam<const char*> {
 protected:
  /// Opened once for all tests.
  static const pk::Device& device();
};
