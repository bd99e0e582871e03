#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/json_fwd.h"
#include "host/environment.h"
#include "judge/answer.h"
#include "judge/assertions.h"
#include "program/case.h"
#include "subject/device.h"
#include "subject/subject.h"

namespace assay {

class TensorFile;
class Transport;

// The minimum time-out for a greeting, in seconds. A short time-out is meant for requests, and not for importing a
// library from a cold disk.
constexpr double least_start_timeout = 120;

// The seconds that a request may take: $ASSAY_TIMEOUT if set, else `chosen` if positive, else the mode's default.
double timeout_for(Mode mode, double chosen);

struct WorkerOptions {
  int threads = 1;
  // The CPUs that the worker may use, from its first instruction on. Empty for all of ours.
  std::vector<int> cpus;
  // Seconds for one request, or zero for the default. `timeout_for` has the whole rule.
  double timeout = 0;
  // Whether a case gets that time for each 2²² elements that it computes.
  bool timeout_grows = false;
  // A timed worker keeps its compiled code apart, so that it never finds code whose compiling nobody timed.
  bool is_timed = false;
  // Variables on top of the subject's own.
  Environment environment;
  // If set, nothing is installed or started. This is called in place of starting a process, and the transport that it
  // returns reads its inputs from the given file and writes its results there.
  std::function<std::unique_ptr<Transport>(TensorFile&)> connect;
};

// The library and the settings that gave the answers, as a record keeps them. It holds no path, host name or user name.
struct Identity {
  std::string library;
  std::string version;
  // Empty where neither the installer nor the library knows it.
  std::string commit;
  // Whether a working tree differs from its commit.
  bool dirty = false;
  // "release", "git", "path", "python" or "command".
  std::string source;
  std::string blas;
  int threads = 1;
  // The name and value of each library setting that the worker changed.
  std::vector<std::pair<std::string, std::string>> setup;
  // A hash of the worker's source and of what it was installed from.
  std::string worker_build;
  // The name and a hash of each patch that it carries.
  std::vector<std::pair<std::string, std::string>> patches;
  // The views that it can give the library. An input or a cotangent of any other layout is sent compact.
  std::vector<MemoryLayout> layouts;
  // For a user's kernel, the number of its parameters that have no default, where the worker can tell.
  std::optional<int> operands;
  Device device = Device::cpu;
  std::vector<Declaration> declarations;
  // The ops that it has, where it says so.
  std::vector<std::string> ops;
  // The cargo features that it was built with, where its entry names any.
  std::vector<std::string> features;
};

// Each of the case's checks, in every nesting.
std::vector<Query> queries_of(const Case& test);

// The answer to `load` or `time`.
struct Timing {
  Answer::Status status = Answer::ok;
  std::string reason;
  // The time of preparing and running once for `load`, and of all the calls together for `time`.
  double seconds = 0;
  std::vector<Tensor> outputs;
  // Whether it crashed by giving no answer in time. `seconds` is then the time that it had.
  bool timed_out = false;
};

struct Script {
  std::string text;
  // The extension for its file, such as ".py".
  std::string suffix;
  // Whether it holds the assertions that were asked for: those of the kind `near`, and the others.
  bool asserts = false;
  bool requires_all = false;
};

// A failing answer that a fresh process gives only if it has first run the cases in `test.earlier`.
struct CarryOver {
  Case test;
  Query query;
  Answer answer;
};

// One process of a subject. Threads may call `run` at once, and the other methods one at a time.
//
// A process that dies, hangs or breaks the protocol gives `crashed`, and the next request starts a new one. Every
// method that starts a process throws a RunError if it cannot.
class Worker {
 public:
  // Installs the subject if needed, and starts it.
  explicit Worker(const Subject& subject, WorkerOptions options = {});
  Worker(Worker&& other) noexcept;
  Worker& operator=(Worker&& other) noexcept;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Starts one more process of the subject with the same options. The two share what `note_carry_over` notes.
  [[nodiscard]] Worker another() const;

  [[nodiscard]] const Subject& subject() const;
  [[nodiscard]] const Identity& identity() const;

  // The ops of the program that the subject lacks, and is given in terms of simpler ones. A lone op is never among
  // them, since that would test nothing of the subject's own.
  [[nodiscard]] std::vector<std::string> lowered_ops(const Program& program) const;

  // One answer per query, in the subject's mode. Derivatives need the case's probes (`draw_probes`).
  std::vector<Answer> run(const Case& test, const std::vector<Query>& queries);

  // Like `run`, but first replaces a process that has been asked anything.
  std::vector<Answer> run_afresh(const Case& test, const std::vector<Query>& queries);
  // Whether this process has been asked anything.
  [[nodiscard]] bool is_used() const;
  // Whether a new process costs milliseconds rather than seconds.
  [[nodiscard]] bool starts_quickly() const;

  // Of the carry-overs noted, the first with the lowest order of derivative, or null. Once there is one, a subject that
  // starts quickly answers each check of that order or higher in a fresh process, so that no other case is affected.
  [[nodiscard]] std::shared_ptr<const CarryOver> carry_over() const;
  void note_carry_over(CarryOver seen);

  // A program that repeats the query without assay, or nothing if the worker writes none. With `after_change`, the
  // program first makes a call on other values, and then overwrites them in place.
  std::optional<Script> source(const Case& test, const Query& query, bool after_change = false,
                               const std::vector<Assertion>& assertions = {});

  // Source that only defines the case's program, as the function `program`. Only the Python worker writes one.
  std::optional<Script> definition(const Case& test);

  // A program that times the case without assay. Throws a RunError that says why the worker writes none.
  Script timer(const Case& test);

  // `load` prepares a case under an `id` of the caller's choice, and `time` runs it `calls` times. A crash or a restart
  // unloads every case.
  Timing load(int id, const Case& test);
  Timing time(int id, int calls, bool want_outputs = false);
  // Makes `calls` calls on these inputs, which have the types of the loaded ones, straight after a call on those. It is
  // `unsupported` where the worker cannot.
  Timing time_on(int id, const std::vector<Tensor>& inputs, int calls = 1);
  void unload(int id);

  // Replaces the process with a fresh one, which is ready when this returns.
  void restart();
  // The process that runs the library. Zero between a crash and the next request.
  [[nodiscard]] int pid() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay
