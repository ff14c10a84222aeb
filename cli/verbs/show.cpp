#include <algorithm>

#include "chain/sheets.hpp"
#include "markova/covariates.hpp"
#include "model_sheets.hpp"
#include "verbs.hpp"

namespace markova::cli {
namespace {

class ShowVerb final : public Verb {
  void declare(Command& command) override {
    command.name = "show";
    command.summary = "Print the parameters of a model of any kind";
    command.examples =
        "  markova show quakes.json\n"
        "  markova show quakes.json --long-run";
    model_.declare(command);
    model_.declare_encoding(command);
    command.flag("--long-run", long_run_, true,
                 "Instead, each state's share of the time and the mean length of a stay in it");
    command.list("--at", "VALUE,...", at_, "The model while its covariates stay at these values");
    reporter_.declare(command);
  }

  void run() override {
    AnyModel model = model_.load();
    if (!at_.empty()) model = at_covariates(model);
    if (!long_run_) return print_model(model, reporter_);
    if (const auto* hmm = std::get_if<HMM>(&model)) return print_hmm_long_run(*hmm);
    if (const auto* chain = std::get_if<MarkovChain>(&model)) {
      return print_long_run(*chain, reporter_);
    }
    throw UsageError("--long-run is for a hidden Markov model or a Markov chain");
  }

  HMM at_covariates(const AnyModel& model) const {
    const auto* hmm = std::get_if<HMM>(&model);
    if (hmm == nullptr) throw UsageError("--at is for a hidden Markov model with covariates");
    std::vector<double> values(at_.size());
    std::ranges::transform(at_, values.begin(), Command::parse_number);
    return held_at(*hmm, values);
  }

  void print_hmm_long_run(const HMM& model) const {
    const Array shares = model.stationary_distribution();
    Sheet sheet{"states",
                model.state_count(),
                {name_column("state", model.states()),
                 number_column("stationary_distribution", shares, true)}};
    // At order 2 the length of a stay depends on the state before it.
    const Array durations = model.order() == 1 ? model.expected_durations() : Array();
    if (!durations.empty())
      sheet.columns.push_back(number_column("expected_duration", durations, false));
    reporter_.print(sheet);
  }

  ModelArgument model_{all_models};
  bool long_run_ = false;
  std::vector<std::string> at_;
  Reporter reporter_;
};

}  // namespace

std::unique_ptr<Verb> make_show() { return std::make_unique<ShowVerb>(); }

}  // namespace markova::cli
