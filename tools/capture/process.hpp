#pragma once

#include <functional>
#include <string>
#include <vector>

namespace wr::capture {

struct Exit {
  int status = 0;  ///< 128+N after signal N, and 126 or 127 if the program could not be started.
  int signal = 0;
  int start_error = 0;  ///< An errno.
};

/// Runs a program to its end. A signal meant for it reaches it once, whether it is sent to this process or to the
/// whole group. `prepare` runs in the child, before the program starts. `watch` is given its process id as it
/// starts, and again after as many milliseconds as it returns, unless that is 0.
Exit run_program(const std::vector<std::string>& words, const std::function<void()>& prepare,
                 const std::function<int(int pid)>& watch = {});

}  // namespace wr::capture
