#include "markova/partitions.hpp"

#include "core/fail.hpp"
#include "hmm/batches/source.hpp"

namespace markova {
namespace {

constexpr std::string_view question_kind = "question";
constexpr std::string_view answer_kind = "answer";
constexpr std::string_view partition_kind = "partition";

hmm::Reply unsealed_reply(std::string_view bytes) {
  return core::unpack<hmm::Reply>(core::unseal(answer_kind, bytes));
}

}  // namespace

struct Partition::Held {
  Batch batch;
  std::size_t index;
  hmm::Fingerprint fingerprint{batch};
};

Partition::Partition(Batch batch, std::size_t index)
    : held_(std::make_shared<const Held>(Held{std::move(batch), index})) {}

const Batch& Partition::batch() const { return held_->batch; }

std::string Partition::answer(std::string_view question, std::size_t threads) const {
  const auto request = core::unpack<hmm::Request>(core::unseal(question_kind, question));
  return core::seal(answer_kind, core::pack(reply_to(request, held_->batch, held_->fingerprint,
                                                     held_->index, threads, {})));
}

std::string Partition::to_bytes() const {
  return core::seal(partition_kind, core::pack(held_->batch, held_->index));
}

Partition Partition::from_bytes(std::string_view bytes) {
  auto [batch, index] =
      core::unpack<std::pair<Batch, std::size_t>>(core::unseal(partition_kind, bytes));
  return {std::move(batch), index};
}

std::string merge_answers(std::span<const std::string_view> answers) {
  hmm::Reply merged;
  for (const std::string_view answer : answers) merged += unsealed_reply(answer);
  return core::seal(answer_kind, core::pack(merged));
}

Fit fit_partitions(const std::function<std::string(const std::string& question)>& ask,
                   const FitOptions& options) {
  if (!options.weights.empty())
    core::fail("weights come with each partition, and not among the options");
  const auto pass = [&](const hmm::Request& request, const core::Watch& /*watch*/) {
    return unsealed_reply(ask(core::seal(question_kind, core::pack(request))));
  };
  return hmm::fit_source(pass, options);
}

}  // namespace markova
