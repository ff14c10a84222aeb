#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/archive.hpp"
#include "markova/batches.hpp"

// An outline is a few rows of some data that show all that a fit must know before it begins: each
// symbol and label, and each column's extremes, first value and first fraction.
namespace markova::hmm {

/// What an outline must show of the symbols.
struct Detail {
  Detail() = default;
  explicit Detail(const FitOptions& options);

  bool has_symbols(const Observations& x, std::size_t column) const;
  void fields(core::Archive& archive) { archive(is_wanted, emission, families); }

  /// False if the fit starts from a model, which has its own.
  bool is_wanted = false;
  std::string emission;
  std::vector<std::pair<std::string, std::string>> families;
};

/// Its sequences are runs of rows of `batch`, and it has no weights. The outline of outlines laid
/// end to end is one of all their data.
markova::Batch outline_of(const markova::Batch& batch, const Detail& detail);
Observations without_unused_words(const Observations& x);
/// The observations and labels of both. Either may lack labels.
markova::Batch end_to_end(const markova::Batch& first, const markova::Batch& second);

}  // namespace markova::hmm
