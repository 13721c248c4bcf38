// Makes the fuzzers' first inputs from conformance cases: fuzz_seeds DIRECTORY CASES.json...
#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>

#include "core/access.hpp"
#include "core/io/json.hpp"
#include "core/io/npy.hpp"
#include "core/io/npz.hpp"
#include "core/io/table.hpp"
#include "saved.hpp"
#include "tools/conformance/case_file.hpp"
#include "tools/formats/files.hpp"

namespace polykern::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kChecksumBytes = 8;

class Seeds {
 public:
  explicit Seeds(fs::path directory) : directory_(std::move(directory)) {}

  /// The name follows from the content, so equal seeds make one file.
  void add(std::string_view target, std::string_view bytes) const {
    fs::create_directories(directory_ / target);
    const fs::path path = directory_ / target / fmt::format("seed-{:016x}", std::hash<std::string_view>()(bytes));
    if (!(std::ofstream(path, std::ios::binary) << bytes)) throw std::runtime_error("cannot write " + path.string());
  }

 private:
  fs::path directory_;
};

/// As javascript.cpp reads it.
char letter_for(const Argument& argument) {
  const auto& value = detail::Access::value(argument);
  if (std::holds_alternative<bool>(value)) return 't';
  if (std::holds_alternative<std::int64_t>(value)) return 'i';
  const auto* tensor = std::get_if<Tensor>(&value);
  if (tensor == nullptr) return 'f';
  if (tensor->is_image()) return 'p';
  if (tensor->shape().rank() > 1) return tensor->shape().rank() == 2 ? '2' : '3';
  return tensor->dtype() == DType::f32 ? '1' : 'u';
}

void add_text(const Seeds& seeds, const tools::Case& test) {
  std::string text;
  for (const Argument& argument : test.arguments) text += letter_for(argument);
  text += (test.settings.graphical ? "G\n" : "\n") + test.source;
  for (const Function& helper : test.settings.functions) text += '\0' + helper.source;
  seeds.add("javascript", text);
}

/// Without its checksum; nothing if the kernel refuses these arguments.
std::string saved_for(const Kernel& kernel, const std::vector<Argument>& arguments) try {
  const std::vector<std::byte> file = kernel.save(arguments);
  return {reinterpret_cast<const char*>(file.data()), file.size() - kChecksumBytes};
} catch (const InvalidError&) {
  return {};
}

void add_saved(const Seeds& seeds, tools::Case test, const Device& device) {
  // The IR comes last in a file.
  const std::string own = saved_for(device.kernel(test.source, test.settings), test.arguments);
  if (!own.empty()) seeds.add("saved", own.substr(own.rfind("PKIR")));
  if (test.settings.graphical) return;
  test.settings.output = {.x = 3};
  const Kernel kernel = device.kernel(test.source, test.settings);
  for (const std::vector<Argument>& arguments : calls_of(kernel)) seeds.add("saved", saved_for(kernel, arguments));
}

void add_arrays(const Seeds& seeds, const tools::Case& test) {
  for (const Argument& argument : test.arguments) {
    const auto* tensor = std::get_if<Tensor>(&detail::Access::value(argument));
    if (tensor == nullptr) continue;
    seeds.add("npy", formats::encode_npy(*tensor));
    seeds.add("text", formats::encode_json(*tensor));
    if (tensor->shape().rank() <= 2) seeds.add("text", formats::encode_table(*tensor, ','));
  }
}

/// The forms of file that no case has.
void add_files(const Seeds& seeds, const Device& device) {
  using namespace std::string_view_literals;
  seeds.add("npy", formats::insert_npy("", "a", formats::encode_npy(device.tensor(std::vector{1, 2}))));
  for (const char* text :
       {"Title;\r\n\r\nx;y\r\n1.234,5;\"-2\"\r\n;#N/A\r\n", ",a,b\n0,1e3,2 # one\n1,nan,4\n", "x\n1,5\n2\n",
        "# x y\n 1.0D+00  2\n", R"({"dtype": "u8", "shape": [1, 1, 4], "data": [1, 2, 3, 4], "image": true})"})
    seeds.add("text", text);
  seeds.add("tags", "\xFF\xD8\xFF\xC0\0\x08\x08\0\1\0\1\1\xFF\xDA\0\x06\1\0\0\0\7\xFF\xD9"sv);
  seeds.add("tags", "II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0\6\0\0\0\x08\0\0\0"sv);
  seeds.add("tags", "\x89PNG\r\n\x1A\n\0\0\0\4eXIfMM\0+"sv);
}

/// The files have a case on each line.
void add_lines(const Seeds& seeds, const fs::path& file) {
  std::istringstream lines(tools::read_file(file));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('{')) seeds.add("cases", fmt::format("[{}]", line.substr(0, line.rfind('}') + 1)));
  }
}

void make_seeds(const Seeds& seeds, std::span<char*> files) {
  const Device device({.backend = "reference"});
  add_files(seeds, device);
  for (const char* file : files) {
    add_lines(seeds, file);
    for (const tools::Case& test : tools::read_cases(file, device)) {
      add_text(seeds, test);
      add_arrays(seeds, test);
      if (!test.refusal) add_saved(seeds, test, device);
    }
  }
}

}  // namespace
}  // namespace polykern::fuzz

int main(int count, char** words) try {
  if (count < 3) throw std::runtime_error("usage: fuzz_seeds DIRECTORY CASES.json...");
  polykern::fuzz::make_seeds(polykern::fuzz::Seeds(words[1]), {words + 2, words + count});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
