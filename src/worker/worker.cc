#include "worker/worker.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/lists.h"
#include "base/progress.h"
#include "base/stopwatch.h"
#include "program/expansion.h"
#include "program/program_json.h"
#include "program/stopped_gradients.h"
#include "subject/entry.h"
#include "subject/launch.h"
#include "worker/channel.h"
#include "worker/replies.h"
#include "worker/warming.h"

namespace assay {
namespace {

// A process is replaced after this much work: after 5,000 kernels, JAX holds 3 GB and compiles three times slower.
constexpr double working_life_seconds = 90;

constexpr double eager_timeout = 120;
constexpr double compiled_timeout = 900;

// A kernel has a derivative if it has it in one nesting: few have rules for both modes.
void fail_missing_derivatives(const std::vector<Query>& queries, std::vector<Reply>& replies) {
  std::set<Check> offered{Check::value};
  for (std::size_t i = 0; i < queries.size(); ++i) {
    if (!replies[i].lacks_derivative) offered.insert(queries[i].check);
  }
  for (std::size_t i = 0; i < queries.size(); ++i) {
    if (offered.contains(queries[i].check)) continue;
    replies[i].answer.status = Answer::crashed;
    replies[i].answer.reason = "it lacks a derivative that was asked for: " + replies[i].answer.reason;
  }
}

bool has_crashed(const Reply& reply) { return reply.answer.status == Answer::crashed; }

// What the processes of one subject share.
struct SharedNotes {
  std::mutex mutex;
  std::shared_ptr<const CarryOver> carry_over;
};

}  // namespace

std::vector<Query> queries_of(const Case& test) {
  std::vector<Query> queries;
  for (const Check check : test.checks) {
    for (const std::string& nesting : nestings(check)) queries.push_back({check, nesting});
  }
  return queries;
}

double timeout_for(Mode mode, double chosen) {
  const std::string text = variable("ASSAY_TIMEOUT");
  if (text.empty()) {
    if (chosen > 0) return chosen;
    return mode == Mode::compiled ? compiled_timeout : eager_timeout;
  }
  double seconds = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, seconds).ptr != end || std::isnan(seconds) || seconds <= 0) {
    throw InputError("ASSAY_TIMEOUT: expected a positive number of seconds, found '{}'", text);
  }
  return seconds;
}

struct Worker::State {
  Subject subject;
  WorkerOptions options;
  Launch launch;
  Identity identity;
  TensorFile tensors;
  std::unique_ptr<Transport> channel;
  // The output types of each loaded program.
  std::map<int, std::vector<TensorType>> loaded;
  // The seconds that one call of each loaded program last took.
  std::map<int, double> call_seconds;
  // The time that this process has spent on `run` requests.
  double worked_seconds = 0;
  // Whether this process has been asked anything.
  bool is_used = false;
  std::mutex running;
  std::shared_ptr<SharedNotes> notes = std::make_shared<SharedNotes>();

  void stop() {
    channel.reset();
    loaded.clear();
    worked_seconds = 0;
    is_used = false;
  }

  // Hands the reply to `read`, which throws an InputError for one that breaks the protocol. After any fault the
  // process is gone, and the WorkerFault holds the whole reason.
  template <class Read>
  auto exchange(const std::string& request, double timeout, Read read) {
    std::string fault;
    bool timed_out = false;
    try {
      return read(parse_json(channel->exchange(request, timeout)));
    } catch (const InputError& error) {
      fault = fmt::format("broke the protocol: {}", error.what());
    } catch (const WorkerFault& error) {
      fault = error.what();
      timed_out = error.timed_out;
    }
    const std::string printed = channel->printed();
    stop();
    throw WorkerFault(fmt::format("the worker {}{}{}", fault, printed.empty() ? "" : ". It printed:\n", printed),
                      timed_out);
  }

