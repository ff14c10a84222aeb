#include <cmath>
#include <numbers>

#include "emission/law_parts.hpp"
#include "kernels/elementary.hpp"

namespace markova::emission {
namespace {

using std::numbers::pi;

// A normal distribution whose precision u is gamma distributed. Given z = (x - location) / scale, u
// has the mean (degrees + 1) / (degrees + z^2). The statistics are the weight, the sums of u, u z
// and u z^2, and that of log(1 + z^2 / degrees).
class StudentLaw final : public Declared<StudentLaw> {
 public:
  static constexpr std::string_view family = "student_t";
  // With fewer degrees, a state gains without bound from shrinking onto a few values.
  static constexpr std::array declared{
      Slot{"locations", Slot::Kind::location},
      Slot{"scales", Slot::Kind::deviation, tiniest, hugest, Slot::Collapse::at_least},
      Slot{"degrees", Slot::Kind::positive, 1, 200, Slot::Collapse::never, 1e6}};

  Support support() const override { return {-hugest, hugest, false, "finite"}; }
  Theta blank(const ColumnScale& scale) const override { return {scale.centre, scale.spread, 8}; }
  std::vector<double> constants(std::span<const Theta> thetas) const override {
    std::vector<double> peaks;
    for (const auto& [location, scale, degrees] : thetas) {
      peaks.push_back(log_gamma((degrees + 1) / 2) - log_gamma(degrees / 2) -
                      std::log(scale * std::sqrt(degrees * pi)));
    }
    return peaks;
  }
  void log_likelihoods(const LawCells& cells, const Block& out) const override {
    for (std::size_t j = 0; j < out.rows; ++j) {
      double* row = out.row(j);
      standardise(cells, j, row);
      const double peak = cells.constants[j];
      const double power = (cells.thetas[j][2] + 1) / 2;
      for (std::size_t cell = 0; cell < out.cells; ++cell) row[cell] = peak - power * row[cell];
    }
  }
  std::size_t statistics_size() const override { return 5; }
  bool imputes() const override { return true; }
  void accumulate(const LawCells& cells, const Block& weights, double* statistics) const override {
    const Block& scratch = cells.scratch;
    const double zero = 0;
    for (std::size_t j = 0; j < weights.rows; ++j) {
      standardise(cells, j, scratch.row(2));
      double* sums = statistics + 5 * j;
      std::array<double, 3> logs{};
      kernels::add_moments(scratch.slice(2, 1), false, weights.slice(j, 1), &zero, logs.data());
      sums[0] += logs[0];
      sums[4] += logs[1];
      double* precisions = scratch.row(1);
      const double* weight = weights.row(j);
      const double factor = 1 + 1 / cells.thetas[j][2];
      for (std::size_t cell = 0; cell < weights.cells; ++cell)
        precisions[cell] = weight[cell] * factor / precisions[cell];
      kernels::add_moments(scratch.slice(0, 1), false, scratch.slice(1, 1), &zero, sums + 1);
    }
  }
  // The mean of u is left free for the step, which converges sooner (Liu, Rubin and Wu's parameter
  // expansion). That moves the scale, so it is not done where the scale cannot move.
  void update(std::span<const double> sums, Move& move) const override {
    const auto [location, scale, degrees] = move.theta();
    if (sums[1] < tiniest) return;
    const double squares = move_mean(sums.subspan(1), scale, move);
    const bool expands = move.is_free(1) && scale * std::sqrt(squares / sums[1]) > move.least(1);
    move.set(1, scale * std::sqrt(squares / (expands ? sums[1] : sums[0])));
    const double mean = sums[1] / sums[0];
    const double mean_log = digamma((degrees + 1) / 2) - std::log(degrees / 2) - sums[4] / sums[0];
    const double gap = (expands ? std::log(mean) : mean - 1) - mean_log;
    move.solve(2, [gap](double next) { return std::log(next / 2) - digamma(next / 2) - gap; });
  }
  double draw(const Theta& theta, core::Random& random) const override {
    const double precision = std::max(tiniest, draw_gamma(theta[2] / 2, random) * 2 / theta[2]);
    return std::clamp(theta[0] + theta[1] * random.normal() / std::sqrt(precision), -hugest,
                      hugest);
  }
  Tails tails(const Theta& theta, double value) const override {
    const double z = std::min(std::abs(value - theta[0]) / theta[1], farthest);
    const double total = theta[2] + z * z;
    const double beyond =
        beta_tails(theta[2] / 2, 0.5, theta[2] / total, z * z / total).below - std::numbers::ln2;
    const double rest = std::log1p(-std::exp(beyond));
    return value < theta[0] ? Tails{beyond, rest} : Tails{rest, beyond};
  }
  // Where there are no moments, the location and the scale stand in for them.
  std::optional<Marginal> marginal(const Theta& theta) const override {
    const double stretch = theta[2] > 2 ? theta[2] / (theta[2] - 2) : 1;
    return Marginal{theta[0], theta[1] * theta[1] * stretch};
  }

 private:
  // Its square is still a number.
  static constexpr double farthest = 1e150;

  // Leaves z and 1 + z^2 / degrees in the first scratch rows, and the latter's logarithm in `logs`.
  static void standardise(const LawCells& cells, std::size_t state, double* logs) {
    const auto [location, scale, degrees] = cells.thetas[state];
    const double per_scale = 1 / scale;
    const double per_degree = 1 / degrees;
    const double* x = cells.x.data;
    double* zs = cells.scratch.row(0);
    double* bases = cells.scratch.row(1);
    for (std::size_t cell = 0; cell < cells.x.cells; ++cell) {
      const double z = (x[cell] - location) * per_scale;
      zs[cell] = z;
      bases[cell] = 1 + z * z * per_degree;
    }
    kernels::logarithms(bases, cells.x.cells, logs);
    // However far out a value is, it is possible. The statistics have long ceased to change there.
    constexpr double far_logarithm = 400;
    for (std::size_t cell = 0; cell < cells.x.cells; ++cell) {
      if (logs[cell] < far_logarithm) continue;
      const double half = x[cell] / 2 - location / 2;
      logs[cell] = 2 * (std::log(std::abs(half)) - std::log(scale / 2)) - std::log(degrees);
      bases[cell] = std::exp(far_logarithm);
      zs[cell] = std::copysign(std::sqrt(bases[cell] * degrees), half);
    }
  }
};

}  // namespace

extern constexpr Registration student_t = for_each_column<law_registration<StudentLaw>>;

}  // namespace markova::emission
