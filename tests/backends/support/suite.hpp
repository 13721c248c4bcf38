// The fixture of the tests that hold a backend against the interpreter.
#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <vector>

#include "ir/kernel.hpp"
#include "tests/backends/support/plugin_device.hpp"

namespace polykern::test {

/// A device to run the suite on.
struct Subject {
  std::string name{};  ///< Letters, digits and underscores: it ends each test's name.
  std::string plugin{};
  std::vector<polykern_option> options{};
  bool f64_fma = true;     ///< Otherwise it may decline `fma` in f64.
  bool wide_types = true;  ///< Otherwise it may decline i64 and f64, and `fma` too: a driver's may round twice.

  friend std::ostream& operator<<(std::ostream& out, const Subject& subject) { return out << subject.name; }
};

/// Each test program defines this.
std::vector<Subject> subjects();

/// How far a float may be from the interpreter's. The default is not at all, down to the sign of a zero.
/// A subnormal number may always be a zero.
struct Tolerance {
  double relative = 0;
  double floor = 0;  ///< A smaller magnitude counts as this one.
};

/// The outputs that the interpreter gives.
std::vector<Array> interpreted(const ir::Kernel& kernel, const Call& call);

/// A kernel without a body that takes exactly this call's sizes, and keeps the written rounding.
ir::Kernel outline_for(const Call& call, std::vector<ir::Output> outputs);

/// The same outline for a grid and inputs of any size.
ir::Kernel with_any_shape(ir::Kernel outline);

struct Trial {
  ir::Kernel kernel;
  Call call;
};

/// Whether a program that was compiled from `kernel` gives what the interpreter gives.
testing::AssertionResult agrees_on(const PluginDevice& device, const PluginDevice::Program& program,
                                   const ir::Kernel& kernel, const Call& call, Tolerance tolerance = {});

class Backend : public testing::TestWithParam<Subject> {
 protected:
  /// Opened once for all tests.
  static const PluginDevice& device();
  /// Whether the subject must run this type, or this operation.
  static bool must_run(ir::Type type);
  static bool must_run(ir::Op op, ir::Type type);

  static testing::AssertionResult agrees(const Trial& trial, Tolerance tolerance = {}) {
    return agrees(trial.kernel, trial.call, tolerance);
  }
  static testing::AssertionResult agrees(const ir::Kernel& kernel, const Call& call, Tolerance tolerance = {}) {
    return agrees(device().compile(kernel), kernel, call, tolerance);
  }
  static testing::AssertionResult agrees(const PluginDevice::Program& program, const ir::Kernel& kernel,
                                         const Call& call, Tolerance tolerance = {});
};

}  // namespace polykern::test
