#include "markova/data_feed.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/own.hpp"
#include "io/data_format.hpp"
#include "io/errors.hpp"
#include "io/readers.hpp"
#include "io/row_reader.hpp"
#include "io/sentences.hpp"
#include "io/spare_columns.hpp"
#include "io/time_order.hpp"

namespace markova {
namespace io {
namespace {

/// Whether the lines that have arrived go beyond any title and header.
bool shows_a_value(const Preview& preview, const ReadOptions& options) {
  if (preview.rows.empty()) return false;
  const bool is_header = options.model && names_model_columns(preview.rows.back(), *options.model);
  if (is_header || (options.header == true && preview.rows.size() == 1)) return false;
  if (options.values == Values::numbers) return tally(preview.rows).numbers > 0;
  return preview.rows.size() > 1 || !chooses_columns(options);
}

/// Waits until the form of a plain file can be told.
Plan plan_arrivals(const std::filesystem::path& path, TextInput& input, ReadOptions& options) {
  for (bool open = true;; open = input.read_block()) {
    const Dialect dialect = find_dialect(path, input.look_ahead(), options);
    const Preview preview(input.look_ahead(), dialect, options.missing);
    constexpr std::size_t longest_heading = 100;
    if (open && preview.rows.size() < longest_heading && !shows_a_value(preview, options)) continue;
    if (preview.rows.empty()) fail_in(input.name(), "there is no data");
    // A lone line that begins with a date is a row, not a sequence.
    if (options.layout == Layout::automatic && options.values == Values::numbers &&
        preview.rows.size() == 1 && preview.rows[0].kinds[0] == CellKind::number_like) {
      options.layout = Layout::rows;
    }
    return make_plan(preview, options);
  }
}

/// The options under which bare words for a tagger are a plain file, if that is what has arrived.
std::optional<ReadOptions> as_plain_words(DataFormat format, TextInput first_lines,
                                          ReadOptions options) {
  const bool is_words = format == DataFormat::sentences || format == DataFormat::columns;
  if (!is_words || wants_characters(options)) return std::nullopt;
  const Preview preview(std::move(first_lines), {}, {});
  const bool has_a_word_a_line = std::ranges::all_of(
      preview.rows, [](const PreviewRow& row) { return row.cells.size() == 1; });
  if (format == DataFormat::columns && !has_a_word_a_line) return std::nullopt;
  const bool is_column = has_a_word_a_line && options.format != DataFormat::sentences;
  options.layout = is_column ? Layout::single : Layout::lines;
  options.blank_lines = BlankLines::split;
  options.delimiter = ' ';
  // No spelling is a gap.
  if (options.missing.empty()) options.missing = {""};
  return options;
}

/// Cuts a batch wherever its group changes.
Dataset in_runs(Collected read) {
  Dataset& data = read.data;
  if (read.group_of_step.empty()) return std::move(data);
  const std::vector<std::string> names = std::exchange(data.groups, {});
  std::vector<std::size_t> lengths;
  for (std::int32_t last = -1; const std::int32_t group : read.group_of_step) {
    if (group != std::exchange(last, group)) {
      data.groups.push_back(names[static_cast<std::size_t>(group)]);
      lengths.push_back(0);
    }
    ++lengths.back();
  }
  data.observations = data.observations.with_lengths(lengths);
  if (data.labels) data.labels = data.labels->with_lengths(lengths);
  return std::move(data);
}

}  // namespace
}  // namespace io

class DataFeed::State {
 public:
  State(const std::filesystem::path& path, const ReadOptions& given) {
    if (!given.label_file.empty()) throw Error("a file of labels cannot be read as it arrives");
    io::TextInput input = io::open_data(path, given, true);
    while (!input.has_line()) input.read_block();
    const DataFormat format = io::find_format(path, input.look_ahead(), given);
    const auto words = io::as_plain_words(format, input.look_ahead(), given);
    if (format != DataFormat::plain && !words) {
      whole_ = io::read_whole(path, std::move(input), format, given);
      return;
    }
    options_ = io::complete_options(words.value_or(given), input.look_ahead());
    plan_ = io::plan_arrivals(path, input, options_);
    word_a_line_ = words && plan_.layout == Layout::single;
    records_ = plan_.dialect.read(std::move(input));
  }

