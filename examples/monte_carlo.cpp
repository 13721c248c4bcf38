// Estimates the volume of a ball in five dimensions by throwing darts. One seed gives the same darts on every backend.
#include <polykern/polykern.hpp>

#include <cmath>
#include <cstdio>
#include <numbers>

namespace pk = polykern;

int main() {
  constexpr int kCells = 100'000;
  constexpr int kDarts = 100;
  const pk::Kernel hits = pk::Device().kernel(R"(function (darts) {
      let inside = 0;
      for (let dart = 0; dart < darts; dart++) {
        let squares = 0;
        for (let axis = 0; axis < 5; axis++) squares += Math.random() ** 2;
        if (squares < 1) inside++;
      }
      return inside;
    })", {.output = {.x = kCells}, .return_type = pk::DType::i32, .random_seed = 7});

  // The darts fall in one of the 32 unit cubes that meet at the centre.
  const double share = pk::sum(hits(kDarts)).item<double>() / kCells / kDarts;
  const double volume = 32 * share;
  const double error = 32 * std::sqrt(share * (1 - share) / kCells / kDarts);
  const double exact = 8 * std::numbers::pi * std::numbers::pi / 15;
  std::printf("%.4f +- %.4f on %s; it is %.4f\n", volume, error, hits.backend().c_str(), exact);
  return std::abs(volume - exact) < 4 * error ? 0 : 1;
}
