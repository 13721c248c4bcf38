// Times whole jobs as pipelines. It needs only the library, so that it is easy to take to another machine.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <span>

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

Report measure_memory(const Device& device, Job& job) {
  const Pipeline pipeline([&] { return job(); });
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

bool measure_jobs(const Device& device, const Options& options) {
  bool sound = true;
  std::size_t count = 0;
  for (std::string line; std::getline(std::cin, line);) {
    Job job(device, line);
    if (!options.jobs.empty() && std::ranges::count(options.jobs, job.name) == 0) continue;
    Budget budget = options.brief ? kBrief : kFull;
    if (count++ == 0) budget.warm_ms = kFull.warm_ms;
    try {
      const Report report = options.memory ? measure_memory(device, job) : measure_times(device, job, options, budget);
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
