// The polykern command: its options and its exit statuses.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <charconv>
#include <csignal>
#include <cstdio>
#include <new>
#include <system_error>

#include "core/io/text.hpp"
#include "tools/commands/commands.hpp"
#include "tools/common/text.hpp"
#include "tools/formats/files.hpp"

namespace polykern::tools {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

/// A size of zero is well formed. It is the library that refuses it.
std::vector<std::int64_t> parse_sizes(const std::string& text) {
  const auto malformed = [&] {
    return CLI::ValidationError("--output", "'" + text + "' is not W, WxH or WxHxD, with up to five sizes");
  };
  std::vector<std::int64_t> sizes;
  for (const std::string& part : split(formats::in_lower_case(text) + 'x', 'x')) {
    const char* const end = part.data() + part.size();
    const auto [stop, error] = std::from_chars(part.data(), end, sizes.emplace_back());
    if (error != std::errc() || stop != end) throw malformed();
  }
  if (sizes.size() > polykern::Shape::kMaxRank) throw malformed();
  return sizes;
}

std::map<std::string, std::string> parse_assignments(const std::string& flag, const std::vector<std::string>& texts) {
  std::map<std::string, std::string> values;
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw CLI::ValidationError(flag, "'" + text + "' is not NAME=VALUE");
    }
    if (!values.emplace(text.substr(0, equals), text.substr(equals + 1)).second) {
      throw CLI::ValidationError(flag, "'" + text.substr(0, equals) + "' is given twice");
    }
  }
  return values;
}

void add_backend_options(const std::vector<std::string>& texts, DeviceOptions& device) {
  for (const auto& [name, value] : parse_assignments("--option", texts)) {
    const std::size_t dot = name.find('.');
    if (dot == std::string::npos) throw CLI::ValidationError("--option", "'" + name + "' is not BACKEND.NAME");
    device.backend_options[name.substr(0, dot)][name.substr(dot + 1)] = value;
  }
}

void add_run_options(CLI::App& command, RunOptions& options, const std::string& result_help) {
  command.add_option("kernel", options.kernel, "The kernel's JavaScript file")->required();
  command
      .add_option_function<std::string>(
          "--output", [&](const std::string& text) { options.sizes = parse_sizes(text); },
          "The number of cells (default: the size of the first array argument)")
      ->type_name("W[xH[xD[x...]]]");
  // With extra arguments allowed, CLI11 would take the JSON array [1,2] for two values.
  command
      .add_option("--arg", options.arguments,
                  "The next argument: JSON, or a file (.npy, .npz, .json, a table or a picture)")
      ->allow_extra_args(false)
      ->type_name("VALUE");
  command
      .add_option_function<std::vector<std::string>>(
          "--const",
          [&](const std::vector<std::string>& texts) { options.constants = parse_assignments("--const", texts); },
          "A constant, with a value as for --arg")
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
  command
      .add_option_function<std::vector<std::string>>(
          "--writable",
          [&](std::vector<std::string> texts) {
            for (std::string& text : texts) text += text.find('=') == std::string::npos ? "=" : "";
            options.writable = parse_assignments("--writable", texts);
          },
          "A parameter that the kernel changes, and where it goes afterwards (default: printed as JSON)")
      ->allow_extra_args(false)
      ->type_name("NAME[=FILE]");
  command.add_flag("--graphical", options.graphical, "The kernel draws with this.color");
  command
      .add_option("--precision", options.precision,
                  "With double, numbers are read, computed and written in f64; with single, f64 files are rounded")
      ->check(CLI::IsMember({"single", "unsigned", "double"}));
  command
      .add_option_function<std::string>(
          "--decimal",
          [&](const std::string& mark) {
            options.decimal_mark = mark == "comma" ? DecimalMark::comma : DecimalMark::point;
          },
          "The decimal mark of tables (default: the one that each shows)")
      ->check(CLI::IsMember({"point", "comma"}));
  command.add_option("-o", options.result_file, result_help)->type_name("FILE");
}

void add_bench_options(CLI::App& command, BenchOptions& options) {
  command.add_option("suite", options.suite, "The suite's JSON file")->required();
  command.add_option("--size", options.size, "Which of the suite's sizes (default: gpu on a hardware GPU)")
      ->check(CLI::IsMember({"cpu", "gpu"}));
  command.add_option("--only", options.only, "Only these kernels, such as matmul,heat")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->type_name("NAMES");
}

int dispatch(int argc, char** argv) {
  CLI::App app("Runs a function for one cell of an array over all cells, on the best hardware here.", "polykern");
  CommonOptions common;
  app.set_version_flag("--version", "polykern " POLYKERN_RELEASE);
  app.require_subcommand(0, 1);
  const auto add_device_options = [&](CLI::App& command) {
    command.add_option("--backend", common.device.backend, "The allowed backends, such as cpu, vulkan:1 or vulkan,cpu")
        ->type_name("LIST");
    command
        .add_option_function<std::vector<std::string>>(
            "--option", [&](const std::vector<std::string>& texts) { add_backend_options(texts, common.device); },
            "A backend's own option, such as gles2.max_texture_size=64")
        ->allow_extra_args(false)
        ->type_name("BACKEND.NAME=VALUE");
  };
  add_device_options(app);

  CLI::App* const info_command = app.add_subcommand("info", "List the backends and their devices");
  CLI::App* const run_command = app.add_subcommand("run", "Run a kernel once");
  CLI::App* const conformance_command = app.add_subcommand("conformance", "Run case files on each backend");
  CLI::App* const bench_command = app.add_subcommand("bench", "Time and check a suite of kernels");
  RunOptions run_options;
  add_run_options(*run_command, run_options, "A file for the result, such as .npy, .csv or .png (default: print JSON)");
  CLI::App* const export_command = app.add_subcommand("export", "Write a kernel as code for somewhere else");
  add_run_options(*export_command, run_options, "A file for the code (default: print it)");
  std::string target;
  export_command
      ->add_option("--target", target,
                   "ir, cpp, js, asm, spirv, glsl, essl310, essl300, essl100, msl, hlsl or standalone")
      ->required();
  std::vector<std::string> case_files;
  conformance_command->add_option("files", case_files, "Case files (default: those installed with polykern)");
  BenchOptions bench_options;
  add_bench_options(*bench_command, bench_options);
  for (CLI::App* const command : {info_command, run_command, conformance_command, bench_command}) {
    add_device_options(*command);
    if (command != run_command) command->add_flag("--json", common.json, "Print JSON");
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  const auto status = [](bool succeeded) { return succeeded ? 0 : kFailure; };
  if (info_command->parsed()) return status(info(common));
  if (run_command->parsed()) return status(run(common, run_options));
  if (export_command->parsed()) return status(export_code(run_options, target));
  if (conformance_command->parsed()) return status(conformance(common, case_files));
  if (bench_command->parsed()) return status(bench(common, bench_options));
  std::fputs(app.help().c_str(), stderr);
  return kWrongUsage;
}

}  // namespace
}  // namespace polykern::tools

int main(int argc, char** argv) {
  // Passing the limit on file size is then a failed write like any other, and leaves nothing behind.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = polykern::tools::dispatch(argc, argv);
    polykern::tools::flush_standard_output();
    return status;
  } catch (const std::bad_alloc&) {
    std::fputs("polykern: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "polykern: %s\n", error.what());
  }
  return polykern::tools::kFailure;
}