  bool expects_sequences() const {
    return records_ && (options_.blank_lines == BlankLines::split ||
                        (plan_.layout == Layout::lines && !plan_.expects_one_line));
  }

  std::optional<Dataset> next() {
    if (!records_) return std::exchange(whole_, std::nullopt);
    io::Collector collector(plan_, options_, started_);
    while (collector.steps() == 0 || (collector.steps() < most_steps && records_->has_record())) {
      if (!records_->read(record_)) break;
      if (word_a_line_) check_word_line();
      rows_.add(record_, collector);
    }
    if (collector.steps() == 0) {
      rows_.finish();
      if (!started_) io::fail_in(plan_.file, "there is no data below the header");
      for (const auto& [name, trend] : trends_) finish_order(trend);
      return std::nullopt;
    }
    io::Collected read = std::move(collector).finish();
    const std::vector<TextColumn> spare = std::move(read.spare);
    Dataset batch = io::in_runs(std::move(read));
    if (!std::exchange(started_, true)) {
      for (const std::string& note : plan_.notes) {
        batch.notes.push_back(fmt::format("{}: {}", plan_.file, note));
      }
    }
    if (!options_.keep_order && (plan_.columns.time || !spare.empty())) check_order(batch, spare);
    if (rows_consumed(plan_.transform) > 0 && !plan_.symbols) {
      transform_with_past(batch);
    } else {
      batch.observations = transformed(batch.observations, plan_.transform);
    }
    return batch;
  }

 private:
  static constexpr std::size_t most_steps = 4096;

  /// What is kept of each sequence that is still running, under its group's name.
  template <class Past>
  using Pasts = std::map<std::string, Past>;

  template <class Past>
  static Past& past_of(Pasts<Past>& pasts, const Dataset& batch, std::size_t sequence) {
    if (!batch.groups.empty()) return pasts[batch.groups[sequence]];
    if (sequence > 0) pasts.clear();
    return pasts[""];
  }

  /// Words that came one a line were sentences after all, if a longer line follows. That changes
  /// no answer given so far, unless two of them were joined.
  void check_word_line() {
    if (record_.cells.size() <= 1) {
      joined_words_ = joined_words_ || (follows_word_ && !record_.cells.empty());
      follows_word_ = !record_.cells.empty();
      return;
    }
    if (joined_words_ || options_.format) {
      io::fail_at(plan_.file, record_.line,
                  "this line has several words, but those before it were read as a word a line; "
                  "use --from sentences if each line is a sentence");
    }
    plan_.layout = Layout::lines;
    word_a_line_ = false;
  }

  /// Which way a sequence has run so far. The lists have an entry for each spare column.
  struct Trend {
    io::TimeOrder times;
    std::vector<io::Descent> descents;
    /// Since the time last changed.
    std::vector<io::TimeOrder> parts;
  };

  static constexpr std::string_view remedy = "use --keep-order";

  std::string spare_name(std::size_t i) const {
    return io::column_name(plan_.names, plan_.columns.spare[i]);
  }

  std::string time_place() const {
    return fmt::format("the time column {}",
                       io::quote(io::column_name(plan_.names, plan_.columns.time.value_or(0))));
  }

  void check_order(const Dataset& batch, std::span<const TextColumn> spare) {
    const Observations& x = batch.observations;
    for (std::size_t s = 0; s < x.sequences(); ++s) {
      Trend& trend = past_of(trends_, batch, s);
      for (std::size_t i = trend.descents.size(); i < spare.size(); ++i) {
        trend.descents.emplace_back(plan_.columns.spare[i] == 0);
        trend.parts.emplace_back();
      }
      for (std::size_t row = x.boundaries()[s]; row < x.boundaries()[s + 1]; ++row) {
        if (plan_.columns.time) check_time(trend, batch, spare, row);
        for (std::size_t i = 0; !plan_.columns.time && i < spare.size(); ++i) {
          if (trend.descents[i].add(spare[i][row]) && trend.descents[i].is_surely_time()) {
            io::refuse_descent(x.locator()(row), spare_name(i), remedy);
          }
        }
      }
    }
  }

