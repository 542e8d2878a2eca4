#pragma once

// Everything that a tool writes: reports, files, messages and progress.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "report/render.hpp"

namespace wr::cli {

/// `--format`. `jsonl` is offered for a list, and `more` are formats that the tool prints itself.
Option format_option(std::string& format, bool list = true, const std::vector<std::string>& more = {});
Option force_option(bool& force);

/// Prints the report, and then its warnings on standard error. With no format, a terminal gets a table and anything
/// else JSON. A closed pipe ends the output early and quietly, and the tool keeps its exit status.
void print(const report::Report& report, const std::string& format);
/// As a table, with its warnings, for a tool whose standard output is not its own.
void print_on_stderr(const report::Report& report);
/// As it is, on standard output.
void print_text(std::string_view text);

/// "-" is standard output. Refuses a file that is being written, or that exists without `force`. It leaves no
/// half-written one, and an old one stays until the new one is whole.
void write_file(const std::string& path, bool force, const std::function<void(const report::Sink&)>& produce);
/// Makes a write beyond `ulimit -f` fail like any other, where it would end the tool by a signal.
void survive_file_size_limit();

/// The colour and width to use on a file descriptor.
report::Terminal terminal_of(int descriptor);

void set_tool_name(const std::string& name);
/// Each prints one harmless line on standard error, after the tool's name.
void print_error(std::string_view message);
void print_warning(std::string_view message);
void print_notice(std::string_view message);

/// For Capture::on_progress. It shows only on a terminal, and only once the work has taken half a second.
std::function<void(double)> progress(const std::string& label, bool with_bar = false);
void clear_progress();

}  // namespace wr::cli
