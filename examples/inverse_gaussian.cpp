#include "inverse_gaussian.hpp"

#include <iostream>
#include <markova/fit.hpp>

int main() {
  using markova::Array;
  markova::register_family(std::make_shared<InverseGaussian>());

  const markova::Emission times("inverse_gaussian",
                                {{"means", Array{0.4, 1.2}}, {"shapes", Array{3, 5}}});
  const markova::HMM truth({0.5, 0.5}, {{0.95, 0.05}, {0.1, 0.9}}, times);
  const markova::Fit fit =
      markova::fit(truth.sample(2000).observations, {.states = 2, .emission = "inverse_gaussian"});

  const Array means = fit.model.emission().array("means");
  std::cout << "The mean times are " << means(0) << " and " << means(1) << '\n';
  return std::abs(means(0) - 0.4) + std::abs(means(1) - 1.2) < 0.15 ? 0 : 1;
}
