#include <cstdlib>

#include "io/files.hpp"
#include "network/support.hpp"

namespace markova::io_test {
namespace {

using NetworkFile = FileTest;
using Words = std::vector<std::string>;

BayesNet read(std::string_view text) { return from_text<BayesNet>(text); }

/// No two rows are alike, and the parents differ in size, so that any other order shows.
BayesNet garden() {
  return BayesNet(
      {{"grass",
        {"wet", "dry"},
        {.parents = {"rain", "season"},
         .table = {{0.125, 0.875}, {0.25, 0.75}, {0.375, 0.625}, {0.5, 0.5}, {1, 0}, {0, 1}}}},
       {"rain", {"yes", "no"}, {.table = {0.25, 0.75}}},
       {"season", {"spring", "summer", "autumn"}, {.table = {0.5, 0.25, 0.25}}}},
      "garden");
}

const std::string garden_bif = R"(network garden { property author = "a; b }"; }
variable grass { type discrete [ 2 ] { wet, dry }; }
variable rain { type discrete[2] { yes, no }; property url = http://example.org/rain; }
variable season { type discrete [ 3 ] { spring, /* mild */ summer, autumn// last
}; }
probability ( grass | rain, season ) {
  (no, autumn) 0, 1;
  (yes, summer) 0.25, 0.75;
  (no, spring) .5 +5e-1;
  (yes, spring) 0.125, 0.875;
  (no, summer) 1, 0;
  (yes, autumn) 0.375, 0.625;
}
probability ( rain ) { table 0.25, 0.75; }
probability ( season ) { table 0.5, 0.25, 0.25; }
)";

const std::string garden_xmlbif = R"(<?xml version="1.0"?>
<!DOCTYPE BIF [<!ELEMENT BIF ( NETWORK )*>]>
<BIF VERSION="0.3"><NETWORK><NAME>garden</NAME>
<DEFINITION><FOR>season</FOR><TABLE>0.5 0.25 0.25</TABLE></DEFINITION>
<VARIABLE TYPE="nature"><NAME> grass </NAME><OUTCOME>wet</OUTCOME><OUTCOME>dry</OUTCOME></VARIABLE>
<VARIABLE><NAME>rain</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<variable><name>season</name><outcome>spring</outcome><outcome>summer</outcome>
  <outcome>autumn</outcome><property>position = (1, 2)</property></variable>
<DEFINITION><FOR>grass</FOR><GIVEN>rain</GIVEN><GIVEN>season</GIVEN>
  <TABLE>0.125 0.875 0.25 0.75 0.375 0.625 <!-- no rain -->
         0.5 0.5
         1 0 0 1</TABLE></DEFINITION>
<DEFINITION><FOR>rain</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
</NETWORK></BIF>)";

const std::string garden_net = R"(% A garden
net { name = "garden"; node_size = (80 40); HR_Desc = "50% \"wet\"; }"; }
node grass { states = ("wet" "dry"); position = (1 2); }
discrete node rain { label = ""; states = (yes no); }
node season { states = ("spring" "summer" "autumn"); }
potential (grass | rain season) {
  data = (((1 7) (0.25 0.75) (3 5))  % rain=yes
          ((1 1) (1 0) (0 1)));
  experience = ((1 1 1) (1 1 1));
}
potential (rain |) { model_data = (); data = (25 75); }
potential (season) { data = (0.5 0.25 0.25); }
)";

const std::string garden_xdsl = R"(<smile version="1.0" id="garden"><nodes>
<cpt id="grass"><state id="wet"/><state id="dry"/><parents>rain season</parents>
  <probabilities>0.125 0.875 0.25 0.75 0.375 0.625 0.5 0.5 1 0 0 1</probabilities></cpt>
<cpt id="rain"><state id="yes"/><state id="no"/><probabilities>0.25 0.75</probabilities></cpt>
<cpt id="season"><state id="spring"/><state id="summer"/><state id="autumn"/>
  <probabilities>0.5 0.25 0.25</probabilities></cpt>
