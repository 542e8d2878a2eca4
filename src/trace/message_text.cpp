#include "trace/message_text.hpp"

#include <algorithm>

namespace wr::trace {

using std::string_view;

string_view text_after(string_view text, string_view lead) {
  const size_t at = text.find(lead);
  return text.substr(at == string_view::npos ? text.size() : at + lead.size());
}

std::optional<string_view> printed_part(string_view text) {
  if (const string_view own = text_after(text, "DebugPrintf:\n");
      !own.empty() && !text.starts_with("Command buffer ")) {
    return own.substr(0, own.rfind("\nStage = "));
  }
  const string_view stage = text_after(text_after(text, "Shader Instruction Index = "), "Stage = ");
  string_view own = text_after(stage, " = ");
  if (stage.starts_with("Tessellation Control")) {
    own = text_after(text_after(own, " = "), " ");
  } else {
    own = text_after(own, own.find(" ) ") < own.find(".  ") ? " ) " : ".  ");
  }
  if (own.empty()) return std::nullopt;
  return own.substr(
      0, std::min(own.rfind(" Debug shader printf message generated "), own.rfind(" Unable to find SPIR-V OpLine")));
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

}  // namespace wr::trace
