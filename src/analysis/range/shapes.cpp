#include "analysis/range/shapes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <charconv>
#include <cstring>

#include "analysis/nearest.hpp"
#include "analysis/unicode.hpp"
#include "shader/reflection_cache.hpp"
#include "trace/error.hpp"

namespace wr::analysis {
namespace {

using trace::Launch;

/// Of `@OFFSET`.
std::optional<uint32_t> offset_in(std::string_view member) {
  uint32_t offset = 0;
  if (!member.starts_with('@')) return std::nullopt;
  const auto [end, error] = std::from_chars(member.begin() + 1, member.end(), offset);
  return error == std::errc{} && end == member.end() && offset % 4 == 0 ? std::optional(offset) : std::nullopt;
}

std::optional<std::string> word_at(const trace::WorkState& state, uint32_t offset) {
  uint32_t word = 0;
  if (uint64_t{offset} + sizeof word > state.push_constants.size() ||
      std::ranges::count(state.unknown_words, offset / 4) > 0)
    return std::nullopt;
  std::memcpy(&word, &state.push_constants[offset], sizeof word);
  return std::to_string(word);
}

std::string member_text(const shader::PushConstantMember& member) {
  if (const auto* why = std::get_if<Unavailable>(&member.values)) return fmt::format("({})", name_of(*why));
  std::vector<std::string> parts;
  for (const shader::Literal& value : std::get<0>(member.values))
    parts.push_back(std::visit([](const auto& literal) { return fmt::format("{}", literal); }, value));
  return fmt::format("{}", fmt::join(parts, ","));
}

/// WGSL and HLSL wrap the members in a structure, so the last part of a path is enough.
bool is_member(const std::string& path, const std::string& wanted) {
  return path == wanted || path.ends_with('.' + wanted);
}

}  // namespace

std::string launch_shape(const trace::Site& site) {
  if (site.indirect) return "indirect";
  const auto counted = [&site](const char* noun) {
    return fmt::format("{} {}{}", site.size[0], noun, site.size[1] == 1 ? "" : fmt::format(" × {}", site.size[1]));
  };
  switch (site.launch) {
    case Launch::groups:
    case Launch::rays: return fmt::format("{}", fmt::join(site.size, "×"));
    case Launch::vertices: return counted("vertices");
    case Launch::indices: return counted("indices");
    default: return site.bytes ? fmt::format("{} bytes", *site.bytes) : "";
  }
}

std::vector<std::string> parse_shape_members(std::string_view text) {
  constexpr size_t kMostMembers = 32;
  std::vector<std::string> members;
  for (size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find(',', start), text.size());
    std::string member = valid_utf8(text.substr(start, end - start));
    if (member.empty() || (member.starts_with('@') && !offset_in(member))) {
      throw Error(
          fmt::format("'{}' is no push constant: give a member's name, or @OFFSET with a multiple of 4", member));
    }
    if (std::ranges::count(members, member) == 0) members.push_back(std::move(member));
    if (members.size() > kMostMembers) throw Error(fmt::format("a shape has at most {} push constants", kMostMembers));
  }
  return members;
}

ShapeSplitter::ShapeSplitter(const trace::Capture& capture, std::vector<std::string> members)
    : capture_(capture), members_(std::move(members)), found_(members_.size()) {}

ShapeSplitter::~ShapeSplitter() = default;

std::string ShapeSplitter::read_constants(uint32_t pipeline, uint64_t work) {
  constexpr size_t kMostKnownNames = 256;
  const trace::WorkState state = capture_.state(work);
  const Unavailable why = state.missing != Unavailable::none ? state.missing : state.no_push_constants;
  if (why != Unavailable::none) return fmt::format("({})", name_of(why));
  std::vector<shader::PushConstantMember> declared;
  const bool by_name = !std::ranges::all_of(members_, [](const std::string& one) { return one.starts_with('@'); });
  for (size_t stage = 0; by_name && stage < capture_.pipelines()[pipeline].stages.size(); ++stage) {
    auto read = shaders_->stage(pipeline, stage).push_constants(state);
    if (auto* list = std::get_if<0>(&read)) std::ranges::move(*list, std::back_inserter(declared));
  }
  for (const shader::PushConstantMember& member : declared) {
    if (known_names_.size() < kMostKnownNames && std::ranges::count(known_names_, member.name) == 0)
      known_names_.push_back(member.name);
  }

  std::string text;
  for (size_t index = 0; index < members_.size(); ++index) {
    const std::string& wanted = members_[index];
    std::optional<std::string> value;
    if (const std::optional<uint32_t> offset = offset_in(wanted)) {
      value = word_at(state, *offset);
    } else {
      const auto named = std::ranges::find_if(declared, [&](const auto& one) { return is_member(one.name, wanted); });
      if (named != declared.end()) value = member_text(*named);
    }
    if (!value) continue;
    found_[index] = true;
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", wanted, *value);
  }
  return text;
}

const trace::WorkBlock& ShapeSplitter::split(const trace::WorkBlock& block) {
  // A reflection holds its whole module, so a capture with many pipelines keeps none from block to block.
  constexpr size_t kMostKeptPipelines = 512;
  if (!shaders_ || capture_.pipelines().size() > kMostKeptPipelines)
    shaders_ = std::make_unique<shader::ReflectionCache>(capture_);
  block_ = block;
  constants_.assign(block.sites.size(), {});
  std::map<std::pair<uint32_t, trace::BlobId>, uint32_t> by_state;
  std::map<std::pair<uint32_t, std::string>, uint32_t> by_constants;
  for (size_t item = 0; item < block.site_of.size(); ++item) {
    const uint32_t site = block.site_of[item];
    if (block.sites[site].pipeline == trace::kNone || block.sites[site].kind == trace::WorkKind::batch) continue;
    const uint64_t work = block.first_work + item;
    const auto [known, is_new_state] = by_state.try_emplace({site, capture_.state_id(work)});
    if (is_new_state) {
      const auto [entry, added] = by_constants.try_emplace({site, read_constants(block.sites[site].pipeline, work)},
                                                           static_cast<uint32_t>(block_.sites.size()));
      known->second = entry->second;
      if (added) {
        block_.sites.push_back(block.sites[site]);
        block_.label_of_site.push_back(block.label_of_site[site]);
        constants_.push_back(entry->first.second);
      }
    }
    block_.site_of[item] = known->second;
  }
  return block_;
}

const std::string& ShapeSplitter::constants_of(const trace::Site& site) const {
  return constants_.at(static_cast<size_t>(&site - block_.sites.data()));
}

void ShapeSplitter::require_members() const {
  for (size_t index = 0; index < members_.size(); ++index) {
    if (found_[index]) continue;
    const std::string& member = members_[index];
    throw Error(fmt::format(
        "no work in the selected frames of {} has the push constant '{}'{}", capture_.path(), member,
        member.starts_with('@')
            ? ""
            : fmt::format(" ({}). For a shader without names, give @OFFSET", describe_nearest(member, known_names_))));
  }
}

}  // namespace wr::analysis
