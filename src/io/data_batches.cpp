#include "markova/data_batches.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "core/archive.hpp"
#include "core/fail.hpp"
#include "io/cells.hpp"
#include "io/collector.hpp"
#include "io/file_parts.hpp"
#include "io/text_input.hpp"
#include "markova/join.hpp"

namespace markova {
namespace io {
namespace {

// Later parts of the data, and later files, tend to give a note again with other numbers.
class NoteKeeper {
 public:
  void add(const std::string& file, const Dataset& part) {
    for (const std::string& note : part.notes) {
      std::string kind = note.substr(note.starts_with(file) ? file.size() : 0);
      std::erase_if(kind, is_digit);
      const auto [entry, is_new] = first_of_kind_.try_emplace(std::move(kind), notes_.size());
      if (is_new) notes_.push_back(note);
      std::string& first = notes_[entry->second];
      if (first != note && !first.ends_with(more)) first += more;
    }
    const InputFormat& input = part.observations.input();
    names_.resize(std::max(names_.size(), 3 + input.words.size()));
    if (!input.group.empty()) add_names(part.groups, names_[0]);
    if (part.labels) add_names(part.labels->vocabulary(), names_[1]);
    if (input.format == DataFormat::plain && !input.columns.empty())
      add_names(part.observations.vocabulary(), names_[2]);
    for (std::size_t c = 0; c < input.words.size(); ++c) add_names(input.words[c], names_[3 + c]);
  }

  // A file's groups are its own. `file` is its place among all.
  void add_groups(std::span<const std::filesystem::path> files, std::size_t file,
                  const Dataset& part) {
    if (files.size() == 1 || part.observations.input().group.empty() || has_shared_group_) return;
    for (const std::string& group : part.groups) {
      const std::size_t first = file_of_group_.try_emplace(group, file).first->second;
      if (first == file) continue;
      notes_.push_back(fmt::format(
          "the group {} is in both {} and {}, and is a separate sequence in each; if it is one, "
          "join the files",
          core::quote(group), file_name(files[first]), file_name(files[file])));
      has_shared_group_ = true;
      return;
    }
  }

  std::vector<std::string> notes() && {
    // Two spellings of a name need not have met in any one part.
    std::vector<std::string> twins;
    for (const std::vector<std::string>& names : names_) note_near_twins(names, twins);
    for (std::string& twin : twins) {
      const auto tells = [&](const std::string& note) { return note.contains(twin); };
      if (std::ranges::none_of(notes_, tells)) notes_.push_back(std::move(twin));
    }
    return std::move(notes_);
  }

 private:
  static void add_names(std::span<const std::string> names, std::vector<std::string>& known) {
    for (const std::string& name : names) {
      if (known.size() == enough_names) return;
      if (std::ranges::find(known, name) == known.end()) known.push_back(name);
    }
  }

  static constexpr std::string_view more = " (and the like in later data)";
  /// Beyond the most that note_near_twins() compares.
  static constexpr std::size_t enough_names = 64;

  std::vector<std::string> notes_;
  /// The first few groups, labels, symbols, and words of each column.
  std::vector<std::vector<std::string>> names_;
  std::map<std::string, std::size_t> first_of_kind_;
  std::unordered_map<std::string, std::size_t> file_of_group_;
  bool has_shared_group_ = false;
};

// Joins small parts into batches, and spools those unless there is only one.
class BatchStore {
 public:
  BatchStore(std::shared_ptr<Spool> spool, std::size_t size)
      : spool_(std::move(spool)), size_(size) {}

  void add(const Dataset& part, Remake remake) {
    const Observations& x = part.observations;
    const std::size_t values = x.steps() * x.columns();
    if (!values_.empty() &&
        (open_values_ + values > size_ || part.labels.has_value() == labels_.empty())) {
      spool_open_batch();
    }
    open_.origins.push_back({open_steps_, std::move(remake)});
    open_steps_ += x.steps();
    open_values_ += values;
    values_.push_back(x);
    if (part.labels) labels_.push_back(*part.labels);
  }

  /// Makes room for the next part, if that cannot join these.
  void spool_if_full() {
    if (2 * open_values_ > size_) spool_open_batch();
  }

