#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hmm/batches/fingerprint.hpp"
#include "hmm/batches/questions.hpp"

namespace markova::hmm {

/// How the labels of a batch become states.
struct Labelling {
  void fields(core::Archive& archive) { archive(states, is_complete); }

  /// If empty, they are not read.
  std::vector<std::string> states = {};
  /// Every row of every batch has one.
  bool is_complete = false;
};

struct Request {
  void fields(core::Archive& archive) { archive(question, labelling, expected); }

  Question question;
  Labelling labelling = {};
  /// Where a question counts through the batches, the sizes that it takes them to have.
  std::vector<Size> expected = {};
};

/// What some neighbouring batches say to a request.
struct Reply {
  /// Appends that of later batches.
  void operator+=(Reply later);
  void fields(core::Archive& archive) { archive(fingerprint, failure, answer); }

  Fingerprint fingerprint = {};
  /// The message of the first Error.
  std::optional<std::string> failure = {};
  Answer answer = {};
};

/// The reply of batch number `index`, whose fingerprint this is.
Reply reply_to(const Request& request, const markova::Batch& batch, const Fingerprint& fingerprint,
               std::size_t index, std::size_t threads, const core::Watch& watch);

}  // namespace markova::hmm
