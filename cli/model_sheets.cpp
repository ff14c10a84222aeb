#include "model_sheets.hpp"

#include <fmt/ranges.h>

#include <map>

#include "chain/sheets.hpp"
#include "description.hpp"
#include "markova/data_file.hpp"
#include "net/tables.hpp"
#include "text_table.hpp"

namespace markova::cli {
namespace {

Names numbered(std::size_t count, std::size_t first = 0) {
  Names names(count);
  for (std::size_t i = 0; i < count; ++i) names[i] = std::to_string(first + i);
  return names;
}

class Describer {
 public:
  explicit Describer(const HMM& model) : model_(model) {}

  Description describe() {
    const Names& states = model_.states();
    result_.words.emplace_back("family", model_.emission().family());
    if (model_.order() > 1) result_.words.emplace_back("order", std::to_string(model_.order()));
    result_.matrices.push_back({"start", as_table(model_.start(), 1), states, {}, {}});
    // At order 2, the rows of the first step come before those after each state.
    Names current;
    Names before;
    for (std::size_t row = 0; row < model_.transitions().rows(); ++row) {
      current.push_back(states[row % states.size()]);
      if (model_.order() == 1) continue;
      before.push_back(
          row < states.size() ? "first" : fmt::format("after {}", states[row / states.size() - 1]));
    }
    result_.matrices.push_back({"transitions", model_.transitions(), current, before, states});
    if (const auto& end = model_.end()) {
      result_.matrices.push_back({"end", as_table(*end, 1), current, before, {}});
    }
    for (Matrix& matrix : result_.matrices) matrix.is_probability = true;
    if (const auto& durations = model_.durations()) add_durations(*durations);
    if (const auto& effects = model_.covariates()) add_covariates(*effects);
    // Words and symbols say how to label the numbers, so they are taken first.
    const Parameters parameters = model_.emission().parameters();
    for (const auto& [name, value] : parameters) add_labels(name, value);
    for (const auto& [name, value] : parameters) add_numbers(name, value);
    return std::move(result_);
  }

 private:
  void add_durations(const Durations& durations) {
    result_.words.emplace_back("durations", durations.family);
    for (const auto& [name, part] : Durations::parts) {
      const Array& array = durations.*part;
      if (array.empty()) continue;
      const std::size_t width = array.size() / model_.state_count();
      result_.matrices.push_back({fmt::format("duration_{}", name),
                                  as_table(array, width),
                                  model_.states(),
                                  {},
                                  array.rank() > 1 ? numbered(width, 1) : Names()});
    }
  }

  void add_covariates(const Covariates& effects) {
    const std::size_t count = effects.centre.size();
    const Names& named = model_.input().covariates;
    const Names names = named.empty() ? numbered(count) : named;
    result_.matrices.push_back({"centre", as_table(effects.centre, count), {}, {}, names});
    const Names& states = model_.states();
    for (std::size_t k = 0; k < count; ++k) {
      Array slopes = Array::uninitialized({states.size(), states.size()});
      for (std::size_t move = 0; move < slopes.size(); ++move)
        slopes(move) = effects.coefficients(move * count + k);
      result_.matrices.push_back(
          {fmt::format("coefficients({})", names[k]), std::move(slopes), states, {}, states});
    }
  }

  void add_labels(const std::string& name, const Parameter& value) {
    if (const auto* word = std::get_if<std::string>(&value)) {
      result_.words.emplace_back(name, *word);
      if (*word == "tied") shared_parameter_ = name + "s";
    } else if (const auto* words = std::get_if<Names>(&value)) {
      if (name == "symbols") symbols_ = *words;
      if (name.ends_with(".symbols")) column_words_[name.substr(0, name.rfind('.'))] = *words;
      if (name == "column_families")
        result_.words.emplace_back(name, fmt::to_string(fmt::join(*words, ", ")));
    } else if (const auto* codes = std::get_if<Array>(&value); codes && name == "symbols") {
      for (const double code : codes->values()) symbols_.push_back(fmt::format("{}", code));
    }
  }

