#include "core/scratch.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace markova::core {
namespace {

constexpr std::size_t most_doubles_kept = (std::size_t{40} << 20U) / sizeof(double);
// Buffers this large are aligned.
constexpr std::size_t fewest_doubles = 128;

// Scratches nest, so a stack hands each use the buffer that it had last time.
struct Spares {
  std::vector<Buffer<double>> stack;
  std::size_t depth = 0;
};
thread_local Spares spares;

}  // namespace

Scratch::Scratch(std::size_t doubles) {
  if (spares.depth == spares.stack.size()) spares.stack.emplace_back();
  memory_ = std::move(spares.stack[spares.depth]);
  if (memory_.size() < std::max(doubles, fewest_doubles)) {
    memory_ = Buffer<double>();
    memory_.resize(std::max(doubles, fewest_doubles));
  }
  ++spares.depth;
}

Scratch::~Scratch() {
  --spares.depth;
  if (memory_.size() <= most_doubles_kept) spares.stack[spares.depth] = std::move(memory_);
}

}  // namespace markova::core
