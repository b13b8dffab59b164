#include "cli/flags.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iterator>

#include "cli/commands.hpp"
#include "support/errors.hpp"
#include "support/home.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

/// A value that is empty most often comes from a shell variable that was not set.
template <class Value>
CLI::Option* add(CLI::App& command, const std::string& name, const std::string& kind, Value& value,
                 const std::string& help) {
  const auto not_empty = [](const std::string& text) {
    return text.empty() ? "its value is empty" : "";
  };
  return command.add_option(name, value, help)
      ->type_name(kind)
      ->allow_extra_args(false)
      ->check(not_empty);
}

void add_tasks(CLI::App& command, CaseOptions& cases) {
  command
      .add_option("task", cases.tasks,
                  "Tasks (default: all), by name or by their folder; or one contest folder")
      ->type_name("TASK");
}

void add_config_options(CLI::App& command, CaseOptions& cases) {
  add(command, "--task-folder", "DIR", cases.task_folders,
      "Add the task in this folder; repeatable");
  add(command, "--config", "FILE", cases.configs,
      "Cases from this file in place of the task's own");
  add(command, "--suite", "NAME", cases.suite,
      "full, quick, contest or huge (default: full on a GPU, quick on the cpu device)");
  add(command, "--dtype", "NAME", cases.dtype,
      "float32, float16 or bfloat16, for cases that name none (default: float32, if the task takes "
      "it); a reference and its inputs are cast to it");
}

void add_device_option(CLI::App& command, Options& options) {
  add(command, "--device", "NAME", options.device, "auto (the default), cpu, cuda or cuda:N");
}

void add_call_options(CLI::App& command, Options& options) {
  add(command, "--flags", "WORDS", options.flags,
      "Compiler flags and libraries: \"-DN=4 -lcublas\"");
  add(command, "--seed", "N", options.seed, "Repeat a run's inputs (default: unpredictable)");
  add(command, "--calls", "N", options.calls, "Check at least this many calls per case");
}

void add_case_options(CLI::App& command, Options& options) {
  CaseOptions& cases = options.cases;
  add_config_options(command, cases);
  add(command, "--case", "ID", cases.ids, "Only this case; repeatable");
  add(command, "--shape", "SIZES", cases.shapes,
      "A case of this shape, such as 32x64x56x56; repeatable");
  add(command, "--param", "NAME=VALUE", cases.params,
      "A parameter for --shape or --case; repeatable");
  add(command, "--distribution", "NAME", cases.distribution, "The inputs for --shape or --case");
  add_call_options(command, options);
}

void add_kernel_options(CLI::App& command, Options& options) {
  add_tasks(command, options.cases);
  add(command, "--submission", "PATH", options.submissions,
      "A .cu, .cpp or .py file; or optimized (the default), baseline, torch:eager or "
      "torch:compile; repeatable");
  add_case_options(command, options);
}

void add_python_option(CLI::App& command, Options& options) {
  add(command, "--python", "PROGRAM", options.python,
      "A Python with PyTorch (default: python3 on PATH)");
}

void add_machine_options(CLI::App& command, Options& options) {
  add_python_option(command, options);
  add(command, "--env", "NAME[=VALUE]", options.variables,
      "Pass a variable on to the submission and the reference, and show the sandbox a path in it; "
      "repeatable");
  command.add_flag_function(
      "--sandbox,!--no-sandbox", [&options](int64_t given) { options.sandbox = given > 0; },
      "Build and run in bubblewrap, away from the network and your files (default: in batch and "
      "serve)");
}

void add_serve_options(CLI::App& command, Options& options) {
  add(command, "--device", "NAME", options.device,
      "auto (the default), cpu, cuda for every GPU, or cuda:N");
  add_machine_options(command, options);
  add(command, "--jobs", "N", options.batch.jobs,
      "Requests at a time (default: by the cores and the memory)")
      ->check(CLI::Range(1, 1024).description(""));
}

/// Those that change the tensors of a reference's call.
void add_model_options(CLI::App& command, Options& options) {
  add(command, "--mode", "NAME", options.mode,
      "Run the models in train or eval mode (default: eval for a folder, else train)");
  add(command, "--set", "NAME=V1,V2", options.cases.set,
      "Other values of a constant at the top of the reference, a case for each; repeatable");
  command.add_flag("--backward", options.backward,
                   "Check the gradients too, and time forward and backward together");
}

