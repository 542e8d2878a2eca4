#include "catch.hpp"
#include "report/lint.hpp"
#include "shader/modules.hpp"
#include "support/capture_builder.hpp"
#include "support/scratch.hpp"

using namespace wr;
using namespace wr::test;
using analysis::Lint;

namespace {

constexpr uint64_t ms = 1000 * us;
using Names = std::vector<std::string>;

std::string sized(int x) { return kernel("OpExecutionMode %main LocalSize " + std::to_string(x) + " 1 1", ""); }

Work dispatch(uint32_t pipeline, uint64_t ns, uint32_t groups = 1000) {
  return {.ns = ns, .size = {groups, 1, 1}, .pipeline_index = pipeline};
}

Lint lint(CaptureBuilder& builder, const analysis::LintOptions& options = {}) {
  const Scratch scratch;
  return analysis::lint({scratch.write("test.wrtrace", builder.bytes())}, options);
}

Names findings(const Lint& lint) {
  Names names;
  for (const auto& finding : lint.findings) names.push_back(finding.rule + " " + finding.shader.value_or("-"));
  return names;
}

/// One pipeline called "k", and one frame of its work.
Names findings(const trace::Device& device, int local_size, size_t calls, uint64_t ns, uint32_t groups,
               const analysis::LintOptions& options = {}) {
  CaptureBuilder builder({}, device);
  builder.frame(std::vector(calls, dispatch(builder.pipeline("k", sized(local_size)), ns, groups)));
  return findings(lint(builder, options));
}

}  // namespace

TEST_CASE("findings are ranked by share of time, after the errors") {
  CaptureBuilder builder({}, {.max_workgroup_invocations = 512});
  const uint32_t cheap = builder.pipeline("cheap", sized(32));
  const uint32_t costly = builder.pipeline("costly", sized(96 + 1));
  builder.pipeline("unused", sized(1024));
  builder.frame({dispatch(cheap, ms), dispatch(costly, 3 * ms)});
  builder.submit({dispatch(cheap, 100 * ms)}).submit({dispatch(cheap, 0)}, {.lost = Unavailable::unfinished});
  const Lint result = lint(builder);
  REQUIRE(findings(result) ==
          Names{"workgroup-large unused", "workgroup-partial-subgroup costly", "workgroup-small cheap"});
  CHECK(result.findings[0].severity == trace::Severity::error);
  CHECK(result.findings[1].time_share == Measured<double>(0.75));
  CHECK(result.findings[2].time_share == Measured<double>(0.25));
  CHECK(result.shaders[0].name == "costly");
  CHECK(findings(lint(builder, {.pipelines = {"ch*"}})) == Names{"workgroup-small cheap"});
  CHECK_THROWS_WITH(lint(builder, {.pipelines = {"cheep"}}), ContainsSubstring("nearest: 'cheap'"));
}

TEST_CASE("a pipeline that was not timed has no share, which is not a share of zero") {
  CaptureBuilder builder;
  Work untimed = dispatch(builder.pipeline("k", sized(32)), 0);
  untimed.untimed = Unavailable::not_selected;
  builder.frame({untimed, dispatch(builder.pipeline("timed", sized(64)), ms)});
  CHECK(lint(builder).findings.at(0).time_share == Measured<double>(Unavailable::not_selected));
}

TEST_CASE("the captured device sets the thresholds, unless a vendor or a number is given") {
  const trace::Device arm{.vendor_id = 0x13b5, .subgroup_size = 16, .max_workgroup_invocations = 512};
  CHECK(findings(arm, 16, 1, ms, 1000).empty());
  CHECK(findings(arm, 128, 1, ms, 1000) == Names{"workgroup-large k"});
  CHECK(findings(arm, 128, 1, ms, 1000, {.vendor = "nvidia"}).empty());
  CHECK(findings(arm, 128, 1, ms, 1000, {.thresholds = {{"max_workgroup", 128}}}).empty());
  CHECK(findings({.subgroup_size = 64}, 96, 1, ms, 1000) == Names{"workgroup-partial-subgroup k"});
  CHECK(findings({.subgroup_size = 8}, 72, 1, ms, 1000).empty());
}

