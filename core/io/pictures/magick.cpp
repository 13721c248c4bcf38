#include "core/io/pictures/magick.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <future>
#include <new>

#include "core/io/errors.hpp"

namespace polykern::formats {
namespace {

static_assert(QuantumDepth >= 16, "16-bit pictures need a GraphicsMagick that is built for them");

Magick open_magick() {
  void* const library = dlopen(POLYKERN_MAGICK_SONAME, RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) throw Error(fmt::format("pictures need GraphicsMagick: {}", dlerror()));
  const auto find = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function == nullptr) throw Error(fmt::format("this GraphicsMagick is too old: it lacks {}", name));
  };
  Magick functions;
#define POLYKERN_FIND(name) find(functions.name, #name);
  POLYKERN_MAGICK_FUNCTIONS(POLYKERN_FIND)
#undef POLYKERN_FIND
  ExceptionInfo problem{};
  functions.GetExceptionInfo(&problem);
  const bool started = functions.InitializeMagickEx(nullptr, MAGICK_OPT_NO_SIGNAL_HANDER, &problem) == MagickPass;
  functions.DestroyExceptionInfo(&problem);
  if (!started) throw Error("GraphicsMagick did not start");
  return functions;
}

/// libjpeg only warns of these, and makes up the pixels that it lacks. Its other warnings, such as those of extraneous
/// bytes or invalid SOS parameters, cost none.
constexpr auto kDamage = std::to_array<std::string_view>(
    {"remature end", "bad Huffman code", "bad arithmetic code", "instead of RST", "Inconsistent progression"});

std::string_view reason_of(const ExceptionInfo& problem) {
  return problem.reason != nullptr ? problem.reason : "its data is damaged, or of a kind that is not supported";
}

bool is_harmful(const ExceptionInfo& problem) {
  const auto is_named = [&](std::string_view words) {
    return reason_of(problem).find(words) != std::string_view::npos;
  };
  return problem.severity >= ErrorException || std::ranges::any_of(kDamage, is_named);
}

}  // namespace

const Magick& magick() {
  static const Magick kMagick = open_magick();
  return kMagick;
}

void with_magick(const std::function<void()>& work) { std::async(std::launch::async, work).get(); }

Coder::Coder(std::string_view name) : info(magick().CloneImageInfo(nullptr)) {
  if (!info) throw std::bad_alloc();
  *fmt::format_to(+info->magick, "{}", name) = '\0';
  *fmt::format_to(+info->filename, "{}:", name) = '\0';
  magick().GetExceptionInfo(&problem);
}

Coder::~Coder() { library_.DestroyExceptionInfo(&problem); }

void Coder::require(bool succeeded, const ::Image* images) const {
  const ExceptionInfo* worst = &problem;
  for (const ::Image* image = images; image != nullptr && !is_harmful(*worst); image = image->next)
    worst = &image->exception;
  if (!succeeded || is_harmful(*worst)) refuse("bad {}: {}", +info->magick, reason_of(*worst));
}

}  // namespace polykern::formats
