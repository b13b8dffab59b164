"""What a --sweep refuses, and which combination it calls the best."""

import copy
import json
import unittest

from pairs import SUFFIX, PairTest, engine, kjudge

from kjudge import UsageError

USE = "int sizes[] = {TILE};\n"
DEFAULT = "#ifndef TILE\n#define TILE 16\n#endif\n"


class Macros(PairTest):
    def sweep(self, source, header="", **options):
        """A file that is let through has no kj_solve, which costs little to find."""
        (self.folder / "far").mkdir(exist_ok=True)
        (self.folder / "far/tune.h").write_text(header)
        (self.folder / "near.h").write_text('#pragma once\n#include "far/tune.h"\n')
        kernel = self.folder / f"mine{SUFFIX}"
        kernel.write_text(source)
        return engine().run(
            "elu_glu", submission=kernel, sweep="TILE=8", shape=(1, 2), timed=False, **options
        )

    def test_a_definition_that_would_win_is_refused_wherever_it_is(self):
        plain, flags = "#define TILE 16\n", {"flags": f"-I {self.folder}/far"}
        for source, header, options, file in [
            ('#include "near.h"\n' + USE, plain, {}, "tune.h"),
            ('#include "near.h"\n' + USE, f"#ifndef TUNE_H\n{plain}#endif\n", {}, "tune.h"),
            ("#include <tune.h>\n" + USE, plain, flags, "tune.h"),
            (USE, plain, {"flags": f"-include {self.folder}/near.h"}, "tune.h"),
            (f"#ifdef TILE\n#undef TILE\n#endif\n{plain}{USE}", "", {}, SUFFIX),
        ]:
            refusal = self.assertRaisesRegex(UsageError, f"{file} defines TILE itself")
            with self.subTest(source + header), refusal:
                self.sweep(source, header, **options)

    def test_a_name_that_no_code_uses_is_refused(self):
        for source in [
            "/* TILE\n was a TILE */\n",
            'const char* name = "TILE";\n',
            '#include "near.h"\n#include "kjudge.h"\n',
            DEFAULT,
            "#if !defined(TILE)\n#define TILE 16\n#endif\n",
            f"#if 0\n{USE}#endif\n",
        ]:
            with self.subTest(source), self.assertRaisesRegex(UsageError, "uses a macro TILE"):
                self.sweep(source)

    def test_a_macro_that_reaches_the_code_is_swept(self):
        for source, header in [
            ('#include "near.h"\n', DEFAULT + USE),
            (f'#ifndef TILE\n#include "near.h"\n#endif\n{USE}', "#define TILE 16\n"),
            (f"/*\n#define TILE 16\n*/\n{USE}#undef TILE\n", ""),
            (f"#if 0\n#define TILE 16\n#else\n{USE}#endif\n", ""),
            ("#define AREA \\\n  (1'000 * TILE)\n", ""),
            ("#if TILE > 4\n#endif\n", ""),
        ]:
            with self.subTest(source):
                self.assertEqual(self.sweep(source, header).macros, {"TILE": "8"})


class Ranking(PairTest):
    def table(self, device, *timings):
        """For combinations TILE=0, TILE=1, ..., each a kernel's time and its baseline's."""
        record = copy.deepcopy(engine().run("elu_glu", shape=(2, 8)).record)
        record["environment"]["device"] = device
        pattern = record["results"].pop()
        for tile, (time_us, baseline_us) in enumerate(timings):
            result, speedup = copy.deepcopy(pattern), baseline_us / time_us
            ratio = {"speedup": speedup, "speedup_ci": [speedup * 0.999, speedup * 1.001]}
            result["submission"].update(name=f"renamed{tile}", macros={"TILE": str(tile)})
            case = {key: result["cases"][0][key] for key in ("id", "shape", "verdict")}
            case.update(ratio, time_us=time_us, baseline_us=baseline_us, floor_us=10)
            case.update(share_of_floor=10 / time_us, elements_per_s=1, bandwidth_gb_s=1)
            record["results"].append(result | ratio | {"cases": [case]})
        path = self.folder / "record.json"
        path.write_text(json.dumps(record))
        ran = kjudge("export", path, "--format", "table")
        self.assertEqual(ran.returncode, 0, ran.stderr)
        return ran.stdout

    def test_on_the_host_neither_drift_nor_a_baselines_noise_makes_a_winner(self):
        text = self.table("cpu", (105, 400), (100, 200), (103, 300))
        self.assertRegex(text, r"2x8 +TILE=1 +100.0 .* 105.0\n")
        self.assertEqual(text.count("1= "), 3)
        self.assertIn("it ties with TILE=2; TILE=0.", text)
        self.assertIn("they all tie", text)
        self.assertNotIn("Only noise", text)

    def test_a_tie_between_distant_times_is_put_down_to_noise(self):
        text = self.table("cpu", (100, 200), (300, 600))
        self.assertIn("Only noise ties 300.0 µs with 100.0 µs", text)

    def test_on_the_host_a_real_difference_still_ranks(self):
        text = self.table("cpu", (104, 230), (100, 200), (150, 200))
        self.assertRegex(text, r"(?m)^ *3 +renamed2")
        self.assertIn("it ties with TILE=0.", text)
        self.assertIn("Best over all cases: renamed1, in a tie with 1 other", text)

    def test_on_a_gpu_only_one_percent_ties(self):
        text = self.table("cuda", (103, 200), (100, 200))
        self.assertNotIn(" tie", text)
        self.assertIn("Best over all cases: renamed1\n", text)
        self.assertIn("they all tie", self.table("cuda", (100.5, 200), (100, 200)))


if __name__ == "__main__":
    unittest.main()
