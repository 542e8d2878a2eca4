#include "cli/command.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <map>

#include "analysis/nearest.hpp"
#include "cli/console.hpp"
#include "cli/manual.hpp"
#include "report/text.hpp"
#include "trace/error.hpp"

namespace wr::cli {
namespace {

using Words = std::vector<std::string>;

constexpr size_t kHelpWidth = 100;

bool looks_like_option(const std::string& word) { return word.size() > 1 && word[0] == '-'; }

std::string suggestion(const std::string& typed, const Words& names) {
  for (const std::string& name : analysis::nearest_names(typed, names)) {
    if (analysis::is_likely_typo(typed, name)) return "did you mean '" + name + "'?";
  }
  return "";
}

void store(const Option& option, const std::string& value) {
  if (const auto* flag = std::get_if<bool*>(&option.target)) **flag = true;
  if (const auto* text = std::get_if<std::string*>(&option.target)) **text = value;
  if (const auto* text = std::get_if<std::optional<std::string>*>(&option.target)) **text = value;
  if (const auto* count = std::get_if<uint64_t*>(&option.target)) **count = parse_count(value);
  if (const auto* list = std::get_if<Words*>(&option.target)) (*list)->push_back(value);
  if (const auto* handler = std::get_if<Handler>(&option.target)) (*handler)(value);
}

std::string help_entry(const std::string& name, const std::string& text, size_t width) {
  std::string head = "  " + name;
  std::string entry = head.size() + 2 > width ? std::exchange(head, "") + "\n" : "";
  for (const std::string& line : report::wrap(text, kHelpWidth - width)) {
    entry += fmt::format("{:{}}{}\n", std::exchange(head, ""), width, line);
  }
  return entry;
}

/// CLI11 lays out the help. This adds the wrapping of lines, which it lacks, and the manual page's synopsis.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter(const Tool& tool, const Command& command) : tool_(tool), command_(command) {
    label("Positionals", "Arguments");
  }

  std::string make_description(const CLI::App* app) const override { return app->get_description() + ".\n\n"; }

  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    std::string text = "Usage: " + report::join(usages(tool_, command_), "\n       ") + "\n";
    for (const std::string& paragraph : report::printable_lines(command_.description)) {
      text += "\n" + report::join(report::wrap(paragraph, kHelpWidth), "\n") + "\n";
    }
    return text;
  }

  std::string make_option(const CLI::Option* option, bool positional) const override {
    std::string term = report::join(CLI::detail::split(option->get_name(positional, !positional), ','), ", ");
    if (!positional && option->get_expected_min() > 0) term += " " + option->get_option_text();
    return help_entry(term, option->get_description(), 28);
  }

  std::string make_subcommand(const CLI::App* app) const override {
    return help_entry(app->get_name(), app->get_description(), 14);
  }

  std::string make_footer(const CLI::App* /*app*/) const override {
    std::string text = command_.examples.empty() ? "" : "Examples:\n";
    for (const Example& example : command_.examples) text += help_entry(example.command, example.purpose, 6);
    text += text.empty() ? "Exit status:\n" : "\nExit status:\n";
    for (const ExitStatus& status : tool_.statuses) text += help_entry(status.status, status.meaning, 10);
    return text;
  }

 private:
  const Tool& tool_;
  const Command& command_;
};

/// One run of a tool. CLI11 parses and checks the words, and this gives each refusal its cure.
class Invocation {
 public:
  explicit Invocation(const Tool& tool) : tool_(tool), root_(tool.main.summary, tool.main.name) {
    root_.set_help_flag("-h,--help", "Show this help.");
    root_.allow_extras()->require_subcommand(0, 1)->prefix_command(tool.program != nullptr);
    root_.group("Commands ('" + tool.main.name + " COMMAND --help' gives their options)");
    declare(root_, tool.main);
    for (const Command& command : tool.commands) declare(*root_.add_subcommand(command.name, command.summary), command);
  }

  int run(const Words& words) {
    try {
      parse(words);
    } catch (const CLI::CallForHelp&) {
      print_text(root_.help());
      return 0;
    } catch (const CLI::CallForVersion&) {
      print_text(version_text(tool_));
      return 0;
    } catch (const CLI::ParseError& error) {
      refuse_extras();  // A mistyped word is often why something else is missing.
      throw refusal(error.what());
    }
    refuse_extras();
    const Command& command = chosen_command();
    for (const Option& option : command.options) apply(option, declared_.at(&option)->results());
    if (tool_.program != nullptr) take_program();
    return command.run();
  }

 private:
  void declare(CLI::App& app, const Command& command) {
    app.formatter(std::make_shared<HelpFormatter>(tool_, command));
    for (const Option& option : command.options) declared_[&option] = declare(app, option);
    app.set_version_flag("--version", std::string(), "Show the version and the formats read.");
  }