  void add_numbers(const std::string& name, const Parameter& value) {
    // The number of states heads every description.
    if (name == "states") return;
    if (const auto* table = std::get_if<Table>(&value)) {
      Matrix matrix{name, *table, {}, {}, axis(table->columns())};
      name_rows(matrix, true, table->rows() > model_.state_count());
      result_.matrices.push_back(std::move(matrix));
    } else if (const auto* array = std::get_if<Array>(&value); array && name != "symbols") {
      add_array(name, *array);
    }
  }

  void add_array(const std::string& name, const Array& array) {
    std::span<const std::size_t> shape = array.shape();
    const bool per_state = name != shared_parameter_ && shape.front() == model_.state_count();
    if (per_state) shape = shape.subspan(1);
    Matrix matrix{name, as_table(array, shape.empty() ? 1 : shape.back()), {}, {}, {}};
    if (!shape.empty()) matrix.columns = axis(shape.back());
    if (const std::size_t dot = name.rfind('.'); dot != name.npos && !shape.empty()) {
      const auto words = column_words_.find(name.substr(0, dot));
      matrix.columns = words != column_words_.end() ? words->second : numbered(shape.back());
    }
    name_rows(matrix, per_state, shape.size() > 1);
    result_.matrices.push_back(std::move(matrix));
  }

  void name_rows(Matrix& matrix, bool per_state, bool has_third_axis) const {
    const std::size_t rows_per_state =
        matrix.values.rows() / (per_state ? model_.state_count() : 1);
    const Names row_names = axis(rows_per_state);
    for (std::size_t row = 0; row < matrix.values.rows(); ++row) {
      if (per_state) matrix.states.push_back(model_.states()[row / rows_per_state]);
      if (has_third_axis) matrix.rows.push_back(row_names[row % rows_per_state]);
    }
  }

  Names axis(std::size_t length) const {
    if (length == symbols_.size()) return symbols_;
    if (length == model_.emission().dimensions()) return column_names(model_.input(), length);
    return numbered(length);
  }

  const HMM& model_;
  Names symbols_;
  /// Those of mixed columns, whose parameters are called COLUMN.NAME.
  std::map<std::string, Names> column_words_;
  /// A word parameter such as `covariance: tied` says that `covariances` has no axis of states.
  std::string shared_parameter_;
  Description result_;
};

void print_parameters(const HMM& model, const Reporter& reporter) {
  print_description(Describer(model).describe(), {{"states", model.state_count()}}, model.input(),
                    reporter);
}

void print_classes(const Classifier& classifier, const Reporter& reporter) {
  const Names& classes = classifier.classes();
  Description all{
      {}, {{"priors", as_table(classifier.priors(), classes.size()), {}, {}, classes, true}}};
  for (std::size_t c = 0; c < classes.size(); ++c) {
    const std::string owner = printable(classes[c]);
    Description own = Describer(classifier.models()[c]).describe();
    for (auto& [name, word] : own.words)
      all.words.emplace_back(fmt::format("{} of {}", name, owner), std::move(word));
    for (Matrix& matrix : own.matrices) {
      matrix.name = fmt::format("{} of {}", matrix.name, owner);
      all.matrices.push_back(std::move(matrix));
    }
  }
  print_description(all, {{"classes", classes.size()}}, classifier.models()[0].input(), reporter);
}

}  // namespace

void print_model(const AnyModel& model, const Reporter& reporter) {
  if (reporter.format() == Format::json) {
    return standard_output().write(std::visit([](const auto& any) { return to_json(any); }, model));
  }
  if (const auto* hmm = std::get_if<HMM>(&model)) return print_parameters(*hmm, reporter);
  if (const auto* chain = std::get_if<MarkovChain>(&model)) return print_chain(*chain, reporter);
  if (const auto* classes = std::get_if<Classifier>(&model))
    return print_classes(*classes, reporter);
  print_tables(model, {}, reporter);
}

}  // namespace markova::cli