void add_process_options(CLI::App& command, Options& options) {
  add_model_options(command, options);
  command.add_flag("--declared-only", options.declared_only, "Try only the reference's own inputs");
  command.add_flag("--non-finite", options.non_finite,
                   "Also try a reference's inputs with NaN and infinities");
  add(command, "--baseline", "NAME", options.baseline,
      "What a reference's speedup is over: eager (the default), tf32 or compile");
  add(command, "--tolerance", "NAME", options.tolerance,
      "Whose rule decides: kjudge (the default), or platform for the problem's own");
  add_machine_options(command, options);
  add(command, "--timeout", "SECONDS", options.timeout_s,
      "Per case, for the submission and for its checks alike; builds excluded (default: 30)");
  add(command, "--memory-limit", "MIB", options.memory_limit_mib,
      "Host memory that a submission may use, besides its tensors (default: 4096)");
}

void add_reference_option(CLI::App& command, Options& options) {
  add(command, "--reference", "MODEL.py", options.reference,
      "A PyTorch reference in place of a task");
}

void add_worker_options(CLI::App& command, Options& options) {
  add_reference_option(command, options);
  add_process_options(command, options);
}

/// For the commands that run a reference, and no submission in a worker.
void add_lone_reference_options(CLI::App& command, Options& options) {
  add_reference_option(command, options);
  add_model_options(command, options);
  add_python_option(command, options);
  add(command, "--env", "NAME[=VALUE]", options.variables,
      "Pass a variable on to the reference; repeatable");
}

void add_sweep_option(CLI::App& command, Options& options) {
  add(command, "--sweep", "NAME=V1,V2", options.sweep,
      "Build with each value of a macro, and judge every combination; repeatable");
}

void add_new_options(CLI::App& command, Options& options) {
  command
      .add_option("TASK_FILE", options.operands,
                  "A task or a problem's folder, unless --reference is given; then a new .cu file, "
                  ".cpp for the cpu device, or .py")
      ->type_name("PATH");
  command.add_flag("--triton", options.triton, "A .py file with a Triton kernel");
  add_lone_reference_options(command, options);
  add(command, "--dtype", "NAME", options.cases.dtype, "Cast the reference and its inputs to it");
}

void add_checking_options(CLI::App& command, Options& options) {
  command.add_flag("--fail-fast", options.fail_fast, "Stop each submission at its first failure");
  command.add_flag("--sanitize", options.sanitize,
                   "Also run the edge checks under compute-sanitizer's memcheck and racecheck");
}

void add_judging_options(CLI::App& command, Options& options) {
  add_kernel_options(command, options);
  add_device_option(command, options);
  add_worker_options(command, options);
  add_sweep_option(command, options);
  add(command, "--author", "NAME", options.author, "Whose the submitted files are, for the record");
  add(command, "--json", "FILE", options.json, "Write the record here; - for standard output");
  add_checking_options(command, options);
}

void add_kernels_option(CLI::App& command, Options& options) {
  command.add_flag_function(
      "--kernels,!--no-kernels", [&options](int64_t sign) { options.kernels = sign > 0; },
      "On a GPU, list each timed case's kernels through CUPTI (default: only for run)");
}

void add_contest_option(CLI::App& command, Options& options) {
  add(command, "--contest", "FILE", options.batch.contest, "The contest's problems and rules");
}

void add_show_hidden_option(CLI::App& command, Options& options) {
  command.add_flag("--show-hidden", options.show_hidden,
                   "Show hidden cases in full, for the organiser alone");
}

void add_pull_request_options(CLI::App& command, BatchOptions& batch) {
  add(command, "--since", "REVISION", batch.since,
      "Only what has changed since this branch left that git revision");
  CLI::Option* comment = add(command, "--comment", "FILE", batch.comment,
                             "Write a pull request's comment here, in Markdown");
  add(command, "--language", "NAME", batch.language,
      "The comment's: en or zh (default: the contest's, or en)")
      ->needs(comment);
  add(command, "--against", "DIR", batch.against,
      "The records that the comment ranks among (default: those in --out)")
      ->needs(comment);
}

