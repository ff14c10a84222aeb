// A word a line, with an empty line after each sentence: CoNLL-U, or any columns of words and tags.

#include "io/errors.hpp"
#include "io/readers.hpp"
#include "io/sentences.hpp"
#include "io/word_layout.hpp"

namespace markova::io {
namespace {

/// Whether a CoNLL-U row is a word, as against a range such as 1-2 or an empty node such as 1.1.
bool is_word_row(std::string_view id, const TextInput& input) {
  const std::size_t mark = id.find_first_not_of("0123456789");
  if (!id.empty() && mark == id.npos) return true;
  if (!id.empty() && mark > 0 && (id[mark] == '-' || id[mark] == '.')) return false;
  fail_at(input.name(), input.line_number(),
          "{} is not the number of a word, a range such as 1-2 or an empty node such as 1.1",
          quote(id));
}

Dataset read_word_rows(TextInput input, const WordLayout& layout, const ReadOptions& options) {
  const bool is_conllu = layout.input.format == DataFormat::conllu;
  SentenceCollector sentences(input.name(), layout.input, options);
  std::vector<std::string_view> cells;
  for (std::string_view line; input.read_line(line);) {
    sentences.add_line(line, input.line_number());
    if (input.line_number() <= layout.last_heading_line) continue;
    if (is_conllu && line.starts_with('#')) continue;
    split_word_row(line, cells);
    if (cells.empty()) sentences.end_sentence();
    if (cells.empty() || is_remark(cells, layout.width)) continue;
    if (cells.size() != layout.width) {
      fail_at(input.name(), input.line_number(),
              "this line has {}, but {} {}; separate them by tabs, and write _ for an empty one",
              counted(cells.size(), "column"), is_conllu ? "CoNLL-U has" : "most have",
              layout.width);
    }
    if (is_conllu && !is_word_row(cells.front(), input)) continue;
    // Files that were joined may lack the empty line between them.
    if (is_conllu && cells.front() == "1") sentences.end_sentence();
    const std::string_view word = cells[layout.words];
    if (word.empty()) fail_at(input.name(), input.line_number(), "the word is empty");
    const std::string_view after_row = cells.back().substr(cells.back().size());
    sentences.add_word(word, layout.tags ? cells[*layout.tags] : after_row);
  }
  Dataset data = std::move(sentences).finish(layout.tags ? '\0' : '\t');
  for (const std::string& note : layout.notes) {
    data.notes.push_back(fmt::format("{}: {}", input.name(), note));
  }
  return data;
}

}  // namespace

Dataset read_word_columns(TextInput input, DataFormat format, const ReadOptions& options,
                          const FileTraits& traits) {
  if (traits.layout) return read_word_rows(std::move(input), *traits.layout, options);
  TextInput rows =
      format == DataFormat::conllu ? std::move(input) : without_csv(std::move(input), options);
  const WordLayout layout = find_word_layout(rows.look_ahead(), format, options);
  return read_word_rows(std::move(rows), layout, options);
}

}  // namespace markova::io
