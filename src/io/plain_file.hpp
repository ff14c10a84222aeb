#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "io/row_reader.hpp"

namespace markova::io {

/// A plain file is read once, a block at a time: its first lines settle a Plan, and the rest must
/// agree with it. Its rows are then grouped, put in order and transformed.
class PlainFile {
 public:
  PlainFile(const std::filesystem::path& path, TextInput input, const ReadOptions& given);
  PlainFile(const PlainFile&) = delete;
  PlainFile& operator=(const PlainFile&) = delete;

  const Plan& plan() const { return plan_; }

  /// The next steps, until there are `enough`. Their first sequence goes on from the last of those
  /// before. `lines` gains the line of each, unless it is null.
  Collected collect(std::size_t enough, std::vector<std::size_t>* lines = nullptr);
  bool has_ended() const { return records_ == nullptr; }
  /// About the file's form, once it has ended.
  const std::vector<std::string>& notes() const { return notes_; }

  /// `read` holds whole sequences. The notes of the result are about these alone.
  Dataset arranged(Collected read) const;
  /// The same, if `read` is all of the file.
  Dataset whole(Collected read) const;

 private:
  ReadOptions options_;
  Plan plan_;
  std::unique_ptr<RecordReader> records_;
  RowReader rows_{plan_, options_};
  bool has_begun_ = false;
  std::vector<std::string> notes_;
};

}  // namespace markova::io
