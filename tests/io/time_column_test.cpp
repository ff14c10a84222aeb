#include <algorithm>

#include "files.hpp"

namespace markova::io_test {
namespace {

class TimeColumn : public FileTest {
 protected:
  /// Row i has the value i.
  Dataset dated(const std::vector<std::string>& times, bool keep_order = false) const {
    std::string bytes = "when,x\n";
    for (std::size_t i = 0; i < times.size(); ++i) {
      bytes += '"' + times[i] + "\"," + std::to_string(i) + '\n';
    }
    return csv(bytes, {.time = "when", .keep_order = keep_order});
  }
};

TEST_F(TimeColumn, RisingTimesStayAndFallingTimesAreReversed) {
  for (std::vector<std::string> times : std::vector<std::vector<std::string>>{
           {"-1", "9", "10"},
           {"2023-12-31", "2024-1-2", "2024-01-10"},
           {"30/12/2023", "31/12/2023", "01/01/2024"},
           {"12/30/2023", "12/31/2023", "1/1/2024"},
           {"31.12.1999", "1.1.2000", "2.1.2000"},
           {"Dec 31, 2023", "Feb 1, 2024", "April 1, 2024"},
           {"31-Dec-99", "01-Jan-00", "01-Feb-00"},
           {"1951Q4", "1952Q1", "1952Q2"},
           {"2024年9月30日", "2024年10月1日", "2024年10月2日"},
           {"12:30 AM", "9:15 AM", "1:00 PM"},
           {"2024-10-27T02:30:00+02:00", "2024-10-27T02:15:00+01:00", "2024-10-27T01:15:00.5Z"},
       }) {
    EXPECT_EQ(spell(dated(times)), "0 1 2") << times[0];
    std::ranges::reverse(times);
    const Dataset reversed = dated(times);
    EXPECT_EQ(spell(reversed), "2 1 0") << times[0];
    EXPECT_EQ(reversed.times[0], times[2]);
    EXPECT_EQ(reversed.notes.size(), 2U);
  }
}

TEST_F(TimeColumn, DisorderIsRefusedUnlessKept) {
  EXPECT_REFUSAL(dated({"1", "3", "2"}), "line 4", "'when'", "out of order", "--keep-order");
  EXPECT_REFUSAL(dated({"1", "soon", "3"}), "line 3", "'soon'");
  EXPECT_REFUSAL(dated({"2024-02-28", "2024-02-30"}), "line 3");
  EXPECT_REFUSAL(dated({"01/02/2024", "02/01/2024"}), "which field is the day");
  EXPECT_EQ(spell(dated({"3", "soon", "1"}, true)), "0 1 2");
}

TEST_F(TimeColumn, IsRecognisedByItsDatesOrItsName) {
  EXPECT_EQ(spell(csv("x,taken\n5,2024-01-02\n6,2024-01-01\n")), "6 5");
  EXPECT_EQ(csv("Year,x\n1900,5\n1901,6\n").time_name, "Year");
  EXPECT_EQ(spell(csv("time,x\n0.4,5\n0.9,6\n0.2,7\n")), "0.4,5 0.9,6 0.2,7");
}

TEST_F(TimeColumn, LabelsAndLinesFollowAReversal) {
  const Dataset data = csv("year,x,y,s\n3,1,2,a\n\n2,3,4,b\n1,5,6,c\n", {.labels = "s"});
  EXPECT_EQ(spell(data), "5,6 3,4 1,2");
  EXPECT_EQ(spell_labels(data), "'c' 'b' 'a'");
  EXPECT_NE(data.observations.locate(0).find("line 5"), std::string::npos);
  EXPECT_NE(data.observations.locate(2).find("line 2"), std::string::npos);
}

}  // namespace
}  // namespace markova::io_test
