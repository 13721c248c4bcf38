#include "core/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <map>
#include <sstream>

#include "core/plugin_files.hpp"
#include "core/process/api_scope.hpp"

namespace polykern::core {
namespace {

/// The project's own backends are known even if their files are missing. Others' rank in the middle, by name, and so
/// `cpu` is loaded only if no hardware takes a kernel.
std::vector<std::string> backend_names(const std::map<std::string, std::filesystem::path>& files) {
  std::vector<std::string> names{"vulkan", "gl", "gles2", "cpu", std::string(Provider::kReference)};
  for (const auto& [name, file] : files) {
    if (std::ranges::find(names, name) == names.end()) names.insert(std::ranges::find(names, "cpu"), name);
  }
  return names;
}

std::string allowed_backends(const DeviceOptions& options) {
  const char* variable = std::getenv("POLYKERN_BACKEND");
  return options.backend.empty() && variable != nullptr ? variable : options.backend;
}

DeviceInfo describe(Candidate& candidate) {
  DeviceInfo device = candidate.device().value_or(DeviceInfo());
  if (const Refusal refusal = candidate.refusal()) {
    device.reason = *refusal;
    return device;
  }
  try {
    device.capabilities = candidate.backend()->capabilities();
    device.usable = true;
  } catch (const BackendError& error) {
    device.reason = error.what();
  }
  return device;
}

BackendInfo describe(Provider& provider) {
  BackendInfo backend{.name = provider.name()};
  for (Candidate* candidate : provider.candidates()) {
    const DeviceInfo device = describe(*candidate);
    backend.usable = backend.usable || device.usable;
    if (backend.reason.empty()) backend.reason = device.reason;
    if (candidate->device()) backend.devices.push_back(device);
  }
  if (backend.usable) backend.reason.clear();
  return backend;
}

}  // namespace

Candidates::Candidates(const DeviceOptions& options) {
  const ApiScope scope;
  find_providers(options);
  for (const auto& [name, unused] : options.backend_options) provider_named(name);

  std::string allowed = allowed_backends(options);
  std::erase(allowed, ' ');
  std::istringstream list(allowed);
  for (std::string item; std::getline(list, item, ',');) {
    const Step step = parse_step(item);
    if (!step.index) steps_.push_back({.provider = step.provider, .tier = Tier::hardware});
    steps_.push_back(step);
  }
  if (!steps_.empty()) return;
  for (const char* name : kGlBackends) {
    if (options.egl.context != nullptr) steps_.push_back({.provider = &provider_named(name), .index = 0});
  }
  for (const Tier tier : {Tier::hardware, Tier::cpu, Tier::software, Tier::interpreter}) {
    for (Provider& provider : providers_) steps_.push_back({.provider = &provider, .tier = tier});
  }
}

void Candidates::find_providers(const DeviceOptions& options) {
  const std::vector<std::filesystem::path> directories = plugin_directories(options.plugin_directories);
  const std::vector<std::string> searched(directories.begin(), directories.end());
  auto files = find_plugins(directories);
  auto backend_options = options.backend_options;
  if (options.egl.context != nullptr) {
    const auto number = [](void* handle) { return std::to_string(reinterpret_cast<std::uintptr_t>(handle)); };
    for (const char* name : kGlBackends) {
      backend_options[name]["egl_display"] = number(options.egl.display);
      backend_options[name]["egl_context"] = number(options.egl.context);
    }
  }
  for (const std::string& name : backend_names(files)) {
    providers_.emplace_back(name, files[name], fmt::to_string(fmt::join(searched, " or ")), backend_options[name]);
  }
}

Provider& Candidates::provider_named(std::string_view name) {
  std::vector<std::string_view> known;
  for (Provider& provider : providers_) {
    if (provider.name() == name) return provider;
    known.emplace_back(provider.name());
  }
  throw InvalidError(fmt::format("unknown backend '{}'; the known ones are {}", name, fmt::join(known, ", ")));
}

Candidates::Step Candidates::parse_step(std::string_view text) {
  const std::size_t colon = text.find(':');
  Provider& provider = provider_named(text.substr(0, colon));
  if (colon == std::string_view::npos) return {.provider = &provider};
  std::size_t index = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data() + colon + 1, last, index);
  if (error != std::errc() || end != last) {
    throw InvalidError(
        fmt::format("in the backend '{}', a device's index must follow the colon, as in {}:0", text, provider.name()));
  }
  return {.provider = &provider, .index = index};
}

Candidates::Tier Candidates::tier_of(const Candidate& candidate) {
  // A backend without devices stands where it would have stood at best, so that a fallback shows its reason.
  if (!candidate.device()) return candidate.name() == "cpu" ? Tier::cpu : Tier::hardware;
  switch (candidate.device()->kind) {
    case DeviceKind::cpu: return Tier::cpu;
    case DeviceKind::software_gpu: return Tier::software;
    case DeviceKind::interpreter: return Tier::interpreter;
    default: return Tier::hardware;
  }
}

void Candidates::take(const Step& step) {
  const Provider::Listing listing =
      step.tier && *step.tier < Tier::software ? Provider::Listing::hardware : Provider::Listing::all;
  std::vector<Candidate*> found =
      step.index ? std::vector{&step.provider->candidate(*step.index)} : step.provider->candidates(listing);
  std::ranges::sort(found, {}, [](const Candidate* candidate) {
    return std::pair(candidate->device() ? candidate->device()->kind : DeviceKind::interpreter, candidate->index());
  });
  for (Candidate* candidate : found) {
    const bool wanted = !step.tier || tier_of(*candidate) <= *step.tier;
    if (wanted && std::ranges::find(ranked_, candidate) == ranked_.end()) ranked_.push_back(candidate);
  }
}

Candidate* Candidates::at(std::size_t rank) {
  const std::scoped_lock lock(mutex_);
  for (; rank >= ranked_.size() && !steps_.empty(); steps_.pop_front()) take(steps_.front());
  return rank < ranked_.size() ? ranked_[rank] : nullptr;
}

Candidate* Candidates::first_usable() {
  for (std::size_t rank = 0;; ++rank) {
    Candidate* candidate = at(rank);
    if (candidate == nullptr || !candidate->refusal()) return candidate;
  }
}

void Candidates::wait() {
  std::unique_lock lock(mutex_);
  const std::vector<Candidate*> ranked = ranked_;
  lock.unlock();
  for (Candidate* candidate : ranked) candidate->wait();
}

Info Candidates::info() {
  Info info;
  if (const Candidate* first = first_usable()) {
    info.selected = first->name();
    info.selected_device = first->index();
  }
  const std::scoped_lock lock(mutex_);
  std::multimap<std::pair<bool, Tier>, BackendInfo> sorted;
  for (Provider& provider : providers_) {
    Tier best = Tier::interpreter;
    for (const Candidate* candidate : provider.candidates()) best = std::min(best, tier_of(*candidate));
    BackendInfo backend = describe(provider);
    const bool last = !backend.usable;
    sorted.emplace(std::pair(last, best), std::move(backend));
  }
  for (auto& [rank, backend] : sorted) info.backends.push_back(std::move(backend));
  return info;
}

}  // namespace polykern::core
