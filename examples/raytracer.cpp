// A ray tracer in C++: mirrored balls over a chequered floor. Plain functions serve as helpers. It writes raytracer.png.
#include <polykern/io.hpp>
#include <polykern/polykern.hpp>

#include <vector>

namespace pk = polykern;
using pk::Float;
using pk::Vec3;

constexpr float kFar = 1e4F;

struct Ball {
  Vec3 centre;
  Float radius;
  Vec3 colour;
};

struct Hit {
  Float distance;
  Vec3 normal;
  Vec3 colour;
};

/// The first thing that a ray meets. The sky is at `kFar`.
Hit trace(const pk::In<float, 2>& balls, const Vec3& from, const Vec3& way) {
  const Float to_floor = pk::select(way.y < 0, min(-from.y / way.y, kFar), kFar);
  const pk::IVec3 square(floor(from + to_floor * way));
  pk::Var<Hit> hit = Hit{to_floor, {0, 1, 0}, Vec3(0.3F + 0.7F * ((square.x + square.z) & 1))};
  pk::for_(0, balls.size(), [&](pk::Int index) {
    const auto ball = pk::load<Ball>(balls[index]);
    const Vec3 to = ball.centre - from;
    const Float middle = dot(to, way);
    const Float t = middle - sqrt(ball.radius * ball.radius - dot(to, to) + middle * middle);  // NaN if it misses
    pk::if_(t > 1e-3F && t < hit.distance, [&] { hit = {t, normalize(t * way - to), ball.colour}; });
  });
  return hit;
}

pk::Color shade(const pk::Thread& thread, const pk::In<float, 2>& balls) {
  const Vec3 sun = normalize(Vec3{-2, 3, -2});
  pk::Var<Vec3> way = normalize(Vec3{thread.x - thread.output.x / 2, thread.y - thread.output.y * 0.65F, thread.output.x});
  pk::Var<Vec3> from{0, 1.6F, -6}, light;
  pk::Var<float> share = 1;
  pk::for_(0, 4, [&](pk::Int) {
    const Hit hit = trace(balls, from, way);
    pk::if_(hit.distance == kFar, [&] { pk::return_(light + share * (0.9F - way.y * Vec3{2, 1, 0})); });
    from += hit.distance * way;
    way = reflect(way, hit.normal);
    const Float lit = pk::select(trace(balls, from, sun).distance == kFar, max(dot(hit.normal, sun), 0), 0);
    light += 0.7F * share * (0.25F + lit) * hit.colour;
    share *= 0.3F;
  });
  return light;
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
