// A large table is read in chunks of rows, which wait in the spool until the size of every sequence
// is known. Their rows are then dealt out to parts, which each hold whole sequences.

#include <algorithm>
#include <span>
#include <utility>

#include "core/archive.hpp"
#include "hmm/batches/outline.hpp"
#include "io/errors.hpp"
#include "io/file_parts.hpp"
#include "io/plain_file.hpp"
#include "markova/join.hpp"
#include "markova/series.hpp"

namespace markova {
namespace core {

// It is found through the archive's namespace, so it cannot be in an unnamed one.
// NOLINTNEXTLINE(misc-use-anonymous-namespace)
static void transfer(Archive& archive, TextColumn& cells) {
  std::string text;
  std::vector<std::uint32_t> sizes(cells.size());
  for (std::size_t row = 0; row < sizes.size(); ++row) {
    text += cells[row];
    sizes[row] = static_cast<std::uint32_t>(cells[row].size());
  }
  archive(text, sizes);
  for (std::size_t row = 0, first = 0; archive.reads() && row < sizes.size(); first += sizes[row++])
    cells.push_back(std::string_view(text).substr(first, sizes[row]));
}

}  // namespace core

namespace io {
namespace {

struct Chunk {
  void fields(core::Archive& archive) { archive(x, labels, texts, lines, sequences); }

  Chunk taken(std::vector<std::size_t> rows) const {
    Chunk part{.texts = std::vector<TextColumn>(texts.size())};
    for (const std::size_t row : rows) {
      part.lines.push_back(lines[row]);
      part.sequences.push_back(sequences[row]);
      for (std::size_t k = 0; k < texts.size(); ++k) {
        if (texts[k].size() > 0) part.texts[k].push_back(texts[k][row]);
      }
    }
    const RowOrder order{.rows = std::move(rows), .lengths = {part.lines.size()}};
    // Or each of many small pieces would carry the words of the whole chunk.
    part.x = hmm::without_unused_words(take_rows(x, order));
    if (labels) part.labels = take_rows(*labels, order);
    return part;
  }

  Observations x = {};
  std::optional<Observations> labels = {};
  /// The spare columns, and then the times.
  std::vector<TextColumn> texts = {};
  /// Of each row. Sequences are numbered as they first come in the file.
  std::vector<std::size_t> lines = {};
  std::vector<std::size_t> sequences = {};
};

// The sequences from `first` on, which have these lengths and names.
struct PartOfTable {
  std::size_t first = 0;
  std::vector<std::size_t> lengths = {};
  std::vector<std::string> groups = {};
  std::vector<Spool::Place> chunks = {};
};

Collected gather_part(const PartOfTable& part, const Plan& plan, const Spool& spool) {
  Collected read;
  std::vector<Observations> values;
  std::vector<Observations> labels;
  LineIndex lines(plan.layout == Layout::rows);
  std::size_t steps = 0;
  read.spare.resize(plan.columns.spare.size() + 1);
  for (const Spool::Place place : part.chunks) {
    const auto chunk = core::unpack<Chunk>(spool.get(place));
    values.push_back(chunk.x);
    if (chunk.labels) labels.push_back(*chunk.labels);
    for (const std::size_t line : chunk.lines) lines.add(steps++, line);
    for (std::size_t row = 0; plan.columns.group && row < chunk.sequences.size(); ++row)
      read.group_of_step.push_back(static_cast<std::int32_t>(chunk.sequences[row] - part.first));
    for (std::size_t k = 0; k < chunk.texts.size(); ++k) {
      for (std::size_t row = 0; row < chunk.texts[k].size(); ++row)
        read.spare[k].push_back(chunk.texts[k][row]);
    }
  }
  const auto locator = locate_lines(plan.file, std::move(lines), steps);
  const std::vector<std::size_t> lengths = plan.columns.group ? std::vector{steps} : part.lengths;
  Dataset& data = read.data;
  data.observations = join(values).with_lengths(lengths).with_locator(locator);
  if (!labels.empty()) data.labels = join(labels).with_lengths(lengths).with_locator(locator);
  data.times = std::move(read.spare.back());
  read.spare.pop_back();
  data.groups = part.groups;
  return read;
}

class RowSorter {
 public:
  explicit RowSorter(Spool& spool) : spool_(spool) {}

  void add(Collected read, std::vector<std::size_t> lines) {
    if (lines.empty()) return;
    Chunk chunk{read.data.observations, read.data.labels, std::move(read.spare), std::move(lines),
                number_sequences(read)};
    chunk.texts.push_back(std::move(read.data.times));
    for (const std::size_t sequence : chunk.sequences) {
      if (sequence == lengths_.size()) lengths_.push_back(0);
      ++lengths_[sequence];
    }
    const auto [least, greatest] = std::ranges::minmax(chunk.sequences);
    chunks_.push_back({spool_.put(core::pack(chunk)), least, greatest});
  }

