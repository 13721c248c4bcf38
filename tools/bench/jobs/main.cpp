// Times whole jobs as pipelines. It needs only the library, so that it is easy to take to another machine.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <limits>
#include <span>

#include "tools/bench/jobs/expressions.hpp"
#include "tools/bench/jobs/job.hpp"
#include "tools/bench/jobs/meters.hpp"
#include "tools/bench/jobs/scaling.hpp"

namespace polykern::jobs {
namespace {

constexpr auto kUsage = R"(usage: polykern-jobs [OPTION...] [JOB...] < JOBS
Reads what jobs.py wrote, and prints a JSON line for each job, or for each that is named.
  --backend NAME           in place of POLYKERN_BACKEND
  --option BACKEND.KEY=V   an option of a backend
  --brief                  times a job for 0.2 s, in place of 1.2 s
  --calls skip|check|time  what to do with the plain calls; the default is to check the pipeline against them
  --expressions            times the job's tensor expressions by turns with its kernels, and checks them against those
  --memory                 gives the peak memory of the inputs and one call, in place of times
  --results FOLDER         writes each pipeline's result there, as raw float32
  --scaling WHAT           reads no jobs, and measures shapes, chains or repeat
)";

// A GPU that was idle takes 0.3 s of steady work to raise its clock.
constexpr Budget kFull{.warm_ms = 500, .timed_ms = 700};
constexpr Budget kBrief{.warm_ms = 80, .timed_ms = 120};
// Sums in another order differ by less than this.
constexpr double kTolerance = 1e-3;

struct Options {
  DeviceOptions device{};
  bool brief = false;
  bool memory = false;
  bool expressions = false;
  std::string calls = "check";
  std::filesystem::path results{};
  std::vector<std::string> scaling{};
  std::vector<std::string> jobs{};
};

void set_option(Options& options, const std::string& name, const std::string& value) {
  const std::size_t dot = value.find('.');
  const std::size_t equals = value.find('=');
  if (name == "--backend") {
    options.device.backend = value;
  } else if (name == "--option" && dot < equals && equals != std::string::npos) {
    options.device.backend_options[value.substr(0, dot)][value.substr(dot + 1, equals - dot - 1)] =
        value.substr(equals + 1);
  } else if (name == "--calls" && (value == "skip" || value == "check" || value == "time")) {
    options.calls = value;
  } else if (name == "--results") {
    options.results = value;
  } else if (name == "--scaling") {
    options.scaling.push_back(value);
  } else {
    throw InvalidError(kUsage);
  }
}

Options parse(std::span<char*> words) {
  Options options;
  for (std::size_t index = 1; index < words.size(); ++index) {
    const std::string word = words[index];
    if (word == "--brief") {
      options.brief = true;
    } else if (word == "--memory") {
      options.memory = true;
    } else if (word == "--expressions") {
      options.expressions = true;
    } else if (!word.starts_with('-')) {
      options.jobs.push_back(word);
    } else if (++index < words.size()) {
      set_option(options, word, words[index]);
    } else {
      throw InvalidError(kUsage);
    }
  }
  return options;
}

void save(const Tensor& result, const std::filesystem::path& path) {
  std::vector<char> bytes(result.shape().count() * size_of(result.dtype()));
  result.read_bytes(std::as_writable_bytes(std::span(bytes)));
  if (!std::ofstream(path, std::ios::binary).write(bytes.data(), std::ssize(bytes)).flush()) {
    throw Error("cannot write " + path.string());
  }
}

/// The fields of a job's line, and whether its result was right as far as it was checked.
struct Report {
  std::string fields{};
  bool sound = true;
};

Report measure_memory(const Device& device, Job& job, const Options& options) {
  const Pipeline pipeline([&] { return options.expressions ? evaluate(job.expressions.at(0), job) : job(); });
  const Peak peak = peak_memory([&] {
    job.make_inputs();
    pipeline();
    device.wait();
  });
  return {fmt::format(R"("host_mb": {:.0f}, "gpu_mb": {:.0f}, "launches": {})", peak.host_mb, peak.gpu_mb,
                      pipeline.launches())};
}

Report measure_times(const Device& device, Job& job, const Options& options, const Budget& budget) {
  job.make_inputs();
  const Pipeline pipeline([&] { return job(); });
  const double first_ms = elapsed_ms(device, [&] { pipeline(); });
  const double ms = median_ms(device, budget, job.calls_per_wait, [&] { pipeline(); });
  Report report{fmt::format(R"("ms": {:.4g}, "first_ms": {:.0f}, "launches": {})", ms, first_ms, pipeline.launches())};
  if (!options.results.empty()) save(pipeline(), options.results / job.name);
  if (options.calls == "skip") return report;
  const double gap = difference(device, pipeline(), job());
  if (options.calls == "time") {
    report.fields +=
        fmt::format(R"(, "calls_ms": {:.4g})", median_ms(device, budget, job.calls_per_wait, [&] { job(); }));
  }
  report.sound = gap <= kTolerance;
  report.fields += fmt::format(R"(, "difference": "{:.1e}", "agree": {})", gap, report.sound);
  return report;
}

/// Each time is the least of a few medians, so that a disturbance of the machine falls on no single pipeline.
Report measure_expressions(const Device& device, Job& job, const Budget& budget) {
  constexpr int kRounds = 5;
  job.make_inputs();
  std::vector<Pipeline> pipelines{Pipeline([&] { return job(); })};
  for (const std::string& expression : job.expressions)
    pipelines.emplace_back([&] { return evaluate(expression, job); });
  std::vector<double> gaps;
  gaps.reserve(pipelines.size());
  for (const Pipeline& pipeline : pipelines) gaps.push_back(difference(device, pipeline(), pipelines.front()()));
  std::vector<double> ms(pipelines.size(), std::numeric_limits<double>::infinity());
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t index = 0; index < pipelines.size(); ++index) {
      const Budget share{.warm_ms = round == 0 && index == 0 ? budget.warm_ms : 0,
                         .timed_ms = budget.timed_ms / kRounds};
      ms[index] = std::min(ms[index], median_ms(device, share, job.calls_per_wait, [&] { pipelines[index](); }));
    }
  }
  Report report{fmt::format(R"("ms": {:.4g}, "launches": {})", ms.front(), pipelines.front().launches())};
  for (std::size_t index = 1; index < pipelines.size(); ++index) {
    report.sound = report.sound && gaps[index] <= kTolerance;
    report.fields +=
        fmt::format(R"(, "{}": {{"ratio": {:.2f}, "launches": {}, "difference": "{:.1e}"}})",
                    job.expressions[index - 1], ms[index] / ms.front(), pipelines[index].launches(), gaps[index]);
  }
  return report;
}

