// Some of the jobs again, written as tensor expressions.
#pragma once

#include <string>

#include "tools/bench/jobs/job.hpp"

namespace polykern::jobs {

/// What the expression of this name makes of the job's inputs. Throws `InvalidError` if there is none.
Tensor evaluate(const std::string& expression, const Job& job);

}  // namespace polykern::jobs
