#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "markova/about.hpp"
#include "output.hpp"
#include "verbs.hpp"

namespace markova::cli {
namespace {

constexpr int success = 0;
constexpr int bad_input = 1;
constexpr int bad_usage = 2;
constexpr int interrupted = 128 + SIGINT;

constexpr std::array verb_makers = {make_fit,       make_score,    make_decode, make_posterior,
                                    make_filter,    make_sample,   make_show,   make_explain,
                                    make_residuals, make_bootstrap};

CLI::Option* add_argument(CLI::App& parser, const Command::Argument& argument) {
  const auto set_all = [argument](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) argument.set(value);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}", argument.names, error.what()));
    }
    return true;
  };
  if (argument.kind == Command::Kind::flag) {
    return parser
        .add_flag_callback(
            argument.names, [argument] { argument.set(""); }, argument.help)
        ->disable_flag_override();
  }
  CLI::Option* const option =
      parser.add_option(argument.names, set_all, argument.help)->type_name(argument.value_name);
  if (argument.kind == Command::Kind::positional) option->required();
  if (argument.kind == Command::Kind::list) option->delimiter(',')->take_all();
  return option;
}

CLI::App* add_verb(CLI::App& program, Verb& verb) {
  Command command;
  verb.declare(command);
  CLI::App* const parser = program.add_subcommand(command.name, command.summary);
  parser->group("Verbs")->footer("Examples:\n" + command.examples);
  for (const Command::Argument& argument : command.arguments) {
    add_argument(*parser, argument)->group(argument.heading);
  }
  return parser;
}

void run(int argc, char** argv) {
  CLI::App program("Hidden Markov models: fit, score and decode sequences.", "markova");
  program.set_version_flag("--version", fmt::format("markova {}", version()));
  program.footer(
      "Examples:\n"
      "  markova fit earthquakes.csv --states 3 --emission poisson -o quakes.json\n"
      "  markova decode quakes.json earthquakes.csv\n"
      "  markova fit --help");
  program.require_subcommand(0, 1);
  std::vector<std::pair<CLI::App*, std::unique_ptr<Verb>>> verbs;
  std::vector<std::string> names;
  for (const auto make : verb_makers) {
    std::unique_ptr<Verb> verb = make();
    CLI::App* const parser = add_verb(program, *verb);
    names.push_back(parser->get_name());
    verbs.emplace_back(parser, std::move(verb));
  }

  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    program.exit(request, text);
    return standard_output().write(text.str());
  } catch (const CLI::ParseError& error) {
    if (!program.get_subcommands().empty()) throw UsageError(error.what());
  }
  for (const auto& [parser, verb] : verbs) {
    if (parser->parsed()) return verb->run();
  }
  throw UsageError(fmt::format("{}; the verbs are {}",
                               argc > 1 ? fmt::format("unknown verb '{}'", argv[1]) : "give a verb",
                               fmt::join(names, ", ")));
}

int fail(int status, const char* message) {
  std::fprintf(stderr, "markova: %s\n", message);
  if (status == bad_usage) std::fputs("Add --help for the options and an example.\n", stderr);
  return status;
}

}  // namespace
}  // namespace markova::cli

int main(int argc, char** argv) {
  namespace cli = markova::cli;
  // A closed pipe then shows up as a failed write, which ends the program with success.
  std::signal(SIGPIPE, SIG_IGN);
  try {
    int status = cli::success;
    try {
      cli::run(argc, argv);
    } catch (const cli::Interrupted&) {
      status = cli::interrupted;
    }
    cli::standard_output().flush();
    return status;
  } catch (const cli::ClosedPipe&) {
    return cli::success;
  } catch (const cli::UsageError& error) {
    return cli::fail(cli::bad_usage, error.what());
  } catch (const std::bad_alloc&) {
    return cli::fail(cli::bad_input, "out of memory");
  } catch (const std::exception& error) {
    return cli::fail(cli::bad_input, error.what());
  }
}