Report measure(const Device& device, Job& job, const Options& options, const Budget& budget) {
  if (options.memory) return measure_memory(device, job, options);
  return options.expressions ? measure_expressions(device, job, budget) : measure_times(device, job, options, budget);
}

bool measure_jobs(const Device& device, const Options& options) {
  bool sound = true;
  std::size_t count = 0;
  for (std::string line; std::getline(std::cin, line);) {
    Job job(device, line);
    if (!options.jobs.empty() && std::ranges::count(options.jobs, job.name) == 0) continue;
    Budget budget = options.brief ? kBrief : kFull;
    if (count++ == 0) budget.warm_ms = kFull.warm_ms;
    try {
      const Report report = measure(device, job, options, budget);
      fmt::print("{{\"job\": \"{}\", \"n\": {}, {}}}\n", job.name, job.n, report.fields);
      sound = sound && report.sound;
    } catch (const Error& error) {
      fmt::print(stderr, "polykern-jobs: {}: {}\n", job.name, error.what());
      sound = false;
    }
    std::fflush(stdout);
  }
  if (count == 0 || count < options.jobs.size()) throw InvalidError("the input lacks a job to measure");
  return sound;
}

}  // namespace
}  // namespace polykern::jobs

int main(int argc, char** argv) try {
  using namespace polykern::jobs;
  const Options options = parse({argv, argv + argc});
  // A first call must compile everything, so the caches of polykern, Mesa and NVIDIA's driver are off.
  setenv("POLYKERN_CACHE_DIR", "", 1);
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  setenv("__GL_SHADER_DISK_CACHE", "0", 1);
  const polykern::Device device(options.device);
  // Opening the device is no part of any measurement.
  (void)device.kernel("() => 1", {.output = {.x = 1}})().item<float>();
  for (const std::string& what : options.scaling) measure_scaling(device, what);
  return !options.scaling.empty() || measure_jobs(device, options) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "polykern-jobs: %s\n", error.what());
  return 2;
}
