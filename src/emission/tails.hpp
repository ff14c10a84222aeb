#pragma once

// Distribution functions, as logarithms so that an outlier keeps its size. The only door to the
// library of special functions.
namespace markova::emission {

/// log P(X < x) and log P(X > x). A discrete X gives half of P(X = x) to each.
struct Tails {
  double below;
  double above;
};

Tails normal_tails(double z);
/// `log_mass` is log P(X = count).
Tails poisson_tails(double count, double rate, double log_mass);
/// The z whose normal_tails() these are.
double normal_score(const Tails& tails);

}  // namespace markova::emission
