#include "tools/bench/jobs/expressions.hpp"

#include <cmath>
#include <functional>
#include <map>

namespace polykern::jobs {
namespace {

using Function = std::function<Tensor(const Tensor&)>;

ReduceOptions rows() { return {.axes = {-1}, .keep = true}; }

Tensor spelled_softmax(const Tensor& x) {
  const Tensor weights = exp(x - max(x, rows()));
  return weights / sum(weights, rows());
}

Tensor log_softmax(const Tensor& x) {
  const Tensor shifted = x - max(x, rows());
  return shifted - log(sum(exp(shifted), rows()));
}

Tensor layer_norm(const Job& job) {
  const Tensor h = job.input("a") + job.input("b");
  return (h - mean(h, rows())) / sqrt(var(h, rows()) + 1e-5) * job.input("g");
}

Tensor spelled_layer_norm(const Job& job) {
  const Tensor h = job.input("a") + job.input("b");
  const Tensor centred = h - mean(h, rows());
  return centred / sqrt(mean(centred * centred, rows()) + 1e-5) * job.input("g");
}

/// With the heads as these axes.
Tensor attention(const Job& job, const Function& weigh, const std::vector<std::int64_t>& heads = {}) {
  const Shape& shape = job.input("q").shape();
  std::vector<std::int64_t> sizes = heads.empty() ? std::vector{shape[0]} : heads;
  sizes.insert(sizes.end(), {shape[1], shape[2]});
  const auto input = [&](const char* name) { return reshape(job.input(name), Shape(sizes)); };
  const Tensor scores = matmul(input("q"), matrix_transpose(input("k"))) / std::sqrt(shape[2]);
  return matmul(weigh(scores), input("v"));
}

Tensor gradients(const Job& job, const Function& image_of,
                 const std::function<Tensor(const Tensor&, const Tensor&)>& inner) {
  Tensor u = job.input("u");
  Tensor residual = job.input("r");
  Tensor direction = residual;
  for (int iteration = 0; iteration < job.iterations; ++iteration) {
    const Tensor image = image_of(direction);
    const Tensor before = inner(residual, residual);
    const Tensor step = before / inner(direction, image);
    u += step * direction;
    residual -= step * image;
    direction = residual + inner(residual, residual) / before * direction;
  }
  return u;
}

Tensor dense_gradients(const Job& job) {
  return gradients(
      job, [&](const Tensor& p) { return matmul(job.input("a"), p) + job.n * p; },
      [](const Tensor& a, const Tensor& b) { return dot(a, b); });
}

/// The stencil stays a kernel.
Tensor grid_gradients(const Job& job) {
  return gradients(
      job, [&](const Tensor& p) { return job.kernel("ap")(p); },
      [](const Tensor& a, const Tensor& b) { return sum(a * b); });
}

}  // namespace

Tensor evaluate(const std::string& expression, const Job& job) {
  const Function library_softmax = [](const Tensor& x) { return softmax(x); };
  const std::map<std::string, std::function<Tensor()>> expressions{
      {"softmax", [&] { return softmax(job.input("a")); }},
      {"spelled softmax", [&] { return spelled_softmax(job.input("a")); }},
      {"column softmax", [&] { return softmax(job.input("a"), 0); }},
      {"log softmax", [&] { return log_softmax(job.input("a")); }},
      {"layer norm", [&] { return layer_norm(job); }},
      {"spelled layer norm", [&] { return spelled_layer_norm(job); }},
      {"attention", [&] { return attention(job, library_softmax); }},
      {"spelled attention", [&] { return attention(job, spelled_softmax); }},
      {"batched attention", [&] { return attention(job, library_softmax, {2, job.input("q").shape()[0] / 2}); }},
      {"fft", [&] { return fft(job.input("a")); }},
      {"dense gradients", [&] { return dense_gradients(job); }},
      {"grid gradients", [&] { return grid_gradients(job); }},
  };
  if (!expressions.contains(expression)) throw InvalidError("there is no expression called " + expression);
  return expressions.at(expression)();
}

}  // namespace polykern::jobs
