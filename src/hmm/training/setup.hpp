#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emission/alphabet.hpp"
#include "hmm/training/climb.hpp"

namespace markova::hmm {

/// With the floor that the options ask for.
std::vector<emission::ColumnScale> floored_scales(std::vector<emission::ColumnScale> scales,
                                                  const FitOptions& options);
/// Throws Error if they do not suit this model.
void adopt_freeze_and_prior(const FitOptions& options, const Dynamics& chain,
                            const emission::Family& family, Rules& rules);

/// A fit's options, checked and turned into what training takes.
class Setup {
 public:
  /// `options` must outlive it. So must any `source`, whose outline `x` and the labels then are.
  Setup(const Observations& x, const FitOptions& options, const Source* source = nullptr);

  const FitOptions& options() const { return options_; }
  const TrainingData& data() const { return data_; }
  /// Before the sequences that have no weight were blanked.
  const Observations& given_data() const { return given_data_; }
  const Rules& rules() const { return rules_; }
  Stopping stopping() const;
  /// The numbers of states to fit, rising.
  const std::vector<std::size_t>& state_counts() const { return state_counts_; }
  /// The states that labels may name; empty without labels.
  std::vector<std::string> label_names() const;
  bool fully_labelled() const { return fully_labelled_; }
  std::size_t order() const { return order_; }

  /// Whether the result is to have durations or covariates.
  bool has_form() const { return has_form_; }

  /// About the same model, with a chain of order() and any form that was asked for.
  Estimate at_full_order(Estimate estimate) const;
  /// `init`, or a model of order 1 with identical states and every allowed move equally likely.
  Estimate first_estimate(std::size_t states) const;
  /// Empty if the states are only numbered.
  std::vector<std::string> state_names(std::size_t states) const;
  bool has_prior_by_state(std::size_t states) const;
  /// Whether the states that a search finds may be put in order afterwards.
  bool may_reorder(std::size_t states) const;
  /// Those of the first estimate that the fit can move, with the form that the fit arrived at.
  std::size_t free_parameters(const Estimate& first, const ChainForm* form) const;

 private:
  void read_labels(const Observations& labels);
  std::shared_ptr<const emission::Alphabet> name_states(const Observations& labels) const;
  void choose_state_counts();
  bool takes_unseen() const;
  Estimate blank_estimate(std::size_t states) const;

  const FitOptions& options_;
  Observations given_data_;
  TrainingData data_;
  Rules rules_;
  std::vector<std::string> label_names_;
  std::vector<std::size_t> state_counts_;
  bool fully_labelled_ = false;
  /// The labels are the places of characters in words.
  bool segments_;
  std::size_t order_;
  bool has_form_;
  std::shared_ptr<const emission::Family> first_family_;
};

}  // namespace markova::hmm
