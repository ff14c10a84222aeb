// Every value printed is the engine's. This file only spells out the sums behind them.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "data_arguments.hpp"
#include "step_columns.hpp"
#include "text_table.hpp"
#include "verbs.hpp"

namespace markova::cli {
namespace {

/// One equation: `quantity(t, state, next_state) = working = value`.
struct Line {
  std::string_view quantity;
  std::optional<std::size_t> step;
  std::optional<std::size_t> state;
  std::optional<std::size_t> next_state;
  Cell value;
  std::string working;
};

std::string shown(double number) { return fmt::format("{:.6g}", number); }

template <class... Numbers>
std::string product(Numbers... factors) {
  return fmt::format("{}", fmt::join(std::array{shown(factors)...}, " * "));
}

class Worksheet {
 public:
  Worksheet(const HMM& model, const Observations& x)
      : model_(model), tables_(model.explain(x)), b_(tables_.emissions), last_(x.steps() - 1) {
    std::vector<double> covariates(x.has_covariates() ? x.covariates().columns() : 0);
    for (std::size_t t = 0; t < last_; ++t) {
      for (std::size_t k = 0; k < covariates.size(); ++k)
        covariates[k] = x.covariates().value(t, k);
      a_.push_back(model.transitions_at(covariates));
    }
    add_forward();
    add_backward();
    add_posteriors();
    add_viterbi();
  }

  const std::vector<Line>& lines() const { return lines_; }
  const Explanation& tables() const { return tables_; }

 private:
  template <class Term>
  std::string over_states(std::string_view separator, Term term) const {
    std::string text;
    for (std::size_t i = 0; i < model_.state_count(); ++i) {
      if (i > 0) text += separator;
      text += term(i);
    }
    return text;
  }

  template <class Working>
  void add_step(std::string_view quantity, const Array& table, std::size_t t, Working working) {
    for (std::size_t i = 0; i < model_.state_count(); ++i) {
      lines_.push_back({quantity, t, i, {}, table(t, i), working(i)});
    }
  }

  std::string with_ending(const Array& table, std::size_t i) const {
    const auto& end = model_.end();
    return end ? product(table(last_, i), (*end)(i)) : shown(table(last_, i));
  }

  /// Forward and Viterbi differ only in how they gather the ways into a state.
  std::string arrival(const Array& table, std::size_t t, std::size_t j, bool best) const {
    if (t == 0) return product(model_.start()(j), b_(0, j));
    const std::string terms = over_states(best ? ", " : " + ", [&](std::size_t i) {
      return product(table(t - 1, i), a_[t - 1](i, j));
    });
    return fmt::format("{}({}) * {}", best ? "max" : "", terms, shown(b_(t, j)));
  }

  Cell state_name(std::int32_t state) const {
    return model_.states()[static_cast<std::size_t>(state)];
  }

  void add_forward() {
    const Array& alpha = tables_.alpha;
    for (std::size_t t = 0; t <= last_; ++t) {
      add_step("alpha", alpha, t, [&](std::size_t j) { return arrival(alpha, t, j, false); });
    }
    lines_.push_back(
        {"probability", {}, {}, {}, tables_.probability, over_states(" + ", [&](std::size_t i) {
           return with_ending(alpha, i);
         })});
  }

  void add_backward() {
    const Array& beta = tables_.beta;
    add_step("beta", beta, last_, [](std::size_t /*state*/) { return std::string(); });
    for (std::size_t t = last_; t-- > 0;) {
      add_step("beta", beta, t, [&](std::size_t i) {
        return over_states(" + ", [&](std::size_t j) {
          return product(a_[t](i, j), b_(t + 1, j), beta(t + 1, j));
        });
      });
    }
  }

  void add_posteriors() {
    const std::string divided = " / " + shown(tables_.probability);
    for (std::size_t t = 0; t <= last_; ++t) {
      add_step("gamma", tables_.gamma, t, [&](std::size_t i) {
        return product(tables_.alpha(t, i), tables_.beta(t, i)) + divided;
      });
    }
    for (std::size_t t = 0; t < last_; ++t) {
      a_[t].for_each([&](std::size_t i, std::size_t j, double move) {
        lines_.push_back(
            {"xi", t, i, j, tables_.xi(t, i, j),
             product(tables_.alpha(t, i), move, b_(t + 1, j), tables_.beta(t + 1, j)) + divided});
      });
    }
  }

  void add_viterbi() {
    const Array& delta = tables_.delta;
    const std::size_t states = model_.state_count();
    for (std::size_t t = 0; t <= last_; ++t) {
      add_step("delta", delta, t, [&](std::size_t j) { return arrival(delta, t, j, true); });
    }
    for (std::size_t t = 1; t <= last_; ++t) {
      for (std::size_t j = 0; j < states; ++j) {
        const std::string terms = over_states(
            ", ", [&](std::size_t i) { return shown(delta(t - 1, i) * a_[t - 1](i, j)); });
        lines_.push_back(
            {"psi", t, j, {}, state_name(tables_.psi[t * states + j]), "argmax(" + terms + ")"});
      }
    }
    const std::string endings =
        over_states(", ", [&](std::size_t i) { return with_ending(delta, i); });
    lines_.push_back(
        {"path", last_, {}, {}, state_name(tables_.path[last_]), "argmax(" + endings + ")"});
    for (std::size_t t = last_; t-- > 0;) {
      lines_.push_back(
          {"path",
           t,
           {},
           {},
           state_name(tables_.path[t]),
           fmt::format("psi({}, {})", t + 2, readable(state_name(tables_.path[t + 1])))});
    }
    lines_.push_back(
        {"path_probability", {}, {}, {}, tables_.path_probability, "max(" + endings + ")"});
  }

