"""The Python package, against the real engine on the cpu device."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
import unittest.mock
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "client"))

import kjudge  # noqa: E402

PROGRAM = os.environ["KJUDGE"]
REFERENCE = """import torch
print("imported")
class Model(torch.nn.Module):
    def forward(self, x):
        return x * 3
def get_inputs():
    return [torch.randn(64, 64)]
"""


def entry(body, top=""):
    return f"import os, sys, torch\n{top}\nclass ModelNew(torch.nn.Module):\n  def forward(self, x):\n    {body}\n"  # noqa: E501


RIGHT = entry("return x + x + x")


def descendants(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, listing.read_text().split()):
            found += [child, *descendants(child)]
    return found


def alive(pid):
    status = Path(f"/proc/{pid}/status")
    return status.exists() and "zombie" not in status.read_text()


def wait_for_end(processes):
    deadline = time.monotonic() + 20
    while any(map(alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)


needs_sandbox = unittest.skipUnless(shutil.which("bwrap") or os.environ.get("CI"), "no bubblewrap")


class Results(unittest.TestCase):
    def test_a_sweep_is_ordered_by_the_time_that_was_asked_for(self):
        def result(tile, **times):
            cases = [{"id": "small", "speedup": 1, **times}]
            return {"verdict": "accepted", "submission": {"macros": {"T": tile}}, "cases": cases}

        record = {
            "results": [result("1", time_us=4, wall_us=30), result("2", time_us=5, wall_us=9)]
        }
        for rank_by, tile in ("device", "1"), ("wall", "2"):
            best = kjudge.Result.of(record, rank_by)
            self.assertEqual(best.macros, {"T": tile})
            self.assertEqual(best.best_per_case()["small"].macros, {"T": tile})


class Timeline(unittest.TestCase):
    def test_the_steps_of_two_runs_add_up_to_their_requests(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "steps.json")
            with unittest.mock.patch.dict(os.environ, KJUDGE_TIMELINE=str(path)):
                for _ in range(2):
                    with kjudge.Judge(PROGRAM, "cpu", sandbox=False) as judge:
                        judge.run("elu_glu", submission="optimized", shape=(8, 64))
            events = json.loads(path.read_text().rstrip(",\n") + "]")
            printed = subprocess.check_output([ROOT / "scripts/sum_timeline.py", path], text=True)
        requests_ms = [one["dur"] / 1e3 for one in events if one["cat"] == "request"]
        rows = {line[:32].strip(): line[32:].split() for line in printed.splitlines()}
        self.assertIn("ms in each of 2 requests", rows)
        self.assertAlmostEqual(sum(map(float, rows["all"])), sum(requests_ms) / 2, delta=0.2)
        self.assertGreater(float(rows["worker TakeSample"][0]), 0)

    def test_a_file_that_cannot_be_written_is_named(self):
        command = [PROGRAM, "check", "elu_glu", "--device", "cpu"]
        env = os.environ | {"KJUDGE_TIMELINE": "/missing/steps.json"}
        ran = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        self.assertEqual(ran.returncode, 2)
        self.assertIn("/missing/steps.json, which KJUDGE_TIMELINE names", ran.stderr)


@needs_sandbox
class OneChecker(unittest.TestCase):
    def test_it_serves_lone_references_in_turn_and_keeps_nothing_of_one_for_the_next(self):
        """Each reference fails with the number of references that its process has seen."""
        counts = REFERENCE + "vars(torch).setdefault('seen', []).append(1)\n"
        tells = (
            counts + "def check_outputs(inputs, outputs):\n    return f'seen {len(torch.seen)}'\n"
        )
        patches = counts.replace("x * 3", "torch.abs(x)") + "torch.abs = lambda x: x * 3\n"
        with kjudge.Judge(PROGRAM, "cpu") as judge, tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.py")

            def run(reference, submission):
                path.write_text(reference)
                return judge.run(reference=path, submission=submission, timed=False)

            self.assertTrue(run(patches, RIGHT).accepted)
            plain = counts.replace("x * 3", "torch.abs(x)")
            self.assertEqual(run(plain, RIGHT).verdict, "wrong_answer")
            self.assertIn("seen 3", run(tells, RIGHT).message)
            self.assertIn("seen 1", run(tells + "torch.set_num_threads(1)\n", RIGHT).message)
            raises = run(REFERENCE.replace("x * 3", "x / len(())[0]"), RIGHT)
            self.assertIn("model.py:5", raises.message)


@needs_sandbox
class OneJudge(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.judge = cls.enterClassContext(kjudge.Judge(PROGRAM, "cpu", jobs=2))

    def check(self, submission, **options):
        options = {"timed": False, "declared_only": True} | options
        return self.judge.run(reference=REFERENCE, submission=submission, **options)

    def printed(self, top):
        result = self.check(entry(f"{top}; return x * 3"))
        self.assertEqual(result.verdict, "accepted", result.message)
        return result.record["results"][0]["cases"][0]["printed"].splitlines()[-1]

    def test_a_right_entry_is_timed_in_the_sandbox(self):
        result = self.judge.run(reference=REFERENCE, submission=RIGHT)
        self.assertTrue(result.accepted, result.message)
        self.assertGreater(result.speedup, 0)
        self.assertTrue(result.record["sandboxed"])

    def test_a_bad_kernel_is_a_verdict(self):
        for verdict, code in {
            "wrong_answer": entry("return x * 4"),
            "compile_error": "def forward(:\n",
            "runtime_error": entry("os.abort()"),
            "time_limit": entry("__import__('time').sleep(60)"),
            "memory_limit": entry("return [torch.ones(1 << 24) for _ in range(64)]"),
        }.items():
            timeout = 3 if verdict == "time_limit" else 60
            result = self.check(code, timeout=timeout, memory_limit=1024)
            self.assertEqual((result.verdict, result.speedup), (verdict, None), result.message)
        self.assertEqual(self.check("").verdict, "compile_error")

    def test_a_first_entry_that_cannot_be_loaded_costs_the_next_nothing(self):
        reference = REFERENCE + "# a problem that no checker has seen\n"
        verdicts = [
            self.judge.run(reference=reference, submission=code, timed=False).verdict
            for code in ("import missing_module\n", RIGHT)
        ]
        self.assertEqual(verdicts, ["compile_error", "accepted"])

    def test_a_bad_argument_raises(self):
        for cause, options in {
            "--colour": {"colour": "red"},
            "--timeout": {"timeout": -1},
            "--timeout.*true": {"timeout": True},
            "set once": {"device": "cpu"},
            "--json": {"json": "out.json"},
            "dtype": {"dtype": ""},
        }.items():
            with self.assertRaisesRegex(kjudge.UsageError, cause):
                self.check(RIGHT, **options)
        with self.assertRaisesRegex(kjudge.UsageError, "missing.py"):
            self.check("missing.py")
        with self.assertRaisesRegex(kjudge.UsageError, "name a task"):
            self.judge.run(submission=RIGHT)
        with self.assertRaisesRegex(TypeError, "not bytes"):
            self.check(RIGHT.encode())
        with self.assertRaisesRegex(TypeError, "not NoneType"):
            kjudge.Source(None, "entry.py")

    def test_a_task_takes_native_text_and_the_commands_options(self):
        source = kjudge.Source((ROOT / "baselines/cpu/elu_glu.cpp").read_text(), "mine.cpp")
        result = self.judge.run("elu_glu", submission=source, shape=(4, 8), param={"alpha": 2})
        (case,) = result.record["results"][0]["cases"]
        self.assertEqual((result.verdict, case["shape"]), ("accepted", [4, 8]), result.message)
        self.assertEqual(case["params"], {"alpha": 2})
        self.assertEqual(result.warnings, case.get("warnings", []))

    def test_a_task_that_is_edited_between_runs_is_built_again(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        task = shutil.copytree(ROOT / "examples/rms_norm", folder / "task")
        with (task / "baseline.cpp").open("a") as baseline:
            baseline.write('#include "tuning.h"\n')

        def baseline_with(header):
            (task / "tuning.h").write_text(header)
            ran = self.judge.run(task, submission="baseline", shape=(2, 8), timed=False)
            return ran.record["results"][0]["baseline_sha256"]

        with self.assertRaisesRegex(kjudge.UsageError, "unfinished"):
            baseline_with("#error unfinished\n")
        self.assertNotEqual(baseline_with("// first\n"), baseline_with("// second\n"))

    def test_threads_get_their_own_answers(self):
        factors = [3, 4, 3, 5, 6, 3]
        with ThreadPoolExecutor(6) as pool:
            results = pool.map(lambda factor: self.check(entry(f"return x * {factor}")), factors)
        self.assertEqual([one.accepted for one in results], [one == 3 for one in factors])

    def test_a_callback_may_judge(self):
        then = Future()
        first = self.judge.submit(reference=REFERENCE, submission="(\n")
        first.add_done_callback(lambda _: then.set_result(self.check(RIGHT)))
        self.assertTrue(then.result(timeout=120).accepted)

    def test_a_warm_checker_that_was_killed_costs_the_next_entry_nothing(self):
        self.check(RIGHT)
        for pid in descendants(self.judge.pid):
            status = Path(f"/proc/{pid}/status").read_text()
            if re.search(r"^NSpid:\t\d+\t", status, re.M) and "Name:\tpython" in status:
                os.kill(pid, signal.SIGKILL)
                killed = True
        self.assertTrue(killed)
        self.assertEqual(self.check(RIGHT).verdict, "accepted")

    def test_nothing_of_one_entry_reaches_the_next(self):
        self.printed("torch.left = 1; open('/tmp/left', 'w'); os.environ['LEFT'] = '1'; print()")
        look = "print(hasattr(torch, 'left'), os.path.exists('/tmp/left'), 'LEFT' in os.environ)"
        self.assertEqual(self.printed(look), "False False False")

    def test_a_forked_worker_is_confined(self):
        status = "dict(line.split(':\\t') for line in open('/proc/self/status') if ':\\t' in line)"
        facts = {
            "b'fork-server' in open('/proc/self/cmdline', 'rb').read()": True,
            f"os.path.exists({__file__!r})": False,
            f"[int({status}[name], 16) for name in ('CapEff', 'CapPrm', 'CapBnd')]": [0, 0, 0],
            f"int({status}['NoNewPrivs'])": 1,
            "os.getpid() < 20": True,
            "os.path.samefile('/proc/self/exe', sys.executable)": False,
            f"os.readlink('/proc/self/ns/net') == {os.readlink('/proc/self/ns/net')!r}": False,
        }
        self.assertEqual(self.printed(f"print([{', '.join(facts)}])"), str(list(facts.values())))

    def test_a_checker_stays_warm_and_draws_new_inputs(self):
        show = "print(x.sum().item())"
        first = self.printed(show)
        processes = set(descendants(self.judge.pid))
        self.assertNotEqual(self.printed(show), first)
        self.assertEqual(set(descendants(self.judge.pid)), processes)


class Ending(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(unittest.mock.patch.dict(os.environ, TMPDIR=str(self.scratch)))
        self.enterContext(unittest.mock.patch("tempfile.tempdir", str(self.scratch)))

    def test_closing_finishes_the_work_and_leaves_nothing(self):
        with kjudge.Judge(PROGRAM, "cpu", sandbox=False, max_pending=1) as judge:
            first = judge.submit("elu_glu", shape="4x8", timed=False)
            second = judge.submit("elu_glu", shape="4x8", timed=False)
            self.assertTrue(first.result(timeout=1).accepted)  # the second had to wait for it
            processes, called = descendants(judge.pid), []
            second.add_done_callback(lambda done: (time.sleep(0.5), called.append(done)))
        self.assertTrue(second.result(timeout=0).accepted)
        self.assertEqual(called, [second])
        self.assertEqual(list(filter(alive, processes)), [])
        self.assertEqual(list(self.scratch.iterdir()), [])
        with self.assertRaisesRegex(kjudge.EngineError, "closed"):
            judge.run("elu_glu")

    def test_a_callback_may_judge_while_the_judge_closes(self):
        results = []
        with kjudge.Judge(PROGRAM, "cpu", sandbox=False) as judge:

            def again(_):
                time.sleep(0.5)
                results.append(judge.run("elu_glu", shape="4x8", timed=False))

            judge.submit("elu_glu", shape="4x8", timed=False).add_done_callback(again)
        self.assertEqual([one.verdict for one in results], ["accepted"])

    def test_closing_early_tells_those_who_wait_that_it_is_closed(self):
        hangs = entry("__import__('time').sleep(60)")
        judge = kjudge.Judge(PROGRAM, "cpu", sandbox=False, max_pending=1)
        with ThreadPoolExecutor(6) as pool:
            futures = [judge.submit(reference=REFERENCE, submission=hangs)]
            futures += [
                pool.submit(judge.run, reference=REFERENCE, submission=RIGHT) for _ in range(6)
            ]
            time.sleep(0.5)
            judge.close(wait=False)
        said = {repr(future.exception()) for future in futures}
        self.assertEqual(said, {"EngineError('the Judge is closed')"})

    def test_the_engines_death_is_an_exception(self):
        self.end_the_engine(signal.SIGKILL, "killed by signal 9")

    def test_so_is_its_being_told_to_end(self):
        self.end_the_engine(signal.SIGTERM, "the engine")

    def end_the_engine(self, sent, said):
        began = self.scratch / "began"
        hangs = entry("__import__('time').sleep(60)", f"open({str(began)!r}, 'w')")
        with kjudge.Judge(PROGRAM, "cpu", sandbox=False) as judge:
            future = judge.submit(reference=REFERENCE, submission=hangs)
            while not (began.exists() or future.done()):
                time.sleep(0.05)
            processes = descendants(judge.pid)
            os.kill(judge.pid, sent)
            with self.assertRaisesRegex(kjudge.EngineError, said):
                future.result()
            with self.assertRaises(kjudge.EngineError):
                judge.run("elu_glu")
        wait_for_end(processes)
        self.assertEqual(list(filter(alive, processes)), [])

    def test_the_engine_ends_with_its_client(self):
        began = self.scratch / "began"
        hangs = entry("__import__('time').sleep(60)", f"open({str(began)!r}, 'w')")
        program = f"import kjudge\nkjudge.Judge({PROGRAM!r}, 'cpu', sandbox=False)"
        program += f".run(reference={REFERENCE!r}, submission={hangs!r}, timeout=60)"
        with subprocess.Popen([sys.executable, "-c", program], cwd=ROOT / "client") as client:
            while not began.exists() and client.poll() is None:
                time.sleep(0.05)
            processes = descendants(client.pid)
            client.kill()
        self.assertTrue(processes)
        wait_for_end(processes)
        self.assertEqual(list(filter(alive, processes)), [])

    def test_an_engine_that_cannot_start_says_why(self):
        with self.assertRaisesRegex(kjudge.UsageError, "unknown device"):
            kjudge.Judge(PROGRAM, "tpu")
        with self.assertRaises(FileNotFoundError):
            kjudge.Judge("no-such-program")


@needs_sandbox
class Examples(unittest.TestCase):
    def grade(self, example):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        files = {"model.py": REFERENCE, "right.py": RIGHT, "wrong.py": entry("return x")}
        files["cut.py"] = "def forward("
        for name, text in files.items():
            (folder / name).write_text(text)
        environment = os.environ | {
            "PYTHONPATH": str(ROOT / "client"),
            "PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}",
            "CUDA_VISIBLE_DEVICES": "",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ADDRESS": "local",
            "RAY_TMPDIR": tempfile.gettempdir(),
            "TMPDIR": str(folder),
        }
        # With no network but its own loopback, so that Ray can reach nothing else.
        command = ["bwrap", "--dev-bind", "/", "/", "--unshare-net"]
        command += [sys.executable, ROOT / "examples" / example, *files]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        verdicts = r"right.py accepted \d.*x\nwrong.py wrong_answer \ncut.py compile_error"
        self.assertRegex(done.stdout, verdicts, done.stderr)
        self.assertEqual(list(folder.glob("kjudge*")), [])

    def test_the_loop(self):
        self.grade("grade_samples.py")

    @unittest.skipUnless(find_spec("ray") or os.environ.get("CI"), "Ray is missing")
    def test_ray(self):
        self.grade("grade_with_ray.py")


if __name__ == "__main__":
    unittest.main()
