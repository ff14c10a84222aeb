#pragma once

#include <cstddef>
#include <utility>
#include <variant>
#include <vector>

#include <optional>
#include "emission/scale_sample.hpp"
#include "hmm/batches/sums.hpp"
#include "hmm/batches/survey.hpp"
#include "hmm/batches/transfers.hpp"

// All that a fit asks of its batches. Each batch answers alone, and the answers merge in order.
namespace markova::hmm {

/// A batch that is being asked. Data in memory is batch 0 of one.
struct Part {
  const TrainingData& data;
  std::size_t index = 0;
  std::size_t threads = 0;
  core::Watch watch = {};
  /// As it was given.
  const markova::Batch* batch = nullptr;
};

/// For each batch, how many rows or stretches come before it; and then their total.
using Firsts = std::vector<std::size_t>;

/// Lists that keep only their `limit` least entries, rising.
struct Shortlists {
  using Entry = std::pair<double, double>;

  void operator+=(Shortlists later);
  void fields(core::Archive& archive) { archive(limit, lists); }

  std::size_t limit = 0;
  std::vector<std::vector<Entry>> lists = {};
};

/// Stretches of the data, each as a sequence.
struct Picked {
  void operator+=(Picked later);
  void fields(core::Archive& archive) { archive(data); }

  std::optional<TrainingData> data = {};
};

/// Which stretches the data is cut into.
struct Cutting {
  std::vector<Stretch> of(const TrainingData& data) const {
    return data.stretches(whole_sequences ? data.x.steps() : stretch_rows);
  }
  void fields(core::Archive& archive) { archive(whole_sequences, firsts); }

  bool whole_sequences = false;
  Firsts firsts = {};
};

struct Surveying {
  using Answer = Survey;
  Answer answer(const Part& part) const { return {*part.batch, part.data, part.index, detail}; }
  void fields(core::Archive& archive) { archive(detail); }

  Detail detail;
};

/// As emission::ScaleSample::rows().
struct RowsAt {
  using Answer = std::vector<double>;
  Answer answer(const Part& part) const;
  void fields(core::Archive& archive) { archive(of_covariates, rows, firsts); }

  bool of_covariates = false;
  std::vector<std::size_t> rows;
  Firsts firsts;
};

/// As emission::ScaleSample::others(): a list for each column, of a rank and a value.
struct OtherValues {
  using Answer = Shortlists;
  Answer answer(const Part& part) const;
  void fields(core::Archive& archive) { archive(of_covariates, columns, count); }

  bool of_covariates = false;
  std::vector<emission::Unwanted> columns;
  std::size_t count = 0;
};

/// A copy of everything.
struct Copying {
  using Answer = Picked;
  static Answer answer(const Part& part);
  void fields(core::Archive& /*archive*/) {}
};

/// A copy of the `chosen` stretches, which rise.
struct Picking {
  using Answer = Picked;
  Answer answer(const Part& part) const;
  void fields(core::Archive& archive) { archive(cutting, chosen); }

  Cutting cutting;
  std::vector<std::size_t> chosen;
};

/// For each state, the first `count` stretches in which a row has its label. An entry holds the
/// stretch's number twice.
struct FirstLabelled {
  using Answer = Shortlists;
  Answer answer(const Part& part) const;
  void fields(core::Archive& archive) { archive(cutting, states, count); }

  Cutting cutting;
  std::size_t states = 0;
  std::size_t count = 0;
};

/// One list of the `count` stretches that `fitted` explains worst: the score a step, and the
/// number.
struct Misfits {
  using Answer = Shortlists;
  Answer answer(const Part& part) const;
  void fields(core::Archive& archive) { archive(cutting, fitted, count); }

  Cutting cutting;
  Estimate fitted;
  std::size_t count = 0;
};

/// statistics_of(), about these centres.
struct Gathering {
  using Answer = Sums;
  Answer answer(const Part& part) const;
  void fields(core::Archive& archive) { archive(estimate, weighing, centres); }

  Estimate estimate;
  Weighing weighing = Weighing::smoothed;
  std::vector<double> centres;
};

/// count_moves() along the labels.
struct LabelledMoves {
  using Answer = Sums;
  Answer answer(const Part& part) const;
  void fields(core::Archive& archive) { archive(estimate); }

  Estimate estimate;
};

/// score_of().
struct Scores {
  using Answer = double;
  Answer answer(const Part& part) const;
  void fields(core::Archive& archive) { archive(estimate, scoring); }

  Estimate estimate;
  Scoring scoring = Scoring::likelihood;
};

using Question = std::variant<Surveying, RowsAt, OtherValues, Copying, Picking, FirstLabelled,
                              Misfits, Gathering, LabelledMoves, Scores>;
/// Nothing, if no batch had anything to say.
using Answer =
    std::variant<std::monostate, Survey, std::vector<double>, Shortlists, Picked, Sums, double>;

}  // namespace markova::hmm