  void finish() {
    if (values_.empty()) return;
    if (!spooled_.empty()) return spool_open_batch();
    only_ = close_batch();
  }

  std::size_t count() const { return only_ ? 1 : spooled_.size(); }

  void read(const Batches::Take& take) const {
    if (only_) return take(*only_);
    for (const Spooled& spooled : spooled_) {
      auto [x, labels] = core::unpack<Stored>(spool_->get(spooled.place));
      const auto locate = [&origins = spooled.origins](std::size_t row) {
        const Origin& origin = *std::prev(std::ranges::upper_bound(origins, row, {}, &Origin::row));
        return origin.remake().observations.locator()(row - origin.row);
      };
      take({x.with_locator(locate), std::move(labels)});
    }
  }

 private:
  using Stored = std::pair<Observations, std::optional<Observations>>;
  struct Origin {
    std::size_t row;
    Remake remake;
  };
  struct Spooled {
    Spool::Place place = {};
    std::vector<Origin> origins = {};
  };

  Batch close_batch() {
    const auto joined = [](const std::vector<Observations>& parts) {
      return parts.size() == 1 ? parts[0] : join(parts);
    };
    Batch batch{joined(std::exchange(values_, {}))};
    if (!labels_.empty()) batch.labels = joined(std::exchange(labels_, {}));
    open_steps_ = open_values_ = 0;
    return batch;
  }

  void spool_open_batch() {
    const Batch batch = close_batch();
    open_.place = spool_->put(core::pack(batch.x, batch.labels));
    spooled_.push_back(std::exchange(open_, {}));
  }

  std::shared_ptr<Spool> spool_;
  std::size_t size_;
  std::vector<Spooled> spooled_;
  std::optional<Batch> only_;
  /// The batch that is being filled.
  Spooled open_;
  std::vector<Observations> values_;
  std::vector<Observations> labels_;
  std::size_t open_steps_ = 0;
  std::size_t open_values_ = 0;
};

ReadOptions options_like(const Observations& x, ReadOptions options) {
  if (!x.input().columns.empty()) options.columns = x.input().columns;
  options.format = x.input().format;
  options.values = x.is_text() || !x.input().words.empty() ? Values::symbols : Values::numbers;
  return options;
}

// A pipe cannot be read again, so its lines stay in memory.
Remake remake_whole(const std::filesystem::path& path, const ReadOptions& options,
                    const Dataset& data) {
  std::error_code absent;
  if (path != "-" && std::filesystem::is_regular_file(path, absent))
    return [path, options] { return read_data(path, options); };
  return [x = Observations().with_locator(data.observations.locator())] { return Dataset{x}; };
}

}  // namespace
}  // namespace io

BatchedData read_batches(std::span<const std::filesystem::path> paths, const ReadOptions& options,
                         std::size_t size) {
  if (paths.empty()) core::fail("there are no files to read");
  if (size == 0) core::fail("the size of a batch must be at least 1");
  if (paths.size() > 1 && !options.label_file.empty())
    core::fail("a file of labels goes with one file of data; with several, name a column");
  // No product of it can overflow.
  size = std::min(size, std::size_t{1} << 56U);
  const auto spool = std::make_shared<io::Spool>();
  const auto store = std::make_shared<io::BatchStore>(spool, size);
  BatchedData result{Batches([store](const Batches::Take& take) { store->read(take); })};
  io::NoteKeeper notes;
  for (std::size_t k = 0; k < paths.size(); ++k) {
    // Later files are read as the first was, whatever they would have been taken for alone.
    const ReadOptions& reading = k == 0 ? options : result.alike;
    io::read_parts(paths[k], reading, size, spool, [&](const Dataset& part, io::Remake remake) {
      if (k == 0) result.alike = io::options_like(part.observations, options);
      result.has_labels |= part.labels.has_value();
      notes.add(io::file_name(paths[k]), part);
      notes.add_groups(paths, k, part);
      const bool has_company = remake != nullptr || paths.size() > 1;
      store->add(part, remake ? std::move(remake) : io::remake_whole(paths[k], reading, part));
      if (has_company) store->spool_if_full();
    });
  }
  store->finish();
  result.count = store->count();
  result.notes = std::move(notes).notes();
  return result;
}

}  // namespace markova
