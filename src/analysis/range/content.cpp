#include "analysis/range/content.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cctype>

#include "analysis/unicode.hpp"
#include "shader/reflection_cache.hpp"
#include "shader/stages.hpp"

namespace wr::analysis {
namespace {

std::string short_hash(const ContentId& id) { return id.hex().substr(0, 16); }

std::string value_text(const Measured<shader::Literal>& value) {
  if (const auto* reason = std::get_if<Unavailable>(&value)) return fmt::format("({})", name_of(*reason));
  return std::visit([](const auto& literal) { return fmt::format("{}", literal); }, std::get<shader::Literal>(value));
}

StageContent describe_stage(const trace::Stage& stage, const shader::Reflection& reflection) {
  StageContent content{.stage = std::string(shader::stage_word(stage.stage)),
                       .code = short_hash(reflection.content ? reflection.content : stage.shader),
                       .subgroup_size = stage.required_subgroup_size};
  if (const auto* size = std::get_if<Extent>(&reflection.local_size)) content.local_size = *size;
  for (const shader::SpecializationConstant& constant : reflection.constants) {
    content.constants.push_back({constant.id, valid_utf8(constant.name), value_text(constant.value)});
  }
  if (reflection.missing == Unavailable::none) return content;
  for (const trace::SpecializationValue& raw : stage.specialization) {
    const std::vector<unsigned char> high_first(raw.bytes.rbegin(), raw.bytes.rend());
    content.constants.push_back({raw.id, "", fmt::format("0x{:02x}", fmt::join(high_first, ""))});
  }
  return content;
}

/// Drivers name their statistics freely. These are the ones that tell why a shader got slower.
std::optional<std::string> resource_name(const trace::DriverStatistic& statistic) {
  if (statistic.type == trace::StatisticType::boolean || statistic.type == trace::StatisticType::real) return {};
  std::string lower = statistic.name;
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (lower == "register count") return "registers";
  for (const char* word : {"register", "gpr", "spill", "scratch"}) {
    if (lower.find(word) != std::string::npos) return statistic.name;
  }
  return {};
}

}  // namespace

std::string Code::constants() const {
  std::string text;
  for (const StageContent& stage : stages) {
    for (const ConstantContent& constant : stage.constants) text += fmt::format("{}={};", constant.id, constant.value);
  }
  return text;
}

Code describe_code(const trace::Capture& capture, shader::ReflectionCache& shaders, uint32_t pipeline) {
  const trace::Pipeline& source = capture.pipelines()[pipeline];
  Code code;
  std::string identity;
  for (size_t index = 0; index < source.stages.size(); ++index) {
    const StageContent& stage =
        code.stages.emplace_back(describe_stage(source.stages[index], shaders.stage(pipeline, index)));
    identity += fmt::format("{} {} {};", stage.stage, stage.code, stage.subgroup_size);
    for (const ConstantContent& constant : stage.constants)
      identity += fmt::format("{}={};", constant.id, constant.value);
  }
  code.key = short_hash(content_id(identity));
  for (const trace::DriverStatistic& statistic : source.driver_statistics) {
    const auto name = resource_name(statistic);
    if (!name) continue;
    code.resources.emplace(valid_utf8(source.stages.size() > 1 ? statistic.executable + " " + *name : *name),
                           std::to_string(static_cast<int64_t>(statistic.bits)));
  }
  return code;
}

void Sizes::add(const Extent& size, uint64_t count) {
  if (calls == 0) min = max = size;
  if (calls == 0 || !listed.empty()) listed[size] += count;
  if (listed.size() > kMaxListed) listed.clear();
  for (size_t axis = 0; axis < size.size(); ++axis) {
    min[axis] = std::min(min[axis], size[axis]);
    max[axis] = std::max(max[axis], size[axis]);
  }
  calls += count;
  volume += static_cast<double>(count) * size[0] * size[1] * size[2];
}

void Sizes::add(const Sizes& other) {
  for (const auto& [size, count] : other.listed) add(size, count);
  if (!other.listed.empty() || other.calls == 0) return;
  if (calls == 0) min = max = other.min;
  calls += other.calls;
  volume += other.volume;
  listed.clear();
  add(other.min, 0);
  add(other.max, 0);
}

void Content::add(const Content& other) {
  if (other.frames == 0) return;
  min_calls = frames == 0 ? other.min_calls : std::min(min_calls, other.min_calls);
  max_calls = std::max(max_calls, other.max_calls);
  frames += other.frames;
  calls += other.calls;
  untimed_calls += other.untimed_calls;
  for (const Launches& more : other.launches) add(more);
}

void Content::add(const Launches& more) {
  const auto same = std::ranges::find_if(launches, [&](const Launches& known) {
    return known.code == more.code && known.command == more.command && known.unit == more.unit;
  });
  same == launches.end() ? launches.push_back(more) : same->sizes.add(more.sizes);
}

}  // namespace wr::analysis
