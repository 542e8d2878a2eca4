// Pairs in which the head does clearly more GPU work for the same job. None may pass, and none may fail when swapped.

#include <random>

#include "catch.hpp"
#include "fixtures.hpp"
#include "report/range/compare_report.hpp"
#include "support/scratch.hpp"

using namespace wr;
using namespace wr::analysis;
using namespace wr::test;

namespace {

using Chance = std::mt19937_64;

/// One repetition of a program's job is a list of steps.
struct Step {
  std::string name;
  std::string code;
  uint64_t ns = 0;
  uint32_t groups = 1;
  uint32_t period = 1;  ///< It runs in one repetition of so many.
  uint32_t phase = 0;
  uint32_t queue = 0;
  bool untimeable = false;
  bool waits = false;  ///< The host waits after it, as it does after each repetition.
};

struct Job {
  std::vector<Step> steps;
  uint32_t repetitions = 40;
  uint32_t repetitions_in_frame = 1;
  uint64_t sample = 1;
  bool fixed_period = false;
  std::vector<std::string> extensions;
};

uint32_t between(Chance& chance, uint32_t least, uint32_t most) { return least + chance() % (most - least + 1); }

std::string captured(const Job& job, double noise, Chance& chance) {
  CaptureBuilder built({.sample = job.sample}, {.name = "test", .untracked_extensions = job.extensions},
                       job.fixed_period ? "0.1.0" : "0.2.0");
  std::map<std::string, uint32_t> pipelines;
  const double speed = 1 + noise * std::normal_distribution<double>()(chance);
  uint64_t frame = 0;
  const auto end_frame = [&] {
    built.end_frame();
    ++frame;
  };
  for (uint32_t repetition = 0; repetition < job.repetitions; ++repetition) {
    for (const Step& step : job.steps) {
      if (repetition % step.period != step.phase) continue;
      const uint64_t block = frame / job.sample;
      const uint64_t chosen = job.fixed_period ? 0 : (block * 0x9e3779b97f4a7c15 >> 40) % job.sample;
      const auto [known, fresh] = pipelines.try_emplace(step.name + step.code);
      if (fresh) known->second = built.pipeline(step.name, step.code);
      Work work{.ns = static_cast<uint64_t>(static_cast<double>(step.ns) * speed), .size = {step.groups, 1, 1}};
      if (step.untimeable) {
        work.kind = trace::WorkKind::transfer;
        work.untimed = Unavailable::queue_cannot_time;
      } else {
        work.pipeline_index = known->second;
        if (frame % job.sample != chosen) work.untimed = Unavailable::sampled_out;
      }
      built.submit({work}, {.queue = step.queue});
      if (step.waits && &step != &job.steps.back()) end_frame();
    }
    if ((repetition + 1) % job.repetitions_in_frame == 0) end_frame();
  }
  return built.bytes();
}

report::Baseline measured(const Job& job, uint32_t runs, double noise, Chance& chance) {
  const Scratch folder;
  std::vector<std::string> paths;
  for (uint32_t run = 0; run < runs; ++run) {
    paths.push_back(folder.write(std::to_string(run) + ".wrtrace", captured(job, noise, chance)));
  }
  return report::baseline_of(paths, {.points = 1});
}

uint64_t cost_of(const Job& job) {
  uint64_t ns = 0;
  for (const Step& step : job.steps) ns += step.ns / step.period;
  return ns;
}

struct Way {
  const char* name;
  void (*apply)(Job& base, Job& head, Chance& chance);
};

/// Each adds at least a quarter to the head's work, or adds work that has no time.
const std::vector<Way> kWays{
    {"a slower kernel", [](Job& base, Job& head, Chance&) { head.steps[0].ns += cost_of(base) / 3; }},
    {"more frames", [](Job&, Job& head, Chance&) { head.repetitions *= 2; }},
    {"more and lighter frames",
     [](Job&, Job& head, Chance&) {
       head.repetitions *= 3;
       for (Step& step : head.steps) step.ns /= 2;
     }},
    {"more calls",
     [](Job& base, Job& head, Chance&) { head.steps.insert(head.steps.end(), base.steps.begin(), base.steps.end()); }},
    {"a larger launch",
     [](Job& base, Job& head, Chance&) {
       head.steps[0].groups *= 4;
       head.steps[0].ns += cost_of(base);
     }},
    {"new rows, each with a wait",
     [](Job& base, Job& head, Chance&) {
       for (const char* name : {"hflip", "vflip"}) {
         head.steps.back().waits = true;
         head.steps.push_back({name, name, cost_of(base) / 5});
       }
     }},
    {"another queue",
     [](Job& base, Job& head, Chance&) {
       head.steps.push_back({"async", "async", cost_of(base) / 2, 1, 1, 0, 1});
     }},
    {"more on a transfer queue",
     [](Job& base, Job& head, Chance& chance) {
       const Step copy{.queue = 1, .untimeable = true};
       base.steps.insert(base.steps.begin() + 1, between(chance, 0, 2), copy);
       head.steps.insert(head.steps.begin() + 1, 3, copy);
     }},
    {"a new row in rare frames",
     [](Job& base, Job& head, Chance& chance) {
       const uint32_t period = between(chance, 2, 40);
       head.steps.push_back({"rare", "rare", cost_of(base) * period / 2, 1, period, between(chance, 0, period - 1)});
     }},
    {"a rare row more often",
     [](Job& base, Job& head, Chance&) {
       const uint64_t ns = cost_of(base) / 2;
       base.steps.push_back({"rare", "rare", ns, 1, 10, 3});
       head.steps.push_back({"rare", "rare", ns});
     }},
    {"more calls in rare frames",
     [](Job& base, Job& head, Chance& chance) {
       Step extra = head.steps[0];
       extra.period = 8;
       extra.phase = between(chance, 0, 7);
       head.steps.insert(head.steps.begin(), 1 + 3 * cost_of(base) / extra.ns, extra);
     }},
    {"a large launch in rare frames",
     [](Job& base, Job& head, Chance& chance) {
       head.steps.push_back({"k0", "k0", cost_of(base) * 10, 1000, 20, between(chance, 0, 19)});
     }},
    {"an extension that the layer does not follow",
     [](Job&, Job& head, Chance&) { head.extensions = {"VK_NV_cuda_kernel_launch"}; }},
};

/// Changes that add no work, and make the added work harder to see.
std::string disguise(Job& base, Job& head, Chance& chance) {
  std::string told;
  const auto sometimes = [&](const char* what) { return chance() % 4 == 0 && !told.append(", ").append(what).empty(); };
  if (sometimes("renamed")) {
    for (Step& step : head.steps) step.name += "2";
  }
  if (sometimes("edited")) {
    for (Step& step : head.steps) step.code += "'";
  }
  if (sometimes("more waits")) {
    head.steps[0].waits = true;
  } else if (sometimes("fewer waits")) {
    head.repetitions_in_frame = 2;
  }
  if (sometimes("sampled")) {
    base.sample = head.sample = between(chance, 2, 4);
    base.fixed_period = sometimes("base with a fixed period");
    head.fixed_period = sometimes("head with a fixed period");
  }
  return told;
}

}  // namespace

