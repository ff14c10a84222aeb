#include "hmm/bound.hpp"

#include <algorithm>

#include "core/checks.hpp"
#include "core/utf8.hpp"
#include "hmm/covariates.hpp"
#include "hmm/second_order.hpp"

namespace markova::hmm {
namespace {

bool is_one_character(std::string_view symbol) {
  return !symbol.empty() && core::character_at(symbol, 0).size() == symbol.size();
}

// A model that takes any symbol would not notice a text that was cut at the wrong places.
void check_cutting(const Model& model, const Observations& x) {
  if (model.input.characters == x.input().characters) return;
  if (model.input.characters) {
    const auto word = std::ranges::find_if_not(x.vocabulary(), is_one_character);
    if (word == x.vocabulary().end()) return;
    core::fail("the model's symbols are single characters, but the data has {}",
               core::quote(*word));
  }
  const std::vector<std::string>& words = model.emission.implementation()->symbols()->words();
  if (2 * static_cast<std::size_t>(std::ranges::count_if(words, is_one_character)) < words.size()) {
    core::fail(
        "the text was taken a character at a time, but the model's symbols are words; split it "
        "into "
        "words first");
  }
}

std::unique_ptr<emission::Density> bind_model(const Model& model, const Observations& x) {
  core::require_data(x);
  require_covariates(*model.dynamics, x);
  if (model.emission.implementation()->takes_unseen()) check_cutting(model, x);
  return bind_emission(*model.dynamics, *model.emission.implementation(), x);
}

}  // namespace

Bound::Bound(const Model& model, const Observations& x, std::size_t threads,
             const std::optional<Observations>& known, Pass purpose)
    : density_(bind_model(model, x)),
      known_(known ? read_states(model, *known, x, true) : Path()),
      problem_{.dynamics = *model.dynamics,
               .density = *density_,
               .x = x,
               .threads = threads,
               .ending = purpose != Pass::filter,
               .known = known_} {}

Path read_states(const Model& model, const Observations& states, const Observations& x,
                 bool allow_gaps) {
  return states.is_text()
             ? read_labels(emission::Alphabet(model.states), states, x, allow_gaps)
             : read_labels(emission::Alphabet(model.states.size()), states, x, allow_gaps);
}

}  // namespace markova::hmm
