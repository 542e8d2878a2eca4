#include "analysis/validation_text.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "trace/hash.hpp"
#include "trace/message_text.hpp"

namespace wr::analysis {
namespace {

using std::string_view;
using trace::kTagDigits;
using trace::kTagLead;
using trace::Message;
using trace::MessageSource;
using trace::text_after;

constexpr size_t kNowhere = string_view::npos;

bool mentions(string_view text, string_view part) { return text.find(part) != kNowhere; }

bool mentions_any(string_view text, std::initializer_list<string_view> parts) {
  return std::ranges::any_of(parts, [text](string_view part) { return mentions(text, part); });
}

/// Also takes off the punctuation with which the validation layer sets a label into its text.
std::string without_tags(string_view rest) {
  constexpr std::array<std::array<string_view, 2>, 4> kFrames{
      {{"::", ""}, {"[ Debug region: ", " ] "}, {"[", "]"}, {}}};
  std::string text;
  for (size_t at = 0; (at = rest.find(kTagLead)) != kNowhere;) {
    text += rest.substr(0, at);
    rest.remove_prefix(at + kTagLead.size());
    if (rest.size() < kTagDigits || rest.substr(0, kTagDigits).find_first_not_of("0123456789abcdef") != kNowhere) {
      text += kTagLead;
      continue;
    }
    rest.remove_prefix(kTagDigits);
    const auto& [lead, trail] = *std::ranges::find_if(
        kFrames, [&](const auto& frame) { return text.ends_with(frame[0]) && rest.starts_with(frame[1]); });
    text.resize(text.size() - lead.size());
    rest.remove_prefix(trail.size());
  }
  return text.append(rest);
}

/// Without the heading that repeats the id, and without the tags. Of a shader's printf, only its own text.
std::string text_of_raw(string_view raw, bool printed) {
  if (raw.starts_with("Validation ") && mentions(raw, "| MessageID = "))
    raw = text_after(text_after(raw, "| MessageID = "), "| ");
  const std::optional<string_view> own = printed ? trace::printed_part(raw) : std::nullopt;
  std::string text = own ? std::string(*own) : without_tags(raw);
  text.erase(text.find_last_not_of('\n') + 1);
  return text;
}

/// A device without these features runs no program that could misuse them.
bool disables_a_usable_check(string_view text) {
  for (string_view rest = text; !(rest = text_after(rest, "[Disabling ")).empty();) {
    if (!mentions_any(rest.substr(0, rest.find(']')), {"_ray_", "_mesh_", "_acceleration_"})) return true;
  }
  return false;
}

bool says_printf_was_cut(string_view text) { return mentions(text, "Debug Printf message was truncated"); }

enum class Subject {
  program,
  gap,    ///< Something will go unchecked.
  setup,  ///< The validation layer's or Wayrender's own doings, which the program can't change.
};

Subject subject_of(string_view id, string_view text) {
  if (id == "Loader Message") return Subject::setup;
  if (mentions(id, "specialuse-extension") || mentions(id, "deprecated-extension")) {
    const bool own = mentions_any(text, {"VK_EXT_debug_utils", "VK_EXT_calibrated_timestamps", "VK_AMD_buffer_marker",
                                         "VK_KHR_pipeline_executable_properties", "VK_EXT_device_fault"});
    return own ? Subject::setup : Subject::program;
  }
  if (id.starts_with("VUID-") || id.starts_with("SYNC-")) return Subject::program;
  if (disables_a_usable_check(text) || says_printf_was_cut(text)) return Subject::gap;
  if (id == "VALIDATION-SETTINGS" || mentions(id, "Setting-Limit-Adjusted") ||
      mentions_any(text, {"Internal Warning: Forcing ", "Internal Warning: Adding ", "[Disabling "})) {
    return Subject::setup;
  }
  return mentions_any(text, {"Setup Error", "Internal Error", "Internal VMA Error", "Internal Warning"})
             ? Subject::gap
             : Subject::program;
}

/// With this message the validation layer starts, and lists what it has turned on.
bool is_greeting(string_view text) { return mentions(text, "Khronos Validation Layer Active"); }

/// A sentence for each check that was asked for and that the greeting shows to be off.
std::vector<std::string> checks_left_off(string_view greeting, const trace::Settings& settings) {
  const string_view enables = text_after(greeting, "Current Enables: ");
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
    const bool on = check == "core" ? !mentions(enables, "DISABLE_CORE_CHECKS") : mentions(enables, feature);
    expect("--validate " + check, on && !mentions(enables, "DISABLE_ALL"));
  }
  if (settings.printf) expect("--printf", mentions(enables, "ENABLE_DEBUG_PRINTF"));
  return sentences;
}

/// The messages that one raw message stands for: none, itself, or some gaps.
std::vector<Message> read_raw(Message message, const trace::Settings& settings) {
  const std::string raw = std::exchange(message.raw, {});
  const bool cut_short = says_printf_was_cut(raw);
  const bool printed = message.source == MessageSource::printf && !cut_short;
  message.text = text_of_raw(raw, printed);
  if (printed) return {std::move(message)};

  std::vector<Message> read;
  const auto add_gap = [&](std::string sentence) {
    read.push_back({.serial = message.serial,
                    .source = MessageSource::gap,
                    .severity = trace::Severity::warning,
                    .text = std::move(sentence),
                    .count = message.count,
                    .frame = message.frame});
  };
  if (message.severity == trace::Severity::info && !cut_short) {
    if (is_greeting(message.text)) std::ranges::for_each(checks_left_off(message.text, settings), add_gap);
    return read;
  }
  const Subject subject = subject_of(message.id, message.text);
  if (subject == Subject::gap) add_gap("the validation layer could not do all that was asked: " + message.text);
  if (subject == Subject::program) read.push_back(std::move(message));
  return read;
}

}  // namespace

std::vector<Message> read_messages(std::vector<Message> stored, const trace::Settings& settings) {
  std::vector<Message> all;
  std::map<std::tuple<MessageSource, std::optional<uint32_t>, ContentId>, size_t> first_of;
  for (Message& given : stored) {
    if (given.raw.empty()) {
      all.push_back(std::move(given));
      continue;
    }
    for (Message& message : read_raw(std::move(given), settings)) {
      const bool printed = message.source == MessageSource::printf;
      const ContentId words = content_id(message.id + (printed ? message.text : trace::without_numbers(message.text)));
      const auto [entry, added] = first_of.try_emplace({message.source, message.pipeline, words}, all.size());
      if (added) {
        all.push_back(std::move(message));
        continue;
      }
      Message& first = all[entry->second];
      first.count += message.count;
      if (first.work || !message.work) continue;
      first.work = message.work;
      first.frame = message.frame;
    }
  }
  return all;
}

}  // namespace wr::analysis
