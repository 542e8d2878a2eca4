#include "cli/command.hpp"

#include <unistd.h>
#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

#include "analysis/nearest.hpp"
#include "cli/console.hpp"
#include "cli/manual.hpp"
#include "report/text.hpp"
#include "trace/error.hpp"

namespace wr::cli {
namespace {

using Words = std::vector<std::string>;

bool contains(const Words& words, const std::string& word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

bool looks_like_option(const std::string& word) { return word.size() > 1 && word[0] == '-'; }

std::string suggestion(const std::string& typed, const Words& names) {
  for (const std::string& name : analysis::nearest_names(typed, names)) {
    if (analysis::is_likely_typo(typed, name)) return "did you mean '" + name + "'?";
  }
  return "";
}

void store(const Option& option, const std::string& value) {
  if (!option.choices.empty() && !contains(option.choices, value)) {
    throw Error("'" + value + "' is not one of " + report::join(option.choices, ", "));
  }
  if (const auto* flag = std::get_if<bool*>(&option.target)) **flag = true;
  if (const auto* text = std::get_if<std::string*>(&option.target)) **text = value;
  if (const auto* text = std::get_if<std::optional<std::string>*>(&option.target)) **text = value;
  if (const auto* count = std::get_if<uint64_t*>(&option.target)) **count = parse_count(value);
  if (const auto* list = std::get_if<Words*>(&option.target)) (*list)->push_back(value);
  if (const auto* handler = std::get_if<Handler>(&option.target)) (*handler)(value);
}

class Invocation {
 public:
  Invocation(const Tool& tool, Words words) : tool_(tool), words_(std::move(words)), command_(&tool.main) {}

  int run() {
    if (words_.size() == 1 && print_generated(words_[0])) return 0;
    if (tool_.program != nullptr) take_program();
    if (!tool_.commands.empty()) take_command();
    const Words options(words_.begin(), std::find(words_.begin(), words_.end(), "--"));
    if (contains(options, "--help") || contains(options, "-h")) {
      print_text(help(tool_, *command_));
      return 0;
    }
    if (contains(options, "--version")) {
      print_text(version_text(tool_));
      return 0;
    }
    const Command& command = command_ == &tool_.main && !tool_.commands.empty() ? tool_.commands.front() : *command_;
    parse(command);
    if (tool_.program != nullptr && tool_.program->empty()) throw refusal("name the program to run after --");
    return command.run();
  }

 private:
  /// The build calls these, so the help leaves them out.
  bool print_generated(const std::string& word) const {
    const std::string text = word == "--generate=man"    ? manual_page(tool_)
                             : word == "--generate=bash" ? bash_completion(tool_)
                             : word == "--generate=zsh"  ? zsh_completion(tool_)
                                                         : "";
    print_text(text);
    return !text.empty();
  }

  Error refusal(const std::string& cause, const std::string& cure = "") const {
    const std::string name = command_ == &tool_.main ? tool_.main.name : tool_.main.name + " " + command_->name;
    return Error(cause + "; " + (cure.empty() ? "see '" + name + " --help'" : cure));
  }

  static bool takes_value(const Command& command, const std::string& word) {
    return std::any_of(command.options.begin(), command.options.end(), [&](const Option& option) {
      return !option.value.empty() && contains(option.spellings(), word);
    });
  }

  /// The first word that is neither an option nor its value.
  Words::iterator first_operand() {
    auto word = words_.begin();
    for (; word != words_.end() && *word != "--" && looks_like_option(*word); ++word) {
      const auto has_value = [&](const Command& command) { return takes_value(command, *word); };
      const bool skip = has_value(tool_.main) || std::any_of(tool_.commands.begin(), tool_.commands.end(), has_value);
      if (skip && word + 1 != words_.end() && word[1] != "--") ++word;
    }
    return word;
  }

  void take_program() {
    const auto start = first_operand();
    tool_.program->assign(start != words_.end() && *start == "--" ? start + 1 : start, words_.end());
    words_.erase(start, words_.end());
  }

  void take_command() {
    const auto word = first_operand();
    if (word == words_.end()) return;
    Words names;
    for (const Command& command : tool_.commands) {
      names.push_back(command.name);
      if (command.name != *word) continue;
      command_ = &command;
      words_.erase(word);
      return;
    }
    if (*word == "--" || word->find_first_of("./") != std::string::npos || access(word->c_str(), F_OK) == 0) return;
    const std::string cure = suggestion(*word, names);
    throw refusal("'" + *word + "' is no command and no file",
                  cure.empty() ? "the commands are " + report::join(names, ", ") : cure);
  }

  static CLI::Option* declare(CLI::App& app, const Option& option) {
    if (option.value.empty()) return app.add_flag(option.names)->disable_flag_override();
    const std::string name = option.positional() ? "operand" + std::to_string(app.get_options().size()) : option.names;
    CLI::Option* declared = app.add_option(name)->type_name(option.value);
    if (option.positional() && option.repeats()) declared->expected(1, -1)->allow_extra_args();
    return declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  void refuse_extras(const Command& command, Words extras) const {
    std::erase(extras, "--");
    const auto unknown = std::find_if(extras.begin(), extras.end(), looks_like_option);
    if (unknown == extras.end()) {
      if (!extras.empty()) throw refusal("'" + extras.front() + "' is one argument too many");
      return;
    }
    Words names{"--help", "--version"};
    for (const Option& option : command.options) {
      for (const std::string& spelling : option.spellings()) names.push_back(spelling);
    }
    const std::string typed = unknown->substr(0, unknown->find('='));
    throw refusal("unknown option '" + typed + "'", typed.size() > 2 ? suggestion(typed, names) : "");
  }

  void parse(const Command& command) const {
    CLI::App app;
    app.set_help_flag();
    app.allow_extras();
    std::vector<CLI::Option*> declared;
    declared.reserve(command.options.size());
    for (const Option& option : command.options) declared.push_back(declare(app, option));
    try {
      app.parse(Words(words_.rbegin(), words_.rend()));
    } catch (const CLI::ParseError& error) {
      throw refusal(error.what());
    }
    refuse_extras(command, app.remaining());
    for (size_t index = 0; index < declared.size(); ++index) apply(command.options[index], declared[index]->results());
  }

  void apply(const Option& option, const Words& values) const {
    const std::string name = option.positional() ? option.value : option.spellings().back();
    if (option.required && values.empty()) throw refusal(name + " is missing");
    if (values.size() > 1 && !option.repeats() && !option.value.empty()) throw refusal(name + " is given twice");
    try {
      for (const std::string& value : values) store(option, value);
    } catch (const Error& error) {
      throw Error(name + ": " + error.what());
    }
  }

  const Tool& tool_;
  Words words_;
  const Command* command_;
};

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
    const int status = Invocation(tool, Words(argv + 1, argv + argc)).run();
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