  void start() {
    stop();
    Invocation invocation = launch.invocation;
    if (options.is_timed) invocation.environment["ASSAY_COMPILE_CACHE"] = launch.timed_compile_cache;
    for (const auto& [name, value] : options.environment) invocation.environment[name] = value;
    for (const std::string& name : launch.thread_variables)
      invocation.environment[name] = std::to_string(options.threads);
    invocation.arguments.insert(invocation.arguments.end(), {"--threads", std::to_string(options.threads)});
    if (const auto& kernel = subject.entry->kernel) {
      invocation.arguments.insert(invocation.arguments.end(),
                                  {"--kernel-file=" + kernel->file.string(), "--kernel=" + kernel->function});
    }
    try {
      channel = options.connect ? options.connect(tensors)
                                : std::make_unique<Channel>(invocation, options.cpus, tensors.descriptor());
      Identity greeted = exchange("", std::max(options.timeout, least_start_timeout), [&](const Json& greeting) {
        return read_greeting(greeting, *subject.entry, launch);
      });
      // Only the first greeting is kept, because another thread may be reading the identity during a restart.
      if (identity.source.empty()) identity = std::move(greeted);
    } catch (const UnloadableFile& error) {
      throw InputError("{}", error.what());
    } catch (const std::runtime_error& error) {
      throw RunError("cannot start {}: {}", subject.label, error.what());
    }
  }

  [[nodiscard]] bool offers(MemoryLayout layout) const {
    return layout != MemoryLayout::compact && std::ranges::count(identity.layouts, layout) > 0;
  }

  [[nodiscard]] bool lacks(const Op& op) const {
    return (op.expand != nullptr || op.stops_gradient) && std::ranges::count(identity.ops, op.name) == 0;
  }

  [[nodiscard]] std::vector<std::string> lowered_ops(const Program& program) const {
    const auto is_step = [](const Node& node) { return node.kind != Node::constant; };
    const bool is_lone_op = program.functions.size() == 1 && std::ranges::count_if(program.entry().nodes, is_step) <= 1;
    if (subject.entry->kernel || is_lone_op) return {};
    std::vector<std::string> names = ops_used(program);
    std::erase_if(names, [&](const std::string& name) { return !lacks(op_named(name)); });
    return names;
  }

  // Whether its `stop_gradient` can be stood in for, which keeps only the program's values.
  [[nodiscard]] bool lowers_stops(const Program& program) const {
    return std::ranges::any_of(lowered_ops(program), [](const auto& name) { return op_named(name).stops_gradient; });
  }

  [[nodiscard]] Program runnable(const Program& program, bool derives) const {
    if (lowered_ops(program).empty()) return program;
    const Program simple = expanded(program, [&](const Op& op) { return lacks(op); });
    return !derives && lowers_stops(program) ? without_stopped_gradients(simple) : simple;
  }

  // Makes sure that a process is waiting, writes the inputs, and returns the keys that all requests with a case share.
  Json begin_request(const char* kind, const Case& test, bool derives = false) {
    if (!channel || !channel->is_waiting()) start();
    is_used = true;
    tensors.clear();
    Json request{{"request", kind}, {"mode", name_of(subject.mode)}};
    request["program"] = wire_json(runnable(test.program, derives));
    if (!test.kernel_call.empty() && subject.entry->kernel) request["program"]["call"] = parse_json(test.kernel_call);
    if (test.kernel_node && subject.entry->kernel) request["kernel_node"] = *test.kernel_node;
    Json& inputs = request["inputs"] = Json::array();
    for (std::size_t i = 0; i < test.inputs.size(); ++i) {
      Json& input = inputs.emplace_back(tensors.write(test.inputs[i]));
      if (test.layout(i) != MemoryLayout::expanded && offers(test.layout(i))) input["layout"] = name_of(test.layout(i));
    }
    return request;
  }

  template <class Read>
  auto ask(Json& request, Read read, double patience = 1) {
    request["free"] = tensors.free_offset();
    return exchange(json_text(request) + "\n", patience * options.timeout, read);
  }

  [[nodiscard]] double patience_with(const Program& program) const {
    constexpr double usual_elements = 1 << 22;
    double elements = 0;
    for (const TensorType& type : program.entry().values) elements += static_cast<double>(element_count(type.shape));
    return options.timeout_grows ? std::max(elements / usual_elements, 1.0) : 1;
  }

