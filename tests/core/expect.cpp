#include "tests/core/expect.hpp"

#include <gmock/gmock.h>

pk::Device reference() { return pk::Device({.backend = "reference"}); }

Floats floats(const pk::Tensor& tensor) { return tensor.to_vector<float>(); }

Names described(const std::vector<pk::Fallback>& fallbacks) {
  Names lines;
  for (const pk::Fallback& fallback : fallbacks) lines.push_back(fallback.backend + ": " + fallback.reason);
  return lines;
}

void expect_no_fault(const std::vector<pk::Fallback>& fallbacks) {
  for (const pk::Fallback& fallback : fallbacks)
    EXPECT_FALSE(fallback.is_fault()) << fallback.backend << ": " << fallback.reason;
}

void expect_error(const std::type_info& type, const std::string& words, const std::function<void()>& work) {
  try {
    work();
    ADD_FAILURE() << "no error about: " << words;
  } catch (const pk::Error& error) {
    EXPECT_STREQ(typeid(error).name(), type.name()) << error.what();
    EXPECT_THAT(error.what(), testing::HasSubstr(words));
    const auto* declined = dynamic_cast<const pk::DeclinedError*>(&error);
    if (declined != nullptr && words.find(pk::Fallback::kFault) == std::string::npos)
      expect_no_fault(declined->reasons());
  }
}
