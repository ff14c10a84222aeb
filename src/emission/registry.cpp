#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "core/fail.hpp"
#include "emission/family.hpp"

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
}

std::shared_ptr<const Family> Registration::make(const Parameters& parameters) const {
  return from_parameters(parameters);
}

std::shared_ptr<const Family> Registration::blank(const Request& request) const {
  return from_request(request);
}

const Registration& find_family(std::string_view name) {
  for (const Registration* family : registry) {
    if (family->name == name) return *family;
  }
  core::fail("there is no emission family '{}'; the families are {}", name,
             fmt::join(Emission::families(), ", "));
}

}  // namespace emission

std::vector<std::string> Emission::families() {
  std::vector<std::string> names;
  names.reserve(emission::registry.size());
  for (const emission::Registration* family : emission::registry) names.emplace_back(family->name);
  return names;
}

}  // namespace markova