  static CLI::Option* declare(CLI::App& app, const Option& option) {
    if (option.value.empty()) return app.add_flag(option.names)->description(meaning(option))->disable_flag_override();
    CLI::Option* declared = app.add_option(option.positional() ? option.value : option.names);
    declared->description(meaning(option))->option_text(option.value)->required(option.required);
    if (option.positional() && option.repeats()) declared->expected(1, -1)->allow_extra_args();
    if (!option.choices.empty()) declared->check(CLI::IsMember(option.choices));
    // CLI11 would take the "--" before a program as the value of an option that lacks one.
    if (!option.positional())
      declared->check([](const std::string& value) { return value == "--" ? "it needs a value" : ""; });
    return declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  /// CLI11 has no default command, and gives a command only the words after it. Both need it moved to the front.
  void parse(Words words) {
    root_.parse(Words(words.rbegin(), words.rend()));
    defaulted_ = !tool_.commands.empty() && root_.get_subcommands().empty();
    if (tool_.commands.empty() || (!defaulted_ && root_.remaining().empty())) return;
    const std::string name = defaulted_ ? tool_.commands.front().name : chosen_command().name;
    if (!defaulted_) words.erase(std::find(words.begin(), words.end(), name));
    words.insert(words.begin(), name);
    root_.parse(Words(words.rbegin(), words.rend()));
  }

  const Command& chosen_command() const {
    for (const Command& command : tool_.commands) {
      if (root_.got_subcommand(command.name)) return command;
    }
    return tool_.main;
  }

  Error refusal(const std::string& cause, const std::string& cure = "") const {
    const bool named = !defaulted_ && &chosen_command() != &tool_.main;
    const std::string name = tool_.main.name + (named ? " " + chosen_command().name : "");
    return Error(cause + "; " + (cure.empty() ? "see '" + name + " --help'" : cure));
  }

  /// The default command takes a mistyped command for its first argument.
  void refuse_unknown_command() const {
    const Words& given = declared_.at(&chosen_command().options.front())->results();
    if (given.empty() || given[0].find_first_of("./") != std::string::npos || access(given[0].c_str(), F_OK) == 0)
      return;
    Words names;
    for (const Command& command : tool_.commands) names.push_back(command.name);
    const std::string cure = suggestion(given[0], names);
    throw refusal("'" + given[0] + "' is no command and no file",
                  cure.empty() ? "the commands are " + report::join(names, ", ") : cure);
  }

  void refuse_extras() const {
    Words extras = root_.remaining(true);
    if (tool_.program != nullptr) {
      // All but an unknown option in front is the program's.
      extras.resize(!extras.empty() && looks_like_option(extras.front()) ? 1 : 0);
    }
    std::erase(extras, "--");
    const auto unknown = std::find_if(extras.begin(), extras.end(), looks_like_option);
    if (unknown == extras.end()) {
      if (defaulted_) refuse_unknown_command();
      if (!extras.empty()) throw refusal("'" + extras.front() + "' is one argument too many");
      return;
    }
    Words names{"--help", "--version"};
    for (const Option& option : chosen_command().options) {
      for (const std::string& spelling : option.spellings()) names.push_back(spelling);
    }
    const std::string typed = unknown->substr(0, unknown->find('='));
    throw refusal("unknown option '" + typed + "'", typed.size() > 2 ? suggestion(typed, names) : "");
  }

  void take_program() const {
    Words& program = *tool_.program = root_.remaining();
    if (!program.empty() && program.front() == "--") program.erase(program.begin());
    if (program.empty()) throw refusal("name the program to run after --");
  }

  void apply(const Option& option, const Words& values) const {
    const std::string name = option.positional() ? option.value : option.spellings().back();
    if (values.size() > 1 && !option.repeats() && !option.value.empty()) throw refusal(name + " is given twice");
    try {
      for (const std::string& value : values) store(option, value);
    } catch (const Error& error) {
      throw Error(name + ": " + error.what());
    }
  }

  const Tool& tool_;
  CLI::App root_;
  std::map<const Option*, const CLI::Option*> declared_;
  bool defaulted_ = false;
};

/// The build asks for these, so the help leaves them out. Empty for any other words.
std::string generated_text(const Tool& tool, const Words& words) {
  if (words == Words{"--generate=man"}) return manual_page(tool);
  if (words == Words{"--generate=bash"}) return bash_completion(tool);
  return words == Words{"--generate=zsh"} ? zsh_completion(tool) : "";
}

}  // namespace

std::vector<std::string> Option::spellings() const { return positional() ? Words() : CLI::detail::split(names, ','); }

uint64_t parse_count(const std::string& text) {
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size()) throw Error("'" + text + "' is no whole number");
  return count;
}

int run(const Tool& tool, int argc, char** argv) {
  set_tool_name(tool.main.name);
  survive_file_size_limit();
  try {
    const Words words(argv + 1, argv + argc);
    if (const std::string text = generated_text(tool, words); !text.empty()) {
      print_text(text);
      return 0;
    }
    const int status = Invocation(tool).run(words);
    clear_progress();
    return status;
  } catch (const std::bad_alloc&) {
    print_error("out of memory; select fewer frames");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return tool.failure_status;
}

}  // namespace wr::cli
