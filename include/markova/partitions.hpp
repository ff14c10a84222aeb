#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "markova/batches.hpp"

// A fit of batches that other processes hold. It asks questions, which are bytes; each partition
// answers in bytes, and the answers merge. Any transport will do.
namespace markova {

/// A batch where it is kept. Immutable, cheap to copy, and safe to use from many threads at once.
class Partition {
 public:
  /// `index` is its place among all, from 0.
  Partition(Batch batch, std::size_t index);

  const Batch& batch() const;
  /// An Error in the data is part of the answer, and is thrown by the fit.
  std::string answer(std::string_view question, std::size_t threads = 0) const;

  std::string to_bytes() const;
  static Partition from_bytes(std::string_view bytes);

 private:
  struct Held;
  std::shared_ptr<const Held> held_;
};

/// The answer of neighbouring partitions together, from theirs in order. It can be merged further.
std::string merge_answers(std::span<const std::string_view> answers);

/// As fit() of Batches. `ask` puts a question to every partition, and returns the merged answer.
Fit fit_partitions(const std::function<std::string(const std::string& question)>& ask,
                   const FitOptions& options);

}  // namespace markova