</nodes><extensions/></smile>)";

const std::string garden_uai = R"(BAYES
3
2 2 3
3
1 2
3 1 2 0  # grass
1 1

3 0.5 0.25 0.25
12 0.125 0.875 0.25 0.75 0.375 0.625
   0.5 0.5 1 0 0 1
2 0.25 0.75
)";

const std::string garden_json = R"({"format": "markova.network", "version": 1, "name": "garden",
 "variables": [
  {"name": "grass", "states": ["wet", "dry"], "parents": ["rain", "season"],
   "table": [[[0.125, 0.875], [0.25, 0.75], [0.375, 0.625]], [[0.5, 0.5], [1, 0], [0, 1]]]},
  {"name": "rain", "states": ["yes", "no"], "table": [0.25, 0.75]},
  {"name": "season", "states": ["spring", "summer", "autumn"], "table": [0.5, 0.25, 0.25]}]})";

TEST_F(NetworkFile, EveryFormatGivesTheSameNetwork) {
  const std::string expected = to_json(garden());
  for (const auto& [name, text] : {std::pair{"a.BIF", garden_bif},
                                   {"a.xml", garden_xmlbif},
                                   {"a.net", garden_net},
                                   {"a.xdsl", garden_xdsl},
                                   {"a.json", garden_json}}) {
    EXPECT_EQ(to_json(load<BayesNet>(write(name, "\xEF\xBB\xBF" + text))), expected) << name;
    EXPECT_EQ(to_json(load<Network>(write("no-extension", text))), expected) << name;
  }
}

TEST_F(NetworkFile, UaiTablesComeInAnyOrderWithTheLastVariableFastest) {
  const BayesNet net = read(garden_uai);
  EXPECT_EQ(net.parents("0"), (Words{"1", "2"}));
  EXPECT_EQ(net.states("2"), (Words{"0", "1", "2"}));
  EXPECT_EQ(net.table("0"), garden().table("grass"));
  EXPECT_EQ(net.table("2"), garden().table("season"));
  EXPECT_EQ(to_text(net, "uai").find('#'), std::string::npos);
}

TEST_F(NetworkFile, ABifTableHasTheChildSlowestAndMayComeBeforeItsVariables) {
  const BayesNet net = read(R"(network "garden" {}
    probability ( "grass" "rain" "season" ) {
      table 0.125 0.25 0.375 0.5 1 0  0.875 0.75 0.625 0.5 0 1 ; }
    variable "grass" { type discrete[2] { "wet" "dry" }; }
    variable "rain" { type discrete[2] { yes no }; }
    variable "season" { type discrete[3] { "spring" "summer" "autumn" }; }
    probability ( rain ) { default 0.25 0.75; }
    probability ( season ) { table 0.5 0.25 0.25; })");
  EXPECT_EQ(to_json(net), to_json(garden()));
  EXPECT_EQ(to_json(read(changed(garden_bif, "(no, autumn)", "default"))), to_json(garden()));
}

TEST_F(NetworkFile, BifNamesMayHaveSpacesAndBracketsWithoutQuotes) {
  const BayesNet net = read(R"(network my net {}
    variable age group { type discrete [ 3 ] { [0_5), (5_9], very old }; }
    variable x { type discrete [ 2 ] { <5, Asy/Patch }; }
    probability ( age group ) { table 0.333, 0.333, 0.333; }
    probability ( x | age group ) { (very old) 1, 0; ([0_5)) 0, 1; ((5_9]) 0.5, 0.5; })");
  EXPECT_EQ(net.states("age group"), (Words{"[0_5)", "(5_9]", "very old"}));
  EXPECT_EQ(net.table("x"), (Array{{0, 1}, {0.5, 0.5}, {1, 0}}));
  EXPECT_DOUBLE_EQ(net.table("age group")(0), 1.0 / 3);
}

