#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/json_fwd.h"
#include "program/case.h"
#include "subject/answer.h"
#include "subject/device.h"
#include "subject/environment.h"
#include "subject/subject.h"

namespace assay {

struct WorkerOptions {
  int threads = 1;
  // The CPUs that the worker may use, from its first instruction on. Empty for all of ours.
  std::vector<int> cpus;
  // Seconds for one request. Zero takes a default that suits the mode. $ASSAY_TIMEOUT overrides both.
  double timeout = 0;
  // Variables on top of the subject's own.
  Environment environment;
};

// What answered, for provenance. It holds no path, host name or user name.
struct Identity {
  std::string library;
  std::string version;
  // Empty where nobody knows it.
  std::string commit;
  // Whether a working tree differs from its commit.
  bool dirty = false;
  // "release", "git", "path", "python" or "command".
  std::string source;
  std::string blas;
  int threads = 1;
  // Each setting that the worker changed.
  std::vector<std::pair<std::string, std::string>> setup;
  // A hash of the worker's source and of what it was installed from.
  std::string worker_build;
  // The name and a hash of each patch that it carries.
  std::vector<std::pair<std::string, std::string>> patches;
  // The views that it can give the library. It gets an input or a cotangent of another layout compact.
  std::vector<MemoryLayout> layouts;
  // For a user's kernel, the number of its parameters that have no default, where the worker can tell.
  std::optional<int> operands;
  Device device = Device::cpu;
  std::vector<Declaration> declarations;
};

Json identity_json(const Identity& identity);

// The answer to `load` or `time`.
struct Timing {
  Answer::Status status = Answer::ok;
  std::string reason;
  // For `load`, preparing and one run. For `time`, all the calls together.
  double seconds = 0;
  std::vector<Tensor> outputs;
};

struct Script {
  std::string text;
  // Of a file's name, with its dot.
  std::string suffix;
};

// A failing answer that a fresh process gives only after the case's `earlier` ones.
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

  // Starts one more process of the subject, with the same options and the same `carry_over`.
  [[nodiscard]] Worker another() const;

  [[nodiscard]] const Subject& subject() const;
  [[nodiscard]] const Identity& identity() const;

  // One answer per query, in the subject's mode. Derivatives need the case's probes (`draw_probes`).
  std::vector<Answer> run(const Case& test, const std::vector<Query>& queries);

  // The same, from a process that has been asked nothing else.
  std::vector<Answer> run_afresh(const Case& test, const std::vector<Query>& queries);
  // Whether this process has been asked anything.
  [[nodiscard]] bool is_used() const;
  // Whether a new process costs milliseconds rather than seconds.
  [[nodiscard]] bool starts_quickly() const;

  // The first to be noted, or null. From then on, a subject that starts quickly answers each check of that order or
  // higher afresh, so that the fault spoils no other case.
  [[nodiscard]] std::shared_ptr<const CarryOver> carry_over() const;
  void note_carry_over(CarryOver seen);

  // A program that repeats the query without assay. Nothing where the worker writes none. `after_change` has it first
  // call with other values, and then overwrite them in place.
  std::optional<Script> source(const Case& test, const Query& query, bool after_change = false);

  // A program that times the case without assay. Throws a RunError that says why the worker writes none.
  Script timer(const Case& test);

  // The caller chooses `id`. Loaded programs end with the process.
  Timing load(int id, const Case& test);
  Timing time(int id, int calls, bool want_outputs = false);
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
