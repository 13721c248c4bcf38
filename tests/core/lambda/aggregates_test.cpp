// A user's own structs in a kernel.
#include <array>
#include <utility>

#include "tests/core/every_backend.hpp"

namespace {

struct Spring {
  pk::Vec2 end;
  pk::Float stiffness = 7;
};

struct Machine {
  [[nodiscard]] pk::Float total() const { return spring.stiffness + weights[0] + weights[1]; }

  Spring spring;
  std::array<pk::Float, 2> weights;
  pk::Complex<float> phase;
  pk::Float spare[2];  // NOLINT(modernize-avoid-c-arrays)
  pk::Mat2 frame;
};

struct Contact {
  pk::Float distance;
  pk::Int object;
  pk::Bool inside;
};

TEST_P(EveryBackend, AStructIsAVariableAChoiceAndAResult) {
  const auto lambda = [](pk::Thread thread) {
    pk::Var<Machine> machine;
    const Machine first = machine;
    pk::for_(0, thread.x, [&](const pk::Int& i) {
      machine[&Machine::spring][&Spring::end].y += 1;
      machine[&Machine::weights][1] = machine.total();
      machine[&Machine::spare][0] += i;
      auto& [spring, weights, phase, spare, frame] = machine;
      phase += pk::Complex<float>(1, 2);
      frame[1] = spring.end;
    });
    pk::Var copy = Machine(machine);
    copy[&Machine::spring] = {{8, 9}, 10};
    pk::keep("lazy", pk::select(thread.x == 1, [&] { return copy.spring; }, [&] { return first.spring; }));
    return pk::select(thread.x == 1, copy, machine);
  };
  const pk::Results results = device().kernel(lambda, {.output = {.x = 3}}).results();
  EXPECT_EQ(results.result.shape(), (pk::Shape{3, 13}));
  EXPECT_EQ(floats(results.result), (Floats{0, 0, 7,  0, 0,  0, 0, 0, 0, 0, 0, 0, 0,  //
                                            8, 9, 10, 0, 7,  1, 2, 0, 0, 0, 0, 0, 1,  //
                                            0, 2, 7,  0, 14, 2, 4, 1, 0, 0, 0, 0, 2}));
  EXPECT_EQ(floats(results.map.at("lazy")), (Floats{0, 0, 7, 8, 9, 10, 0, 0, 7}));
}

TEST_P(EveryBackend, AStructOfMixedTypesKeepsEveryDigit) {
  const pk::Kernel kernel = device().kernel([](pk::Thread thread, const pk::In<int, 1>& objects) {
    pk::if_(objects[thread.x] == 0, [] { pk::return_(Contact{0.25F, -1, false}); });
    pk::Var<Contact> contact{thread.x * 0.1, objects[thread.x], thread.x == 0};
    // The branch changes its own condition.
    pk::if_(contact.inside, [&] { contact[&Contact::inside] = false; }).else_([&] { ++contact[&Contact::object]; });
    pk::keep("pair", std::pair(contact.object, pk::Uint(4000000000U)));
    return contact;
  });
  const pk::Results results = kernel.results(Ints{16777217, INT32_MAX - 1, 0});
  EXPECT_EQ(results.result.to_vector<double>(), (Doubles{0, 16777217, 0, 0.1F, INT32_MAX, 0, 0.25, -1, 0}));
  EXPECT_EQ(longs(results.map.at("pair")), (Longs{16777217, 4000000000, INT32_MAX, 4000000000, 0, 0}));
}

TEST(Lambda, RefusesAResultThatNoTypeHolds) {
  EXPECT_ERROR(InvalidError, "no type holds all the members",
               reference().kernel([](const pk::Long& n) { return std::pair(n, n * 0.5F); }));
}

TEST_P(EveryBackend, AnArrayHoldsStructs) {
  const auto lambda = [](pk::Thread thread, const pk::In<float, 2>& rows) {
    pk::Array<Spring, 3> springs{pk::load<Spring>(rows[0]), {{4, 5}, 6}};
    const pk::Array<Spring, 3> before = springs;
    std::swap(springs[thread.x], springs[0]);
    springs[thread.x][&Spring::stiffness] += 10 * before[thread.x].end.x;
    return springs;
  };
  const pk::Tensor result = device().kernel(lambda, {.output = {.x = 4}})(std::vector<Floats>{{1, 2, 3}});
  EXPECT_EQ(result.shape(), (pk::Shape{4, 3, 3}));
  EXPECT_EQ(floats(result), (Floats{1, 2, 13, 4, 5, 6, 0, 0, 7, 4, 5, 6, 1, 2, 43, 0, 0, 7,  //
                                    0, 0, 7,  4, 5, 6, 1, 2, 3, 0, 0, 0, 4, 5, 6,  0, 0, 7}));
}

}  // namespace