void add_batch_options(CLI::App& command, Options& options) {
  BatchOptions& batch = options.batch;
  add(command, "folder", "DIR", batch.folder,
      "It holds AUTHOR/TASK.cu files, contest folders or KernelBench's samples, or is one entry")
      ->required();
  add(command, "--out", "DIR", batch.out, "Where the records go; run again to resume")->required();
  add(command, "--shard", "I/N", batch.shard, "Only part I of N, counted from 0");
  add(command, "--problems", "DIR", batch.problems,
      "A platform's problems: KernelBench's for its samples, or another's for AUTHOR/PROBLEM "
      "files");
  add(command, "--authors", "SOURCE", batch.authors,
      "layout (the default), top, git, or a JSON file of paths and names");
  add(command, "--jobs", "N", batch.jobs, "Builds at a time (default: by the cores and the memory)")
      ->check(CLI::Range(1, 1024).description(""));
  command.add_flag("--dry-run", batch.dry_run, "Only list what is still to be judged");
  command.add_flag("--prune", batch.prune, "Set aside the records of submissions that are gone");
  add_contest_option(command, options);
  add_pull_request_options(command, batch);
  add_config_options(command, options.cases);
  add_call_options(command, options);
  add(command, "--device", "NAME", options.device,
      "auto (the default), cpu, cuda for every GPU, or cuda:N");
  add_process_options(command, options);
  add_checking_options(command, options);
  add_kernels_option(command, options);
}

void add_output_options(CLI::App& command, Options& options, const std::string& formats) {
  add(command, "--format", "NAME", options.format,
      formats + " (default: by the output's extension, or table)");
  add(command, "--output", "FILE", options.output, "Write here, in place of standard output");
}

void add_threshold_option(CLI::App& command, Options& options) {
  add(command, "--threshold", "PERCENT", options.threshold,
      "The smallest change that matters (default: 1%)");
}

/// Notes which of the command's options so far was given.
void watch_run_options(CLI::App& command, Options& options) {
  for (CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    option->each(
        [&options, option](const std::string&) { options.run_option = option->get_name(); });
  }
}

void add_compare_options(CLI::App& command, Options& options) {
  add(command, "--task", "TASK", options.cases.tasks,
      "The task or contest folder that two submissions solve; repeatable");
  add_case_options(command, options);
  add_device_option(command, options);
  add_worker_options(command, options);
  watch_run_options(command, options);
  command
      .add_option("OLD_NEW", options.operands,
                  "Two records, two folders of records, or two submissions")
      ->type_name("PATH");
  add_threshold_option(command, options);
  add(command, "--drift", "PERCENT", options.drift,
      "How far a time may move between two runs (default: 0.8% on one GPU, 2% on two of a model, "
      "10% on the cpu device)");
  command.add_flag("--force", options.force,
                   "Compare records of different devices, methods, references or baselines");
  add_show_hidden_option(command, options);
  add_output_options(command, options, "table, json, markdown, csv, junit or html");
}

void add_rank_option(CLI::App& command, Options& options) {
  add(command, "--rank-by", "NAME", options.rank_by,
      "device (the default), or wall for the time from a call to its completion");
}

void add_leaderboard_options(CLI::App& command, Options& options) {
  command.add_option("path", options.operands, "Records, and folders to search for them")
      ->type_name("PATH")
      ->required();
  add(command, "--order", "NAME", options.order, "contest (the default) or speed");
  add(command, "--fast-p", "P", options.p_values,
      "Give the share of problems that are correct and over P times the baseline; repeatable "
      "(default: 0, 1 and 2, or KernelBench's six)");
  add_rank_option(command, options);
  add(command, "--rules", "NAME", options.rules,
      "default, or kernelbench for its fast_p and pass@k on each level");
  add(command, "--problems", "DIR", options.batch.problems,
      "KernelBench's problems, which say how many each level has (default: where the batch found "
      "them)");
  command.add_flag("--require-own-kernel", options.require_own_kernel,
                   "Leave out entries that only call PyTorch");
  add(command, "--title", "TEXT", options.title, "The contest's name");
  add_contest_option(command, options);
  add_output_options(command, options, "table, json, markdown, csv or html");
}

