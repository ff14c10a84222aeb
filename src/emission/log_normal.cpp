#include <cmath>
#include <numbers>

#include "core/probability.hpp"
#include "emission/law_parts.hpp"
#include "kernels/elementary.hpp"

namespace markova::emission {
namespace {

class LogNormalLaw final : public Declared<LogNormalLaw> {
 public:
  static constexpr std::string_view family = "log_normal";
  static constexpr std::array declared{
      Slot{"log_means", Slot::Kind::real},
      Slot{"log_variances", Slot::Kind::positive, 1 / tightest, hugest, Slot::Collapse::at_least}};

  Support support() const override { return positive_numbers; }
  Theta blank(const ColumnScale& scale) const override {
    return {std::log(typical_size(scale)), 1};
  }
  // The means, scales and peaks of kernels::diagonal_quadratic.
  std::vector<double> constants(std::span<const Theta> thetas) const override {
    const std::size_t states = thetas.size();
    std::vector<double> values(3 * states);
    for (std::size_t j = 0; j < states; ++j) {
      values[j] = thetas[j][0];
      values[states + j] = 1 / std::sqrt(2 * thetas[j][1]);
      values[2 * states + j] = std::log(values[states + j] * std::numbers::inv_sqrtpi);
    }
    return values;
  }
  void log_likelihoods(const LawCells& cells, const Block& out) const override {
    const Block logs = logs_of(cells);
    const double* means = cells.constants.data();
    kernels::diagonal_quadratic(logs, false, means, means + out.rows, means + 2 * out.rows, out);
    for (std::size_t j = 0; j < out.rows; ++j)
      std::transform(out.row(j), out.row(j) + out.cells, logs.data, out.row(j), std::minus());
  }
  std::size_t statistics_size() const override { return 3; }
  void accumulate(const LawCells& cells, const Block& weights, double* statistics) const override {
    kernels::add_moments(logs_of(cells), false, weights, cells.constants.data(), statistics);
  }
  void update(std::span<const double> sums, Move& move) const override {
    move.set(1, move_mean(sums, 1, move) / sums[0]);
  }
  double draw(const Theta& theta, core::Random& random) const override {
    return std::clamp(std::exp(theta[0] + std::sqrt(theta[1]) * random.normal()), tiniest, hugest);
  }
  Tails tails(const Theta& theta, double value) const override {
    if (value <= 0) return {core::impossible, 0};
    return normal_tails((std::log(value) - theta[0]) / std::sqrt(theta[1]));
  }
  std::optional<Marginal> marginal(const Theta& theta) const override {
    const double mean = std::exp(theta[0] + theta[1] / 2);
    return Marginal{mean, mean * mean * std::expm1(theta[1])};
  }

 private:
  static Block logs_of(const LawCells& cells) {
    kernels::logarithms(cells.x.data, cells.x.cells, cells.scratch.data);
    return cells.scratch.slice(0, 1);
  }
};

}  // namespace

extern constexpr Registration log_normal = for_each_column<law_registration<LogNormalLaw>>;

}  // namespace markova::emission
