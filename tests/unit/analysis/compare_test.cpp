#include <algorithm>

#include "analysis/compare/compare.hpp"

#include "catch.hpp"
#include "fixtures.hpp"

using namespace wr;
using namespace wr::analysis;
using namespace wr::test;
using Phrases = std::vector<std::string>;

namespace {

using FrameOf = std::function<std::vector<Work>(CaptureBuilder&, uint32_t frame)>;
const Gate kGate{.fail_over_pct = 5};
const Gate kAllowChanged{.fail_over_pct = 5, .allow_changed = true};

Side side(const FrameOf& frame_of, uint32_t frames = 30, int runs = 3, const Selection& selection = {}) {
  RangeBuilder builder(selection);
  for (int run = 0; run < runs; ++run) {
    CaptureBuilder built;
    for (uint32_t frame = 0; frame < frames; ++frame) built.frame(frame_of(built, frame));
    builder.add_run(built.build());
  }
  return {builder.finish()};
}

Side steady(const std::vector<Work>& work, uint32_t frames = 30, int runs = 3, const Selection& selection = {}) {
  return side([&](CaptureBuilder&, uint32_t) { return work; }, frames, runs, selection);
}

struct Kernel {
  std::string name;
  std::string code;
  uint64_t ns = 100 * us;
  std::string scope;
};

Side kernels(const std::vector<Kernel>& all) {
  std::vector<Work> work;
  return side([&](CaptureBuilder& built, uint32_t frame) {
    if (frame == 0) work.clear();
    for (const Kernel& kernel : frame == 0 ? all : std::vector<Kernel>{}) {
      work.push_back(
          {.ns = kernel.ns, .scope = kernel.scope, .pipeline_index = built.pipeline(kernel.name, kernel.code)});
    }
    return work;
  });
}

/// Keeps the sides, which the rows point into.
class Compared : public Comparison {
 public:
  Compared(Side base, Side head, const Gate& gate = kGate) : base_(std::move(base)), head_(std::move(head)) {
    static_cast<Comparison&>(*this) = compare(base_, head_, gate);
  }
  const Row& row(const std::string& name) const {
    for (const Row& row : rows) {
      if (row.group().name == name) return row;
    }
    throw std::logic_error("no row " + name);
  }
  size_t count(Match match) const {
    return std::count_if(rows.begin(), rows.end(), [&](const Row& row) { return row.match == match; });
  }

 private:
  Side base_;
  Side head_;
};

}  // namespace