TEST_F(NetworkFile, RandomNetworksSurviveEveryFormatBitForBit) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const BayesNet net = test::random_network(seed, {.most_states = 4});
    for (const char* format : {"json", "bif", "xmlbif", "uai"}) {
      const BayesNet again = read(to_text(net, format));
      ASSERT_EQ(again.domain(), net.domain()) << format << seed;
      ASSERT_EQ(again.arcs(), net.arcs()) << format << seed;
      for (const std::string& name : net.variables()) {
        ASSERT_EQ(again.table(name), net.table(name)) << format << seed;
      }
    }
  }
}

TEST_F(NetworkFile, AwkwardNamesSurviveOrAreRefused) {
  const auto with = [](const std::string& name) {
    BayesNet net;
    net.add("one state", {"only"});
    net.add(name, {name, "other"}, {.parents = {"one state"}, .table = {0.25, 0.75}});
    net.add("child", {name, "x"}, {.parents = {name}, .table = {{1, 0}, {0.5, 0.5}}});
    return net;
  };
  for (const char* name :
       {"<5",   "12+", "Asy/Patch", "0.5",   "吸烟", "a b", "a,b", "(0, 1]", "x)", "{", "table",
        "a//b", "/*",  "a/",        "&amp;", "]]>",  "#",   "a|b", ";",      "\\", "'"}) {
    for (const char* format : {"json", "bif", "xmlbif", "uai"}) {
      EXPECT_EQ(to_json(read(to_text(with(name), format))), to_json(with(name))) << format << name;
    }
  }
  for (const char* name : {"5\"", "two\nlines", " padded "}) {
    EXPECT_EQ(to_json(read(to_text(with(name), "uai"))), to_json(with(name))) << name;
  }
  EXPECT_REFUSAL(to_text(with("5\""), "bif"), "BIF cannot hold", "JSON");
  EXPECT_REFUSAL(to_text(with("two\nlines"), "xmlbif"), "XMLBIF cannot hold");
  EXPECT_REFUSAL(to_text(with(" padded "), "xmlbif"), "' padded '");
}

TEST_F(NetworkFile, TheExtensionChoosesTheFormatAndGzip) {
  for (const char* name : {"a.bif", "a.BIF.GZ", "a.bifxml", "a.xmlbif.gz", "a.json.gz"}) {
    garden().save(folder / name);
    EXPECT_EQ(to_json(load<BayesNet>(folder / name)), to_json(garden())) << name;
  }
  EXPECT_EQ(std::ifstream(folder / "a.BIF.GZ").get(), 0x1F);
  EXPECT_EQ(std::ifstream(folder / "a.bif").get(), 'n');
  EXPECT_EQ(load<BayesNet>(write("b.bif", garden_net), {.format = "NET"}).name(), "garden");
  EXPECT_REFUSAL(load<BayesNet>(folder / "b.bif"), "b.bif, line 1", "as in a BIF file");
  EXPECT_REFUSAL(load<BayesNet>(folder / "b.bif", {.format = "dne"}), "no format 'dne'");
  EXPECT_REFUSAL(load<BayesNet>(write("a.csv", "rain,grass\n")), "a.csv", "expected a model");
  EXPECT_REFUSAL(garden().save(folder / "a.net"), "a.net", ".bif");
  EXPECT_REFUSAL(garden().save(folder / "a"), ".json");
  EXPECT_REFUSAL(to_text(garden(), "xdsl"), "only read");
}

TEST_F(NetworkFile, TheWrongKindOfModelIsNamed) {
  EXPECT_REFUSAL(load(write("a.bif", garden_bif)), "a.bif holds a Bayesian network",
                 "hidden Markov model");
  EXPECT_REFUSAL(from_json<MarkovChain>(garden_json), "a Markov chain is needed");
  EXPECT_TRUE(std::holds_alternative<BayesNet>(from_json<AnyModel>(garden_json)));
  const HMM counts({0.5, 0.5}, {{0.5, 0.5}, {0.5, 0.5}}, Poisson({1, 3}));
  EXPECT_REFUSAL(counts.save(folder / "coin.bif"), "only as JSON");
  EXPECT_REFUSAL(from_json<Network>(to_json(counts)), "holds a hidden Markov model");
}

