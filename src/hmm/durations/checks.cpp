#include <algorithm>
#include <cmath>
#include <utility>

#include "core/checks.hpp"
#include "core/probability.hpp"
#include "core/shape.hpp"
#include "hmm/durations/form.hpp"

namespace markova::hmm {
namespace {

void require_absent(const Durations& durations, std::string_view name, const Array& values) {
  if (!values.empty()) core::fail("{} durations take no {}", durations.family, name);
}

void require_between(std::string_view name, const Array& values, std::size_t states, double low,
                     double high) {
  if (values.shape() != Shape{states}) {
    core::fail("the durations' {} has shape {}, but it needs a number for each of {} states", name,
               core::describe(values.shape()), states);
  }
  for (std::size_t j = 0; j < states; ++j) {
    if (std::isnan(values(j)) || values(j) < low || values(j) > high) {
      core::fail("the durations' {}[{}] is {}, but it must lie between {} and {}", name, j,
                 values(j), low, high);
    }
  }
}

void check_free(Durations& durations, std::size_t states, std::size_t most_ages) {
  require_absent(durations, "means", durations.means);
  require_absent(durations, "sizes", durations.sizes);
  Array& probabilities = durations.probabilities;
  if (probabilities.rank() != 2 || probabilities.shape()[0] != states || probabilities.empty()) {
    core::fail(
        "the durations' probabilities has shape {}, but it needs a row for each of {} states",
        core::describe(probabilities.shape()), states);
  }
  const std::size_t lengths = probabilities.shape()[1];
  if (lengths > most_ages)
    core::fail("{} lengths of stay are past this model's limit of {}", lengths, most_ages);
  core::normalize_rows(probabilities.values(), lengths, [](std::size_t row) {
    return fmt::format("the durations' probabilities[{}]", row);
  });
  if (durations.stay.empty()) durations.stay = Array::filled({states}, 0.0);
  require_between("stay", durations.stay, states, 0, 1);
}

void check_law(const Durations& durations, std::size_t states) {
  require_absent(durations, "probabilities", durations.probabilities);
  require_absent(durations, "stay", durations.stay);
  require_between("means", durations.means, states, 1, 1e300);
  if (durations.family == "poisson") return require_absent(durations, "sizes", durations.sizes);
  require_between("sizes", durations.sizes, states, StayLaw::least_size, StayLaw::most_size);
}

}  // namespace

void check_duration_family(std::string_view family) {
  if (family != "poisson" && family != "negative_binomial" && family != "free") {
    core::fail("there are no durations {}; they are poisson, negative_binomial or free",
               core::quote(family));
  }
}

std::shared_ptr<const Dynamics> with_durations(Durations& durations,
                                               std::shared_ptr<const Dynamics> plain) {
  const std::size_t states = plain->states();
  const std::size_t most_ages = DurationForm::most_ages(*plain);
  check_duration_family(durations.family);
  if (durations.family == "free") {
    check_free(durations, states, most_ages);
  } else {
    check_law(durations, states);
  }
  for (std::size_t j = 0; j < states; ++j) {
    if (const double again = plain->transitions()(j, j); again > 0 && again < 1) {
      core::fail(
          "transitions[{0}][{0}] is {1}, but with durations the transitions say where a stay "
          "leads, "
          "so it must be 0, or 1 for a state that is never left",
          j, again);
    }
  }
  const auto form = std::make_shared<DurationForm>(durations);
  if (const std::size_t j = form->first_too_long(*plain); j < states) {
    core::fail(
        "the durations' means[{0}] is {1}, so stays in state {0} can last over {2} steps, which is "
        "this model's limit; free durations with a geometric tail have none",
        j, durations.means(j), most_ages);
  }
  return form->over(std::move(plain));
}

}  // namespace markova::hmm
