// Ranges and gates of captures whose dispatches have spans. Each side goes through a baseline's JSON.

#include <random>

#include "catch.hpp"
#include "fixtures.hpp"
#include "report/range/compare_report.hpp"
#include "report/range/range_report.hpp"
#include "report/render.hpp"
#include "support/scratch.hpp"

using namespace wr;
using namespace wr::analysis;
using namespace wr::test;

namespace {

/// A frame of it runs `cover` and `side` together unless a barrier parts them, and then `tail` after a barrier.
struct Overlapping {
  double cover_us = 100;
  double side_us = 30;
  double tail_us = 50;
  bool barrier = false;
  bool side_is_clocked = true;
  trace::TimingMode timing = trace::TimingMode::automatic;
  bool has_clock = true;
  uint64_t sample = 1;
};

std::string overlapping_run(const Overlapping& program, std::mt19937& random) {
  constexpr uint64_t kBarrierNs = 2000;
  CaptureBuilder built({.timing = program.timing, .sample = program.sample}, {.uses_clock = program.has_clock},
                       "0.2.0");
  std::normal_distribution<double> normal;
  // Each kernel's runs vary on their own by 0.5%, and its frames by 1% more.
  const auto kernel = [&](double typical_us) {
    return [&, ns = 1000 * typical_us * (1 + 0.005 * normal(random))] {
      return static_cast<uint64_t>(ns * (1 + 0.01 * normal(random)));
    };
  };
  const auto cover = kernel(program.cover_us);
  const auto side = kernel(program.side_us);
  const auto tail = kernel(program.tail_us);
  for (uint64_t frame = 0; frame < 12 * program.sample; ++frame) {
    const uint64_t cover_ns = cover();
    const uint64_t side_ns = side();
    const uint64_t tail_ns = tail();
    std::vector work{clocked("cover", cover_ns, cover_ns), clocked("side", kBarrierNs + side_ns, side_ns),
                     clocked("tail", kBarrierNs + tail_ns, tail_ns)};
    if (!program.barrier) {
      work[1].ns = side_ns - std::min(side_ns, cover_ns);
      work[1].span_offset_ns = -static_cast<int64_t>(cover_ns);
    }
    if (!program.side_is_clocked)
      work[1] = {.pipeline = "side", .ns = side_ns, .unclocked = Unavailable::rewrite_refused};
    for (Work& item : work) {
      if (!program.has_clock) item.span_ns.reset();
      if (frame % program.sample != 0) item.untimed = Unavailable::sampled_out;
    }
    built.frame(work);
  }
  return built.bytes();
}

std::string baseline_text(const Overlapping& program, std::mt19937& random, const Selection& selection, int runs) {
  const Scratch scratch;
  std::vector<std::string> files;
  files.reserve(runs);
  for (int run = 0; run < runs; ++run)
    files.push_back(scratch.write(std::to_string(run) + ".wrtrace", overlapping_run(program, random)));
  return render(report::range_report(files, {.selection = selection}), report::Format::json);
}

struct Judged {
  report::Compared compared;

  std::string verdict() const { return std::string(compared.report.document["verdict"].text()); }
  std::string json(std::string_view path) const { return report::to_json(compared.report.document[path]); }
  std::string row(const std::string& name, std::string_view field = "verdict") const {
    std::string text;
    compared.report.document["rows"].for_each([&](const report::Value& row) {
      if (row["name"].text() == name) text = row[field].text();
    });
    return text;
  }
};

Judged judged(const Overlapping& base, const Overlapping& head, unsigned seed = 1, const Selection& selection = {},
              const Gate& gate = {.fail_over_pct = 3}, int runs = 6) {
  std::mt19937 random(seed);
  report::Baseline first = report::read_baseline(baseline_text(base, random, selection, runs), "base");
  report::Baseline second = report::read_baseline(baseline_text(head, random, selection, runs), "head");
  return {report::compare_report(std::move(first), std::move(second), gate, {})};
}

}  // namespace

TEST_CASE("a group's span is the median of its summed spans, in the frames where each dispatch has one") {
  CaptureBuilder built = CaptureBuilder::with_clock();
  const Work copy{.ns = 7, .scope = "pass", .kind = trace::WorkKind::transfer};
  const Work refused{.pipeline = "odd", .ns = 9, .unclocked = Unavailable::rewrite_refused};
  for (const uint64_t span : {10, 20, 60})
    built.frame(
        {clocked("a", 100, 100, "pass"), clocked("b", 0, span, "pass"), clocked("b", 0, 1, "pass"), copy, refused});
  built.frame({clocked("b", 5, 5), {.pipeline = "b", .ns = 4, .unclocked = Unavailable::none}});
  const trace::Capture capture = built.build();
  const Range range = range_of(capture);
  CHECK(median(group(range, "b")) == 0);
  CHECK(group(range, "b").frames == 4);
  CHECK(group(range, "b").span_median_ns == 21);
  CHECK(group(range, "b").running->total_ns == 11 + 21 + 61 + 9);
  CHECK(group(range, "odd").no_span == "rewrite_refused");
  CHECK(group(range, "vkCmdCopyBuffer").no_span == "not_applicable");
  CHECK_FALSE(range.total.span_median_ns);
  const Group pass = group(range_of(capture, kByScope), "pass");
  CHECK(pass.span_median_ns == 121);
  CHECK(pass.running->metrics[Metric::median] == 128);
  CHECK(range_of(CaptureBuilder().frame({{"a", 1}}).build()).total.no_span == "not_requested");
}