  std::vector<PartOfTable> deal(std::size_t most_steps) && {
    for (std::size_t s = 0, steps = 0; s < lengths_.size(); steps += lengths_[s++]) {
      if (s == 0 || steps + lengths_[s] > most_steps) {
        parts_.push_back({s});
        steps = 0;
      }
      parts_.back().lengths.push_back(lengths_[s]);
      if (!groups_.empty()) parts_.back().groups.push_back(std::move(groups_[s]));
    }
    for (const Waiting& waiting : chunks_) deal_out(waiting);
    return std::move(parts_);
  }

 private:
  struct Waiting {
    Spool::Place place;
    std::size_t least_sequence;
    std::size_t greatest_sequence;
  };

  std::vector<std::size_t> number_sequences(const Collected& read) {
    std::vector<std::size_t> numbers;
    numbers.reserve(read.data.observations.steps());
    std::vector<std::size_t> of_group;
    of_group.reserve(read.data.groups.size());
    for (const std::string& group : read.data.groups) {
      of_group.push_back(static_cast<std::size_t>(group_codes_.code(group, [&](std::string_view) {
        groups_.push_back(group);
        return static_cast<std::int32_t>(groups_.size() - 1);
      })));
    }
    for (const std::int32_t group : read.group_of_step)
      numbers.push_back(of_group[static_cast<std::size_t>(group)]);
    if (!of_group.empty()) return numbers;
    std::size_t sequence = lengths_.empty() ? 0 : lengths_.size() - 1;
    for (const std::size_t end : read.data.observations.boundaries().subspan(1))
      numbers.resize(end, sequence++);
    return numbers;
  }

  std::size_t part_of(std::size_t sequence) const {
    const auto after = std::ranges::upper_bound(parts_, sequence, {}, &PartOfTable::first);
    return static_cast<std::size_t>(after - parts_.begin()) - 1;
  }

  void deal_out(const Waiting& waiting) {
    const std::size_t first = part_of(waiting.least_sequence);
    const std::size_t count = part_of(waiting.greatest_sequence) - first + 1;
    if (count == 1) return parts_[first].chunks.push_back(waiting.place);
    const auto chunk = core::unpack<Chunk>(spool_.get(waiting.place));
    std::vector<std::vector<std::size_t>> rows(count);
    for (std::size_t row = 0; row < chunk.sequences.size(); ++row)
      rows[part_of(chunk.sequences[row]) - first].push_back(row);
    for (std::size_t k = 0; k < count; ++k) {
      if (rows[k].empty()) continue;
      parts_[first + k].chunks.push_back(spool_.put(core::pack(chunk.taken(std::move(rows[k])))));
    }
  }

  Spool& spool_;
  CodeCache group_codes_;
  std::vector<std::string> groups_;
  std::vector<std::size_t> lengths_;
  std::vector<Waiting> chunks_;
  std::vector<PartOfTable> parts_;
};

}  // namespace

void read_plain_parts(const std::shared_ptr<PlainFile>& file, std::size_t size,
                      const std::shared_ptr<Spool>& spool, const TakePart& take) {
  const Plan& plan = file->plan();
  const std::size_t width = plan.layout == Layout::rows ? plan.columns.observed.size() : 1;
  const std::size_t most_steps = std::max<std::size_t>(1, size / width);
  RowSorter sorter(*spool);
  std::size_t missing_count = 0;
  std::size_t first_missing_line = 0;
  for (bool is_first = true; !file->has_ended(); is_first = false) {
    std::vector<std::size_t> lines;
    Collected read = file->collect(most_steps, &lines);
    if (is_first && file->has_ended()) return take(file->whole(std::move(read)), nullptr);
    if (missing_count == 0) first_missing_line = read.first_missing_line;
    missing_count += read.missing_count;
    sorter.add(std::move(read), std::move(lines));
  }
  for (PartOfTable& part : std::move(sorter).deal(most_steps)) {
    Collected read = gather_part(part, plan, *spool);
    const bool is_first = part.first == 0;
    // The first part tells of the whole file.
    read.missing_count = is_first ? missing_count : 0;
    read.first_missing_line = first_missing_line;
    Dataset data = file->arranged(std::move(read));
    if (is_first) data.notes.insert(data.notes.begin(), file->notes().begin(), file->notes().end());
    take(std::move(data), [file, spool, part = std::move(part)] {
      return file->arranged(gather_part(part, file->plan(), *spool));
    });
  }
}

}  // namespace io
}  // namespace markova
