#pragma once

#include <cstddef>

#include "markova/buffer.hpp"

namespace markova::core {

/// Uninitialised working memory, aligned to a cache line. Each thread keeps what it last used, up
/// to a limit, because fresh pages cost more than the work done in them.
class Scratch {
 public:
  explicit Scratch(std::size_t doubles);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  double* data() { return memory_.data(); }

 private:
  Buffer<double> memory_;
};

}  // namespace markova::core
