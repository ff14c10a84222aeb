#pragma once

#include <array>
#include <filesystem>
#include <optional>

#include "io/text_input.hpp"
#include "io/word_layout.hpp"
#include "markova/data_file.hpp"
#include "markova/series.hpp"

// The reader of each DataFormat, and the steps that they share.
namespace markova::io {

using ByteCounts = std::array<std::size_t, 256>;

/// What some lines of a file cannot tell of all of it. A reader finds out whatever is absent.
struct FileTraits {
  /// Of word columns, which have been through without_csv().
  std::optional<WordLayout> layout = {};
  /// Of the sequences of FASTA.
  std::optional<ByteCounts> letters = {};
};

/// Checks the options, and passes over the lines that they skip.
TextInput open_data(const std::filesystem::path& path, const ReadOptions& options, bool live);
/// All the rest of `input`, with its labels.
Dataset read_whole(const std::filesystem::path& path, TextInput input, DataFormat format,
                   const ReadOptions& options);
/// The same for whole sequences from a file with these `traits`. They need not have labels.
Dataset read_format(const std::filesystem::path& path, TextInput input, DataFormat format,
                    const ReadOptions& options, const FileTraits& traits);
/// Throws Error if the options ask for labels, and the file has none.
void require_labels(bool has_labels, const std::filesystem::path& path, const ReadOptions& options);

Dataset read_plain(const std::filesystem::path& path, TextInput input, const ReadOptions& given);
/// DataFormat::sentences or DataFormat::tagged.
Dataset read_word_lines(TextInput input, DataFormat format, const ReadOptions& options);
/// DataFormat::columns or DataFormat::conllu.
Dataset read_word_columns(TextInput input, DataFormat format, const ReadOptions& options,
                          const FileTraits& traits);
Dataset read_fasta(TextInput input, const ReadOptions& options, const FileTraits& traits);
/// Adds the letters of these FASTA records to `counts`.
void count_letters(TextInput input, ByteCounts& counts);

/// If the options name a file of labels, gives them to `data`, which is as `file` has it.
void add_label_file(Dataset& data, std::string_view file, const ReadOptions& options);
void take_labels_and_times(Dataset& data, const RowOrder& order);

}  // namespace markova::io
