#include "data_arguments.hpp"

#include <filesystem>

#include "markova/series.hpp"
#include "model_argument.hpp"

namespace markova::cli {
namespace {

/// An option that takes a character, or a word for one that is awkward to type.
void declare_character(Command& command, std::string name, std::optional<char>& target,
                       const Choices<char>& words, std::string help) {
  std::string spellings;
  for (const auto& entry : words) spellings += (spellings.empty() ? "" : "|") + entry.first;
  command.add(Command::Kind::single, std::move(name), spellings, std::move(help),
              [&target, words, spellings](const std::string& value) {
                for (const auto& [word, character] : words) {
                  if (value == word || value == std::string(1, character)) target = character;
                }
                if (!target) {
                  throw UsageError("expected one of " + spellings + ", not '" + value + "'");
                }
              });
}

/// Every value of an enumeration up to `last`, under the library's names.
template <class Choice>
Choices<Choice> named_choices(Choice last) {
  Choices<Choice> choices;
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    choices.emplace_back(name_of(static_cast<Choice>(i)), static_cast<Choice>(i));
  }
  return choices;
}

}  // namespace

void DataArguments::declare(Command& command) {
  command.heading("Reading the data");
  command.positional("DATA", path,
                     "Text, CSV, CoNLL-U or FASTA, gzipped or not; - is standard input");
  command.choice("--from", options.format, named_choices(DataFormat::fasta),
                 "The data's format, if its name and its first lines do not show it");
  command.list("--columns", "NAME,...", options.columns,
               "The observed columns, by name or by number from 1");
  command.list("--covariates", "NAME,...", options.covariates,
               "Columns that drive the transitions: each row's, the move to the next row");
  command.text("--time", "COLUMN", options.time,
               "Orders the rows, and is shown beside the results");
  command.text("--group", "COLUMN", options.group, "Each of its values is a sequence");
  command.choice("--transform", options.transform, named_choices(Transform::log_return),
                 "Model this in place of the numbers themselves");
  command.flag("--keep-order", options.keep_order, true,
               "Take the rows as they come, whatever their times");
  command.flag("--segment", options.segment, true,
               "Read words as characters, labelled by their place in the word");
  command.flag("--characters", options.characters, true, "Each character is a symbol");
  command.flag("--no-characters", options.characters, false,
               "Split at white space, though the model was fitted to characters");
  command.choice("--layout", options.layout,
                 {{"rows", Layout::rows}, {"lines", Layout::lines}, {"single", Layout::single}},
                 "A line is a step, a line is a sequence, or all values are one sequence");
  command.choice("--values", options.values,
                 {{"numbers", Values::numbers}, {"symbols", Values::symbols}},
                 "Read the values as numbers or as text");
  command.choice(
      "--blank-lines", options.blank_lines,
      {{"skip", BlankLines::skip}, {"missing", BlankLines::missing}, {"split", BlankLines::split}},
      "An empty row is nothing, a gap, or the end of a sequence");
  command.flag("--header", options.header, true, "The first row names the columns");
  command.flag("--no-header", options.header, false, "The first row is data");
  command.count("--skip", options.skip, "Lines to pass over at the top");
  declare_delimiter(command, options.delimiter);
  declare_character(command, "--decimal", options.decimal, {{"point", '.'}, {"comma", ','}},
                    "The decimal mark; the other may then separate thousands");
  command.list("--missing", "TEXT,...", options.missing,
               "What marks a gap, in place of NA and its like");
  command.text("--encoding", "NAME", options.encoding,
               "Such as GBK, UTF-16 or CP1252 (default UTF-8)");
}

HMM DataArguments::load_model(const std::string& model_path) {
  ModelArgument{hmms, model_path}.check_apart_from(path, "DATA");
  return options.model.emplace(load_hmm(model_path));
}

Dataset DataArguments::read() const {
  Dataset data = read_data(path, options);
  tell_notes(data.notes);
  return data;
}

void DataArguments::take_labels(const std::string& column_or_file) {
  namespace fs = std::filesystem;
  std::error_code absent;
  if (column_or_file == "-" ||
      (fs::exists(column_or_file, absent) && !fs::is_directory(column_or_file, absent))) {
    options.label_file = column_or_file;
  } else {
    options.labels = column_or_file;
  }
}

void DataArguments::declare_known(Command& command) {
  command.add(Command::Kind::single, "--known", "COLUMN|FILE",
              "The state of some steps; leave the others empty",
              [this](const std::string& value) { take_labels(value); });
}

std::optional<Observations> DataArguments::known(const Dataset& data) const {
  return options.labels.empty() && options.label_file.empty() ? std::nullopt : data.labels;
}

void declare_model(Command& command, std::string& path) {
  command.models = hmms;
  command.positional("MODEL", path, "A JSON model file; - is standard input");
}

HMM load_hmm(const std::string& path) { return std::get<HMM>(ModelArgument{hmms, path}.load()); }

void declare_delimiter(Command& command, std::optional<char>& delimiter) {
  declare_character(
      command, "--delimiter", delimiter,
      {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"space", ' '}},
      "What separates the values");
}

void declare_sampling(Command& command, SampleOptions& options) {
  command.count("--sequences", options.sequences, "Sequences to draw (default 1)", 1);
  command.count("--seed", options.seed, "The same seed gives the same draws (default 0)");
}

void declare_threads(Command& command, std::size_t& threads) {
  command.count("--threads", threads, "Threads to use (default: all); results do not depend on it");
}

void InferenceVerb::declare(Command& command) {
  declare_model(command, model_path_);
  describe(command);
  data_.declare(command);
  reporter_.declare(command);
}

void InferenceVerb::run() {
  const HMM model = data_.load_model(model_path_);
  report(model, data_.read(), reporter_);
}

}  // namespace markova::cli
