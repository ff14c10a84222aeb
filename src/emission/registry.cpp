#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "core/fail.hpp"
#include "core/quote.hpp"
#include "emission/custom.hpp"

namespace markova {
namespace emission {

extern const Registration categorical;
extern const Registration bigram;
extern const Registration gaussian;
extern const Registration poisson;
extern const Registration gaussian_mixture;
extern const Registration multinomial;
extern const Registration bernoulli;
extern const Registration negative_binomial;
extern const Registration gamma;
extern const Registration log_normal;
extern const Registration student_t;
extern const Registration von_mises;
extern const Registration zero_inflated_poisson;
extern const Registration zero_inflated_negative_binomial;
extern const Registration zero_inflated_gamma;
extern const Registration zero_inflated_log_normal;
extern const Registration autoregressive;
extern const Registration regression;
extern const Registration mixed;
extern const Registration precomputed;

namespace {
constexpr std::array registry{&categorical,
                              &bigram,
                              &gaussian,
                              &poisson,
                              &gaussian_mixture,
                              &multinomial,
                              &bernoulli,
                              &negative_binomial,
                              &gamma,
                              &log_normal,
                              &student_t,
                              &von_mises,
                              &zero_inflated_poisson,
                              &zero_inflated_negative_binomial,
                              &zero_inflated_gamma,
                              &zero_inflated_log_normal,
                              &autoregressive,
                              &regression,
                              &mixed,
                              &precomputed};

const Registration* built_in(std::string_view name) {
  const auto* const found = std::ranges::find(registry, name, &Registration::name);
  return found == registry.end() ? nullptr : *found;
}

struct Registered {
  explicit Registered(std::shared_ptr<const CustomFamily> family) : definition(std::move(family)) {}

  Definition definition;
  Registration line{definition.form().name, false, nullptr, nullptr, &definition};
};

// Nothing here is ever destroyed: models refer to it, and may outlive any static object.
struct CustomRegistry {
  static CustomRegistry& instance() {
    static auto* const one = new CustomRegistry;
    return *one;
  }

  std::mutex mutex;
  std::vector<std::unique_ptr<Registered>> all;
  std::map<std::string_view, const Registration*> latest;
};

}  // namespace

std::shared_ptr<const Family> Registration::make(const Parameters& parameters) const {
  return definition != nullptr ? make_custom(*definition, parameters) : from_parameters(parameters);
}

std::shared_ptr<const Family> Registration::blank(const Request& request) const {
  return definition != nullptr ? blank_custom(*definition, request) : from_request(request);
}

const Registration& find_family(std::string_view name) {
  if (const Registration* family = built_in(name)) return *family;
  {
    CustomRegistry& custom = CustomRegistry::instance();
    const std::scoped_lock lock(custom.mutex);
    if (const auto found = custom.latest.find(name); found != custom.latest.end())
      return *found->second;
  }
  core::fail(
      "there is no emission family {}; the families are {}. One of your own must be registered "
      "first: in Python, import the module that defines its class; in C++, call register_family",
      core::quote(name), fmt::join(Emission::families(), ", "));
}

}  // namespace emission

std::vector<std::string> Emission::families() {
  std::vector<std::string> names;
  names.reserve(emission::registry.size());
  for (const emission::Registration* family : emission::registry) names.emplace_back(family->name);
  emission::CustomRegistry& custom = emission::CustomRegistry::instance();
  const std::scoped_lock lock(custom.mutex);
  for (const auto& [name, line] : custom.latest) names.emplace_back(name);
  return names;
}

void register_family(std::shared_ptr<const CustomFamily> family) {
  if (!family) core::fail("register_family was given a null pointer");
  auto entry = std::make_unique<emission::Registered>(std::move(family));
  const emission::Registration& line = entry->line;
  if (emission::built_in(line.name) != nullptr)
    core::fail("'{}' is the name of a built-in family; choose another", line.name);
  emission::CustomRegistry& custom = emission::CustomRegistry::instance();
  const std::scoped_lock lock(custom.mutex);
  custom.all.push_back(std::move(entry));
  custom.latest[line.name] = &line;
}

}  // namespace markova
