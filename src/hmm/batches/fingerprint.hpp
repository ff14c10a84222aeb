#pragma once

#include <cstdint>
#include <string_view>

#include "core/archive.hpp"
#include "markova/batches.hpp"

namespace markova::hmm {

/// Tells data from other data. It guards against accidents, not against forgery.
class Fingerprint {
 public:
  /// Of no data.
  Fingerprint() = default;
  explicit Fingerprint(const markova::Batch& batch);

  /// Appends later batches.
  void operator+=(const Fingerprint& later);
  /// Whether the batches are the same.
  friend bool operator==(const Fingerprint&, const Fingerprint&) = default;

  /// Of the sequences with their labels and weights, however they are stored or cut into batches.
  std::uint64_t contents() const { return sequences_.value; }
  std::size_t batches() const { return batches_; }
  std::size_t steps() const { return steps_; }

  void fields(core::Archive& archive) {
    archive(sequences_.value, sequences_.power, cuts_.value, cuts_.power, batches_, steps_);
  }

 private:
  /// A list as a polynomial, so that two lists join from their values alone.
  struct Chain {
    void append(const Chain& later) {
      value = value * later.power + later.value;
      power *= later.power;
    }
    friend bool operator==(const Chain&, const Chain&) = default;

    std::uint64_t value = 0;
    std::uint64_t power = 1;
  };

  Chain sequences_;
  Chain cuts_;
  std::size_t batches_ = 0;
  std::size_t steps_ = 0;
};

/// The same in every build.
std::uint64_t digest(std::string_view bytes);

}  // namespace markova::hmm
