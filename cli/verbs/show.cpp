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
        "  markova show quakes.json --format table | less";
    declare_model(command, model_path_);
    reporter_.declare(command);
  }

  void run() override { print_model(load(model_path_), reporter_); }

  std::string model_path_;
  Reporter reporter_;
};

}  // namespace

std::unique_ptr<Verb> make_show() { return std::make_unique<ShowVerb>(); }

}  // namespace markova::cli
