#include <algorithm>

#include "io/json_models.hpp"

namespace markova {
namespace io {
namespace {

// Using a sparse table takes memory for each row and column, even an empty one, so each side is
// limited to this or to the size of the file, whichever is larger.
constexpr std::size_t largest_sparse_side = std::size_t{1} << 24U;

Parameter read_parameter(const JsonNode& node, SparseLimits limits) {
  if (node.is_word()) return node.word();
  if (node.is_object()) return node.table(limits);
  if (node.is_list() && node.size() > 0 && node.item(0).is_word()) return node.words();
  return node.array();
}

Emission read_emission(const JsonNode& node, SparseLimits limits) {
  const std::string family = node.member("family").word();
  Parameters parameters;
  for (const std::string& key : node.keys()) {
    if (key != "family") parameters.emplace_back(key, read_parameter(node.member(key), limits));
  }
  return node.built([&] { return Emission(family, parameters); });
}

Durations read_durations(const JsonNode& node) {
  node.allow_only({"family", "means", "sizes", "probabilities", "stay"});
  Durations durations{.family = node.member("family").word()};
  for (const auto& [name, part] : Durations::parts) {
    if (node.has(name)) durations.*part = node.member(name).array();
  }
  return durations;
}

void write_durations(JsonWriter& json, const Durations& durations) {
  json.member("family", durations.family);
  for (const auto& [name, part] : Durations::parts) {
    if (!(durations.*part).empty()) json.member(name, durations.*part);
  }
}

Covariates read_effects(const JsonNode& node) {
  node.allow_only({"centre", "coefficients"});
  return {node.member("coefficients").array(),
          node.has("centre") ? node.member("centre").array() : Array()};
}

}  // namespace

HMM read_hmm(const JsonNode& root, std::size_t bytes) {
  root.allow_only({"format", "version", "states", "order", "start", "transitions", "end",
                   "durations", "covariates", "emission", "input"});
  Array start = root.member("start").vector();
  const std::size_t largest = std::max(largest_sparse_side, bytes);
  Table transitions = root.member("transitions").table({largest, start.size()});
  Emission emission = read_emission(root.member("emission"), {largest, largest});
  HMMOptions options;
  if (root.has("order")) options.order = root.member("order").whole_number();
  if (root.has("states")) options.states = root.member("states").words();
  if (root.has("end")) options.end = root.member("end").vector();
  if (root.has("durations")) options.durations = read_durations(root.member("durations"));
  if (root.has("covariates")) options.covariates = read_effects(root.member("covariates"));
  options.input = read_input(root);
  return {std::move(start), std::move(transitions), std::move(emission), std::move(options)};
}

void write_hmm(JsonWriter& json, const HMM& model) {
  json.member("states", model.states());
  if (model.order() > 1) json.member("order", static_cast<double>(model.order()));
  json.member("start", model.start());
  json.member("transitions", model.transitions());
  if (const auto& end = model.end()) json.member("end", *end);
  if (const auto& durations = model.durations())
    json.object_member("durations", [&] { write_durations(json, *durations); });
  if (const auto& effects = model.covariates()) {
    json.object_member("covariates", [&] {
      json.member("centre", effects->centre);
      json.member("coefficients", effects->coefficients);
    });
  }
  json.object_member("emission", [&] {
    json.member("family", model.emission().family());
    for (const auto& parameter : model.emission().parameters()) {
      std::visit([&](const auto& value) { json.member(parameter.first, value); }, parameter.second);
    }
  });
  write_input(json, model.input());
}

}  // namespace io

std::string to_json(const HMM& model) {
  io::JsonWriter json;
  return json.document(io::hmm_format, [&] { io::write_hmm(json, model); });
}

}  // namespace markova