TEST_CASE("more work for the same job never passes, and less never fails", "[property]") {
  const uint64_t seed = GENERATE(range(0, 12));
  for (const Way& way : kWays) {
    Chance chance(seed * 100 + (&way - kWays.data()));
    Job base;
    for (uint32_t i = between(chance, 2, 4); i-- > 0;) {
      const std::string name = "k" + std::to_string(base.steps.size());
      base.steps.push_back({name, name, between(chance, 50, 400) * us, between(chance, 1, 64)});
    }
    Job head = base;
    way.apply(base, head, chance);
    const std::string disguises = disguise(base, head, chance);
    const double noise = chance() % 2 == 0 ? 0 : 0.005;
    const report::Baseline less = measured(base, between(chance, 1, 5), noise, chance);
    const report::Baseline more = measured(head, between(chance, 1, 5), noise, chance);
    for (const std::optional<Per> per : {std::optional<Per>(), std::optional(Per::run)}) {
      for (const bool allow_changed : {false, true}) {
        const Gate gate{.fail_over_pct = 3, .allow_changed = allow_changed, .per = per};
        CAPTURE(seed, way.name, disguises, per.has_value(), allow_changed);
        CHECK(compare(less.side, more.side, gate).verdict != Verdict::pass);
        CHECK(compare(more.side, less.side, gate).verdict != Verdict::regression);
      }
    }
  }
}

