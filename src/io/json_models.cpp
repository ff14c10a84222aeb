#include "io/json_models.hpp"

#include "io/formats.hpp"
#include "markova/series.hpp"

namespace markova::io {
namespace {

void check_version(const JsonNode& root) {
  const JsonNode version = root.member("version");
  version.require(version.whole_number() > 0, "a version from 1");
  if (version.whole_number() > json_version) {
    version.fail(fmt::format("the file has version {}, but this Markova reads up to {}; upgrade it",
                             version.whole_number(), json_version));
  }
}

}  // namespace

AnyModel read_json(const Source& source) {
  return source.as_whole([&]() -> AnyModel {
    const JsonDocument document(source.text);
    const JsonNode root = document.root();
    const JsonNode format = root.member("format");
    const std::string name = format.word();
    // The version comes first: it explains any format or keys that are unknown.
    check_version(root);
    if (name == network_format) return read_network(root);
    if (name == markov_network_format) return read_markov_network(root);
    if (name == chain_format) return read_chain(root);
    if (name == dynamic_network_format) return read_dynamic_network(root);
    if (name == classifier_format) return read_classifier(root, source.text.size());
    format.require(
        name == hmm_format,
        fmt::format("'{}', '{}', '{}', '{}', '{}' or '{}'", hmm_format, classifier_format,
                    network_format, markov_network_format, chain_format, dynamic_network_format));
    return read_hmm(root, source.text.size());
  });
}

InputFormat read_input(const JsonNode& root) {
  InputFormat input;
  if (!root.has("input")) return input;
  const JsonNode node = root.member("input");
  node.allow_only({"format", "columns", "covariates", "time", "group", "labels", "transform",
                   "characters", "segment"});
  if (node.has("columns")) input.columns = node.member("columns").words();
  if (node.has("covariates")) input.covariates = node.member("covariates").words();
  if (node.has("characters")) input.characters = node.member("characters").flag();
  if (node.has("segment")) input.segment = node.member("segment").flag();
  if (node.has("time")) input.time = node.member("time").word();
  if (node.has("group")) input.group = node.member("group").word();
  if (node.has("labels")) input.labels = node.member("labels").word();
  if (node.has("transform")) {
    const JsonNode name = node.member("transform");
    const std::string word = name.word();
    input.transform = name.built([&] { return transform_named(word); });
  }
  if (node.has("format")) {
    const JsonNode name = node.member("format");
    const std::string word = name.word();
    input.format = name.built([&] { return format_named(word); });
  }
  return input;
}

void write_input(JsonWriter& json, const InputFormat& input) {
  if (input == InputFormat{}) return;
  json.object_member("input", [&] {
    if (input.format != DataFormat::plain) json.member("format", name_of(input.format));
    if (!input.columns.empty()) json.member("columns", input.columns);
    if (!input.covariates.empty()) json.member("covariates", input.covariates);
    if (!input.time.empty()) json.member("time", input.time);
    if (!input.group.empty()) json.member("group", input.group);
    if (!input.labels.empty()) json.member("labels", input.labels);
    if (input.transform != Transform::none) json.member("transform", name_of(input.transform));
    if (input.characters) json.member("characters", true);
    if (input.segment) json.member("segment", true);
  });
}

Conditional read_conditional(const JsonNode& node) {
  const JsonNode table = node.member("table");
  Conditional conditional = {.table = table.array()};
  // An empty table would be taken for a uniform one, of any size.
  table.require(!conditional.table.empty(), "probabilities");
  if (node.has("parents")) conditional.parents = node.member("parents").words();
  return conditional;
}

void write_conditional(JsonWriter& json, const std::vector<std::string>& parents,
                       const Array& table) {
  if (!parents.empty()) json.member("parents", parents);
  json.rows_member("table", table);
}

}  // namespace markova::io