  void check_time(Trend& trend, const Dataset& batch, std::span<const TextColumn> spare,
                  std::size_t row) const {
    if (batch.times[row].empty()) return;
    const auto follow = [&](io::TimeOrder& order, std::string_view time, std::string_view name) {
      const io::TimeOrder::Step step = order.add(io::as_time(time));
      const bool goes_back = order.direction() == io::TimeOrder::Direction::backwards;
      if (step == io::TimeOrder::Step::in_order && !goes_back) return order.is_tied();
      io::fail_in(batch.observations.locator()(row), "{} in the time column {} is {}, or {}",
                  io::quote(time), io::quote(name),
                  step == io::TimeOrder::Step::unreadable
                      ? "not a number or a date; correct or remove the row"
                      : "before the last time; send the oldest row first, name a file instead",
                  remedy);
    };
    // The parts of a time are taken to grow finer from left to right.
    bool tied = follow(trend.times, batch.times[row], batch.time_name);
    for (std::size_t i = 0; i < spare.size(); ++i) {
      const std::string name = spare_name(i);
      if (!io::is_part_of_time(name, spare[i][row])) continue;
      if (!tied) trend.parts[i] = {};
      tied = follow(trend.parts[i], spare[i][row], name);
    }
    if (tied && !plan_.absent_group.empty()) {
      io::refuse_absent_group(batch.observations.locator()(row), time_place(), plan_.absent_group,
                              remedy);
    }
  }

  /// What only the whole of a sequence shows.
  void finish_order(const Trend& trend) const {
    if (trend.times.direction() == io::TimeOrder::Direction::unknown) {
      io::refuse_unknown_months(plan_.file, time_place(), remedy);
    }
    for (std::size_t i = 0; i < trend.descents.size(); ++i) {
      if (trend.descents[i].is_like_time()) io::refuse_descent(plan_.file, spare_name(i), remedy);
    }
  }

  /// Puts each sequence's last row in front of its new ones, for the transform to use up.
  void transform_with_past(Dataset& batch) {
    const Observations& x = batch.observations;
    Buffer<double> values;
    RowOrder order;
    for (std::size_t s = 0; s < x.sequences(); ++s) {
      std::vector<double>& last = past_of(last_rows_, batch, s);
      const std::size_t before = order.rows.size();
      if (!last.empty()) order.rows.push_back(x.steps());
      values.insert(values.end(), last.begin(), last.end());
      for (std::size_t row = x.boundaries()[s]; row < x.boundaries()[s + 1]; ++row) {
        last.clear();
        for (std::size_t c = 0; c < x.columns(); ++c) last.push_back(x.value(row, c));
        order.rows.push_back(row);
        values.insert(values.end(), last.begin(), last.end());
      }
      order.lengths.push_back(order.rows.size() - before);
    }
    const Observations extended =
        core::own(std::move(values), NumberType::float64, order.rows.size(), x.columns())
            .with_lengths(order.lengths)
            .with_input(x.input())
            .with_locator(
                [lines = x.locator(), rows = order.rows, end = x.steps()](std::size_t row) {
                  return lines(row < rows.size() ? rows[row] : end);
                });
    Observations steps = transformed(extended, plan_.transform);
    order = without_consumed(std::move(order), plan_.transform);
    if (x.has_covariates()) steps = steps.with_covariates(take_rows(x.covariates(), order));
    batch.observations = std::move(steps);
    io::take_labels_and_times(batch, order);
  }

  std::optional<Dataset> whole_;
  ReadOptions options_;
  io::Plan plan_;
  std::unique_ptr<io::RecordReader> records_;
  io::Record record_;
  io::RowReader rows_{plan_, options_};
  bool started_ = false;
  /// Bare words for a tagger, of which no line has had several.
  bool word_a_line_ = false;
  bool follows_word_ = false;
  bool joined_words_ = false;
  Pasts<Trend> trends_;
  Pasts<std::vector<double>> last_rows_;
};

DataFeed::DataFeed(const std::filesystem::path& path, const ReadOptions& options)
    : state_(std::make_unique<State>(path, options)) {}
DataFeed::DataFeed(DataFeed&& other) noexcept = default;
DataFeed::~DataFeed() = default;

std::optional<Dataset> DataFeed::next() { return state_->next(); }
bool DataFeed::expects_sequences() const { return state_->expects_sequences(); }

}  // namespace markova
