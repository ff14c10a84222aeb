#include "markova/data_file.hpp"

#include <algorithm>

#include "io/data_format.hpp"
#include "io/errors.hpp"
#include "io/readers.hpp"

namespace markova {
namespace io {

Dataset read_format(const std::filesystem::path& path, TextInput input, DataFormat format,
                    const ReadOptions& options, const FileTraits& traits) {
  if (format == DataFormat::plain) {
    if (!options.segment) return read_plain(path, std::move(input), options);
    fail_in(input.name(), "--segment reads words, not a table; leave out the flags for tables");
  }
  const bool transforms = options.transform.value_or(Transform::none) != Transform::none;
  if (transforms || !options.time.empty() || !options.group.empty() ||
      !options.covariates.empty()) {
    fail_in(input.name(),
            "--time, --group, --covariates and --transform are for tables, not for the format {}",
            name_of(format));
  }
  const std::string file = input.name();
  const bool has_columns = format == DataFormat::columns || format == DataFormat::conllu;
  Dataset data = format == DataFormat::fasta ? read_fasta(std::move(input), options, traits)
                 : has_columns ? read_word_columns(std::move(input), format, options, traits)
                               : read_word_lines(std::move(input), format, options);
  add_label_file(data, file, options);
  return data;
}

TextInput open_data(const std::filesystem::path& path, const ReadOptions& options, bool live) {
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    throw Error("the decimal mark must be a point or a comma");
  }
  if (!options.labels.empty() && !options.label_file.empty()) {
    throw Error("labels come from a column or from a file, not both");
  }
  TextInput input(path, options.encoding, live);
  for (std::string_view line; input.line_number() < options.skip && input.read_line(line);) {
  }
  return input;
}

Dataset read_whole(const std::filesystem::path& path, TextInput input, DataFormat format,
                   const ReadOptions& options) {
  Dataset data = read_format(path, std::move(input), format, options, {});
  require_labels(data.labels.has_value(), path, options);
  return data;
}

void require_labels(bool has_labels, const std::filesystem::path& path,
                    const ReadOptions& options) {
  if (!has_labels && (options.labelled || !options.labels.empty())) {
    fail_in(file_name(path), "there are no labels; name their column or their file with --labels");
  }
}

void add_label_file(Dataset& data, std::string_view file, const ReadOptions& options) {
  if (options.label_file.empty()) return;
  const Observations& x = data.observations;
  // The labels of a table's rows may equally well be on one line.
  const Layout layout = options.layout == Layout::rows ? Layout::automatic : options.layout;
  Dataset read = read_data(options.label_file, {.format = DataFormat::plain,
                                                .characters = x.input().characters,
                                                .layout = layout,
                                                .values = Values::symbols,
                                                .blank_lines = options.blank_lines,
                                                .missing = options.missing,
                                                .encoding = options.encoding});
  const Observations& labels = read.observations;
  const auto ours = x.boundaries();
  const auto theirs = labels.boundaries();
  const auto [our_end, their_end] = std::ranges::mismatch(ours, theirs);
  if (ours.size() > 2 && theirs.size() > 2 && our_end != ours.end() && their_end != theirs.end()) {
    const std::size_t start = *std::prev(our_end);
    fail_in(x.locator()(start), "this sequence has {}, but {} gives it {}",
            counted(*our_end - start, "step"), options.label_file.string(),
            counted(*their_end - start, "label"));
  }
  if (labels.steps() != x.steps()) {
    fail_in(options.label_file.string(), "there are {} for the {} of {}",
            counted(labels.steps(), "label"), counted(x.steps(), "step"), file);
  }
  std::vector<std::size_t> lengths(x.sequences());
  for (std::size_t s = 0; s < lengths.size(); ++s) lengths[s] = ours[s + 1] - ours[s];
  data.labels = labels.with_lengths(lengths).with_input({});
  data.notes.insert(data.notes.end(), read.notes.begin(), read.notes.end());
}

}  // namespace io

Dataset read_data(const std::filesystem::path& path, const ReadOptions& options) {
  io::TextInput input = io::open_data(path, options, false);
  const DataFormat format = io::find_format(path, input.look_ahead(), options);
  return io::read_whole(path, std::move(input), format, options);
}

std::vector<std::string> column_names(const InputFormat& input, std::size_t columns) {
  std::vector<std::string> names(columns);
  for (std::size_t c = 0; c < columns; ++c) {
    if (input.columns.size() == columns) {
      names[c] = input.columns[c];
    } else {
      names[c] = columns == 1 ? "observation" : fmt::format("observation_{}", c);
    }
    if (input.transform != Transform::none) {
      names[c] = fmt::format("{}({})", name_of(input.transform), names[c]);
    }
  }
  return names;
}

}  // namespace markova
