#pragma once

#include <filesystem>

#include "io/text_input.hpp"
#include "markova/data_file.hpp"
#include "markova/series.hpp"

// The reader of each DataFormat, and the steps that they share.
namespace markova::io {

/// Checks the options, and passes over the lines that they skip.
TextInput open_data(const std::filesystem::path& path, const ReadOptions& options, bool live);
/// All the rest of `input`, with its labels.
Dataset read_whole(const std::filesystem::path& path, TextInput input, DataFormat format,
                   const ReadOptions& options);
/// Throws Error if the options ask for labels, and `data` has none.
void require_labels(const Dataset& data, const std::filesystem::path& path,
                    const ReadOptions& options);

Dataset read_plain(const std::filesystem::path& path, TextInput input, const ReadOptions& given);
/// DataFormat::sentences or DataFormat::tagged.
Dataset read_word_lines(TextInput input, DataFormat format, const ReadOptions& options);
/// DataFormat::columns or DataFormat::conllu.
Dataset read_word_columns(TextInput input, DataFormat format, const ReadOptions& options);
Dataset read_fasta(TextInput input, const ReadOptions& options);

/// If the options name a file of labels, gives them to `data`, which is as `file` has it.
void add_label_file(Dataset& data, std::string_view file, const ReadOptions& options);
void take_labels_and_times(Dataset& data, const RowOrder& order);

}  // namespace markova::io