TEST_CASE("too few groups are reported where they take time") {
  CHECK(findings({.compute_units = 132}, 64, 1, ms, 131) == Names{"too-few-groups k"});
  CHECK(findings({.compute_units = 132}, 64, 1, ms, 132).empty());
  CHECK(findings({}, 64, 1, ms, 1) == Names{"too-few-groups k"});
  CHECK(findings({}, 64, 1, ms, 2).empty());
  CaptureBuilder builder;
  const uint32_t k = builder.pipeline("k", sized(64));
  CHECK(findings(lint(builder.frame({dispatch(k, ms, 1), dispatch(k, 99 * ms)}))).empty());
}

TEST_CASE("a flood is many tiny dispatches in one frame") {
  CHECK(findings({}, 64, 100, 3 * us, 1000) == Names{"tiny-dispatches k"});
  CHECK(findings({}, 64, 100, ms, 16) == Names{"tiny-dispatches k"});
  CHECK(findings({}, 64, 99, 3 * us, 1000).empty());
  CHECK(findings({}, 64, 100, ms, 17).empty());
  CaptureBuilder builder;
  const uint32_t k = builder.pipeline("k", sized(64));
  for (int frame = 0; frame < 200; ++frame) builder.frame({dispatch(k, us)});
  CHECK(findings(lint(builder)).empty());
}

TEST_CASE("a long submission is blamed on its costliest pipeline") {
  CHECK(findings({}, 64, 2, 321 * ms, 1000) == Names{"long-submission k"});
  CHECK(findings({}, 64, 2, 320 * ms, 1000).empty());
  CaptureBuilder builder;
  const uint32_t a = builder.pipeline("a", sized(64));
  const uint32_t b = builder.pipeline("b", sized(128));
  builder.submit({dispatch(a, 600 * ms)})
      .submit({dispatch(a, 600 * ms)})
      .frame({dispatch(a, 300 * ms), dispatch(b, 400 * ms)});
  const Lint result = lint(builder);
  REQUIRE(findings(result) == Names{"long-submission b"});
  CHECK_THAT(result.findings[0].message, ContainsSubstring("submission 2 of frame 0 kept the GPU for 700 ms"));
  CHECK(findings(lint(builder, {.pipelines = {"a"}})).empty());
  CHECK(findings(lint(builder, {.pipelines = {"b"}})) == Names{"long-submission b"});
}

TEST_CASE("on a software driver a long submission is only a hint, unless a limit is given") {
  CaptureBuilder builder({}, {.type = 4});
  builder.frame({dispatch(builder.pipeline("k", sized(64)), 700 * ms)});
  CHECK(lint(builder).findings.at(0).severity == trace::Severity::info);
  CHECK(lint(builder, {.thresholds = {{"long_submission_ns", 500 * ms}}}).findings.at(0).severity ==
        trace::Severity::warning);
}

TEST_CASE("spills are the driver's word") {
  CaptureBuilder builder;
  builder.pipeline("spills", sized(64), {}, {{.name = "Spilled VGPRs", .bits = 12}});
  builder.pipeline("fits", sized(128), {},
                   {{.name = "Spill Count"}, {.name = "Local Memory Size", .bits = 1ULL << 36}});
  const Lint result = lint(builder);
  REQUIRE(findings(result) == Names{"register-spill spills"});
  CHECK_THAT(result.findings[0].message, ContainsSubstring("Spilled VGPRs 12"));
}

TEST_CASE("Turnip's private memory is a spill, and scalars that stay in registers are a hint") {
  CaptureBuilder builder;
  builder.pipeline("turnip", sized(64), {}, {{.name = "STP Count", .bits = 3}, {.name = "LDP Count", .bits = 5}});
  builder.pipeline("scalars", sized(128), {}, {{.name = "Spilled SGPRs", .bits = 2}, {.name = "Scratch size"}});
  const Lint result = lint(builder);
  REQUIRE(findings(result) == Names{"register-spill turnip", "register-spill scalars"});
  CHECK_THAT(result.findings[0].message, ContainsSubstring("STP Count 3, LDP Count 5"));
  CHECK(result.findings[1].severity == trace::Severity::info);
}

TEST_CASE("a group of 32 idles half a wave only on AMD GPUs without wave32") {
  const auto amd = [](const char* name, int size) {
    return findings({.name = name, .vendor_id = 0x1002, .subgroup_size = 64}, size, 1, ms, 1000,
                    {.ignored_rules = {"workgroup-small"}});
  };
  CHECK(amd("AMD Radeon RX 6800 (RADV NAVI21)", 32).empty());
  CHECK(amd("AMD Radeon RX 6800 (RADV NAVI21)", 96) == Names{"workgroup-partial-subgroup k"});
  CHECK(amd("AMD Radeon RX 580 Series (RADV POLARIS10)", 32) == Names{"workgroup-partial-subgroup k"});
}

