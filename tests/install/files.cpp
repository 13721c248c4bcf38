// Writes a picture to the file that the command line names, and reads it again.
#include <polykern/io.hpp>

#include <cstdint>
#include <cstdio>
#include <vector>

int main(int count, char** words) try {
  if (count != 2) return 2;
  const polykern::Device device({.backend = "reference"});
  const std::vector<std::uint8_t> rgba{1, 2, 3, 4, 5, 6, 7, 8};
  polykern::write_file(words[1], device.image(rgba, {1, 2, 4}));
  return polykern::io::read_file(device, words[1]).pixels() == rgba ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
