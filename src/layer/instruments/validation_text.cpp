#include "layer/instruments/validation_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace wr::layer {
namespace {

using std::string_view;
using trace::WorkKind;

constexpr size_t kNowhere = string_view::npos;

bool has(string_view text, string_view part) { return text.find(part) != kNowhere; }

bool has_any(string_view text, std::initializer_list<string_view> parts) {
  return std::ranges::any_of(parts, [text](string_view part) { return has(text, part); });
}

/// Empty if the lead is not there.
string_view after(string_view text, string_view lead) {
  const size_t at = text.find(lead);
  return text.substr(at == kNowhere ? text.size() : at + lead.size());
}

std::optional<uint64_t> leading_number(string_view text) {
  const bool hex = text.starts_with("0x");
  uint64_t number = 0;
  const auto result = std::from_chars(text.begin() + (hex ? 2 : 0), text.end(), number, hex ? 16 : 10);
  return result.ec == std::errc{} ? std::optional(number) : std::nullopt;
}

/// Objects are written as "(NAME)(0xHANDLE)", and a name may hold anything.
uint64_t handle_before(string_view text, size_t end) {
  const size_t at = end == kNowhere ? end : text.rfind("(0x", end);
  return at == kNowhere ? 0 : leading_number(text.substr(at + 1)).value_or(0);
}

/// Where a shader's own text lies in the report around it.
std::optional<string_view> printed_part(string_view text) {
  if (const string_view own = after(text, "DebugPrintf:\n"); !own.empty() && !text.starts_with("Command buffer ")) {
    return own.substr(0, own.rfind("\nStage = "));
  }
  const string_view stage = after(after(text, "Shader Instruction Index = "), "Stage = ");
  string_view own = after(stage, " = ");
  if (stage.starts_with("Tessellation Control")) {
    own = after(after(own, " = "), " ");
  } else {
    own = after(own, own.find(" ) ") < own.find(".  ") ? " ) " : ".  ");
  }
  if (own.empty()) return std::nullopt;
  return own.substr(
      0, std::min(own.rfind(" Debug shader printf message generated "), own.rfind(" Unable to find SPIR-V OpLine")));
}

/// Returns the first, which is that of the work complained of.
std::optional<uint64_t> remove_tags(std::string& text) {
  constexpr size_t kDigits = 16;
  constexpr std::array<std::array<string_view, 2>, 4> kFrames{
      {{"::", ""}, {"[ Debug region: ", " ] "}, {"[", "]"}, {}}};
  std::optional<uint64_t> first;
  for (size_t at = 0; (at = text.find(kTagLead, at)) != kNowhere;) {
    const string_view digits = string_view(text).substr(at + kTagLead.size(), kDigits);
    uint64_t key = 0;
    if (digits.size() < kDigits || std::from_chars(digits.begin(), digits.end(), key, 16).ptr != digits.end()) {
      ++at;
      continue;
    }
    if (!first) first = key;
    text.erase(at, kTagLead.size() + kDigits);
    const auto& [lead, trail] = *std::ranges::find_if(kFrames, [&](const auto& frame) {
      return string_view(text).substr(0, at).ends_with(frame[0]) && string_view(text).substr(at).starts_with(frame[1]);
    });
    at -= lead.size();
    text.erase(at, lead.size() + trail.size());
  }
  return first;
}

void read_place(string_view report, ValidationText& found) {
  struct Words {
    WorkKind kind;
    string_view index;
    string_view command;
  };
  constexpr std::array<Words, 3> kWords{{{WorkKind::dispatch, "Compute Dispatch Index ", "vkCmdDispatch"},
                                         {WorkKind::draw, "Draw Index ", "vkCmdDraw"},
                                         {WorkKind::trace, "Ray Trace Index ", "vkCmdTraceRays"}}};
  found.pipeline = has(report, ". Pipeline (") ? handle_before(report, report.find("). Shader Module (")) : 0;
  // So writes validation 1.4.309.
  if (const size_t end = report.find(")\nShader Module ("); end != kNowhere && has(report, "\nPipeline (")) {
    const string_view digits = report.substr(report.rfind('(', end) + 1);
    found.index_counts_all_kinds = !digits.starts_with("0x");
    if (found.index_counts_all_kinds) std::from_chars(digits.begin(), digits.end(), found.pipeline, 16);
  }
  found.before_submission = report.starts_with("vkCmdExecuteCommands");
  const string_view hazard = after(report, " for entry ");
  for (const Words& words : kWords) {
    if (const auto index = leading_number(after(report, words.index))) {
      found.kind = words.kind;
      found.index = index;
      found.command_buffer = handle_before(report, report.find(words.index));
    } else if (after(after(hazard, "Recorded access info "), "command: ").starts_with(words.command)) {
      found.kind = words.kind;
      found.command_buffer = leading_number(after(hazard, "VkCommandBuffer ")).value_or(0);
    }
  }
}

/// A device without these features runs no program that could misuse them.
bool disables_a_usable_check(string_view text) {
  for (string_view rest = text; !(rest = after(rest, "[Disabling ")).empty();) {
    if (!has_any(rest.substr(0, rest.find(']')), {"_ray_", "_mesh_", "_acceleration_"})) return true;
  }
  return false;
}

}  // namespace

