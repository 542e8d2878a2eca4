#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace wr::cli {

/// The synopsis of the tool's `main`, or of one of its commands.
std::vector<std::string> usages(const Tool& tool, const Command& command);
/// The option's help, with its choices and whether it repeats.
std::string meaning(const Option& option);
std::string version_text(const Tool& tool);
std::string manual_page(const Tool& tool);
std::string bash_completion(const Tool& tool);
std::string zsh_completion(const Tool& tool);

}  // namespace wr::cli
