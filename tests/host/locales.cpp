// A program whose global locale has a decimal comma, and groups digits.
#include <locale>
#include <sstream>

#include "tests/host/scenarios.hpp"

namespace polykern::host {
namespace {

/// All the text that the library makes of one kernel.
std::vector<std::string> texts() {
  const Device device({.backend = "cpu"});
  const Kernel kernel = device.kernel("a => Math.sin(a[this.thread.x % 2] * 1.5) + 12345.25", {.output = {.x = 4096}});
  std::vector<std::string> all;
  for (const char* target :
       {"ir", "cpp", "js", "asm", "spirv", "glsl", "essl310", "essl300", "essl100", "msl", "hlsl", "standalone"})
    all.push_back(kernel.export_code(target, {Floats{1, 2}}));
  const std::vector<std::byte> saved = kernel.save({Floats{1, 2}});
  all.emplace_back(reinterpret_cast<const char*>(saved.data()), saved.size());
  try {
    static_cast<void>(device.tensor(Floats{1234.5F}).item<int>());
  } catch (const InvalidError& error) {
    all.emplace_back(error.what());
  }
  return all;
}

}  // namespace

void german_locale(const std::string& /*backend*/) {
  const std::vector<std::string> plain = texts();
  std::locale::global(std::locale("de_DE"));
  const auto has_comma = [] { return std::to_string(1.5) == "1,500000"; };
  require(has_comma(), "the locale is German");

  const std::vector<std::string> german = texts();
  for (std::size_t index = 0; index < plain.size(); ++index)
    require(german.at(index) == plain[index], "this text is as in the C locale:\n" + german.at(index));
  for (const char* backend : {"reference", "cpu", "vulkan", "gl", "gles2"}) {
    const Kernel kernel = Device({.backend = backend})
                              .kernel("a => a[0] * 1.5 + 12345.25 + live()",
                                      {.live_values = {{"live", [&] { return has_comma() ? 0.0 : 1.0; }}}});
    std::ostringstream printed;
    printed << kernel(Floats{1});
    require(printed.str() == "f32 [1] [12346.75]", printed.str() + " is the result on " + backend);
  }
  require(has_comma(), "the program's locale is left alone");
}

}  // namespace polykern::host
