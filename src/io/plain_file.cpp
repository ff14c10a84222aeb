#include "io/plain_file.hpp"

#include <limits>
#include <utility>

#include "io/errors.hpp"
#include "io/order_notes.hpp"
#include "io/readers.hpp"

namespace markova::io {
namespace {

void note_contents(const Collected& read, const Plan& plan, std::vector<std::string>& notes) {
  const Dataset& data = read.data;
  if (!plan.names.empty()) note_near_twins(data.observations.vocabulary(), notes);
  for (const auto& words : data.observations.input().words) note_near_twins(words, notes);
  if (data.labels) note_near_twins(data.labels->vocabulary(), notes);
  note_near_twins(data.groups, notes);
  if (read.missing_count > 0) {
    notes.push_back(fmt::format("{}, the first on line {}",
                                counted(read.missing_count, "missing value"),
                                read.first_missing_line));
  }
}

RowOrder find_order(const Collected& read, const Plan& plan, const ReadOptions& options,
                    std::vector<std::string>& notes) {
  RowKeys keys{.sequences = read.group_of_step,
               .sequence_count = read.data.groups.size(),
               .remedy = "use --keep-order",
               .absent_group = plan.absent_group};
  for (std::size_t i = 0; const std::size_t c : plan.columns.spare) {
    keys.spare.push_back({column_name(plan.names, c), &read.spare[i++], c == 0});
  }
  if (plan.columns.time && !options.keep_order) {
    keys.times = &read.data.times;
    keys.time_place = "the time column " + quote(column_name(plan.names, *plan.columns.time));
  }
  RowOrder order = order_rows(read.data.observations, keys);
  if (plan.columns.time) {
    note_times(order, keys, column_name(plan.names, *plan.columns.time), notes);
  }
  return order;
}

}  // namespace

PlainFile::PlainFile(const std::filesystem::path& path, TextInput input, const ReadOptions& given)
    : options_(complete_options(given, input.look_ahead())) {
  const Dialect dialect = find_dialect(path, input.look_ahead(), options_);
  const Preview preview(input.look_ahead(), dialect, options_.missing);
  if (preview.rows.empty()) fail_in(input.name(), "there is no data");
  plan_ = make_plan(preview, options_);
  records_ = dialect.read(std::move(input));
}

Collected PlainFile::collect(std::size_t enough, std::vector<std::size_t>* lines) {
  Collector collector(plan_, options_, has_begun_);
  for (Record record; collector.steps() < enough && !has_ended();) {
    if (records_->read(record)) {
      rows_.add(record, collector);
      if (lines != nullptr) lines->resize(collector.steps(), record.line);
      continue;
    }
    records_.reset();
    notes_ = plan_.notes;
    for (std::string& note : rows_.finish()) notes_.push_back(std::move(note));
    for (std::string& note : notes_) note = fmt::format("{}: {}", plan_.file, note);
  }
  if (!std::exchange(has_begun_, true) && collector.steps() == 0)
    fail_in(plan_.file, "there is no data below the header");
  return std::move(collector).finish();
}

Dataset PlainFile::arranged(Collected read) const {
  Dataset& data = read.data;
  std::vector<std::string> notes;
  const ColumnChoice& columns = plan_.columns;
  if (columns.time || columns.group || !columns.spare.empty() ||
      plan_.transform != Transform::none) {
    RowOrder order = find_order(read, plan_, options_, notes);
    data.observations = transformed(take_rows(data.observations, order), plan_.transform);
    take_labels_and_times(data, without_consumed(std::move(order), plan_.transform));
  }
  note_contents(read, plan_, notes);
  for (std::string& note : notes) note = fmt::format("{}: {}", plan_.file, note);
  data.notes.insert(data.notes.begin(), notes.begin(), notes.end());
  return std::move(data);
}

Dataset PlainFile::whole(Collected read) const {
  add_label_file(read.data, plan_.file, options_);
  const Observations& x = read.data.observations;
  if (read.missing_count == x.steps() * x.columns()) {
    fail_in(plan_.file, "every observed value is missing");
  }
  Dataset data = arranged(std::move(read));
  if (data.observations.steps() == 0) {
    fail_in(plan_.file, "the transform {} needs two rows in a sequence", name_of(plan_.transform));
  }
  data.notes.insert(data.notes.begin(), notes_.begin(), notes_.end());
  return data;
}

Dataset read_plain(const std::filesystem::path& path, TextInput input, const ReadOptions& given) {
  PlainFile file(path, std::move(input), given);
  return file.whole(file.collect(std::numeric_limits<std::size_t>::max()));
}

}  // namespace markova::io