TEST_CASE("a gate passes over a pipeline that never ran, unless it is selected") {
  CaptureBuilder builder;
  builder.pipeline("runtime", sized(1));
  const auto verdict = [&](const analysis::LintOptions& options) {
    const Lint result = lint(builder, options);
    return std::string(
        report::lint_report(result, {.fail_on = trace::Severity::warning}).document["gate.verdict"].text());
  };
  builder.frame({dispatch(builder.pipeline("good", sized(64)), ms)});
  builder.frame({dispatch(builder.pipeline("bad", sized(2)), ms)});
  CHECK(verdict({}) == "fail");
  CHECK(verdict({.excluded = {"bad"}}) == "pass");
  CHECK(verdict({.frames = {{0, 0}}}) == "pass");
  CHECK(verdict({.pipelines = {"runtime"}}) == "fail");
  CHECK(verdict({.excluded = {"good", "bad"}}) == "inconclusive");
}

TEST_CASE("achieved rates are those of the median dispatch of the costliest launch") {
  CaptureBuilder builder;
  const uint32_t k = builder.pipeline("matmul", compile_fixture("matmul.comp"));
  builder.frame({dispatch(k, 50 * ms, 3), dispatch(k, 20 * us, 3), dispatch(k, 20 * us, 3), dispatch(k, 500 * us),
                 dispatch(k, 512 * us), dispatch(k, 900 * us)});
  const analysis::Roofline roofline = lint(builder, {.peak_gflops = 80, .peak_gbps = 65}).shaders.at(0).roofline;
  CHECK(std::get<double>(roofline.gflops) == Approx(64.0 * 64'000 / 512'000));
  CHECK(std::get<double>(roofline.gbps) == Approx(260.0 * 64'000 / 512'000));
  CHECK(std::get<double>(roofline.share_of_peak_gflops) == Approx(0.1));
  CHECK(std::get<double>(roofline.share_of_peak_gbps) == Approx(0.5));
  CHECK(std::get<std::string>(roofline.nearer_roof) == "memory");
  // The times say nothing of another specialization.
  CHECK(lint(builder, {.specialization = {"N=64"}}).shaders.at(0).roofline.gflops ==
        Measured<double>(Unavailable::not_applicable));
}

TEST_CASE("a gate does not pass a capture with no shader") {
  CaptureBuilder builder;
  const Lint result = lint(builder.frame({{.ns = us, .kind = trace::WorkKind::transfer}}));
  CHECK(report::lint_report(result, {.fail_on = trace::Severity::error}).document["gate.verdict"].text() ==
        "inconclusive");
}

TEST_CASE("a kernel that is hidden under another has its share and its rates, by its span") {
  CaptureBuilder builder = CaptureBuilder::with_clock();
  Work cover = dispatch(builder.pipeline("cover", sized(64)), 1536 * us);
  Work hidden = dispatch(builder.pipeline("matmul", compile_fixture("matmul.comp")), 0);
  cover.span_ns = 1536 * us;
  hidden.span_ns = 512 * us;
  const Lint result = lint(builder.frame({cover, hidden}));
  const analysis::LintedShader& linted = result.shaders.at(1);
  CHECK(linted.use->share == Measured<double>(0.25));
  CHECK(linted.use->ns == Measured<int64_t>(0));
  CHECK(std::get<double>(linted.roofline.gflops) == Approx(64.0 * 64'000 / 512'000));
}

TEST_CASE("a dispatch is tiny by its span, and a duration of 0 is a time") {
  const auto hidden_flood = [](uint64_t span_ns) {
    CaptureBuilder builder = CaptureBuilder::with_clock();
    Work hidden = dispatch(builder.pipeline("k", sized(64)), 0);
    hidden.span_ns = span_ns;
    std::vector work(200, hidden);
    work.front() = {.ns = ms, .kind = trace::WorkKind::transfer};
    return lint(builder.frame(work));
  };
  CHECK(findings(hidden_flood(500 * us)).empty());
  const Lint result = hidden_flood(0);
  REQUIRE(findings(result) == Names{"tiny-dispatches k"});
  CHECK(result.findings[0].time_share == Measured<double>(0.0));
  CHECK(result.shaders.at(0).roofline.gflops == Measured<double>(Unavailable::undefined_result));
}
