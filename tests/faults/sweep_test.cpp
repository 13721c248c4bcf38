// Runs a whole job again and again, and each time another of its calls to the plugin fails.
#include <polykern/polykern.hpp>

#include <gmock/gmock.h>

#include <functional>
#include <optional>

namespace {

namespace pk = polykern;
using Floats = std::vector<float>;
using testing::HasSubstr;

struct Fault {
  std::string device;
  std::string kind;
  bool waits = false;
};

pk::Device device_with(const Fault& fault, int call, const std::string& behind) {
  const std::map<std::string, std::string> options{
      {"at", std::to_string(call)}, {"fault", call > 0 ? fault.kind : ""}, {"waits", fault.waits ? "1" : "0"}};
  return pk::Device({.backend = fault.device + behind,
                     .plugin_directories = {FAULTY_DIRECTORY},
                     .backend_options = {{"faulty", options}}});
}

/// A count that the plugin keeps, the greatest among its devices.
int count_of(const pk::Device& device, const std::string& name) {
  int most = 0;
  for (const pk::BackendInfo& backend : device.info().backends) {
    for (const pk::DeviceInfo& info : backend.devices) {
      for (const auto& [key, value] : info.capabilities) most = key == name ? std::max(most, std::stoi(value)) : most;
    }
  }
  return most;
}

/// Each part may throw, and the later parts still run. Whatever is read must be right.
class Job {
 public:
  explicit Job(const pk::Device& device)
      : device_(device), input_(device.tensor(Floats{1, 2, 3})), add_(device.kernel("(a, n) => a[this.thread.x] + n")) {
    for (const auto part : {&Job::chain, &Job::map, &Job::write_into, &Job::pipeline, &Job::loop, &Job::scatter,
                            &Job::borrow, &Job::operations}) {
      attempt([&] { (this->*part)(); });
    }
    attempt([&] { device_.wait(); });
    for (const Result& result : results_) attempt([&] { EXPECT_EQ(result.first.to_vector<float>(), result.second); });
  }

  [[nodiscard]] const std::vector<std::string>& errors() const { return errors_; }
  /// The program's own tensor, and a call on it.
  [[nodiscard]] Floats input() const { return input_.to_vector<float>(); }
  [[nodiscard]] Floats one_more_call() const { return add_(input_, 100).to_vector<float>(); }

 private:
  using Result = std::pair<pk::Tensor, Floats>;

  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const pk::InvalidError& error) {
      ADD_FAILURE() << "the caller is blamed: " << error.what();
    } catch (const pk::Error& error) {
      errors_.emplace_back(error.what());
    }
  }

  pk::Tensor expect(const pk::Tensor& tensor, Floats numbers) {
    return results_.emplace_back(tensor, std::move(numbers)).first;
  }

  void chain() {
    const pk::Tensor first = expect(add_(input_, 1), {2, 3, 4});
    expect(add_(add_(first, 2), 3), {7, 8, 9});
    EXPECT_EQ(first.to_vector<float>(), (Floats{2, 3, 4}));
  }

  void map() {
    const pk::Settings settings{.constants = {{"weights", Floats{10, 20, 30}}},
                                .map = {{"half", "function half(v) { return v / 2; }"}}};
    const pk::Results both =
        device_.kernel("a => half(a[this.thread.x]) + this.constants.weights[this.thread.x]", settings).results(input_);
    expect(both.result, {10.5, 21, 31.5});
    expect(both.map.at("half"), {0.5, 1, 1.5});
  }

  void write_into() {
    const pk::Tensor target = expect(device_.tensor(Floats{0, 0, 0}), {0, 0, 0});
    add_.into(target, Floats{5, 6, 7}, 10);
    results_.back().second = {15, 16, 17};
  }

  void pipeline() {
    const pk::Kernel mirror = device_.kernel("a => a[2 - this.thread.x]");
    const pk::Pipeline steps([&](const pk::Tensor& a) { return mirror(add_(add_(a, 20), 30)); });
    expect(steps(input_), {53, 52, 51});
  }

  void loop() {
    const pk::Kernel below = device_.kernel("a => a[0] < 130 ? 1 : 0", {.output = {.x = 1}});
    const auto iteration = [&](std::vector<pk::Tensor>& state) { return below(state[0] = add_(state[0], 70)); };
    expect(pk::repeat({input_}, iteration).front(), {141, 142, 143});
  }

  void scatter() {
    const pk::Kernel count = device_.kernel("a => { Atomics.add(a, 1, 1); }", {.writable = {"a"}});
    const pk::Tensor target = expect(add_(input_, 0), {1, 2, 3});
    count(target);
    results_.back().second = {1, 5, 3};
  }

  void borrow() {
    add_.into(expect(device_.borrow(memory_), {1, 1, 1}), Floats{1, 1, 1}, 4);
    results_.back().second = {5, 5, 5};
  }

  void operations() { expect(pk::scan(pk::sort(add_(input_, -9))), {-8, -15, -21}); }

  Floats memory_{1, 1, 1};
  pk::Device device_;
  pk::Tensor input_;
  pk::Kernel add_;
  std::vector<Result> results_;
  std::vector<std::string> errors_;
};

