#include "capture/options.hpp"
#include "cli/console.hpp"
#include "replay/diagnosis.hpp"
#include "replay/push_members.hpp"

namespace {

using namespace wr;
using Text = const std::string&;

shader::Extent parse_invocation(Text text) {
  const std::vector<std::string> parts = replay::split_values(text);
  shader::Extent invocation{};
  for (size_t axis = 0; axis < parts.size(); ++axis) {
    if (axis >= invocation.size() || cli::parse_count(parts[axis]) > UINT32_MAX)
      throw Error("'" + text + "' is no invocation: write X, X,Y or X,Y,Z");
    invocation[axis] = static_cast<uint32_t>(cli::parse_count(parts[axis]));
  }
  return invocation;
}

cli::Option input_option(const char* name, const char* help, std::vector<analysis::Setting>& inputs) {
  return {name, "SLOT=DATA", help, [&inputs](Text text) { inputs.push_back(replay::parse_setting(text)); },
          {},   false,       true};
}

std::vector<cli::Option> options_of(replay::Request& request) {
  std::vector<cli::Option> options{{.value = "FILE",
                                    .help = "A capture made with --extract, or with --new a shader",
                                    .target = &request.file,
                                    .required = true}};
  for (cli::Option& option : replay::shared_options(request, false)) options.push_back(std::move(option));
  options.insert(
      options.end(),
      {{"--runs", "N", "How many times to time each side (default 20).", &request.runs},
       {"--max-time", "TIME", "Stop timing after this long, once there are three runs (default 10s).",
        [&request](Text text) { request.max_seconds = replay::parse_seconds(text); }},
       {"--watch", "", "Run again whenever the shader, a file that it includes, or an input is saved.", &request.watch},
       {"--new", "", "FILE is a shader. Run it with no program, on what --buffer and --image give.", &request.is_new},
       input_option("--buffer", "With --new: a .npy file, a raw file or zeros:BYTES, for SET.BINDING or a name.",
                    request.inputs.buffers),
       input_option("--image", "With --new: a .npy file or zeros:WIDTHxHEIGHT.", request.inputs.images),
       input_option("--expect", "With --new: the file that an output must equal.", request.inputs.expected),
       {"--save", "DIR", "Write each output there, as a .npy file where its type allows.",
        [&request](Text text) {
          if (text.empty()) throw Error("give a folder");
          request.save = text;
        }},
       cli::force_option(request.force),
       {"--trace-invocation", "X,Y,Z", "List each line that this global invocation runs, with its values.",
        [&request](Text text) { request.invocation = parse_invocation(text); }},
       {"--trace-limit", "N", "The most steps of that list (default 2000).", &request.trace_limit}});
  for (cli::Option& option : capture::options(request.diagnosis)) {
    if (option.names == "--count") option.help = "Count what each side executes, in a run of its own.";
    if (option.names == "--count" || option.names == "--printf" || option.names == "--validate")
      options.push_back(std::move(option));
  }
  return options;
}

int replay_as_asked(replay::Request& request) {
  const auto refuse = [](bool wrong, const char* why) {
    if (wrong) throw Error(why);
  };
  const replay::NewInputs& inputs = request.inputs;
  request.check(request.is_new || request.changes.shader);
  refuse(request.runs < 2, "--runs: give 2 or more");
  refuse(request.trace_limit == 0 || request.trace_limit > 1'000'000, "--trace-limit: give from 1 to 1000000");
  refuse(!request.is_new && inputs.buffers.size() + inputs.images.size() + inputs.expected.size() > 0,
         "--buffer, --image and --expect are for --new: an extract brings its own data");
  refuse(request.is_new && request.changes.groups.empty(), "--new needs a launch size: give --groups");
  refuse(request.is_new && !request.extracts.empty(), "--extract chooses from a capture, and --new takes a shader");
  refuse(request.watch && !request.is_new && !request.changes.shader, "--watch needs a file to watch: give --shader");
  if (replay::run_for_diagnosis(request)) return 0;
  if (request.watch) replay::watch(request);
  replay::WatchedFiles files;
  return replay::replay_once(request, files);
}

}  // namespace

int main(int argc, char** argv) {
  replay::Request request;
  request.arguments.assign(argv + 1, argv + argc);
  const cli::Tool tool{
      .main =
          {.name = "wr-replay",
           .summary = "Run one dispatch alone, and try a change to it",
           .description =
               "Runs a dispatch that wr-capture --extract stored, checks that it gives the captured output, and "
               "times it. Its inputs are restored before each run.\n"
               "With --shader, --spec, --groups or --push, the original and that variant run in turn. The answer is "
               "the speedup with its 95% confidence interval, and whether the output is the same.",
           .options = options_of(request),
           .examples = {{"wr-replay blur.wrtrace", "Check and time the dispatch"},
                        {"wr-replay blur.wrtrace --shader blur2.comp --watch", "Judge an edit on each save"},
                        {"wr-replay blur.wrtrace --shader blur.comp --trace-invocation 3,4,0",
                         "Step through one invocation"},
                        {"wr-replay --new add.comp --groups 64 --buffer 0.0=in.npy --buffer 0.1=zeros:16384 --expect "
                         "0.1=out.npy",
                         "Test a shader with no program"}},
           .run = [&request] { return replay_as_asked(request); }},
      .statuses = {{"0", "Every output is right"},
                   {"1", "An output differs"},
                   {"2", "Wrong usage, unreadable input, or a kernel or variant that could not run"}}};
  return cli::run(tool, argc, argv);
}