  Json write_probes(const std::vector<std::optional<Tensor>>& probes, std::size_t count, bool needed) {
    Json list = mapped(probes, [&](const auto& probe) { return needed && probe ? tensors.write(*probe) : Json(); });
    while (list.size() < count) list.push_back(Json());
    return list;
  }

  std::optional<Script> script_for(Json& request) {
    try {
      return ask(request, [](const Json& reply) -> std::optional<Script> {
        if (read_timing(reply).status != Answer::ok) return std::nullopt;
        return read_script(reply);
      });
    } catch (const WorkerFault&) {
      return std::nullopt;
    }
  }

  Json query_request(const char* kind, const Case& test, const std::vector<Query>& queries) {
    const bool derives = std::ranges::any_of(queries, [](const Query& query) { return query.check != Check::value; });
    Json request = begin_request(kind, test, derives);
    request["direction"] = write_probes(test.direction, test.inputs.size(), derives);
    request["cotangent"] = write_probes(test.cotangent, test.program.entry().outputs.size(), derives);
    for (std::size_t i = 0; derives && i < test.cotangent.size(); ++i) {
      const MemoryLayout layout = test.cotangent_layout(i);
      if (!offers(layout)) continue;
      request["cotangent"][i]["layout"] = name_of(layout);
      if (layout == MemoryLayout::expanded) request["cotangent"][i]["axes"] = repeated_axes(*test.cotangent[i]);
    }
    for (const Query& query : queries) {
      request["queries"].push_back({{"check", name_of(query.check)}, {"nesting", query.nesting}});
    }
    return request;
  }

  // After a fault on a card, such as an illegal address, CUDA fails every later call of the process.
  [[nodiscard]] bool is_spoilt_by_errors() const { return subject.is_on_card(); }

  // Throws a WorkerFault.
  std::vector<Reply> run_together(const Case& test, const std::vector<Query>& queries) {
    Json request = query_request("run", test, queries);
    const auto read = [&](const Json& reply) {
      return read_answers(reply, test, queries, tensors, subject.entry->kernel.has_value());
    };
    std::vector<Reply> replies = ask(request, read, patience_with(test.program));
    if (is_spoilt_by_errors() && std::ranges::any_of(replies, has_crashed)) {
      stop();
      if (queries.size() > 1) throw WorkerFault("the worker had an error on the card");
    }
    return replies;
  }

  Reply run_alone(const Case& test, const Query& query) {
    try {
      return std::move(run_together(test, {query})[0]);
    } catch (const WorkerFault& fault) {
      return {{.status = Answer::crashed, .reason = fit_for_record(fault.what()), .timed_out = fault.timed_out}};
    }
  }

  std::vector<Reply> run_queries(const Case& test, const std::vector<Query>& queries) {
    std::string joint_fault;
    if (queries.size() > 1 && !lowers_stops(test.program)) {
      try {
        return run_together(test, queries);
      } catch (const WorkerFault& fault) {
        joint_fault = fault.what();
      }
    }
    std::vector<Reply> replies;
    replies.reserve(queries.size());
    for (const Query& query : queries) {
      if (!channel) run_earlier(test);
      replies.push_back(run_alone(test, query));
    }
    if (!joint_fault.empty() && std::ranges::none_of(replies, has_crashed)) {
      tell("assay: {} answered each check of {} alone, but on all of them together {}\n", subject.label,
           test.name.empty() ? "a case" : test.name, joint_fault);
    }
    return replies;
  }

  void run_earlier(const Case& test) {
    for (const Case& each : test.earlier) run_queries(each, queries_of(each));
  }

