// Fits three levels to a file of counts, and prints the log-likelihood and each level's rate.
#include <iostream>
#include <markova/markova.hpp>

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: regimes FILE\n";
    return 2;
  }
  const markova::Dataset counts = markova::read_data(argv[1]);
  const markova::Fit fit = markova::fit(counts.observations, {.states = 3, .emission = "poisson"});
  const markova::Array rates = fit.model.emission().array("rates");
  std::cout << fit.log_likelihood << '\n';
  for (const double rate : rates.values()) std::cout << rate << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