TEST_CASE("a slower kernel fails the gate, past the threshold and the least delta only") {
  const auto with_blur = [](uint64_t base, uint64_t head) {
    return Compared(steady({{"blur", base}, {"tone", 900 * us}}), steady({{"blur", head}, {"tone", 900 * us}}));
  };
  const Compared slower = with_blur(100 * us, 110 * us);
  CHECK(slower.verdict == Verdict::regression);
  CHECK(slower.row("blur").verdict == RowVerdict::slower);
  CHECK(slower.row("blur").delta_ns == 10'000);
  CHECK(slower.row("tone").verdict == RowVerdict::unchanged);
  CHECK(slower.total.verdict == RowVerdict::unchanged);
  CHECK(with_blur(100 * us, 104 * us).verdict == Verdict::pass);
  CHECK(with_blur(2 * us, 2900).verdict == Verdict::pass);
  CHECK(with_blur(100 * us, 80 * us).row("blur").verdict == RowVerdict::faster);
  CHECK(with_blur(0, 50 * us).verdict == Verdict::regression);
}

TEST_CASE("a noisy row whose whole interval is a gain past the threshold is faster, not unchanged") {
  const auto runs_of = [](const std::vector<uint64_t>& times) {
    size_t run = 0;
    return side([&](CaptureBuilder&, uint32_t) { return std::vector<Work>{{"blur", times[run++] * us}}; }, 1, 3);
  };
  const Compared compared(runs_of({80, 100, 120}), runs_of({40, 50, 60}));
  CHECK(compared.row("blur").bounds->corrected_high > 0);
  CHECK(compared.row("blur").verdict == RowVerdict::faster);
  CHECK(compared.verdict == Verdict::pass);
}

TEST_CASE("identical samples one tick apart are no regression") {
  const Gate strict{.fail_over_pct = 0.5, .min_delta_ns = 0};
  CHECK(Compared(steady({{"a", 3008}}, 12, 10), steady({{"a", 3040}}, 12, 10), strict).verdict ==
        Verdict::inconclusive);
  CHECK(Compared(steady({{"a", 22016}}, 12, 10), steady({{"a", 22016}}, 12, 10), strict).verdict == Verdict::pass);
  CHECK(Compared(steady({{"a", 22016}}, 12, 10), steady({{"a", 22240}}, 12, 10), strict).verdict ==
        Verdict::regression);
}

TEST_CASE("ten frames of one run, or three runs of one frame, are enough to try") {
  const auto total = [](uint32_t frames, int runs) {
    return Compared(steady({{"a", 100 * us}}, frames, runs), steady({{"a", 200 * us}}, frames, runs)).total;
  };
  CHECK(total(10, 1).verdict == RowVerdict::slower);
  CHECK(total(1, 3).verdict == RowVerdict::slower);
  CHECK(total(9, 1).doubt == Doubt::too_few_samples);
  CHECK(total(1, 2).doubt == Doubt::too_few_samples);
  CHECK(total(9, 1).delta_ns == 100'000);
}

TEST_CASE("changed work has no delta, nor has the total, unless that is allowed") {
  const Side base = steady({{"blur", 100 * us, "", {64, 1, 1}}, {"tone", 50 * us}});
  const Side head =
      steady({{"blur", 100 * us, "", {128, 1, 1}}, {"blur", 100 * us, "", {128, 1, 1}}, {"tone", 50 * us}});
  const Compared strict(base, head);
  CHECK(strict.row("blur").match == Match::changed);
  CHECK(strict.row("blur").changes == Phrases{"launch size 64×1×1 → 128×1×1 groups", "1 → 2 calls per frame"});
  CHECK_FALSE(strict.row("blur").delta_ns);
  CHECK_FALSE(strict.total.delta_ns);
  CHECK(strict.row("tone").delta_ns == 0);
  CHECK(strict.verdict == Verdict::inconclusive);
  CHECK(Compared(base, head, kAllowChanged).verdict == Verdict::regression);
  CHECK(Compared(head, base, kAllowChanged).verdict == Verdict::pass);
}

TEST_CASE("one call more among hundreds is a change") {
  std::vector<Work> work(200, {"a", us});
  const Side base = steady(work, 10);
  work.push_back(work.back());
  CHECK(Compared(base, steady(work, 10)).row("a").changes == Phrases{"200 → 201 calls per frame"});
}

TEST_CASE("sizes that vary in the same way are the same content, however long the runs") {
  const auto varying = [](uint32_t period, uint32_t scale) {
    return [=](CaptureBuilder&, uint32_t frame) {
      std::vector<Work> work{{"a", 100 * us, "", {scale * (1 + frame % period), 1, 1}}};
      if (frame % 3 == 0) work.insert(work.end(), {work.back(), {"third", us}});
      if (frame < 2) work.push_back({"start", us});
      return work;
    };
  };
  for (const uint32_t period : {4U, 40U}) {
    CAPTURE(period);
    CHECK(Compared(side(varying(period, 1), 61), side(varying(period, 1), 61, 2)).count(Match::same) == 3);
    CHECK(Compared(side(varying(period, 1), 81), side(varying(period, 1), 122)).count(Match::same) == 3);
    CHECK(Compared(side(varying(period, 1), 61), side(varying(period, 2), 61)).row("a").match == Match::changed);
  }
  const auto large_every = [](uint32_t period) {
    return side([=](CaptureBuilder&, uint32_t frame) {
      return std::vector<Work>{{"a", us, "", {frame % period == 0 ? 9U : 1U, 1, 1}}};
    });
  };
  CHECK(Compared(large_every(2), large_every(5)).row("a").changes ==
        Phrases{"launch size 1×1×1 (50%), 9×1×1 (50%) → 1×1×1 (80%), 9×1×1 (20%) groups"});
  CHECK(Compared(steady({{"a", us}}), steady({{.pipeline = "a", .ns = us, .indirect = true}})).row("a").changes ==
        Phrases{"launch size 1×1×1 groups → indirect"});
}

TEST_CASE("a new costly pass in a third of the frames fails through the total's mean") {
  const auto with_pass = [](uint32_t period) {
    return side(
        [=](CaptureBuilder&, uint32_t frame) {
          std::vector<Work> work{{"blur", 100 * us + frame * 37 % 500}};
          if (frame % period == 0) work.push_back({"shadows", 100 * us});
          return work;
        },
        40);
  };
  const Side base = steady({{"blur", 100 * us}}, 40);
  const Compared added(base, with_pass(3));
  CHECK(added.row("shadows").match == Match::added);
  CHECK_FALSE(added.row("shadows").delta_ns);
  CHECK(added.total.verdict != RowVerdict::slower);
  CHECK(added.total_mean.verdict == RowVerdict::slower);
  CHECK(added.verdict == Verdict::regression);

  const Compared removed(with_pass(1), base);
  CHECK(removed.row("shadows").match == Match::removed);
  CHECK(removed.verdict == Verdict::pass);
  const Compared oftener(with_pass(4), with_pass(1), kAllowChanged);
  CHECK(oftener.row("shadows").changes == Phrases{"runs in 25% → 100% of frames"});
  CHECK(oftener.verdict == Verdict::regression);
}

TEST_CASE("pipelines that share a name pair by content, and the rest is not guessed") {
  const Side base = kernels({{"mul", "a", 10 * us}, {"mul", "b", 20 * us}, {"mul", "c", 30 * us}});
  const Compared reordered(base, kernels({{"mul", "c", 30 * us}, {"mul", "a", 10 * us}, {"mul", "b", 20 * us}}));
  CHECK(reordered.count(Match::same) == 3);
  CHECK(reordered.verdict == Verdict::pass);

  const Compared one(base, kernels({{"mul", "a", 10 * us}, {"mul", "x", 20 * us}, {"mul", "c", 30 * us}}));
  CHECK(one.count(Match::same) == 2);
  CHECK(one.count(Match::changed) == 1);

  const Side head = kernels({{"mul", "a", 10 * us}, {"mul", "x", 25 * us}, {"mul", "y", 35 * us}});
  const Compared two(base, head);
  CHECK(two.rows.front().match == Match::ambiguous);
  CHECK_FALSE(two.rows.front().delta_ns);
  CHECK(two.verdict == Verdict::inconclusive);
  CHECK(Compared(base, head, kAllowChanged).rows.front().delta_ns == 10'000);
}

TEST_CASE("candidates that skip frames are weighted in their sum, and the row says so") {
  const auto pair = [](const std::string& code, uint32_t period) {
    std::vector<Work> work;
    return side([&](CaptureBuilder& built, uint32_t frame) {
      if (frame == 0) {
        work = {{.ns = 10 * us, .pipeline_index = built.pipeline("mul", code + "1")},
                {.ns = 20 * us, .pipeline_index = built.pipeline("mul", code + "2")}};
      }
      return frame % period == 0 ? work : std::vector{work.front()};
    });
  };
  const Phrases summed{"2 → 2 candidates that can't be told apart", "their sums are compared"};
  const Compared always(pair("a", 1), pair("b", 1), kAllowChanged);
  CHECK(always.rows.front().base_ns == 30'000);
  CHECK(always.rows.front().changes == summed);

  const Compared halved(pair("a", 2), pair("b", 1), kAllowChanged);
  CHECK(halved.rows.front().base_ns == 20'000);
  CHECK(halved.rows.front().head_ns == 30'000);
  CHECK(halved.rows.front().changes.back() == "each is weighted by the share of frames in which it runs");
}

TEST_CASE("an edited pipeline without a name pairs by its place, if that is unique") {
  const Side base = kernels({{"", "a"}, {"", "b"}, {"", "c"}, {"", "d"}});
  const Compared apart(base, kernels({{"", "A"}, {"", "b"}, {"", "C"}, {"", "d"}}));
  CHECK(apart.count(Match::changed) == 2);
  CHECK(apart.count(Match::same) == 2);
  CHECK(Compared(base, kernels({{"", "a"}, {"", "B"}, {"", "C"}, {"", "d"}})).count(Match::ambiguous) == 1);
  const Compared elsewhere(base, kernels({{"", "a"}, {"", "c"}, {"", "d"}, {"", "e"}}));
  CHECK(elsewhere.count(Match::added) == 1);
  CHECK(elsewhere.count(Match::removed) == 1);
  CHECK(Compared(kernels({{"", "a", us, "x"}, {"", "b", us, "y"}}), kernels({{"", "A", us, "x"}, {"", "B", us, "y"}}))
            .count(Match::changed) == 2);
}

TEST_CASE("registers are told, but are no content") {
  const auto with = [](uint64_t registers, const std::string& code) {
    uint32_t index = 0;
    return side([&](CaptureBuilder& built, uint32_t frame) {
      if (frame == 0) index = built.pipeline("a", code, {}, {{.name = "Register Count", .bits = registers}});
      return std::vector<Work>{{.ns = us, .pipeline_index = index}};
    });
  };
  CHECK(Compared(with(40, "x"), with(72, "y")).row("a").changes == Phrases{"shader code differs", "registers 40 → 72"});
  CHECK(Compared(with(40, "x"), with(72, "x")).row("a").match == Match::same);
}

TEST_CASE("a scope's changes name the pipeline") {
  const Compared scopes(
      steady({{"blur", us, "post"}, {"tone", us, "post"}}, 30, 3, kByScope),
      steady({{"blur", us, "post", {2, 1, 1}}, {"tone", us, "post"}, {"grain", us, "post"}}, 30, 3, kByScope));
  CHECK(scopes.row("post").changes ==
        Phrases{"blur: launch size 1×1×1 → 2×1×1 groups", "grain added", "2 → 3 calls per frame"});
}

TEST_CASE("a row that lost times in over 5% of its frames is incomplete") {
  const auto losing = [](uint32_t lost) {
    return side(
        [=](CaptureBuilder&, uint32_t frame) {
          return std::vector<Work>{frame < lost ? untimed("a", Unavailable::budget) : Work{"a", 100 * us}};
        },
        100);
  };
  CHECK(Compared(losing(0), losing(5)).verdict == Verdict::pass);
  const Compared lost(losing(0), losing(6));
  CHECK(lost.row("a").match == Match::incomplete);
  CHECK_FALSE(lost.row("a").delta_ns);
  CHECK(lost.verdict == Verdict::inconclusive);
}

TEST_CASE("a gate never passes because it compared nothing") {
  const Work left_out = untimed("tone", Unavailable::not_selected);
  const Side targeted = steady({{"blur", 100 * us}, left_out});
  CHECK(Compared(targeted, targeted).verdict == Verdict::pass);
  CHECK(Compared(steady({left_out}), steady({left_out})).verdict == Verdict::inconclusive);
  CHECK(Compared(steady({{"a", 100 * us}}), steady({{"b", 50 * us}})).verdict == Verdict::inconclusive);
  const Compared narrower(steady({{"blur", 100 * us}, {"tone", 100 * us}}), targeted);
  CHECK(narrower.row("blur").match == Match::same);
  CHECK_FALSE(narrower.total.delta_ns);
  CHECK(narrower.verdict == Verdict::inconclusive);
}

TEST_CASE("work inside batches is judged through them") {
  const auto batched = [](uint64_t ns) { return steady({batch(2, ns), member("a"), member("b"), {"a", 50 * us}}); };
  CHECK(Compared(batched(100 * us), batched(100 * us)).verdict == Verdict::pass);
  CHECK(Compared(batched(100 * us), batched(120 * us)).row("a + b").verdict == RowVerdict::slower);
  const Side fewer = steady({batch(2, 100 * us), member("a"), member("b")});
  const auto more = [](uint64_t ns) { return steady({batch(3, ns), member("a"), member("b"), member("c")}); };
  CHECK(Compared(fewer, more(101 * us)).verdict == Verdict::pass);
  CHECK(Compared(fewer, more(120 * us)).verdict == Verdict::regression);
}

TEST_CASE("other conditions come before a regression") {
  Side base = steady({{"a", 100 * us}});
  Side head = steady({{"a", 200 * us}});
  base.conditions = {{{"timing", "work"}, {"indirect", "off"}}, {{"driver", "1"}}};
  head.conditions = {{{"timing", "work"}, {"indirect", "on"}}, {{"driver", "2"}}};
  const Gate allowed{.fail_over_pct = 5, .allow_environment = true};
  CHECK(Compared(base, head).verdict == Verdict::inconclusive);
  CHECK(Compared(base, head, allowed).verdict == Verdict::regression);
  head.conditions.instrumentation["timing"] = "isolated";
  CHECK(Compared(base, head, allowed).verdict == Verdict::inconclusive);
  CHECK_FALSE(Compared(base, head, {}).verdict);
}

TEST_CASE("a kernel that runs more often is judged by all that it costs, however small its share") {
  const auto every = [](uint32_t period, uint64_t ns) {
    return side(
        [=](CaptureBuilder&, uint32_t frame) {
          std::vector<Work> work{{"large", 100'000 * us}};
          if (frame % period == 0) work.push_back({"small", ns});
          return work;
        },
        100);
  };
  const Compared oftener(every(10, 100 * us), every(1, 99 * us), kAllowChanged);
  CHECK(oftener.row("small").base_ns == 10'000);
  CHECK(oftener.row("small").head_ns == 99'000);
  CHECK(oftener.verdict == Verdict::regression);
  CHECK(Compared(every(1, 99 * us), every(10, 120 * us), kAllowChanged).verdict == Verdict::pass);
  CHECK(Compared(every(100, 500 * us), every(50, 500 * us), kAllowChanged).verdict == Verdict::regression);
}

TEST_CASE("a kernel that is slower in few frames fails by its mean") {
  const auto spiking = [](uint64_t ns) {
    return side([=](CaptureBuilder&, uint32_t frame) {
      return std::vector<Work>{{"large", 100'000 * us}, {"small", frame % 10 == 0 ? ns : 100 * us}};
    });
  };
  const Compared compared(spiking(100 * us), spiking(1100 * us));
  CHECK(compared.row("small").metric == Metric::mean);
  CHECK(compared.row("small").delta_ns == 100'000);
  CHECK(compared.verdict == Verdict::regression);
}

TEST_CASE("a renamed kernel pairs by its code") {
  const Compared renamed(kernels({{"large", "a", 9000 * us}, {"old", "b", 10 * us}}),
                         kernels({{"large", "a", 9000 * us}, {"new", "b", 20 * us}}));
  CHECK(renamed.row("new").changes == Phrases{"was old"});
  CHECK(renamed.verdict == Verdict::regression);
}

TEST_CASE("one run a side fails a doubling among many rows, and claims nothing finer") {
  const auto one_run = [](uint64_t ns) {
    std::vector<Work> work{{"a", ns}};
    for (int row = 0; row < 50; ++row) work.push_back({std::to_string(row), 100 * us});
    return steady(work, 12, 1);
  };
  CHECK(Compared(one_run(100 * us), one_run(200 * us)).verdict == Verdict::regression);
  CHECK(Compared(one_run(100 * us), one_run(110 * us)).row("a").doubt == Doubt::noise);
  CHECK(Compared(one_run(100 * us), one_run(100 * us)).verdict == Verdict::inconclusive);
  CHECK(Compared(one_run(100 * us), one_run(100 * us), {.fail_over_pct = 30}).verdict == Verdict::pass);
}

TEST_CASE("inferred frames that differ in number are judged per frame and per run") {
  const auto waits = [](uint32_t frames, size_t calls, uint64_t ns, int runs = 3, const Selection& selection = {}) {
    Side made = steady(std::vector<Work>(calls, {"a", ns * us}), frames, runs, selection);
    made.conditions.frames_inferred = true;
    return made;
  };
  const Gate per_run{.fail_over_pct = 5, .per = Per::run};
  const Gate per_frame{.fail_over_pct = 5, .per = Per::frame};
  const Compared split(waits(20, 1, 100), waits(120, 1, 50), kAllowChanged);
  CHECK((split.verdict == Verdict::inconclusive && split.frames_differ && !split.more_runs_may_decide));
  CHECK(split.per_run->total.delta_ns == 4'000'000);
  CHECK(Compared(waits(20, 1, 100), waits(120, 1, 50), per_frame).verdict == Verdict::pass);
  CHECK(Compared(waits(20, 1, 100), waits(120, 1, 50), per_run).row("a").changes == Phrases{"20 → 120 calls per run"});

  CHECK(Compared(waits(40, 1, 100), waits(20, 2, 100), kAllowChanged).frames_differ);
  CHECK(Compared(waits(40, 1, 100), waits(20, 2, 100), per_run).verdict == Verdict::pass);
  CHECK(Compared(waits(20, 1, 100), waits(21, 1, 200), kAllowChanged).verdict == Verdict::regression);
  CHECK(Compared(waits(21, 1, 200), waits(20, 1, 100), kAllowChanged).verdict == Verdict::pass);
  CHECK_FALSE(Compared(waits(20, 1, 100), waits(20, 1, 100)).per_run);
  CHECK(Compared(steady({{"a", 100 * us}}, 20), steady({{"a", 100 * us}}, 40)).verdict == Verdict::pass);

  CHECK(Compared(waits(1, 50, 100, 1), waits(1, 50, 200, 1), per_run).verdict == Verdict::regression);
  for (const char* window : {"2..15", "last:12"}) {
    const Selection some{.frames = FrameSelection::parse(window)};
    CHECK(Compared(waits(20, 1, 100, 3, some), waits(120, 1, 50, 3, some), kAllowChanged).frames_differ);
    CHECK(Compared(waits(20, 1, 100, 3, some), waits(20, 1, 50, 3, some)).verdict == Verdict::pass);
  }
}

TEST_CASE("a run that was cut short has no sum") {
  Side cut = steady({{"a", 100 * us}}, 20);
  cut.conditions.cut_short = true;
  const Side whole = steady({{"a", 100 * us}}, 40);
  const Gate per_run{.fail_over_pct = 5, .allow_changed = true, .per = Per::run};
  CHECK(Compared(whole, cut, per_run).verdict == Verdict::inconclusive);
  CHECK(Compared(cut, whole, per_run).verdict == Verdict::inconclusive);
  CHECK(Compared(whole, cut).verdict == Verdict::pass);
}

TEST_CASE("work without a time passes only while there is no more of it") {
  const auto copying = [](size_t copies, uint64_t ns = 100 * us) {
    std::vector<Work> work(copies, {.kind = trace::WorkKind::transfer, .untimed = Unavailable::queue_cannot_time});
    work.push_back({"a", ns});
    return steady(work);
  };
  CHECK(Compared(copying(2), copying(2)).verdict == Verdict::pass);
  CHECK(Compared(copying(2), copying(1), kAllowChanged).verdict == Verdict::pass);
  CHECK(Compared(copying(2), copying(3), kAllowChanged).row("vkCmdCopyBuffer").doubt == Doubt::untracked_work);
  CHECK(Compared(copying(0), copying(1), kAllowChanged).verdict == Verdict::inconclusive);
  CHECK(Compared(copying(0), copying(1), {.fail_over_pct = 5, .allow_untracked = true}).verdict == Verdict::pass);
  CHECK(Compared(copying(0), copying(1, 200 * us)).verdict == Verdict::regression);
}

TEST_CASE("a new row that loses all its times does not pass") {
  const Side head = side([](CaptureBuilder&, uint32_t frame) {
    std::vector<Work> work{{"a", 100 * us}};
    if (frame == 7) work.push_back(untimed("new", Unavailable::budget));
    return work;
  });
  CHECK(Compared(steady({{"a", 100 * us}}), head).verdict == Verdict::inconclusive);
}
