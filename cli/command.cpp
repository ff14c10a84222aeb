#include "command.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace markova::cli {
namespace {

template <class Number>
bool parse(const std::string& text, Number& number) {
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end;
}

Command::Setter store_in(std::string& target) {
  return [&target](const std::string& value) {
    if (value.empty()) throw UsageError("the value is empty");
    target = value;
  };
}

}  // namespace

void Command::add(Kind kind, std::string names, std::string value_name, std::string help,
                  Setter set) {
  arguments.push_back(
      {kind, std::move(names), std::move(value_name), std::move(help), heading_, std::move(set)});
}

void Command::positional(std::string value_name, std::string& target, std::string help) {
  add(Kind::positional, std::move(value_name), "", std::move(help), store_in(target));
}

void Command::text(std::string names, std::string value_name, std::string& target,
                   std::string help) {
  add(Kind::single, std::move(names), std::move(value_name), std::move(help), store_in(target));
}

void Command::list(std::string names, std::string value_name, std::vector<std::string>& target,
                   std::string help) {
  add(Kind::list, std::move(names), std::move(value_name), std::move(help),
      [&target](const std::string& value) { target.push_back(value); });
}

void Command::choice(std::string names, std::string& target, const std::vector<std::string>& words,
                     std::string help) {
  Choices<std::string> choices;
  for (const std::string& word : words) choices.emplace_back(word, word);
  choice(std::move(names), target, choices, std::move(help));
}

std::uint64_t Command::parse_count(const std::string& value, std::uint64_t least) {
  std::uint64_t number = 0;
  if (parse(value, number) && number >= least) return number;
  throw UsageError(fmt::format("expected a whole number from {}, not '{}'", least, value));
}

double Command::parse_number(const std::string& value) {
  double number = 0;
  if (parse(value, number) && std::isfinite(number)) return number;
  throw UsageError(fmt::format("expected a number, not '{}'", value));
}

double Command::parse_amount(const std::string& value) {
  double number = 0;
  if (parse(value, number) && std::isfinite(number) && number >= 0) return number;
  throw UsageError(fmt::format("expected a number from 0, not '{}'", value));
}

}  // namespace markova::cli
