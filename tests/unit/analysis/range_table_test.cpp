#include "catch.hpp"
#include "fixtures.hpp"
#include "report/range/range_report.hpp"
#include "report/render.hpp"
#include "support/scratch.hpp"

using namespace wr;
using namespace wr::test;

namespace {

report::Report report_of_built(CaptureBuilder& built) {
  const Scratch folder;
  return report::range_report({folder.write("run.wrtrace", built.bytes())}, {});
}

}  // namespace

TEST_CASE("the share beside a median is that median's, however slow the first frame") {
  CaptureBuilder built;
  for (int frame = 0; frame < 10; ++frame)
    built.frame({{"compiled", frame == 0 ? 81'100 * us : 100 * us}, {"large", 900 * us}});
  const report::Report report = report_of_built(built);
  const std::string table = render(report, report::Format::markdown);
  CHECK_THAT(table, Catch::Contains("| compiled | 100 µs | 81.1 ms | 1 | &nbsp;10.0%"));
  CHECK_THAT(table, Catch::Contains("compiled takes 90.1% of all the time"));
  CHECK(table.find("| large") < table.find("| compiled"));
  CHECK_THAT(to_json(report.document),
             Catch::Contains(R"("share":0.901099,"median_share":0.1,"per_frame_ns":8200000)"));
}

TEST_CASE("a table's total is never below its top row") {
  CaptureBuilder built;
  for (int frame = 0; frame < 12; ++frame)
    built.frame({frame % 4 == 0 ? Work{"heavy", 1000 * us} : Work{"light", 40 * us}});
  const std::string table = render(report_of_built(built), report::Format::markdown);
  CHECK_THAT(table, Catch::Contains("| pipeline | mean | median if run |"));
  CHECK_THAT(table, Catch::Contains("| heavy | 250 µs | 1.00 ms |"));
  CHECK_THAT(table, Catch::Contains("| light | 30.0 µs | 40.0 µs |"));
  CHECK_THAT(table, Catch::Contains("| **total** | **280 µs** |  |"));
}