TEST_F(NetworkFile, FaultsInBifNameTheirLine) {
  const auto with = [](std::string_view before, std::string_view after) {
    return read(changed(garden_bif, before, after));
  };
  EXPECT_REFUSAL(with("(no, summer) 1, 0;", ""), "line 6", "rain=no, season=summer", "no row");
  EXPECT_REFUSAL(with("(no, summer)", "(no, autumn)"), "line 11", "already, on line 7");
  EXPECT_REFUSAL(with("(no, summer)", "(no, winter)"), "line 11", "'winter'", "'autumn'");
  EXPECT_REFUSAL(with("(no, summer)", "(no)"), "line 11", "a state of 'season'");
  EXPECT_REFUSAL(with("1, 0;", "0.9, 0;"), "line 11", "season=summer", "sums to 0.9");
  EXPECT_REFUSAL(with("1, 0;", "1.5, -0.5;"), "line 11", "-0.5");
  EXPECT_REFUSAL(with("1, 0;", "nan, 0;"), "line 11", "nan");
  EXPECT_REFUSAL(with("1, 0;", "1, 0, 0;"), "line 11", "needs 2 numbers", "has 3");
  EXPECT_REFUSAL(with("1, 0;", "1, 0"), "line 11", "semicolon");
  EXPECT_REFUSAL(with("1, 0;", "1, 0x;"), "line 11", "'0x'");
  EXPECT_REFUSAL(with("[ 3 ]", "[ 4 ]"), "line 4", "4 states", "lists 3");
  EXPECT_REFUSAL(with("rain, season", "rain, Season"), "line 6", "no variable 'Season'");
  EXPECT_REFUSAL(with("( rain )", "( season )"), "line 14");
  EXPECT_REFUSAL(with("probability ( rain ) { table 0.25, 0.75; }", ""), "line 3", "no table");
  EXPECT_REFUSAL(with("( rain ) { table", "( rain | grass ) { default"), "cycle", "'rain' -> ");
  EXPECT_REFUSAL(with("variable rain", "variable grass"), "line 3", "two variables");
}

TEST_F(NetworkFile, FaultsInOtherFormatsNameTheirPlace) {
  EXPECT_REFUSAL(read(changed(garden_xmlbif, "0.5 0.5\n", "0.5 0.6\n")), "line 11", "sums to 1.1");
  EXPECT_REFUSAL(read(changed(garden_xmlbif, "0.5 0.5\n", "")), "line 9", "needs 12", "has 10");
  EXPECT_REFUSAL(read(changed(garden_xmlbif, "</FOR><G", "<G")), "line 12", "well-formed");
  EXPECT_REFUSAL(read(changed(garden_net, "(1 0)", "(0 0)")), "line 8", "sums to 0");
  EXPECT_REFUSAL(read(changed(garden_uai, "2 0.25 0.75", "2 0.25 0.65")), "line 12", "sums to 0.9");
  EXPECT_REFUSAL(read(changed(garden_uai, "12 ", "10 ")), "line 10", "line 6 needs 12");
  EXPECT_REFUSAL(read(changed(garden_uai, "1 2\n", "1 3\n")), "line 5", "below 3");
  EXPECT_REFUSAL(read(garden_uai + "0.5"), "line 13", "the end of the file");
  EXPECT_REFUSAL(read(changed(garden_json, "parents", "parent")), "variables[0]", "'parent'");
  EXPECT_REFUSAL(read(changed(garden_json, "[0.5, 0.25, 0.25]", "[]")), "variables[2].table");
}

