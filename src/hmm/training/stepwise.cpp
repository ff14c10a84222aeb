#include "markova/stepwise.hpp"

#include <utility>

#include "core/fail.hpp"
#include "hmm/model.hpp"
#include "hmm/training/report.hpp"
#include "hmm/training/setup.hpp"

namespace markova {

struct Stepwise::State {
  State(const Observations& x, FitOptions given, HMM start)
      : options(std::move(given)),
        init(std::move(start)),
        setup(x, options),
        trainer(setup.data(), setup.rules(), options.threads),
        estimate(setup.first_estimate(init.state_count())) {}

  FitOptions options;
  HMM init;
  hmm::Setup setup;
  hmm::Trainer trainer;
  hmm::Estimate estimate;
};

Stepwise::Stepwise(const Observations& x, FitOptions options) {
  if (!options.init) core::fail("a stepwise fit needs a starting model as init");
  if (options.method != FitMethod::baum_welch) core::fail("a stepwise fit is by Baum-Welch");
  options.accelerate = false;
  HMM init = *options.init;
  state_ = std::make_unique<State>(x, std::move(options), std::move(init));
}

Stepwise::Stepwise(Stepwise&& other) noexcept = default;
Stepwise& Stepwise::operator=(Stepwise&& other) noexcept = default;
Stepwise::~Stepwise() = default;

double Stepwise::step() {
  double log_likelihood = 0;
  const auto gather = [&](const hmm::Problem& problem) {
    hmm::Statistics statistics = hmm::expected_statistics(problem, state_->setup.data().weights);
    log_likelihood = statistics.log_likelihood;
    return statistics;
  };
  state_->estimate = state_->trainer.update(state_->estimate, gather).next;
  return log_likelihood;
}

HMM Stepwise::model() const {
  return hmm::model_of(*state_->estimate.dynamics, Emission(state_->estimate.family),
                       state_->init.states(), state_->init.input());
}

std::vector<std::string> Stepwise::notes() const {
  return hmm::notes_on(state_->estimate, state_->init.states(), state_->setup.data());
}

}  // namespace markova
