// FASTA: a record is a line ">identifier description", and then the letters of its sequence.

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "core/utf8.hpp"
#include "io/collector.hpp"
#include "io/errors.hpp"
#include "io/readers.hpp"

namespace markova::io {
namespace {

struct Residues {
  std::string_view name;
  std::string_view definite;
  /// The IUPAC codes for one of several residues, and the marks for none.
  std::string_view unknown;

  bool has(char letter) const {
    return definite.find(letter) != definite.npos || unknown.find(letter) != unknown.npos;
  }
};
constexpr Residues nucleotides = {"a nucleotide", "ACGTU", "NRYSWKMBDHVX-."};
constexpr Residues amino_acids = {"an amino acid", "ACDEFGHIKLMNOPQRSTUVWY", "XBZJ-.*"};

char upper_case(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }
char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

struct FastaRecords {
  std::string letters;
  std::vector<std::size_t> lengths;
  std::vector<std::string> names;
  LineIndex lines{false};
};

FastaRecords read_records(TextInput& input) {
  FastaRecords records;
  std::vector<std::string_view> words;
  const auto begin_record = [&](std::string_view heading) {
    split_words(heading, words);
    records.names.push_back(words.empty() ? fmt::format("sequence_{}", records.names.size())
                                          : std::string(words.front()));
    records.lengths.push_back(0);
  };
  for (std::string_view line; input.read_line(line);) {
    line = trim(line);
    if (line.empty() || line.front() == ';') continue;
    if (line.front() == '>') {
      begin_record(line.substr(1));
      continue;
    }
    if (records.names.empty()) begin_record("");
    const std::size_t before = records.letters.size();
    records.lines.add(before, input.line_number());
    if (line.find(' ') == line.npos && line.find('\t') == line.npos) {
      records.letters += line;
    } else {
      split_words(line, words);
      for (const std::string_view word : words) records.letters += word;
    }
    records.lengths.back() += records.letters.size() - before;
  }
  return records;
}

/// N is a gap in DNA, but asparagine in a protein, where about a third of the letters are no
/// nucleotide's code.
const Residues& residues_of(const ByteCounts& counts, const std::vector<std::string>& symbols) {
  const auto is_nucleotide = [](const std::string& symbol) {
    return symbol.size() == 1 && nucleotides.has(upper_case(symbol[0]));
  };
  if (!symbols.empty())
    return std::ranges::all_of(symbols, is_nucleotide) ? nucleotides : amino_acids;
  std::size_t foreign = 0;
  for (std::size_t byte = 0; byte < counts.size(); ++byte) {
    const char letter = upper_case(static_cast<char>(byte));
    if (!nucleotides.has(letter) && amino_acids.has(letter)) foreign += counts[byte];
  }
  return 20 * foreign > std::reduce(counts.begin(), counts.end()) ? amino_acids : nucleotides;
}

/// The symbol that a byte stands for, spelt as the model spells it. It is empty for a gap, and
/// nothing for a byte that has no place in the sequence.
std::optional<std::string> symbol_of(char byte, const Residues& residues, bool has_thymine,
                                     const std::vector<std::string>& symbols,
                                     const ReadOptions& options) {
  char letter = upper_case(byte);
  const auto is_letter = [&](const std::string& text) { return same_name(text, {&letter, 1}); };
  if (std::ranges::any_of(options.missing, is_letter)) return "";
  const bool is_t_or_u = &residues == &nucleotides && (letter == 'T' || letter == 'U');
  const char twin = is_t_or_u ? static_cast<char>('T' + 'U' - letter) : letter;
  for (const char spelling : {byte, letter, lower_case(letter), twin, lower_case(twin)}) {
    if (std::ranges::count(symbols, std::string(1, spelling)) > 0) return std::string(1, spelling);
  }
  if (!residues.has(letter)) return std::nullopt;
  if (residues.unknown.find(letter) != std::string_view::npos) return "";
  return std::string(1, is_t_or_u && has_thymine ? 'T' : letter);
}

void add_counts(std::string_view letters, ByteCounts& counts) {
  for (const char byte : letters) ++counts[static_cast<unsigned char>(byte)];
}

}  // namespace

void count_letters(TextInput input, ByteCounts& counts) {
  add_counts(read_records(input).letters, counts);
}

Dataset read_fasta(TextInput input, const ReadOptions& options, const FileTraits& traits) {
  if (!options.columns.empty() || !options.labels.empty() || options.segment) {
    fail_in(input.name(), "FASTA has no columns or words; labels must come from a file");
  }
  FastaRecords records = read_records(input);
  const std::string& letters = records.letters;
  if (letters.empty()) fail_in(input.name(), "there is no sequence");
  const auto locator = locate_lines(input.name(), std::move(records.lines), letters.size());

  ByteCounts counts{};
  add_counts(letters, counts);
  const ByteCounts in_file = traits.letters.value_or(counts);
  const std::vector<std::string> symbols = text_symbols(options.model);
  const Residues& residues = residues_of(in_file, symbols);
  std::array<std::int32_t, 256> code_of{};
  std::vector<std::string> vocabulary;
  std::size_t gaps = 0;
  std::size_t stray = letters.npos;
  for (std::size_t byte = 0; byte < counts.size(); ++byte) {
    if (in_file[byte] == 0) continue;
    const auto symbol = symbol_of(static_cast<char>(byte), residues,
                                  in_file['T'] + in_file['t'] > 0, symbols, options);
    if (!symbol) {
      stray = std::min(stray, letters.find(static_cast<char>(byte)));
    } else if (symbol->empty()) {
      code_of[byte] = Observations::missing_code;
      gaps += counts[byte];
    } else {
      if (std::ranges::count(vocabulary, *symbol) == 0) vocabulary.push_back(*symbol);
      code_of[byte] =
          static_cast<std::int32_t>(std::ranges::find(vocabulary, *symbol) - vocabulary.begin());
    }
  }
  if (stray != letters.npos) {
    fail_in(locator(stray), "{} is not the code of {}", quote(core::character_at(letters, stray)),
            residues.name);
  }
  if (vocabulary.empty()) fail_in(input.name(), "every letter is unknown");

  Buffer<std::int32_t> codes(letters.size());
  std::ranges::transform(letters, codes.begin(),
                         [&](char byte) { return code_of[static_cast<unsigned char>(byte)]; });
  Dataset data{.group_name = "record", .groups = std::move(records.names)};
  data.observations = Observations::coded(std::move(codes), std::move(vocabulary))
                          .with_lengths(records.lengths)
                          .with_input({.characters = true, .format = DataFormat::fasta})
                          .with_locator(locator);
  if (gaps > 0) {
    data.notes.push_back(
        fmt::format("{}: {} left as gaps", input.name(), counted(gaps, "unknown letter")));
  }
  std::set<std::string_view> names;
  for (const std::string& name : data.groups) {
    if (names.insert(name).second) continue;
    data.notes.push_back(
        fmt::format("{}: several records are named {}", input.name(), quote(name)));
    break;
  }
  return data;
}

}  // namespace markova::io
