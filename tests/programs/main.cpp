// Runs random programs as pipelines, and compares them with the same calls made one by one on the interpreter.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "tests/programs/execute.hpp"
#include "tests/programs/stages.hpp"

namespace polykern::programs {
namespace {

constexpr auto kUsage = R"(usage: random_programs BACKEND FIRST_SEED COUNT [OPTION...]
  --option KEY=VALUE  an option of the backend
  --fusion VALUE      POLYKERN_FUSION for every program; otherwise three in four get random:SEED, and the rest the default
  --cells N           about the most elements in a tensor; the default is 2000
  --print             prints each program before it runs
It fails if a program does, or if there are at least ten and none of them lost a launch to fusion.
)";

struct Options {
  DeviceOptions device{};
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  std::optional<std::string> fusion{};
  int cells = 2000;
  bool print = false;
};

Options parse(std::span<char*> words) {
  if (words.size() < 4) throw InvalidError(kUsage);
  const std::string backend = words[1];
  Options options{.device = {.backend = backend}, .first = std::stoull(words[2]), .count = std::stoull(words[3])};
  for (std::size_t index = 4; index < words.size(); ++index) {
    const std::string word = words[index];
    if (word == "--print") {
      options.print = true;
      continue;
    }
    if (++index == words.size()) throw InvalidError(kUsage);
    const std::string value = words[index];
    if (const std::size_t equals = value.find('='); word == "--option" && equals != std::string::npos) {
      options.device.backend_options[backend.substr(0, backend.find(':'))][value.substr(0, equals)] =
          value.substr(equals + 1);
    } else if (word == "--fusion") {
      options.fusion = value;
    } else if (word == "--cells") {
      options.cells = std::max(std::stoi(value), 1);
    } else {
      throw InvalidError(kUsage);
    }
  }
  return options;
}

struct Verdict {
  enum class Kind : std::uint8_t { agreed, declined, differed, threw };
  Kind kind = Kind::agreed;
  std::string message{};
  std::size_t launches = 0;
};

class Judge {
 public:
  explicit Judge(const DeviceOptions& options) : device_(options) {}

  [[nodiscard]] Verdict judge(const Program& program, Way way) const {
    using enum Verdict::Kind;
    try {
      const Outcome expected = execute(program, reference_, Way::plain_calls);
      const Outcome got = execute(program, device_, way);
      const std::string message = difference(program, got, expected);
      return {message.empty() ? agreed : differed, message, got.launches};
    } catch (const DeclinedError& error) {
      // A pipeline may be declined only where one of its calls is.
      const bool sound = std::ranges::none_of(error.reasons(), &Fallback::is_fault) &&
                         (way == Way::plain_calls || judge(program, Way::plain_calls).kind == declined);
      return {sound ? declined : threw, error.what()};
    } catch (const std::exception& error) {
      return {threw, error.what()};
    }
  }

  /// Drops every step that the failure does not need, and prints what is left.
  void report(Program program, Verdict verdict) const {
    const Verdict plain = judge(program, Way::plain_calls);
    for (std::size_t index = program.steps.size(); index-- > 0;) {
      Program smaller = without_step(program, index);
      if (smaller.results.empty()) continue;
      const Verdict again = judge(smaller, Way::pipeline);
      if (again.kind != verdict.kind || (again.kind == Verdict::Kind::threw && again.message != verdict.message))
        continue;
      program = std::move(smaller);
      verdict = again;
    }
    fmt::print("{}{}\nThe plain calls on this backend {}.\n\n", listing(program), verdict.message,
               plain.kind == Verdict::Kind::agreed ? "are right" : "fail too: " + plain.message);
  }

 private:
  Device device_;
  Device reference_{{.backend = "reference"}};
};

/// The launches that the plain calls make, or nothing if a loop or an operation decides that.
std::optional<std::size_t> plain_launches(const Program& program) {
  const auto hides_launches = [](const Step& step) { return step.iterations > 0 || (step.operation && step.launches); };
  if (std::ranges::any_of(program.steps, hides_launches)) return {};
  return std::ranges::count_if(program.steps, &Step::launches);
}

std::string running;
std::array<struct sigaction, NSIG> earlier_actions;

void name_the_running_seed(int signal) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, running.data(), running.size());
  // A sanitizer's handler prints the stack.
  sigaction(signal, &earlier_actions.at(static_cast<std::size_t>(signal)), nullptr);
  std::raise(signal);
}

void watch_for_crashes() {
  struct sigaction action{};
  action.sa_handler = name_the_running_seed;
  for (const int signal : {SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGTERM}) {
    sigaction(signal, &action, &earlier_actions.at(static_cast<std::size_t>(signal)));
  }
}

bool check(const Options& options) {
  const Judge judge(options.device);
  std::size_t failed = 0;
  std::size_t declined = 0;
  bool fused = false;
  std::size_t calls = 0;
  std::size_t launches = 0;
  for (std::uint64_t seed = options.first; seed < options.first + options.count; ++seed) {
    const std::string fusion = options.fusion.value_or(seed % 4 == 0 ? "" : fmt::format("random:{}", seed));
    fusion.empty() ? unsetenv("POLYKERN_FUSION") : setenv("POLYKERN_FUSION", fusion.c_str(), 1);
    running = fmt::format("seed {}, with POLYKERN_FUSION={}\n", seed, fusion);
    const Program program = generate(seed, options.cells);
    if (options.print) fmt::print("{}{}\n", running, listing(program));
    std::fflush(stdout);
    const Verdict verdict = judge.judge(program, Way::pipeline);
    if (verdict.kind == Verdict::Kind::declined) {
      if (options.print) fmt::print("declined: {}\n\n", verdict.message);
      ++declined;
    } else if (verdict.kind != Verdict::Kind::agreed) {
      fmt::print("FAILED: {}", running);
      std::fflush(stdout);
      judge.report(program, verdict);
      ++failed;
    } else if (const auto plain = plain_launches(program)) {
      fused = fused || verdict.launches < *plain;
      calls += *plain;
      launches += verdict.launches;
    }
  }
  fmt::print("{} programs on {}: {} agreed, {} declined, {} failed. Fusion made {} launches of {} calls.\n",
             options.count, options.device.backend, options.count - declined - failed, declined, failed, launches,
             calls);
  return failed == 0 && (fused || options.count < 10 || options.fusion == "off");
}

}  // namespace
}  // namespace polykern::programs

int main(int argc, char** argv) try {
  using namespace polykern::programs;
  watch_for_crashes();
  return check(parse({argv, argv + argc})) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "random_programs: %s\n", error.what());
  return 2;
}