  std::vector<Answer> run(const Case& test, const std::vector<Query>& queries, bool afresh) {
    const std::scoped_lock lock(running);
    const bool is_worn = worked_seconds > working_life_seconds && loaded.empty();
    if (is_worn || (is_used && (afresh || !test.earlier.empty()))) stop();
    if (!channel) start();
    const Stopwatch clock;
    run_earlier(test);
    std::vector<Reply> replies = run_queries(test, queries);
    worked_seconds += clock.seconds();
    // The earlier cases are known to corrupt the process, so it must answer nothing else.
    if (!test.earlier.empty()) stop();

    if (test.are_checks_named) fail_missing_derivatives(queries, replies);
    std::vector<Declaration> declarations = identity.declarations;
    const std::vector<std::string> ops = declarations.empty() ? std::vector<std::string>() : ops_used(test.program);
    std::erase_if(declarations, [&](const Declaration& each) { return !std::ranges::binary_search(ops, each.op); });
    std::vector<Answer> answers;
    answers.reserve(replies.size());
    for (Reply& reply : replies) answers.emplace_back(std::move(reply.answer)).declarations = declarations;
    return answers;
  }

  // `complete` fills in a timing whose status is ok.
  template <class Complete>
  Timing ask_timing(Json& request, Complete complete) {
    try {
      Timing answer = ask(request, [&](const Json& reply) {
        auto timing = read_timing(reply);
        if (timing.status == Answer::ok) complete(reply, timing);
        return timing;
      });
      if (is_spoilt_by_errors() && answer.status == Answer::crashed) stop();
      return answer;
    } catch (const WorkerFault& fault) {
      return {
          Answer::crashed, fit_for_record(fault.what()), fault.timed_out ? options.timeout : 0, {}, fault.timed_out};
    }
  }
};

Worker::Worker(const Subject& subject, WorkerOptions options) {
  if (subject.mode == Mode::best)
    throw InputError("{}: the best mode is chosen for each timed workload; name another mode here", subject.label);
  options.timeout = timeout_for(subject.mode, options.timeout);
  Launch launch = options.connect ? Launch{} : install(subject);
  state_ = std::make_unique<State>(subject, std::move(options), std::move(launch));
  if (const auto& kernel = subject.entry->kernel)
    state_->launch.worker_build = content_hash(state_->launch.worker_build + read_file(kernel->file));
  state_->start();
}

Worker::Worker(Worker&& other) noexcept = default;
Worker& Worker::operator=(Worker&& other) noexcept = default;
Worker::~Worker() = default;

Worker Worker::another() const {
  Worker other(state_->subject, state_->options);
  other.state_->notes = state_->notes;
  return other;
}

const Subject& Worker::subject() const { return state_->subject; }
const Identity& Worker::identity() const { return state_->identity; }
std::vector<std::string> Worker::lowered_ops(const Program& program) const { return state_->lowered_ops(program); }
bool Worker::is_used() const { return state_->is_used; }
int Worker::pid() const { return state_->channel ? state_->channel->pid() : 0; }
void Worker::restart() { state_->start(); }

std::vector<Answer> Worker::run(const Case& test, const std::vector<Query>& queries) {
  const std::shared_ptr<const CarryOver> known = starts_quickly() ? carry_over() : nullptr;
  const auto is_at_risk = [&](const Query& query) {
    return derivative_order(query.check) >= derivative_order(known->query.check);
  };
  return state_->run(test, queries, known && std::ranges::any_of(queries, is_at_risk));
}

std::vector<Answer> Worker::run_afresh(const Case& test, const std::vector<Query>& queries) {
  return state_->run(test, queries, true);
}

// This goes by the kind of worker and not by a clock, so that a seed gives the same run on any machine.
bool Worker::starts_quickly() const {
  const Entry& entry = *subject().entry;
  return entry.source != Source::command && entry.library.worker == Library::cargo && !subject().is_on_card();
}

std::shared_ptr<const CarryOver> Worker::carry_over() const {
  const std::scoped_lock lock(state_->notes->mutex);
  return state_->notes->carry_over;
}

void Worker::note_carry_over(CarryOver seen) {
  const std::scoped_lock lock(state_->notes->mutex);
  const std::shared_ptr<const CarryOver>& noted = state_->notes->carry_over;
  if (noted && derivative_order(noted->query.check) <= derivative_order(seen.query.check)) return;
  tell("assay: {} fails a case only after another. That counts once, and fresh processes answer what it spoils\n",
       subject().label);
  state_->notes->carry_over = std::make_shared<const CarryOver>(std::move(seen));
}