TEST_F(NetworkFile, UnsupportedNodesAreRefusedByNameAndLine) {
  EXPECT_REFUSAL(read(changed(garden_bif, "discrete[2] { yes, no }", "continuous")), "line 3",
                 "'rain'", "'continuous'");
  EXPECT_REFUSAL(read(changed(garden_bif, "(no, autumn)", "property function max; (no, autumn)")),
                 "line 7", "'grass'", "noisy max");
  EXPECT_REFUSAL(read(changed(garden_xmlbif, "nature", "decision")), "line 5", "'grass'",
                 "decision");
  EXPECT_REFUSAL(read(changed(garden_xmlbif, "\"0.3\"", "\"0.2\"")), "line 3", "'0.2'");
  for (const char* kind : {"utility", "discrete decision", "continuous node", "instance"}) {
    EXPECT_REFUSAL(read(changed(garden_net, "discrete node", kind)), "line 4", "'rain'");
  }
  EXPECT_REFUSAL(read(changed(garden_net, "data = ();", "data = (Binomial(1, 0.5));")), "line 11",
                 "'rain'", "expression");
  EXPECT_REFUSAL(read(changed(garden_xdsl, "</nodes>", "<noisymax id=\"leak\"/></nodes>")),
                 "line 7", "'leak'", "noisymax");
  EXPECT_REFUSAL(read(changed(garden_xdsl, "\"rain\"", "\"rain\" dynamic=\"plate\"")), "line 4",
                 "'rain'", "temporal");
}

TEST_F(NetworkFile, DeterministicAndNumberedNodesAreRead) {
  const BayesNet xdsl = read(changed(garden_xdsl, "</nodes>", R"(<deterministic id="warm">
    <state id="no"/><state id="yes"/><parents>season</parents>
    <resultingstates>no yes no</resultingstates></deterministic></nodes>)"));
  EXPECT_EQ(xdsl.table("warm"), (Array{{1, 0}, {0, 1}, {1, 0}}));
  const BayesNet hugin = read(R"(class dice { inputs = (); outputs = ();
    node n { states = ("" ""); subtype = number; state_values = (1 2.5); }
    node i { states = ("" ""); subtype = interval; state_values = (0 10 infinity); }
    potential (n) { data = (1 1); } potential (i) { data = (1 1); } })");
  EXPECT_EQ(hugin.states("n"), (Words{"1", "2.5"}));
  EXPECT_EQ(hugin.states("i"), (Words{"0..10", "10..infinity"}));
}

TEST_F(NetworkFile, OnlyNamesNeedAnEncoding) {
  EXPECT_EQ(load<BayesNet>(write("a.bif", "// S\xF8ren\n" + garden_bif)).name(), "garden");
  const auto latin = write("b.bif", changed(garden_bif, "wet", "v\xE5t"));
  EXPECT_REFUSAL(load<BayesNet>(latin), "line 2", "--encoding");
  EXPECT_EQ(load<BayesNet>(latin, {.encoding = "CP1252"}).states("grass")[0], "våt");
  const std::string declared = "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>" + garden_xdsl;
  EXPECT_EQ(load<BayesNet>(write("c.xdsl", changed(declared, "wet", "v\xE5t"))).states("grass")[0],
            "våt");
}

