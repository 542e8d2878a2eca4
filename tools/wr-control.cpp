#include "cli/console.hpp"
#include "live/commands.hpp"
#include "trace/error.hpp"

int main(int argc, char** argv) {
  using namespace wr;
  using live::Verb;
  live::ControlRequest request;
  std::string pid;
  std::string format;

  const auto command = [&](Verb verb, cli::Command texts) {
    texts.options.insert(texts.options.begin(),
                         {.value = "PID",
                          .help = "The program's process id, or wr-capture's. Not needed with one capture running.",
                          .target = &pid});
    texts.options.push_back(cli::format_option(format));
    texts.run = [&, verb] {
      if (!pid.empty()) request.pid = cli::parse_count(pid);
      cli::print(live::control(verb, request), format);
      return 0;
    };
    return texts;
  };
  const auto output = [&request](const char* help) {
    return cli::Option{"-o,--output", "FILE", help, &request.destination.path};
  };
  const cli::Option force = cli::force_option(request.destination.force);
  const cli::Option frames{"--frames", "N", "Stop again after this many frames, and return only then.",
                           [&request](const std::string& text) {
                             request.frames = cli::parse_count(text);
                             if (request.frames == 0 || request.frames > trace::Order::kMostFrames)
                               throw Error("give from 1 to 4294967295");
                           }};

  const cli::Tool tool{
      .main = {.name = "wr-control",
               .summary = "Start, stop and save the capture of a running program",
               .description = "Controls a program that the same user runs under wr-capture, any number of times. "
                              "Frames keep the program's own numbers.\n"
                              "A command returns once the file that it names can be read.",
               .examples = {{"wr-capture --paused -o run.wrtrace -- ./server &", "Start with recording off"},
                            {"wr-control start; ./request; wr-control stop -o one.wrtrace", "Record one request"},
                            {"wr-control save -o now.wrtrace", "Write what --keep-last holds"}}},
      .commands =
          {command(Verb::status, {.name = "status",
                                  .summary = "Say whether it records, and at which frame it is",
                                  .examples = {{"wr-control status | jq .state", "Recording or paused"}}}),
           command(Verb::start,
                   {.name = "start",
                    .summary = "Record from the next whole frame on",
                    .options = {frames, output("With --frames, also save them as a capture of their own."), force},
                    .examples = {{"wr-control start --frames 100", "Record 100 frames"}}}),
           command(Verb::stop, {.name = "stop",
                                .summary = "Finish the frame, and pause",
                                .options = {output("Also save this recording as a capture of its own."), force},
                                .examples = {{"wr-control stop -o one.wrtrace", "Pause, and keep it apart"}}}),
           command(
               Verb::save,
               {.name = "save",
                .summary = "Write what --keep-last holds, or else the latest recording",
                .options = {output("The capture to write (default: the next free name after wr-capture's)."), force},
                .examples = {{"wr-control save -o now.wrtrace", "Keep the last moments"}}})},
      .statuses = {
          {"0", "Fine"},
          {"2", "Wrong usage, no such capture, a program that has ended or does not answer, or a failed save"}}};
  return cli::run(tool, argc, argv);
}
