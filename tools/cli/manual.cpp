#include "cli/manual.hpp"

#include <fmt/format.h>

#include "report/text.hpp"
#include "trace/version.hpp"

namespace wr::cli {
namespace {

std::string usage(const Tool& tool, const Command& command) {
  std::string line = tool.main.name;
  if (&command != &tool.main) line += &command == tool.commands.data() ? " [" + command.name + "]" : " " + command.name;
  for (const Option& option : command.options) {
    if (!option.positional() && !option.required) continue;
    std::string word = option.positional() ? option.value : option.spellings().front() + " " + option.value;
    if (option.repeats()) word += "...";
    line += option.required ? " " + word : " [" + word + "]";
  }
  return line + (tool.program != nullptr ? " [options] -- PROGRAM [ARGS...]" : " [options]");
}

std::string term(const Option& option) {
  const std::string names = report::join(option.spellings(), ", ");
  return names + (names.empty() || option.value.empty() ? "" : " ") + option.value;
}

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    switch (c) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '\n': escaped += "\n.PP\n\\&"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

std::string roff_entry(const std::string& name, const std::string& text) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(name), roff(text));
}

std::string roff_options(const Command& command) {
  std::string text;
  for (const Option& option : command.options) text += roff_entry(term(option), meaning(option));
  return text;
}

std::string roff_examples(const Command& command) {
  std::string text;
  for (const Example& example : command.examples) text += roff_entry(example.command, example.purpose);
  return text;
}

}  // namespace

std::vector<std::string> usages(const Tool& tool, const Command& command) {
  if (&command != &tool.main || tool.commands.empty()) return {usage(tool, command)};
  std::vector<std::string> lines;
  lines.reserve(tool.commands.size());
  for (const Command& each : tool.commands) lines.push_back(usage(tool, each));
  return lines;
}

std::string meaning(const Option& option) {
  std::string text = option.help;
  const bool goes_on = !option.choices.empty() || (option.repeats() && !option.positional());
  if (goes_on && !text.empty() && !text.ends_with('.')) text += '.';
  if (!option.choices.empty()) text += " One of " + report::join(option.choices, ", ") + ".";
  if (option.repeats() && !option.positional()) text += " Repeatable.";
  return text;
}

std::string version_text(const Tool& tool) {
  return fmt::format("{} (Wayrender) {}\ncaptures: container version {}, event version {}\ndocuments: wayrender.*/1\n",
                     tool.main.name, version(), trace::kContainerVersion, trace::kEventVersion);
}

std::string manual_page(const Tool& tool) {
  const Command& main = tool.main;
  std::string title = main.name;
  for (char& c : title) c = static_cast<char>(toupper(c));
  std::string page = fmt::format(".TH {} 1 \"\" \"Wayrender {}\" \"Wayrender Manual\"\n", title, version());
  page += fmt::format(".SH NAME\n{} \\- {}\n.SH SYNOPSIS\n.nf\n", main.name, roff(main.summary));
  for (const std::string& line : usages(tool, main)) page += roff(line) + "\n";
  page += ".fi\n.SH DESCRIPTION\n" + roff(main.description.empty() ? main.summary + "." : main.description) + "\n";
  page += tool.commands.empty() ? ".SH OPTIONS\n" + roff_options(main) : ".SH COMMANDS\n";
  for (const Command& command : tool.commands) {
    page += fmt::format(".SS {}\n{}\n", command.name, roff(command.summary + ". " + command.description));
    page += roff_options(command) + roff_examples(command);
  }
  page += ".SH EXAMPLES\n" + roff_examples(main) + ".SH EXIT STATUS\n";
  for (const ExitStatus& status : tool.statuses) page += roff_entry(status.status, status.meaning);
  page += ".SH ENVIRONMENT\n" + roff_entry("NO_COLOR", "If it is set and not empty, nothing is coloured.");
  std::vector<std::string> others;
  for (const char* name : {"wr-capture", "wr-inspect", "wr-range", "wr-compare", "wr-bench", "wr-lint"}) {
    if (name != main.name) others.push_back(fmt::format(".BR {} (1)", name));
  }
  return page + ".SH SEE ALSO\n" + report::join(others, ",\n") + "\n";
}

}  // namespace wr::cli
