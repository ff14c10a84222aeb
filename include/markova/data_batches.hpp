#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "markova/batches.hpp"
#include "markova/data_file.hpp"

namespace markova {

struct BatchedData {
  /// Errors about these name the file and the line.
  Batches batches;
  std::size_t count = 0;
  bool has_labels = false;
  /// How other data is to be read like this.
  ReadOptions alike = {};
  /// As in Dataset.
  std::vector<std::string> notes = {};
};

inline constexpr std::size_t default_batch_size = 2'000'000;

/// Reads the sequences of each file in turn, as read_data() would, into batches of about `size`
/// values. Unless there is only one, they are kept in a temporary file, so the text is parsed once.
///
/// No sequence is cut: a longer one is a batch of its own. The rows of a group may lie anywhere in
/// its file. A file in DataFormat::columns, or with a file of labels, is one batch.
BatchedData read_batches(std::span<const std::filesystem::path> paths, const ReadOptions& options,
                         std::size_t size = default_batch_size);

}  // namespace markova
