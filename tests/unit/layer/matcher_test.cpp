#include "layer/events/matcher.hpp"

#include "catch.hpp"
#include "layer/events/pipelines.hpp"

namespace wr::layer {
namespace {

using trace::SelectorKind;

TEST_CASE("each pattern has its own bit, and a selector matches only its own kind") {
  trace::Settings settings;
  settings.selectors = {
      {SelectorKind::scope, "post/*"}, {SelectorKind::pipeline, "blur"}, {SelectorKind::scope, "blur"}};
  settings.dump = {"tone", "bl*"};
  const Matcher matcher(settings);
  CHECK(matcher.scope("blur", "post/blur").selectors == 0b101);
  CHECK(matcher.pipeline({.debug_name = "blur"}).selectors == 0b010);
  CHECK(matcher.pipeline({.debug_name = "blur"}).dumps == 0b10);
  CHECK(matcher.scope("tone", "tone").dumps == 0b01);
  CHECK(!matcher.selects(matcher.scope("tone", "tone")));
  CHECK(!matcher.selects(matcher.scope("Blur", "Post/Blur")));
}

TEST_CASE("with no selector everything is selected, and no name is looked at") {
  const trace::Settings settings;
  const Matcher matcher(settings);
  CHECK(matcher.selects({}));
  CHECK(!(matcher.asks_for_scopes() || matcher.asks_for_pipelines()));
}

TEST_CASE("a pipeline matches by the name that it has now") {
  trace::Settings settings;
  settings.selectors = {{SelectorKind::pipeline, "main@*"}, {SelectorKind::pipeline, "blur"}};
  const Matcher matcher(settings);
  auto info = std::make_shared<PipelineInfo>();
  info->record.stages = {{.stage = VK_SHADER_STAGE_COMPUTE_BIT, .entry_point = "main"}};
  PipelineObject pipeline(info, matcher);
  CHECK(pipeline.matches().selectors == 0b01);
  pipeline.rename("blur", matcher);
  CHECK(pipeline.matches().selectors == 0b10);
}

}  // namespace
}  // namespace wr::layer
