#include "hmm/batches/exchange.hpp"

#include <fmt/core.h>

#include <utility>

#include <type_traits>
#include "hmm/model.hpp"
#include "hmm/training/option_checks.hpp"
#include "markova/error.hpp"

namespace markova::hmm {
namespace {

template <class Kind>
void append(Kind& sum, Answer& later) {
  Kind& more = std::get<Kind>(later);
  if constexpr (std::is_same_v<Kind, std::vector<double>>) {
    sum.insert(sum.end(), more.begin(), more.end());
  } else if constexpr (!std::is_same_v<Kind, std::monostate>) {
    sum += std::move(more);
  }
}

TrainingData for_training(const markova::Batch& batch, const Labelling& labelling,
                          bool is_first_pass) {
  TrainingData data{batch.x, batch.weights};
  if (!batch.weights.empty()) check_each_weight(batch.weights, batch.x);
  if (!labelling.states.empty()) {
    data.known = batch.labels ? read_labels(emission::Alphabet(labelling.states), *batch.labels,
                                            batch.x, true)
                              : Path(batch.x.steps(), -1);
  } else if (batch.labels && is_first_pass) {
    read_labels(*emission::Alphabet::of(*batch.labels), *batch.labels, batch.x, true);
  }
  blank_weightless(data, labelling.is_complete);
  return data;
}

Answer answer_of(const Request& request, const Part& part) {
  if (const auto* surveying = std::get_if<Surveying>(&request.question))
    return surveying->answer(part);
  if (part.data.x.steps() == 0) return {};
  const Size size = size_of(part.data);
  const auto& expected = request.expected;
  // The fingerprint will show that the data has changed.
  if (!expected.empty() && (part.index >= expected.size() || size != expected[part.index]))
    return {};
  const Question& asked = request.question;
  const bool wants_rows =
      std::holds_alternative<RowsAt>(asked) || std::holds_alternative<Copying>(asked);
  if (size.sequences == 0 && !wants_rows) return {};
  return std::visit([&](const auto& question) -> Answer { return question.answer(part); }, asked);
}

}  // namespace

void Reply::operator+=(Reply later) {
  fingerprint += later.fingerprint;
  if (!failure) failure = std::move(later.failure);
  if (failure || std::holds_alternative<std::monostate>(later.answer)) return;
  if (std::holds_alternative<std::monostate>(answer)) {
    answer = std::move(later.answer);
    return;
  }
  try {
    std::visit([&](auto& sum) { append(sum, later.answer); }, answer);
  } catch (const Error& error) {
    failure = error.what();
  }
}

Reply reply_to(const Request& request, const markova::Batch& batch, const Fingerprint& fingerprint,
               std::size_t index, std::size_t threads, const core::Watch& watch) {
  Reply reply{fingerprint};
  try {
    const TrainingData data =
        for_training(batch, request.labelling, std::holds_alternative<Surveying>(request.question));
    reply.answer = answer_of(request, {data, index, threads, watch, &batch});
  } catch (const Error& error) {
    reply.failure = fmt::format("batch {}: {}", index, error.what());
  }
  return reply;
}

}  // namespace markova::hmm
