#include "data_arguments.hpp"
#include "markova/model_file.hpp"
#include "model_sheets.hpp"
#include "verbs.hpp"

namespace markova::cli {
namespace {

class ShowVerb final : public Verb {
  void declare(Command& command) override {
    command.name = "show";
    command.summary = "Print a model's parameters";
    command.examples =
        "  markova show quakes.json\n"
        "  markova show quakes.json --long-run";
    declare_model(command, model_path_);
    command.flag("--long-run", long_run_, true,
                 "Instead, each state's share of the time and the mean length of a stay in it");
    reporter_.declare(command);
  }

  void run() override {
    const HMM model = load(model_path_);
    if (!long_run_) return print_model(model, reporter_);
    const Array shares = model.stationary_distribution();
    const Array durations = model.expected_durations();
    reporter_.print(
        Sheet{"states",
              model.state_count(),
              {{"state", [&](std::size_t j) { return Cell(model.states()[j]); }},
               {"stationary_distribution", [&](std::size_t j) { return Cell(shares(j)); }, true},
               {"expected_duration", [&](std::size_t j) { return Cell(durations(j)); }}}});
  }

  std::string model_path_;
  bool long_run_ = false;
  Reporter reporter_;
};

}  // namespace

std::unique_ptr<Verb> make_show() { return std::make_unique<ShowVerb>(); }

}  // namespace markova::cli