TEST_CASE("the gate names a kernel that doubles while it is hidden under another") {
  for (const Per per : {Per::frame, Per::run}) {
    for (const uint64_t sample : {1, 3}) {
      const Judged result =
          judged({.sample = sample}, {.side_us = 60, .sample = sample}, 1, {}, {.fail_over_pct = 3, .per = per});
      CHECK(result.verdict() == "regression");
      CHECK(result.row("side") == "slower");
      CHECK(result.row("side", "measure") == "span");
      CHECK(result.row("cover") == "unchanged");
      CHECK(result.json("total.verdict") == "\"unchanged\"");
      result.compared.report.document["rows"].for_each([](const report::Value& row) {
        if (row["name"].text() == "side") CHECK(*row["delta_pct"].number() == Approx(100).margin(3));
      });
    }
  }
  CHECK(judged({}, {.side_us = 60}, 1, {}, {.fail_over_pct = 3}, 1).row("side") == "slower");
  // The total's gain is no gain by overlap, so it excuses nothing.
  CHECK(judged({}, {.cover_us = 80, .side_us = 60}).row("side") == "slower");
}

TEST_CASE("one more barrier fails the total, and no kernel is called slower") {
  const Judged result = judged({}, {.barrier = true});
  CHECK(result.verdict() == "regression");
  for (const char* name : {"cover", "side", "tail"}) CHECK(result.row(name) == "unchanged");
  CHECK_THAT(result.json("findings"), ContainsSubstring("total is slower") &&
                                          ContainsSubstring("side overlaps less or waits longer: it adds 0 ns → 3") &&
                                          !ContainsSubstring("tail"));
  CHECK(judged({.barrier = true}, {}).verdict() == "pass");
}

TEST_CASE("a kernel that a faster neighbour uncovers is not blamed") {
  CHECK(judged({}, {.cover_us = 10}).verdict() == "pass");
}

TEST_CASE("spans that grow while more overlap shortens the frame neither fail nor pass") {
  const Judged result = judged({.barrier = true}, {.cover_us = 110, .side_us = 45});
  CHECK(result.verdict() == "inconclusive");
  CHECK(result.row("side", "reason") == "overlap_grew");
}

TEST_CASE("equal programs pass although a row's duration is 0 in some frames, runs or all") {
  for (const double side_us : {30, 100}) {
    for (unsigned seed = 0; seed < 10; ++seed) {
      CAPTURE(side_us, seed);
      const Overlapping program{.side_us = side_us};
      CHECK(judged(program, program, seed).verdict() == "pass");
      CHECK(judged(program, program, seed, {.named = {pipeline("side")}}).verdict() == "pass");
    }
  }
}

TEST_CASE("a row that the clock timed on one side only is not judged") {
  const Judged result = judged({.barrier = true}, {.barrier = true, .side_is_clocked = false});
  CHECK(result.verdict() == "inconclusive");
  CHECK(result.row("side", "reason") == "clock_differs");
  CHECK(result.row("side", "changes.0") == "timed by the clock → timestamps");
  CHECK_THAT(result.json("reasons"),
             ContainsSubstring("timestamps the other in side") && ContainsSubstring("--timing work"));
  CHECK(judged({.side_is_clocked = false}, {.side_is_clocked = false}).verdict() == "pass");
}

TEST_CASE("against a baseline of another timing mode, one line says how to capture") {
  const Overlapping by_work{.barrier = true, .timing = trace::TimingMode::work, .has_clock = false};
  const Judged result = judged(by_work, {.barrier = true});
  CHECK(result.verdict() == "inconclusive");
  REQUIRE(result.compared.report.document["reasons"].get<report::List>()->size() == 1);
  CHECK_THAT(result.compared.report.headlines.at(0).text, ContainsSubstring("capture head with --timing work"));
  CHECK(judged(by_work, {.barrier = true, .has_clock = false}).verdict() == "pass");
}

TEST_CASE("a baseline that lost its running times is refused") {
  std::mt19937 random(1);
  std::string text = baseline_text({}, random, {}, 2);
  text.replace(text.find("\"running\""), 9, "\"dropped\"");
  CHECK_THROWS_WITH(report::read_baseline(text, "base"), ContainsSubstring("running"));
}

TEST_CASE("a baseline's tick is the step of the clock that timed it, and runs share one device") {
  const Scratch scratch;
  const auto baseline = [&](bool uses_clock) {
    std::vector<std::string> files;
    for (const uint32_t step : {500, 499}) {
      CaptureBuilder built({.timing = trace::TimingMode::automatic},
                           {.timestamp_period = 2, .uses_clock = uses_clock, .clock_step_ticks = step});
      files.push_back(scratch.write(std::to_string(step) + ".wrtrace", built.frame({{"k", us}}).bytes()));
    }
    const report::Report range = report::range_report(files, {});
    CHECK(range.document["devices"].get<report::List>()->size() == 1);
    return report::read_baseline(render(range, report::Format::json), "base");
  };
  CHECK(baseline(true).side.conditions.tick_ns == 1000);
  CHECK(baseline(false).side.conditions.tick_ns == 2);
}
