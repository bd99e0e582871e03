#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "subject/process.h"

namespace assay {

// The worker died, hung or broke the protocol. The message completes "the worker ...".
struct WorkerFault : std::runtime_error {
  explicit WorkerFault(const std::string& message, bool was_late = false)
      : std::runtime_error(message), timed_out(was_late) {}

  bool timed_out;
};

// A worker's process, and the lines that go to and from it.
class Channel {
 public:
  Channel(const Invocation& invocation, const std::vector<int>& cpus, const Descriptor& tensors);

  [[nodiscard]] int pid() const { return process_->pid(); }

  // Sends `request`, which may be empty, and returns the next line. Throws a WorkerFault.
  std::string exchange(std::string_view request, double timeout);

  // False once the worker has ended or spoken out of turn.
  bool is_waiting();

  // The end of what the worker has printed since the last request.
  std::string printed();

 private:
  void read_printed();
  // False at the end of the stream.
  bool read_reply(std::string& reply);
  [[noreturn]] void explain_silence();

  Descriptor socket_;
  Descriptor output_;
  std::string printed_;
  std::unique_ptr<Process> process_;
};

}  // namespace assay