ValidationText::ValidationText(string_view given, bool printed) {
  if (given.starts_with("Validation ") && has(given, "| MessageID = "))
    given = after(after(given, "| MessageID = "), "| ");
  std::string report(given);
  std::optional<string_view> own;
  if (printed) own = printed_part(given);
  if (own) report.erase(static_cast<size_t>(own->data() - given.data()), own->size());
  // In a report of a hazard that is found late, the first tag might be that of the earlier access.
  const bool tag_is_earlier = report.find("previously") < report.find(kTagLead);
  tag = remove_tags(report);
  if (tag_is_earlier) tag.reset();
  read_place(report, *this);
  text = own ? std::string(*own) : std::move(report);
  text.erase(text.find_last_not_of('\n') + 1);
}

Subject subject_of(string_view id, string_view text) {
  if (id == "Loader Message") return Subject::setup;
  if (has(id, "specialuse-extension") || has(id, "deprecated-extension")) {
    const bool own = has_any(text, {"VK_EXT_debug_utils", "VK_EXT_calibrated_timestamps", "VK_AMD_buffer_marker",
                                    "VK_KHR_pipeline_executable_properties", "VK_EXT_device_fault"});
    return own ? Subject::setup : Subject::program;
  }
  if (id.starts_with("VUID-") || id.starts_with("SYNC-")) return Subject::program;
  if (disables_a_usable_check(text) || says_printf_was_cut(text)) return Subject::gap;
  if (id == "VALIDATION-SETTINGS" || has(id, "Setting-Limit-Adjusted") ||
      has_any(text, {"Internal Warning: Forcing ", "Internal Warning: Adding ", "[Disabling "})) {
    return Subject::setup;
  }
  return has_any(text, {"Setup Error", "Internal Error", "Internal VMA Error", "Internal Warning"}) ? Subject::gap
                                                                                                    : Subject::program;
}

bool says_printf_was_cut(string_view text) { return has(text, "Debug Printf message was truncated"); }

bool is_greeting(string_view text) { return has(text, "Khronos Validation Layer Active"); }

std::vector<std::string> checks_left_off(string_view greeting, const trace::Settings& settings) {
  const string_view enables = after(greeting, "Current Enables: ");
  std::vector<std::string> sentences;
  const auto expect = [&](const std::string& option, bool on) {
    if (on || enables.empty()) return;
    sentences.push_back("the validation layer did not turn on " + option +
                        ": look for other settings in vk_layer_settings.txt, VK_LAYER_* variables or the program");
  };
  for (const std::string& check : settings.validate) {
    const char* feature = check == "sync"  ? "ENABLE_SYNCHRONIZATION"
                          : check == "gpu" ? "ENABLE_GPU_ASSISTED"
                                           : "ENABLE_BEST";
    const bool on = check == "core" ? !has(enables, "DISABLE_CORE_CHECKS") : has(enables, feature);
    expect("--validate " + check, on && !has(enables, "DISABLE_ALL"));
  }
  if (settings.printf) expect("--printf", has(enables, "ENABLE_DEBUG_PRINTF"));
  return sentences;
}

std::string without_numbers(string_view text) {
  std::string kept;
  bool in_number = false;
  for (const char letter : text) {
    in_number = (letter >= '0' && letter <= '9') || (in_number && (letter == 'x' || (letter >= 'a' && letter <= 'f')));
    if (!in_number) kept += letter;
  }
  return kept;
}

}  // namespace wr::layer
