// A ray tracer in C++: mirrored balls over a chequered floor. Plain functions serve as helpers. It writes raytracer.png.
#include <polykern/io.hpp>
#include <polykern/polykern.hpp>

#include <array>
#include <vector>

namespace pk = polykern;
using pk::Float;
using Vector = std::array<Float, 3>;
using Balls = pk::In<float, 2>;  // x, y, z, radius, red, green, blue

constexpr float kFar = 1e4F;

Float dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Vector along(const Vector& from, const Vector& way, const Float& t) {
  return {from[0] + t * way[0], from[1] + t * way[1], from[2] + t * way[2]};
}
Vector unit(const Vector& v) { return along({0, 0, 0}, v, 1 / pk::sqrt(dot(v, v))); }
Vector three(const auto& row, int first = 0) { return {row[first], row[first + 1], row[first + 2]}; }

/// How far the ray goes, and the ball that it meets there; -1 for the floor or the sky.
std::pair<Float, pk::Int> trace(const Balls& balls, const Vector& from, const Vector& way) {
  pk::Var<float> nearest = pk::select(way[1] < 0, pk::min(-from[1] / way[1], kFar), kFar);
  pk::Var<int> met = -1;
  pk::for_(0, balls.size(), [&](pk::Int ball) {
    const Vector to = along(three(balls[ball]), from, -1);
    const Float middle = dot(to, way);
    const Float t = middle - pk::sqrt(balls[ball][3] * balls[ball][3] - dot(to, to) + middle * middle);  // NaN if it misses
    pk::if_(t > 1e-3F && t < nearest, [&] { nearest = t, met = ball; });
  });
  return {nearest, met};
}

pk::Color shade(const pk::Thread& thread, const Balls& balls) {
  const Vector sun = unit({-2, 3, -2});
  const Vector first = unit({thread.x - thread.output.x / 2, thread.y - thread.output.y * 0.65F, thread.output.x});
  pk::Array<float, 3> from{0, 1.6F, -6}, way{first[0], first[1], first[2]}, light;
  pk::Var<float> share = 1;
  pk::for_(0, 4, [&](pk::Int) {
    const auto met = trace(balls, three(from), three(way));
    pk::if_(met.first == kFar, [&] {
      for (int c = 0; c < 3; ++c) light[c] += share * (0.9F - way[1] * (2 - c));
      pk::break_();
    });
    const pk::Int ball = met.second;
    const Vector point = along(three(from), three(way), met.first);
    const Vector outward = unit(along(point, three(balls[ball]), -1));
    const auto or_floor = [&](const Float& on_ball, const Float& on_floor) { return pk::select(ball < 0, on_floor, on_ball); };
    const Vector normal{or_floor(outward[0], 0), or_floor(outward[1], 1), or_floor(outward[2], 0)};
    const Float lit = 0.25F + pk::select(trace(balls, point, sun).second < 0, pk::max(dot(normal, sun), 0), 0);
    const Float square = 0.3F + 0.7F * (pk::Int(pk::floor(point[0]) + pk::floor(point[2])) & 1);
    const Vector bounced = along(three(way), normal, -2 * dot(three(way), normal));
    for (int c = 0; c < 3; ++c) {
      light[c] += 0.7F * share * lit * or_floor(balls[ball][4 + c], square);
      from[c] = point.at(static_cast<std::size_t>(c));
      way[c] = bounced.at(static_cast<std::size_t>(c));
    }
    share *= 0.3F;
  });
  return {light[0], light[1], light[2]};
}

int main() {
  const std::vector<std::vector<float>> balls{
      {0, 1, 1, 1, 1, 0.1F, 0.1F}, {-1.7F, 0.6F, 0, 0.6F, 0.1F, 0.9F, 0.2F}, {1.5F, 0.5F, -0.5F, 0.5F, 0.1F, 0.3F, 1}};
  const pk::Tensor picture = pk::Device().kernel(&shade, {.output = {.x = 320, .y = 240}})(balls);
  pk::write_file("raytracer.png", picture);

  // The red ball is in the middle.
  const std::vector<std::uint8_t> pixels = picture.pixels();
  const std::size_t middle = (110UL * 320 + 160) * 4;
  return pixels[middle] > 2 * pixels[middle + 1] ? 0 : 1;
}
