#include "markova/fit.hpp"

#include <cmath>
#include <cstdint>

#include "attendance.hpp"
#include "fit_arguments.hpp"
#include "fit_report.hpp"
#include "markova/data_batches.hpp"
#include "output.hpp"
#include "verbs.hpp"

namespace markova::cli {
namespace {

Sheet comparison_sheet(const Fit& result) {
  const std::vector<Candidate>& rows = result.comparison;
  Sheet sheet{
      "comparison",
      rows.size(),
      {field_column("states", rows, [](const Candidate& row) { return row.model.state_count(); }),
       field_column("free_parameters", rows, &Candidate::free_parameters),
       field_column("log_likelihood", rows, &Candidate::log_likelihood),
       field_column("aic", rows, &Candidate::aic), field_column("bic", rows, &Candidate::bic)}};
  if (rows[0].held_out) {
    sheet.columns.push_back(field_column("held_out", rows, [](const Candidate& row) {
      return row.held_out.value_or(std::nan(""));
    }));
  }
  sheet.columns.push_back(field_column("converged", rows, &Candidate::converged));
  sheet.columns.push_back(field_column("collapsed", rows, &Candidate::collapsed));
  sheet.columns.push_back(field_column("chosen", rows, [&result](const Candidate& row) {
    return row.model.state_count() == result.model.state_count();
  }));
  return sheet;
}

// The files need not exist.
bool is_same_place(const std::filesystem::path& one, const std::filesystem::path& other) {
  return weakly_canonical(absolute(one)) == weakly_canonical(absolute(other));
}

class FitVerb final : public Verb {
  void declare(Command& command) override {
    command.name = "fit";
    command.summary = "Learn a model, by Baum-Welch or by counting labelled states";
    command.examples =
        "  markova fit earthquakes.csv --states 3 --emission poisson -o quakes.json\n"
        "  markova fit prices.csv --columns Close --transform log-return --states 1..5 -o m.json\n"
        "  markova fit train.conllu --labels upos -o tagger.json\n"
        "  markova fit logs/*.csv --group user --states 4 --checkpoint fit.ckpt -o m.json";
    output_.declare(command);
    declare_model_options(command);
    fit_.declare_controls(command);
    command.text("--checkpoint", "FILE", checkpoint_path_,
                 "Keep the progress here, and resume from it if it exists");
    data_.declare(command);
    command.words(Command::Kind::rest, "MORE", "", more_paths_, "More files, read like the first");
    command.count("--batch-size", batch_size_,
                  fmt::format("Values in memory at a time, but for a longer sequence (default {})",
                              default_batch_size),
                  1);
    reporter_.declare(command);
  }

  void declare_model_options(Command& command) {
    command.heading("The model (give --states, --init or --labels)");
    fit_.declare_model(command);
    command.text("--init", "MODEL", init_path_, "Improve this model");
    fit_.declare_labels(command);
    command.text("--held-out", "FILE", held_out_path_, "Choose by the likelihood of this data");
  }

  void run() override {
    std::vector<std::string> paths{data_.path};
    paths.insert(paths.end(), more_paths_.begin(), more_paths_.end());
    std::vector<std::string> inputs = paths;
    inputs.insert(inputs.end(), {fit_.labels, held_out_path_});
    output_.check(hmms, inputs);
    if (output_.saves_to_file() && !checkpoint_path_.empty() &&
        is_same_place(output_.path(), checkpoint_path_)) {
      throw UsageError("-o and --checkpoint name the same file, but a checkpoint is no model");
    }
    options_.checkpoint = checkpoint_path_;
    const BatchedData data = read({paths.begin(), paths.end()});
    const Fit result = [&] {
      const Attendance attendance(options_, fit_.reports_iterations);
      return fit_to(data);
    }();
    FitReport report = describe_fit(result, options_.max_iterations);
    if (!result.comparison.empty()) report.comparison = comparison_sheet(result);
    deliver(report, output_, reporter_);
  }

  bool finds_states() const { return !options_.states.counts.empty() || !init_path_.empty(); }
  // A file's own tags are learnt from unless the states are to be found.
  bool uses_labels() const {
    return !finds_states() || !fit_.labels.empty() || data_.options.segment;
  }

  // What a fit of batches would refuse is read whole, unless a size was asked for.
  std::size_t batch_size() const {
    const bool holds_out = options_.criterion == Criterion::held_out && held_out_path_.empty();
    const bool orders_labels =
        options_.topology == Topology::left_to_right && uses_labels() && init_path_.empty();
    return batch_size_.value_or(holds_out || orders_labels ? SIZE_MAX : default_batch_size);
  }

  BatchedData read(const std::vector<std::filesystem::path>& paths) {
    ReadOptions& reading = data_.options;
    if (!init_path_.empty()) options_.init = data_.load_model(init_path_);
    const bool needs_numbers =
        !options_.emission.empty() && !Emission::emits_symbols(options_.emission);
    if (needs_numbers && reading.values == Values::automatic) reading.values = Values::numbers;
    fit_.prepare(data_);
    BatchedData data = read_batches(paths, reading, batch_size());
    tell_notes(data.notes);
    if (!finds_states() && !data.has_labels) refuse_without_states(data);
    if (held_out_path_.empty()) return data;

    // It is read as the data was, whatever it would have been taken for alone.
    DataArguments held_out{held_out_path_, data.alike};
    held_out.options.labels.clear();
    held_out.options.label_file.clear();
    options_.held_out = held_out.read().observations;
    return data;
  }

  [[noreturn]] static void refuse_without_states(const BatchedData& data) {
    bool has_slashes = false;
    data.batches.read([&](const Batch& batch) {
      for (const std::string& word : batch.x.vocabulary())
        has_slashes |= word.find('/') != word.npos;
    });
    throw UsageError(has_slashes
                         ? "give --states N or --init MODEL, or --labels tag for word/TAG text"
                         : "give --states N, --init MODEL or --labels COLUMN");
  }

  Fit fit_to(const BatchedData& data) {
    const Batches used([&](const Batches::Take& take) {
      data.batches.read([&](const Batch& batch) { take(uses_labels() ? batch : Batch{batch.x}); });
    });
    if (data.count > 1) return fit(used, options_);
    Batch all;
    used.read([&](const Batch& batch) { all = batch; });
    options_.labels = all.labels;
    return fit(all.x, options_);
  }

  FitArguments fit_;
  FitOptions& options_ = fit_.options;
  std::string init_path_;
  std::string held_out_path_;
  std::string checkpoint_path_;
  std::vector<std::string> more_paths_;
  std::optional<std::size_t> batch_size_;
  ModelOutput output_;
  DataArguments data_;
  Reporter reporter_;
};

}  // namespace

std::unique_ptr<Verb> make_fit() { return std::make_unique<FitVerb>(); }

}  // namespace markova::cli
