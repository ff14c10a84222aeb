#include "hmm/model.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "hmm/durations/form.hpp"
#include "hmm/logit.hpp"
#include "hmm/second_order.hpp"

namespace markova::hmm {
namespace {

Array stored_values(const Table& table) {
  return table.is_sparse() ? Array(std::vector(table.values().begin(), table.values().end()))
                           : table.to_dense();
}

}  // namespace

HMM model_of(const Dynamics& chain, Emission emission, std::vector<std::string> states,
             InputFormat input) {
  const Dynamics& plain = chain.plain();
  HMMOptions options{.states = std::move(states),
                     .end = plain.end(),
                     .input = std::move(input),
                     .order = chain.order()};
  if (const auto* form = DurationForm::of(chain)) options.durations = form->durations();
  const Logit* logit = logit_of(chain);
  if (logit != nullptr) options.covariates = logit->effects();
  options.input.covariates = logit != nullptr ? logit->names() : std::vector<std::string>();
  return {named_start(plain), named_transitions(plain), std::move(emission), std::move(options)};
}

std::vector<std::pair<std::string, Array>> numeric_parameters(const Dynamics& chain,
                                                              const emission::Family& family) {
  const Dynamics& dynamics = chain.plain();
  std::vector<std::pair<std::string, Array>> numbers{
      {"start", dynamics.start()}, {"transitions", stored_values(dynamics.transitions())}};
  if (const auto& end = dynamics.end()) numbers.emplace_back("end", *end);
  if (const ChainForm* form = chain.form())
    std::ranges::move(form->parameters(), std::back_inserter(numbers));
  const std::vector<emission::Group> groups = family.groups();
  for (auto& [name, value] : family.parameters()) {
    if (std::ranges::find(groups, name, &emission::Group::name) == groups.end()) continue;
    const auto* table = std::get_if<Table>(&value);
    numbers.emplace_back(
        name, table != nullptr ? stored_values(*table) : std::move(std::get<Array>(value)));
  }
  return numbers;
}

}  // namespace markova::hmm
