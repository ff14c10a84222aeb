#pragma once

#include <span>
#include <vector>

#include "markova/data_file.hpp"
#include "markova/results.hpp"
#include "sheet.hpp"

// The columns refer to the arguments, which must outlive them.
namespace markova::cli {

Column sequence_column(const Observations& x);
/// With the names of the groups, if it has any.
Column sequence_column(const Dataset& data);
/// Whether there are several sequences, or named ones.
bool shows_sequences(const Dataset& data);
/// The data's time column, or else the step within its sequence, from 0.
Column time_column(const Dataset& data);
Column state_column(const HMM& model, const Path& states);
/// "P(NAME)" for each column of `probabilities`.
std::vector<Column> probability_columns(const std::vector<std::string>& states,
                                        const Array& probabilities);
std::vector<Column> observation_columns(const Observations& x, const InputFormat& input);
std::vector<Column> covariate_columns(const Observations& x);

/// A row for each step, saying which it is: its sequence (if those are shown) and its time.
Sheet step_sheet(const Dataset& data);
/// The same, with what was observed.
Sheet observed_step_sheet(const Dataset& data);
/// The same, with a column for each state's probability.
Sheet probability_sheet(const HMM& model, const Dataset& data, const Array& probabilities);
/// A row for each sequence, with its length and its score.
Sheet score_sheet(const Observations& x, const std::vector<double>& scores);

}  // namespace markova::cli
