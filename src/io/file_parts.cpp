#include "io/file_parts.hpp"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/cells.hpp"
#include "io/data_format.hpp"
#include "io/plain_file.hpp"
#include "io/readers.hpp"

namespace markova::io {
namespace {

// Some lines of a file, and the number of the line before them.
struct Passage {
  std::string text;
  std::size_t line = 0;
};

// Cuts text where a sentence or a record begins, into passages that each hold a step.
class PassageReader {
 public:
  PassageReader(TextInput input, DataFormat format, std::size_t bytes, std::size_t heading_lines)
      : input_(std::move(input)),
        format_(format),
        bytes_(bytes),
        heading_lines_(heading_lines),
        open_{{}, input_.line_number()} {}

  /// There is always one, though it be empty.
  Passage read() {
    // A passage is given out only once a step follows it.
    std::optional<std::size_t> cut;
    std::size_t cut_line = 0;
    for (std::string_view line; input_.read_line(line);) {
      const std::string_view text = trim(line);
      if (begins_sequence(text) && !cut && has_step_ && open_.text.size() >= bytes_) {
        cut = open_.text.size();
        cut_line = input_.line_number() - 1;
      }
      open_.text.append(line) += '\n';
      if (!holds_step(text)) continue;
      has_step_ = true;
      if (!cut) continue;
      Passage full = std::exchange(open_, {open_.text.substr(*cut), cut_line});
      full.text.resize(*cut);
      return full;
    }
    has_ended_ = true;
    return std::move(open_);
  }

  bool has_ended() const { return has_ended_; }

 private:
  bool begins_sequence(std::string_view line) {
    const bool follows_blank = std::exchange(was_blank_, line.empty());
    if (format_ == DataFormat::fasta) return line.starts_with('>');
    const bool has_columns = format_ == DataFormat::conllu || format_ == DataFormat::columns;
    return !line.empty() && (follows_blank || !has_columns);
  }

  // A doubtful line only puts off the cut.
  bool holds_step(std::string_view line) const {
    return !line.empty() && !std::string_view("#>;-").contains(line.front()) &&
           input_.line_number() > heading_lines_;
  }

  TextInput input_;
  DataFormat format_;
  std::size_t bytes_;
  std::size_t heading_lines_;
  Passage open_;
  bool has_step_ = false;
  bool was_blank_ = false;
  bool has_ended_ = false;
};

void read_passages(const std::filesystem::path& path, TextInput input, DataFormat format,
                   const ReadOptions& options, std::size_t size,
                   const std::shared_ptr<Spool>& spool, const TakePart& take) {
  const std::string name = input.name();
  const auto traits = std::make_shared<FileTraits>();
  const bool has_columns = format == DataFormat::columns;
  TextInput lines = has_columns ? without_csv(std::move(input), options) : std::move(input);
  std::size_t heading_lines = 0;
  if (has_columns) {
    heading_lines = traits->layout.emplace(find_word_layout(lines.look_ahead(), format, options))
                        .last_heading_line;
  }
  const auto parse = [path, name, format, options, traits](const Passage& passage) {
    return read_format(path, TextInput::of_text(name, passage.text, passage.line), format, options,
                       *traits);
  };

  constexpr std::size_t bytes_of_a_word = 4;
  const std::size_t bytes = format == DataFormat::fasta ? size : size * bytes_of_a_word;
  PassageReader reader(std::move(lines), format, bytes, heading_lines);
  // They all wait in the spool, since the meaning of a FASTA letter depends on the whole file.
  std::vector<Remake> parts;
  ByteCounts letters{};
  while (!reader.has_ended()) {
    const Passage passage = reader.read();
    if (parts.empty() && reader.has_ended()) return take(parse(passage), nullptr);
    if (format == DataFormat::fasta)
      count_letters(TextInput::of_text(name, passage.text, passage.line), letters);
    parts.emplace_back([parse, spool, place = spool->put(passage.text), line = passage.line] {
      return parse({spool->get(place), line});
    });
  }
  traits->letters = letters;
  for (const Remake& part : parts) take(part(), part);
}

}  // namespace

void read_parts(const std::filesystem::path& path, const ReadOptions& options, std::size_t size,
                const std::shared_ptr<Spool>& spool, const TakePart& take) {
  TextInput input = open_data(path, options, false);
  const DataFormat format = find_format(path, input.look_ahead(), options);
  const bool is_plain = format == DataFormat::plain;
  if (!options.label_file.empty() || (is_plain && options.segment))
    return take(read_whole(path, std::move(input), format, options), nullptr);
  bool has_labels = false;
  const TakePart take_one = [&](Dataset part, Remake remake) {
    has_labels |= part.labels.has_value();
    take(std::move(part), std::move(remake));
  };
  if (is_plain) {
    read_plain_parts(std::make_shared<PlainFile>(path, std::move(input), options), size, spool,
                     take_one);
  } else {
    read_passages(path, std::move(input), format, options, size, spool, take_one);
  }
  require_labels(has_labels, path, options);
}

}  // namespace markova::io
