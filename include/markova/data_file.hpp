#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "markova/cases.hpp"
#include "markova/domain.hpp"
#include "markova/hmm.hpp"
#include "markova/observations.hpp"

namespace markova {

namespace io {
struct SourceText;
}

/// How the lines of a file make sequences.
enum class Layout : std::uint8_t {
  automatic,
  /// Each line is one step.
  rows,
  /// Each line is one sequence.
  lines,
  /// All values are one sequence, wherever the lines break.
  single,
};

enum class Values : std::uint8_t { automatic, numbers, symbols };

/// What an empty line between two rows stands for.
enum class BlankLines : std::uint8_t {
  automatic,
  skip,
  /// A step at which nothing was observed.
  missing,
  /// The end of a sequence.
  split,
};

/// What is left unset is worked out from the start of the file. A file that could be read in two
/// ways is an Error naming the option that decides, as the shell spells it (`--blank-lines`).
struct ReadOptions {
  /// The model that the data is for. It supplies `values`, and all that its InputFormat holds.
  std::optional<HMM> model = {};
  std::optional<DataFormat> format = {};

  /// The observed columns. A column is given by its name, in any case, or its number from 1.
  std::vector<std::string> columns = {};
  /// The columns that drive the transitions. `transform` leaves them as they are.
  std::vector<std::string> covariates = {};
  /// The column that says when each row was observed. Rows that run newest first are reversed, and
  /// rows in no order are an Error. If empty, a column of dates or one named like "year" is used.
  std::string time = {};
  /// Take the rows as they come, whatever the time column holds.
  bool keep_order = false;
  /// Each value of this column is a sequence, whose rows need not be together.
  std::string group = {};
  std::optional<Transform> transform = {};
  /// The column that holds each row's state, such as "upos" or "xpos" in CoNLL-U.
  std::string labels = {};
  /// It is an Error if there are no labels. They are looked for where the format has them, or in
  /// the column that the model was fitted with.
  bool labelled = false;
  /// Read the characters of words, each labelled with its place in its word.
  bool segment = false;
  /// A second file that holds each step's state, laid out like the first.
  std::filesystem::path label_file = {};

  /// Each character is a symbol, including the spaces inside a line.
  std::optional<bool> characters = {};
  Layout layout = Layout::automatic;
  Values values = Values::automatic;
  BlankLines blank_lines = BlankLines::automatic;
  /// Whether the first row names the columns.
  std::optional<bool> header = {};
  /// Lines to pass over at the top.
  std::size_t skip = 0;
  /// Separates the fields of CSV; a space means plain text, split at any run of white space.
  std::optional<char> delimiter = {};
  /// '.' or ','. When it is given, the other may separate thousands.
  std::optional<char> decimal = {};
  /// The spellings of a missing value, in place of NA and its like. An empty cell always is one.
  std::vector<std::string> missing = {};
  /// Any name that iconv knows.
  std::string encoding = "UTF-8";
};

/// A string for each row, stored end to end.
class TextColumn {
 public:
  void push_back(std::string_view cell) {
    text_ += cell;
    starts_.push_back(text_.size());
  }
  std::size_t size() const { return starts_.size() - 1; }
  std::string_view operator[](std::size_t row) const {
    return std::string_view(text_).substr(starts_[row], starts_[row + 1] - starts_[row]);
  }

 private:
  std::string text_;
  std::vector<std::size_t> starts_ = {0};
};

struct Dataset {
  /// Errors about these name the file and the line.
  Observations observations = {};
  /// Those that were asked for, or that a file of tagged words has.
  std::optional<Observations> labels = {};
  /// The time column as it was written, in the order of the observations. The name is empty if
  /// there is none.
  std::string time_name = {};
  TextColumn times = {};
  /// What each sequence is called: its value in the group column, or its FASTA record's identifier.
  /// Both are empty if the sequences have no names.
  std::string group_name = {};
  std::vector<std::string> groups = {};
  /// Sentences about anything that was passed over, reordered or assumed.
  std::vector<std::string> notes = {};
  /// The text of a file of words, so that results can be written back into it.
  std::shared_ptr<const io::SourceText> source = {};
};

/// Reads a file in any DataFormat, gzipped or not. The path "-" is standard input.
Dataset read_data(const std::filesystem::path& path, const ReadOptions& options = {});

/// The headings under which observations are written and looked for: those of `input` if it has
/// any, else "observation", or "observation_0", "observation_1", ... for several columns. They
/// show the transform, as in "log-return(Close)".
std::vector<std::string> column_names(const InputFormat& input, std::size_t columns);

struct CaseOptions {
  /// The variables of the network that the data is for. Cells are then matched to their states, so
  /// that a state named NA is no gap, and columns that are no variables are set aside.
  std::optional<Domain> domain = {};
  /// The columns to read, each by its name, in any case, or its number from 1. All, if empty.
  std::vector<std::string> columns = {};
  /// The column that says which sequence a row belongs to. Each sequence keeps its rows in order.
  std::string sequence = {};
  /// The rows are steps. A column named "sequence" is then taken for that column, and one named
  /// like "step" or "date" for the time, as in ReadOptions, unless they are variables of `domain`.
  bool sequential = false;
  /// These are as in ReadOptions.
  std::size_t skip = 0;
  std::optional<char> delimiter = {};
  std::vector<std::string> missing = {};
  std::string encoding = "UTF-8";
};

/// Errors about these cases name the file and the line.
struct CaseTable : Cases {
  struct OtherColumn {
    std::string name;
    TextColumn cells = {};
  };

  /// The rows of each sequence, and what the sequence column calls it. Empty without that column.
  std::vector<std::size_t> lengths = {};
  std::vector<std::string> sequence_names = {};
  /// The named columns that were not read, such as an identifier, as they were written.
  std::vector<OtherColumn> other_columns = {};
  /// Sentences about anything that was passed over, reordered or assumed.
  std::vector<std::string> notes = {};
};

/// Reads a table with a heading for each variable and a row for each case, gzipped or not. The path
/// "-" is standard input.
CaseTable read_cases(const std::filesystem::path& path, const CaseOptions& options = {});

}  // namespace markova
