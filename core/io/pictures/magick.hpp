// GraphicsMagick. Loading it and its 40 libraries would triple the time that a program takes to start, so it is opened
// when the first picture needs it.
#pragma once

#include <magick/api.h>

#include <functional>
#include <memory>
#include <string_view>

namespace polykern::formats {

// clang-format off
#define POLYKERN_MAGICK_FUNCTIONS(X)                                                                                  \
  X(AddDefinitions) X(AutoOrientImage) X(BlobToImage) X(CloneImageInfo) X(ConstituteImage) X(DestroyExceptionInfo)    \
  X(DestroyImageInfo) X(DestroyImageList) X(DispatchImage) X(GetExceptionInfo) X(GetImageProfile) X(GetMagickInfo)    \
  X(ImageToBlob) X(InitializeMagickEx) X(MagickFree) X(PingBlob) X(TransformColorspace)
// clang-format on

struct Magick {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name.
#define POLYKERN_DECLARE(name) decltype(&::name) name = nullptr;
  POLYKERN_MAGICK_FUNCTIONS(POLYKERN_DECLARE)  // NOLINT(readability-identifier-naming): the library's own names.
#undef POLYKERN_DECLARE
};

/// Only for what `with_magick` runs. Throws `Error` if the library is not installed.
const Magick& magick();

/// Runs the work on a thread of its own. The library sets OpenMP's number of threads for the one that calls it, and
/// leaves a team of workers with it, for which a child of `fork` would wait for ever.
void with_magick(const std::function<void()>& work);

struct MagickRelease {
  void operator()(::Image* list) const { magick().DestroyImageList(list); }
  void operator()(ImageInfo* info) const { magick().DestroyImageInfo(info); }
  void operator()(char* bytes) const { magick().MagickFree(bytes); }
};

template <typename T>
using MagickPointer = std::unique_ptr<T, MagickRelease>;

/// The settings for one coder, such as "PNG", and the worst that has gone wrong in it. The library sees no file's name,
/// so it never chooses a coder itself, nor starts another program.
class Coder {
 public:
  explicit Coder(std::string_view name);
  ~Coder();

  /// Throws unless the call succeeded, and reported nothing that costs pixels, here or in the image.
  void require(bool succeeded, const ::Image* images = nullptr) const;

  MagickPointer<ImageInfo> info;
  ExceptionInfo problem{};

 private:
  const Magick& library_ = magick();
};

}  // namespace polykern::formats
