#include "bindings/node/native/background.hpp"

#include <exception>
#include <utility>

namespace polykern::node {
namespace {

class Job : public Napi::AsyncWorker {
 public:
  Job(Napi::Env env, std::function<void()> work, std::function<void()> finish)
      : Napi::AsyncWorker(env, "polykern"), outcome(env), work_(std::move(work)), finish_(std::move(finish)) {}

  Napi::Promise::Deferred outcome;

 protected:
  void Execute() override { work_(); }

  void OnOK() override {
    try {
      finish_();
    } catch (const std::exception& error) {
      return OnError(Napi::Error::New(Env(), error.what()));
    }
    outcome.Resolve(Env().Undefined());
  }

  void OnError(const Napi::Error& error) override { outcome.Reject(error.Value()); }

 private:
  std::function<void()> work_;
  std::function<void()> finish_;
};

}  // namespace

Napi::Promise in_background(Napi::Env env, std::function<void()> work, std::function<void()> finish) {
  // A job deletes itself when it has ended.
  auto* job = new Job(env, std::move(work), std::move(finish));  // NOLINT(cppcoreguidelines-owning-memory)
  job->Queue();
  return job->outcome.Promise();
}

}  // namespace polykern::node