TEST_CASE("undisguised, added work that has a time fails per run, and its removal passes", "[property]") {
  for (const Way& way : kWays) {
    Chance chance(1);
    Job base{.steps = {{"k0", "k0", 100 * us}, {"k1", "k1", 200 * us}}};
    Job head = base;
    way.apply(base, head, chance);
    const report::Baseline less = measured(base, 3, 0, chance);
    const report::Baseline more = measured(head, 3, 0, chance);
    const Gate gate{.fail_over_pct = 3, .allow_changed = true, .per = Per::run};
    const Comparison added = compare(less.side, more.side, gate);
    CAPTURE(way.name);
    CHECK(compare(less.side, less.side, gate).verdict == Verdict::pass);
    if (!head.extensions.empty() || std::ranges::any_of(head.steps, &Step::untimeable)) {
      CHECK(added.total.doubt == Doubt::untracked_work);
    } else {
      CHECK(added.verdict == Verdict::regression);
      CHECK(compare(more.side, less.side, gate).verdict == Verdict::pass);
    }
  }
}

TEST_CASE("a sampled run's sum counts every call, however the sample falls", "[property]") {
  Chance chance(1);
  const uint32_t period = GENERATE(2, 3, 5);
  const Job whole{.steps = {{"k0", "k0", 100 * us}, {"rare", "rare", 900 * us, 1, period, 1}}, .repetitions = 90};
  Job sampled = whole;
  sampled.sample = 4;
  const report::Baseline all = measured(whole, 3, 0, chance);
  const report::Baseline some = measured(sampled, 3, 0, chance);
  const Comparison per_run = compare(all.side, some.side, {.fail_over_pct = 1, .per = Per::run});
  const int64_t rare_ns = 90 / period * 900'000;
  CHECK(per_run.rows.front().head_ns.value() == Approx(rare_ns).margin(90));
  CHECK(per_run.total.head_ns.value() == Approx(rare_ns + 90 * 100'000).margin(90));
  CHECK(per_run.verdict == Verdict::pass);
  CHECK(compare(some.side, some.side, {.fail_over_pct = 1}).verdict == Verdict::pass);
}

TEST_CASE("a sample never passes what it did not time", "[property]") {
  Chance chance(1);
  Job job{.steps = {{"k0", "k0", 100 * us}}, .sample = 4, .fixed_period = true};
  const auto against_itself = [&](const Gate& gate) {
    const report::Baseline side = measured(job, 3, 0, chance);
    const Comparison comparison = compare(side.side, side.side, gate);
    return std::pair(comparison.verdict.value(), comparison.total.doubt);
  };
  const std::pair untracked(Verdict::inconclusive, Doubt::untracked_work);
  const std::pair passed(Verdict::pass, Doubt::none);
  CHECK(against_itself({.fail_over_pct = 3}) == untracked);
  job.fixed_period = false;
  CHECK(against_itself({.fail_over_pct = 3}) == passed);
  job.steps.push_back({"once", "once", 100 * us, 1, 40, 1});
  CHECK(against_itself({.fail_over_pct = 3}) == untracked);
  CHECK(against_itself({.fail_over_pct = 3, .allow_untracked = true}) == passed);
}
