#include "io/file_parts.hpp"

#include <optional>
#include <string>
#include <utility>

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

// Cuts text where a sentence or a record begins.
class PassageReader {
 public:
  PassageReader(TextInput input, DataFormat format, std::size_t bytes)
      : input_(std::move(input)), format_(format), bytes_(bytes), next_{{}, input_.line_number()} {}

  std::optional<Passage> read() {
    for (std::string_view line; input_.read_line(line);) {
      const bool cuts = begins_sequence(trim(line)) && next_.text.size() >= bytes_;
      std::optional<Passage> full;
      if (cuts) full = std::exchange(next_, {{}, input_.line_number() - 1});
      next_.text.append(line) += '\n';
      if (full) return full;
    }
    if (next_.text.empty()) return std::nullopt;
    return std::exchange(next_, {});
  }

 private:
  bool begins_sequence(std::string_view line) {
    const bool follows_blank = std::exchange(was_blank_, line.empty());
    if (format_ == DataFormat::fasta) return line.starts_with('>');
    return !line.empty() && (follows_blank || format_ != DataFormat::conllu);
  }

  TextInput input_;
  DataFormat format_;
  std::size_t bytes_;
  Passage next_;
  bool was_blank_ = false;
};

void read_passages(const std::filesystem::path& path, TextInput input, DataFormat format,
                   const ReadOptions& options, std::size_t size,
                   const std::shared_ptr<Spool>& spool, const TakePart& take) {
  constexpr std::size_t bytes_of_a_word = 4;
  const std::size_t bytes = format == DataFormat::fasta ? size : size * bytes_of_a_word;
  const auto parse = [path, name = input.name(), format, options](const Passage& passage) {
    return read_whole(path, TextInput::of_text(name, passage.text, passage.line), format, options);
  };
  PassageReader reader(std::move(input), format, bytes);
  Passage passage = reader.read().value_or(Passage());
  for (bool is_first = true;; is_first = false) {
    std::optional<Passage> next = reader.read();
    // Only the last can be short, and it need not hold a step.
    if (next && next->text.size() < bytes) {
      passage.text += next->text;
      next.reset();
    }
    if (is_first && !next) return take(parse(passage), nullptr);
    take(parse(passage), [parse, spool, place = spool->put(passage.text), line = passage.line] {
      return parse({spool->get(place), line});
    });
    if (!next) return;
    passage = std::move(*next);
  }
}

}  // namespace

void read_parts(const std::filesystem::path& path, const ReadOptions& options, std::size_t size,
                const std::shared_ptr<Spool>& spool, const TakePart& take) {
  TextInput input = open_data(path, options, false);
  const DataFormat format = find_format(path, input.look_ahead(), options);
  const bool is_plain = format == DataFormat::plain;
  if (format == DataFormat::columns || !options.label_file.empty() || (is_plain && options.segment))
    return take(read_whole(path, std::move(input), format, options), nullptr);
  if (!is_plain) return read_passages(path, std::move(input), format, options, size, spool, take);
  read_plain_parts(std::make_shared<PlainFile>(path, std::move(input), options), size, spool,
                   [&](Dataset part, Remake remake) {
                     require_labels(part, path, options);
                     take(std::move(part), std::move(remake));
                   });
}

}  // namespace markova::io
