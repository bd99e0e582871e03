#include "report/timings.h"

#include <gmock/gmock.h>

namespace assay {
namespace {

using testing::HasSubstr;
using testing::Not;

Comparison slower_by_half() {
  const Standing side{.label = "torch",
                      .seconds = 0.003,
                      .prepare_seconds = 2,
                      .verification = Verdict{.grade = Grade::ok, .basis = Basis::peers},
                      .observations = {{{"sz", 0.292447694819, 1e-10}, 0.29244769481912}},
                      .peak_bytes = 1.5e6,
                      .share = 0.25};
  Comparison comparison{"tebd/n10", 1, side, side, Speed::slower, Interval{1.5, 1.25, 1.8}};
  comparison.baseline.label = "jax";
  comparison.baseline.seconds = 0.002;
  return comparison;
}

TEST(Timings, DurationsHaveThreeDigits) {
  EXPECT_EQ(duration_text(412.3e-6), "412 µs");
  EXPECT_EQ(duration_text(999.7e-6), "1.00 ms");
  EXPECT_EQ(duration_text(9.999), "10.0 s");
  EXPECT_EQ(duration_text(8.1e-8), "81.0 ns");
}

TEST(Timings, TextHasRatiosVerificationAndValues) {
  EXPECT_EQ(timings_text({slower_by_half()}),
            "Workload  Threads  Subject  Time     Baseline  Time     Ratio  95% interval    Verdict\n"
            "tebd/n10  1        torch    3.00 ms  jax       2.00 ms  1.500  1.250 to 1.800  slower\n"
            "\n"
            "Workload  Subject  Threads  Prepare  Peak memory  Of peak speed  Time  Outputs\n"
            "tebd/n10  torch    1        2.00 s   1.5 MB       25.00%         -     ok (peers)\n"
            "tebd/n10  jax      1        2.00 s   1.5 MB       25.00%         -     ok (peers)\n"
            "\n"
            "Workload  Subject  Output  Got               Expected        Within  Holds\n"
            "tebd/n10  torch    sz      0.29244769481912  0.292447694819  1e-10   yes\n"
            "tebd/n10  jax      sz      0.29244769481912  0.292447694819  1e-10   yes\n");
  EXPECT_EQ(timings_text({}), "");
}

TEST(Timings, UsersTextStaysText) {
  Comparison comparison = slower_by_half();
  comparison.workload = "a|b\n# <script>\x1b[31m";
  comparison.subject.problem = "crashed: <img>\n# heading";
  const std::string markdown = timings_markdown({comparison});
  EXPECT_THAT(markdown, HasSubstr("heading"));
  for (const char* markup : {"a|b", "\n#", "<script>", "<img>"}) EXPECT_THAT(markdown, Not(HasSubstr(markup)));
  EXPECT_THAT(timings_text({comparison}), Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace assay