class Faults : public testing::TestWithParam<Fault> {
 protected:
  /// Gives `check` the job once for each call that can fail, and says how many of the jobs saw an error.
  static int sweep(const std::string& behind, const std::function<void(const Job&)>& check) {
    const int calls = calls_of_a_sound_job();
    int troubled = 0;
    for (int call = 1; call <= calls; ++call) {
      SCOPED_TRACE(testing::Message() << "at call " << call << " of " << calls);
      const Job job(device_with(GetParam(), call, behind));
      for (const std::string& error : job.errors()) EXPECT_THAT(error, HasSubstr("injected into"));
      troubled += job.errors().empty() ? 0 : 1;
      check(job);
    }
    // To count them, this opens two.
    EXPECT_EQ(count_of(device_with(GetParam(), 0, ""), "open_devices"), 2);
    return troubled;
  }

 private:
  static int calls_of_a_sound_job() {
    const pk::Device device = device_with(GetParam(), 0, "");
    EXPECT_THAT(Job(device).errors(), testing::IsEmpty());
    return count_of(device, "calls");
  }
};

TEST_P(Faults, WithNoOtherBackendACallIsRightOrThrowsTheReason) {
  EXPECT_GT(sweep("", [](const Job& job) { EXPECT_EQ(job.input(), (Floats{1, 2, 3})); }), 0);
}

TEST_P(Faults, WithAnotherBackendOnlyNumbersThatCannotBeFetchedAreAnError) {
  sweep(",reference", [](const Job& job) {
    for (const std::string& error : job.errors()) {
      EXPECT_THAT(error, testing::AnyOf(HasSubstr("cannot be read"), HasSubstr("failed after it had returned"),
                                        HasSubstr("was lost")));
    }
    EXPECT_EQ(job.input(), (Floats{1, 2, 3}));
    EXPECT_EQ(job.one_more_call(), (Floats{101, 102, 103}));
  });
}

INSTANTIATE_TEST_SUITE_P(, Faults,
                         testing::Values(Fault{"faulty:0", "declined"}, Fault{"faulty:0", "bug"},
                                         Fault{"faulty:0", "memory"}, Fault{"faulty:0", "full"},
                                         Fault{"faulty:0", "lost"}, Fault{"faulty:0", "late"},
                                         Fault{"faulty:0", "memory", true}, Fault{"faulty:0", "late", true},
                                         Fault{"faulty:1", "full"}, Fault{"faulty:1", "lost"}),
                         [](const auto& test) {
                           const Fault& fault = test.param;
                           return fault.kind + (fault.device.ends_with('0') ? "_gpu" : "_cpu") +
                                  (fault.waits ? "_waiting" : "");
                         });

}  // namespace