void add_doctor_options(CLI::App& command, Options& options) {
  add_kernel_options(command, options);
  add_threshold_option(command, options);
  watch_run_options(command, options);
  add_device_option(command, options);
  add_python_option(command, options);
  add(command, "--comparisons", "N", options.comparisons,
      "Only compare a kernel with itself N times, and give the false-alarm rate and the smallest "
      "detectable change. The options before --device choose the kernel and its case")
      ->check(CLI::Range(1, 100000).description(""));
}

void add_commands(CLI::App& app, Options& options, Command& chosen) {
  const auto command = [&](const char* name, Command run, const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&chosen, run] { chosen = run; });
  };
  CLI::App& list = command("list", list_command, "Show the tasks, or a task's cases");
  add_tasks(list, options.cases);
  add_config_options(list, options.cases);
  add_contest_option(list, options);
  add_show_hidden_option(list, options);
  add_machine_options(list, options);
  add_output_options(list, options, "table, or markdown for statements");
  CLI::App& run = command("run", run_command, "Check, time and print the scoreboard");
  add_judging_options(run, options);
  add_rank_option(run, options);
  add_kernels_option(run, options);
  add_judging_options(command("check", check_command, "Check without timing"), options);

  add_new_options(command("new", new_command, "Write a starter submission"), options);

  add_compare_options(command("compare", compare_command,
                              "Say what got faster or slower, between records or submissions"),
                      options);

  CLI::App& exporter = command("export", export_command, "Write a record in another format");
  exporter
      .add_option("record", options.operands,
                  "A record from `kjudge run --json`, or a folder of records")
      ->type_name("RECORD")
      ->required();
  add_show_hidden_option(exporter, options);
  add_rank_option(exporter, options);
  add(exporter, "--problems", "DIR", options.batch.problems,
      "For kernelbench and trace: the problems (default: where they were judged from)");
  exporter.add_flag("--require-own-kernel", options.require_own_kernel,
                    "For kernelbench: a sample that only calls PyTorch is not correct");
  add_output_options(exporter, options,
                     "table, json, markdown, csv, junit, gbench, html, kernelbench or trace");

  add_leaderboard_options(
      command("leaderboard", leaderboard_command, "Rank the authors of many records"), options);

  add_batch_options(command("batch", batch_command, "Judge every submission below a folder"),
                    options);

  add_serve_options(
      command("serve", serve_command, "Answer runs on standard input, for the Python package"),
      options);

  CLI::App& profile = command("profile", profile_command,
                              "Run one case in this process, for a profiler or a debugger");
  add_kernel_options(profile, options);
  add_device_option(profile, options);
  add_lone_reference_options(profile, options);
  add_sweep_option(profile, options);

  CLI::App& bench = command("bench", bench_command, "Run the kernels as Google Benchmark cases");
  add_kernel_options(bench, options);
  add_device_option(bench, options);
  add_worker_options(bench, options);
  bench.footer("Google Benchmark's own flags work too, such as --benchmark_filter=REGEX.");

  add_doctor_options(
      command("doctor", doctor_command, "Show what this machine can run, and its noise"), options);
}

}  // namespace

Command parse_command_line(std::vector<std::string> arguments, Options& options) {
  options.program = arguments.empty() ? "kjudge" : arguments.front();
  if (!arguments.empty()) arguments.erase(arguments.begin());
  CLI::App app("KernelJudge: is this kernel right, how fast is it, and how fast could it be?",
               "kjudge");
  app.set_version_flag("--version", "kjudge " + std::string(version()));
  app.require_subcommand(0, 1);
  app.footer(
      "Exit status: 0 all well, 1 not accepted or regressed, 2 bad usage or input, 3 the judge or "
      "the machine "
      "failed.");
  Command chosen = nullptr;
  add_commands(app, options, chosen);

  if (!arguments.empty() && !arguments.front().starts_with('-')) {
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
    arguments.front() = names[find_name("command", arguments.front(), names)];
    const auto for_benchmark = [&](const std::string& word) {
      return arguments.front() == "bench" && word.starts_with("--benchmark_");
    };
    std::ranges::copy_if(arguments, std::back_inserter(options.benchmark_flags), for_benchmark);
    std::erase_if(arguments, for_benchmark);
  }
  try {
    std::ranges::reverse(arguments);  // as CLI11 takes them
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::string(error.what()) + " (see --help)");
  }
  if (chosen == nullptr) throw UsageError("name a command\n\n" + app.help());
  return chosen;
}

}  // namespace kjudge