std::optional<Script> Worker::source(const Case& test, const Query& query, bool after_change,
                                     const std::vector<Assertion>& assertions) {
  // A script of this case alone would not fail.
  if (!test.earlier.empty()) return std::nullopt;
  Json request = state_->query_request("source", test, {query});
  if (after_change) request["after_change"] = true;
  for (const Assertion& each : assertions) {
    if (each.kind != Assertion::near) {
      constexpr std::array kinds{"near", "nan", "dtype", "input_kept"};
      request["requirements"].push_back({{"kind", kinds.at(each.kind)},
                                         {"position", each.result},
                                         {"index", each.index},
                                         {"dtype", name_of(each.right_dtype)}});
      continue;
    }
    request["assertions"].push_back({{"result", each.result},
                                     {"shape", each.shape},
                                     {"index", each.index},
                                     {"hermitian", each.is_of_hermitian_part},
                                     {"right", {each.right.real(), each.right.imag()}},
                                     {"tolerance", each.tolerance}});
  }
  return state_->script_for(request);
}

std::optional<Script> Worker::definition(const Case& test) {
  Json request = state_->query_request("source", test, {Query()});
  request["definition"] = true;
  return state_->script_for(request);
}

Script Worker::timer(const Case& test) {
  Json request = state_->begin_request("timer", test);
  request["threads"] = identity().threads;
  Script script;
  const Timing reply = state_->ask_timing(request, [&](const Json& json, Timing&) { script = read_script(json); });
  if (reply.status != Answer::ok) throw RunError("{}", reply.reason);
  return script;
}

Timing Worker::load(int id, const Case& test) {
  Json request = state_->begin_request("load", test);
  request["id"] = id;
  state_->loaded.erase(id);
  return state_->ask_timing(request, [&](const Json& reply, Timing& timing) {
    timing.seconds = read_seconds(reply, "prepare_seconds");
    state_->call_seconds[id] = timing.seconds;
    state_->loaded[id] = test.program.entry().output_types();
  });
}

Timing Worker::time(int id, int calls, bool want_outputs) {
  if (!state_->loaded.contains(id)) return {Answer::crashed, "the program is not loaded in this process"};
  state_->tensors.clear();
  const int warmups = state_->call_seconds[id] * calls < self_warming_seconds ? calls : 0;
  Json request{{"request", "time"}, {"id", id}, {"warmups", warmups}, {"calls", calls}, {"outputs", want_outputs}};
  return state_->ask_timing(request, [&](const Json& reply, Timing& timing) {
    timing.seconds = read_seconds(reply, "seconds");
    state_->call_seconds[id] = timing.seconds / calls;
    if (want_outputs) timing.outputs = state_->tensors.read(member(reply, "tensors"), state_->loaded.at(id));
  });
}

Timing Worker::time_on(int id, const std::vector<Tensor>& inputs, int calls) {
  if (!state_->loaded.contains(id)) return {Answer::crashed, "the program is not loaded in this process"};
  state_->tensors.clear();
  Json request{{"request", "time"}, {"id", id}, {"warmups", 1}, {"calls", calls}, {"outputs", true}};
  request["inputs"] = Json::array();
  for (const Tensor& input : inputs) request["inputs"].push_back(state_->tensors.write(input));
  return state_->ask_timing(request, [&](const Json& reply, Timing& timing) {
    timing.seconds = read_seconds(reply, "seconds");
    timing.outputs = state_->tensors.read(member(reply, "tensors"), state_->loaded.at(id));
    if (!read_optional(reply, "on_inputs", as_flag))
      timing = {Answer::unsupported, "its worker cannot time a call on other inputs"};
  });
}

void Worker::unload(int id) {
  if (state_->loaded.erase(id) == 0) return;
  Json request{{"request", "unload"}, {"id", id}};
  state_->ask_timing(request, [](const Json&, Timing&) {});
}

}  // namespace assay