  const HMM& model_;
  Explanation tables_;
  const Array& b_;
  /// The moves out of each step.
  std::vector<Table> a_;
  std::size_t last_;
  std::vector<Line> lines_;
};

/// Steps count from 1 here, as in the textbooks.
std::array<Cell, 3> indices(const HMM& model, const Line& line) {
  const auto name = [&](const std::optional<std::size_t>& state) {
    return state ? Cell(model.states()[*state]) : Cell();
  };
  return {line.step ? Cell(*line.step + 1) : Cell(), name(line.state), name(line.next_state)};
}

Sheet line_sheet(const HMM& model, const std::vector<Line>& lines) {
  const auto index = [&](std::size_t which) {
    return [&, which](std::size_t row) { return indices(model, lines[row])[which]; };
  };
  return {"entries",
          lines.size(),
          {{"quantity", [&](std::size_t row) { return Cell(lines[row].quantity); }},
           {"t", index(0)},
           {"state", index(1)},
           {"next_state", index(2)},
           {"value", [&](std::size_t row) { return lines[row].value; }},
           {"working", [&](std::size_t row) { return Cell(lines[row].working); }}}};
}

void print_equation(const HMM& model, const Line& line) {
  std::vector<std::string> arguments;
  for (const Cell& index : indices(model, line)) {
    if (!std::holds_alternative<std::monostate>(index)) arguments.push_back(readable(index));
  }
  standard_output().print("  {}{} = {}{}\n", line.quantity,
                          arguments.empty() ? "" : fmt::format("({})", fmt::join(arguments, ", ")),
                          line.working.empty() ? "" : line.working + " = ", readable(line.value));
}

struct Section {
  std::array<std::string_view, 2> quantities;
  std::string_view heading;
  Array Explanation::* table = nullptr;
};

constexpr std::array<Section, 7> sections = {{
    {{"alpha", "probability"},
     "Forward: alpha(t, j) = (sum over i of alpha(t-1, i) * a(i, j)) * b(j, x_t), from start(j) * "
     "b(j, x_1)",
     &Explanation::alpha},
    {{"beta"},
     "Backward: beta(t, i) = sum over j of a(i, j) * b(j, x_t+1) * beta(t+1, j), from 1 or end(i)",
     &Explanation::beta},
    {{"gamma"},
     "States: gamma(t, i) = alpha(t, i) * beta(t, i) / probability",
     &Explanation::gamma},
    {{"xi"},
     "Moves: xi(t, i, j) = alpha(t, i) * a(i, j) * b(j, x_t+1) * beta(t+1, j) / probability"},
    {{"delta"},
     "Viterbi: delta(t, j) = (max over i of delta(t-1, i) * a(i, j)) * b(j, x_t), from start(j) * "
     "b(j, x_1)",
     &Explanation::delta},
    {{"psi"}, "Back pointers: psi(t, j) = argmax over i of delta(t-1, i) * a(i, j)"},
    {{"path", "path_probability"}, "The best path, traced back from the last step"},
}};

void print_for_people(const HMM& model, const Observations& x, const Worksheet& work) {
  Output& out = standard_output();
  out.write("a(i, j) is the probability of a move from state i to j; b(j, x), of x in state j.\n");
  for (const Section& section : sections) {
    out.print("\n{}\n", section.heading);
    for (const Line& line : work.lines()) {
      if (std::ranges::count(section.quantities, line.quantity) > 0) print_equation(model, line);
    }
    if (section.table == nullptr) continue;
    const Array& table = work.tables().*section.table;
    Sheet sheet{"", x.steps(), observation_columns(x, x.input())};
    sheet.columns.insert(sheet.columns.begin(), {"t", [](std::size_t t) { return Cell(t + 1); }});
    for (std::size_t i = 0; i < model.state_count(); ++i) {
      sheet.columns.push_back({fmt::format("{}({})", section.quantities[0], model.states()[i]),
                               [&table, i](std::size_t t) { return Cell(table(t, i)); }});
    }
    out.write("\n");
    print_text_table(sheet);
  }
}

class ExplainVerb final : public InferenceVerb {
  void describe(Command& command) override {
    command.name = "explain";
    command.summary = "Work a short example by hand: alpha, beta, gamma, xi, delta and psi";
    command.examples = "  echo red white red | markova explain boxes.json -";
  }

  void report(const HMM& model, const Dataset& data, const Reporter& reporter) override {
    const Worksheet work(model, data.observations);
    if (reporter.format() == Format::table) return print_for_people(model, data.observations, work);
    reporter.print(line_sheet(model, work.lines()));
  }
};

}  // namespace

std::unique_ptr<Verb> make_explain() { return std::make_unique<ExplainVerb>(); }

}  // namespace markova::cli