TEST_F(NetworkFile, ADeclaredSizeIsRefusedBeforeMemoryIsTaken) {
  EXPECT_REFUSAL(read("BAYES 4000000000000 2 2"), "a number of states");
  EXPECT_REFUSAL(read("MARKOV 1 4000000000000 0"), "too large");
  EXPECT_REFUSAL(read("MARKOV 2 16000 16000 1 2 0 1 256000000 1"), "256000000 cells", "too large");
  EXPECT_REFUSAL(read("MARKOV 1 2 4000000000000 1 0"), "the size of a scope");
  EXPECT_REFUSAL(read(changed(garden_bif, "[ 3 ]", "[ 4000000000000 ]")), "lists 3");
  std::string variables;
  std::string scope;
  for (int v = 0; v < 27; ++v) {
    variables.append("variable v").append(std::to_string(v)).append(" {type discrete[2] {a, b};}");
    scope.append(" v").append(std::to_string(v));
  }
  EXPECT_REFUSAL(read(variables + "probability (" + scope + ") { default 0.5 0.5; }"), "too large");
  std::string nested = "<BIF>";
  for (int depth = 0; depth < 100'000; ++depth) nested += "<a>";
  EXPECT_REFUSAL(read(nested), "well-formed");
  EXPECT_REFUSAL(read(changed(garden_net, "(25 75)", std::string(100'000, '('))), "needs 2");
}

TEST_F(NetworkFile, AFileThatIsCutShortOrDamagedIsReadOrRefused) {
  for (const std::string& whole :
       {garden_bif, garden_xmlbif, garden_net, garden_xdsl, garden_uai}) {
    for (std::size_t size = 0; size + 2 < whole.size(); size += 3) {
      // Cut inside its last number, a UAI file may still be valid.
      if (whole != garden_uai || size + 3 < whole.size()) {
        EXPECT_THROW(read(whole.substr(0, size)), Error) << whole.substr(0, size);
      }
      try {
        EXPECT_EQ(read(std::string(whole).erase(size, 1)).variables().size(), 3U);
      } catch (const Error&) {
        continue;
      }
    }
  }
}

TEST_F(NetworkFile, MarkovNetworksAreReadAndWritten) {
  const auto net = from_text<MarkovNet>("MARKOV 3 2 3 2 2  2 1 0  0  6 1 2 3 4 5 6  1 2.5");
  ASSERT_EQ(net.potentials().size(), 2U);
  EXPECT_EQ(net.potentials()[0].variables, (Words{"1", "0"}));
  EXPECT_EQ(net.potentials()[0].table, (Array{{1, 2}, {3, 4}, {5, 6}}));
  for (const char* name : {"a.uai", "a.json"}) {
    net.save(folder / name);
    EXPECT_EQ(to_json(load<MarkovNet>(folder / name)), to_json(net));
  }
  EXPECT_REFUSAL(net.save(folder / "a.bif"), "json or uai");
  EXPECT_REFUSAL(load<BayesNet>(folder / "a.uai"), "holds a Markov network");

  const auto pair = from_json<MarkovNet>(R"({"format": "markova.markov_network", "version": 1,
    "variables": [{"name": "a", "states": ["up", "down"]}, {"name": "b", "states": ["up", "down"]}],
    "potentials": [{"variables": ["b", "a"], "table": [[3, 1], [2, 4]]}]})");
  EXPECT_EQ(pair.potentials()[0].table, (Array{{3, 1}, {2, 4}}));
}

TEST_F(NetworkFile, ABayesFileWithEvidenceInItsTablesKeepsItsWeights) {
  const auto net = from_text<MarkovNet>("BAYES 2 2 1 2  1 0  2 0 1  2 0.5 0.5  2 0.25 0.75");
  EXPECT_EQ(net.potentials()[1].table, (Array{{0.25}, {0.75}}));
}

TEST_F(NetworkFile, EvidenceFilesNumberVariablesAndStates) {
  const Domain domain = garden().domain();
  const auto evidence = [&](const std::string& text) {
    return read_evidence(write("a.evid", text), domain);
  };
  const Assignment expected = {{"season", "autumn"}, {"grass", "wet"}};
  EXPECT_EQ(evidence("2 2 2 0 0\r\n"), expected);
  EXPECT_EQ(evidence("1\n2\n2 2\n0 0"), expected);
  EXPECT_EQ(evidence("0"), Assignment());
  write_evidence(folder / "b.evid", expected, domain);
  EXPECT_EQ(read_evidence(folder / "b.evid", domain), expected);
  EXPECT_REFUSAL(evidence("2 2 2"), "a.evid", "2 numbers follow");
  EXPECT_REFUSAL(evidence("1\n1 2"), "line 2", "a state of 'rain'");
  EXPECT_REFUSAL(evidence("1 3 0"), "a variable", "below 3");
}

class PublicNetworks : public ::testing::Test {
 protected:
  void SetUp() override {
    const char* const given = std::getenv("MARKOVA_DATA");
    data = given != nullptr ? given : "../shared/data";
    if (!std::filesystem::exists(data / "networks")) GTEST_SKIP() << "no public data in " << data;
  }

  std::filesystem::path data;
};

TEST_F(PublicNetworks, HaveTheirPublishedSizes) {
  // Variables, arcs and free parameters, as the bnlearn repository lists them.
  using Sizes = std::array<std::size_t, 3>;
  for (const auto& [name, sizes] : {std::pair{"alarm", Sizes{37, 46, 509}},
                                    {"andes", {223, 338, 1157}},
                                    {"asia", {8, 8, 18}},
                                    {"cancer", {5, 4, 10}},
                                    {"child", {20, 25, 230}},
                                    {"diabetes", {413, 602, 429409}},
                                    {"hepar2", {70, 123, 1453}},
                                    {"insurance", {27, 52, 1008}},
                                    {"link", {724, 1125, 14211}},
                                    {"mildew", {35, 46, 540150}},
                                    {"munin1", {186, 273, 15622}},
                                    {"munin2", {1003, 1244, 69431}},
                                    {"pathfinder", {109, 195, 72079}},
                                    {"pigs", {441, 592, 5618}},
                                    {"sachs", {11, 17, 178}},
                                    {"survey", {6, 6, 21}},
                                    {"water", {32, 66, 10083}}}) {
    const auto net = load<BayesNet>(data / "networks" / (std::string(name) + ".bif.gz"));
    EXPECT_EQ((Sizes{net.variables().size(), net.arcs().size(), net.free_parameters()}), sizes)
        << name;
  }
  // P(E = high | A = young, S = F), from rows that are not in the usual order.
  EXPECT_EQ(load<BayesNet>(data / "networks/survey.bif.gz").table("E")(0, 1, 0), 0.64);
}

TEST_F(PublicNetworks, InOtherFormatsAreReadOrRefusedForAReason) {
  const auto open = [&](const char* name) {
    return load<BayesNet>(data / "network-formats" / name);
  };
  const BayesNet alarm = load<BayesNet>(data / "networks/alarm.bif.gz");
  for (const char* name : {"alarm.net", "alarm.bifxml"}) {
    EXPECT_EQ(open(name).domain(), alarm.domain()) << name;
    EXPECT_EQ(open(name).free_parameters(), alarm.free_parameters()) << name;
  }
  EXPECT_EQ(open("Pigs.bif").free_parameters(), 5618U);
  EXPECT_EQ(open("Water.bif").free_parameters(), 10083U);
  EXPECT_EQ(open("insurance.bifxml").free_parameters(), 1008U);
  EXPECT_EQ(open("dog.bifxml").table("dog-out")(0, 1, 0), 0.97);
  EXPECT_EQ(open("ChestClinic.uai").table("7")(1, 0, 0), 0.7);
  EXPECT_EQ(open("sample_bn.xdsl").table("Forecast")(1, 2), 0.6);
  EXPECT_DOUBLE_EQ(open("test1.net").table("C2")(0, 1, 0), 2.0 / 11);
  EXPECT_EQ(open("test2.net").variables().size(), 19U);
  EXPECT_REFUSAL(open("carpo.bif"), "line 504", "'N5'", "noisy max");
  const auto pedigree = load<MarkovNet>(data / "network-formats/pedigree1.uai");
  EXPECT_EQ(read_evidence(data / "network-formats/pedigree1.uai.evid", pedigree.domain()).size(),
            10U);
}

}  // namespace
}  // namespace markova::io_test
