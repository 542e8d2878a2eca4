#include "layer/instruments/message_place.hpp"

#include <array>
#include <charconv>

#include "trace/message_text.hpp"

namespace wr::layer {
namespace {

using std::string_view;
using trace::text_after;
using trace::WorkKind;

constexpr size_t kNowhere = string_view::npos;

bool has(string_view text, string_view part) { return text.find(part) != kNowhere; }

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

/// The first tag is that of the work complained of, unless a report of a hazard names the earlier access first.
std::optional<uint64_t> first_tag(string_view report) {
  const string_view digits =
      text_after(report.substr(0, report.find("previously")), trace::kTagLead).substr(0, trace::kTagDigits);
  uint64_t key = 0;
  const bool whole =
      digits.size() == trace::kTagDigits && std::from_chars(digits.begin(), digits.end(), key, 16).ptr == digits.end();
  return whole ? std::optional(key) : std::nullopt;
}

void read_place(string_view report, MessagePlace& found) {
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
  found.before_submission = report.starts_with("vkCmdExecuteCommands") || has(report, "| vkCmdExecuteCommands");
  const string_view hazard = text_after(report, " for entry ");
  for (const Words& words : kWords) {
    if (const auto index = leading_number(text_after(report, words.index))) {
      found.kind = words.kind;
      found.index = index;
      found.command_buffer = handle_before(report, report.find(words.index));
    } else if (text_after(text_after(hazard, "Recorded access info "), "command: ").starts_with(words.command)) {
      found.kind = words.kind;
      found.command_buffer = leading_number(text_after(hazard, "VkCommandBuffer ")).value_or(0);
    }
  }
}

}  // namespace

MessagePlace::MessagePlace(string_view report) : tag(first_tag(report)) { read_place(report, *this); }

}  // namespace wr::layer
