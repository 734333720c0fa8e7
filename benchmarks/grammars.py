"""Inference beside AALpy, parsing beside lark, and error correction beside plain NumPy.

`--data` is a folder with `Abbadingo/` and `Stamina/`, in the competitions' own format.
"""

import argparse
import os
import random
import runpy
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from aalpy.learning_algs import run_EDSM, run_RPNI
from lark import Lark
from timing import machine, print_table

from keeneye import compiling
from keeneye.grammars import Grammar, GrammarClassifier, infer, infer_exact

EXAMPLES = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "example_grammars.py"))


def timed(job, repeats=1):
    """The result, and the least CPU time in milliseconds."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = job()
        times.append(1000 * (time.process_time() - start))
    return result, min(times)


def read_problem(path):
    rows = [line.split() for line in path.read_text().splitlines()[1:]]
    return list({tuple(row[2:]): row[0] == "1" for row in rows if row}.items())


def held_out(samples):
    """A tenth of the distinct strings is kept for scoring."""
    samples = random.Random(0).sample(samples, len(samples))
    return samples[len(samples) // 10 :], samples[: len(samples) // 10]


def ours(samples, **options):
    words = [word for word, label in samples if label]
    return infer(words, [word for word, label in samples if not label], **options).automaton


def peer_accepts(dfa, word):
    state = dfa.initial_state
    for symbol in word:
        if (state := state.transitions.get(symbol)) is None:
            return False
    return bool(state.is_accepting)


def accuracy(accepts, samples):
    return float(np.mean([accepts(word) == label for word, label in samples]))


def tomita():
    rows = {}
    for name, text in EXAMPLES["TOMITA"].items():
        target, exact = Grammar(text).automaton, 0
        for seed in range(20):
            rng = random.Random(seed)
            words = ["".join(rng.choices("01", k=rng.randrange(13))) for _ in range(500)]
            exact += ours([(word, target.accepts(word)) for word in words]).equivalent(target)
        rows[name] = {"exact, of 20": exact}
    print_table("Tomita's languages, each from 500 random words of up to 12 symbols", rows)


def abbadingo(data):
    folder, rows = data / "Abbadingo", {}
    problems = {
        "Generated": [read_problem(folder / "Generated" / name) for name in ("train.a", "test.a")],
        "A": held_out(read_problem(folder / "Problem_A" / "train.a")),
        "2": held_out(read_problem(folder / "Problem_2" / "train.a")),
    }
    for name, (train, test) in problems.items():
        for method, options in {"keeneye, 1 try": {"tries": 1}, "keeneye": {}}.items():
            found, took = timed(partial(ours, train, **options))
            score = accuracy(found.accepts, test)
            rows[f"{name}, {method}"] = {"states": found.states, "accuracy": score, "ms": took}
        peers = {"RPNI": run_RPNI, "EDSM": run_EDSM}
        # The runs that are left out take too long to repeat.
        for method in {"Generated": ["RPNI", "EDSM"], "A": ["RPNI"], "2": []}[name]:
            dfa, took = timed(partial(peers[method], train, "dfa", print_info=False))
            score = accuracy(partial(peer_accepts, dfa), test)
            rows[f"{name}, AALpy {method}"] = {"states": dfa.size, "accuracy": score, "ms": took}
    print_table("Abbadingo", rows)


def stamina(data):
    rows = {}
    for path in sorted(data.glob("Stamina/*.dat"), key=lambda path: int(path.name.split("_")[0])):
        samples = read_problem(path)
        if len(samples) >= 100:
            train, test = held_out(samples)
            found, took = timed(partial(ours, train))
            rates = [accuracy(found.accepts, [s for s in test if s[1] == side]) for side in (0, 1)]
            rows[path.name.split("_")[0]] = {
                "symbols": len(found.alphabet),
                "strings": len(train),
                "states": found.states,
                "harmonic mean of both rates": 2 * rates[0] * rates[1] / sum(rates),
                "ms": took,
            }
    print_table("StaMinA", rows)


def as_lark(grammar):
    names = {name: f"n{index}" for index, name in enumerate(grammar.nonterminals)}
    names[grammar.start] = "start"
    sides = {name: [] for name in names}
    for (left,), right in grammar.productions:
        sides[left].append(" ".join(names.get(symbol, f'"{symbol}"') for symbol in right))
    return "\n".join(f"{names[name]}: {' | '.join(rights)}" for name, rights in sides.items())


def parsing():
    rng, rows = random.Random(0), {}
    half = "".join(rng.choices("01", k=5000))
    flip = str.maketrans("01", "10")
    cases = {
        "regular": (EXAMPLES["TOMITA"]["even counts of both"], lambda n: half[: n // 2] * 2, 500),
        "arithmetic": (EXAMPLES["ARITHMETIC"], lambda n: "(x+x)*x+x*" * (n // 10) + "x", 1000),
        "mirror": (
            EXAMPLES["MIRROR"],
            lambda n: half[: n // 2] + half[: n // 2][::-1].translate(flip) + "E",
            1000,
        ),
        "ambiguous": ("S -> S S | a", lambda n: "a" * n, 6),
    }
    for name, (text, make, size) in cases.items():
        grammar = Grammar(text)
        parsers = {"keeneye": lambda word, grammar=grammar: grammar.parse(word).tree()}
        if name != "mirror":  # which no LR parser can read
            parsers["lark LALR"] = Lark(as_lark(grammar), parser="lalr").parse
        for word in make(size), make(10 * size):
            row = {parser: timed(partial(parse, word), 5)[1] for parser, parse in parsers.items()}
            if name != "regular" or len(word) == size:  # its time is quadratic there
                earley = Lark(as_lark(grammar), lexer="basic")
                row["lark Earley"] = timed(partial(earley.parse, word))[1]
            rows[f"{name}, {len(word)}"] = row
    print_table("Word to parse tree, ms", rows)


def numpy_cyclic_distance(word, examples):
    """Levenshtein's table a row at a time, for all rotations and examples at once."""
    codes = np.array(list(word.encode()))
    turned = np.array([np.roll(codes, -turn) for turn in range(len(codes))]).T[:, :, None, None]
    lengths = np.array([len(example) for example in examples])
    padded = np.array([list(example.ljust(lengths.max()).encode()) for example in examples])
    ramp = np.arange(lengths.max() + 1, dtype=np.int16)
    row = np.tile(ramp, (len(codes), len(examples), 1))
    for symbols in turned:
        swapped, row = row[..., :-1] + (symbols != padded), row + 1
        row[..., 1:] = np.minimum(row[..., 1:], swapped)
        row = np.minimum.accumulate(row - ramp, axis=2) + ramp
    return row[:, np.arange(len(examples)), lengths].min()


def classifying():
    rng, rows = random.Random(0), {}

    def noisy(word):
        word = [rng.choice([s] * 7 + ["", s + s, rng.choice("abcdefgh")]) for s in word]
        turn = rng.randrange(len(word))
        return "".join(word[turn:] + word[:turn])

    for classes in 7, 70:
        ideals = [rng.choices("abcdefgh", k=rng.randint(30, 100)) for _ in range(classes)]
        train, test = ([noisy(ideal) for ideal in ideals for _ in range(n)] for n in (16, 4))
        model = GrammarClassifier(cyclic=True)
        _, fitting = timed(partial(model.fit, train, np.repeat(range(classes), 16)))
        (_, distances), took = timed(partial(model.nearest, test), 2)
        plain, slow = timed(partial(numpy_cyclic_distance, test[0], train))
        assert plain == distances[0]
        rows[f"{classes} classes"] = {
            "fit": fitting,
            "a word": took / len(test),
            "a word alone": timed(partial(model.nearest, test[:1]), 2)[1],
            "a word, NumPy": slow,
        }
    print_table("Classifying cyclic words of 30 to 100 symbols, 16 examples a class, ms", rows)


def growth():
    rng, rows = random.Random(0), {}
    regular = Grammar(EXAMPLES["TOMITA"]["no 000"])
    for size in 10_000, 100_000:
        words = ["".join(rng.choices("01", k=20)) for _ in range(size // 20)]
        text = str(infer_exact(words))
        jobs = {
            "parse": partial(regular.parse, "01" * (size // 2)),
            "correct": partial(regular.correct, "".join(words)),
            "infer_exact": partial(infer_exact, words),
            "infer": partial(infer, words),
            "read": partial(Grammar, text),
            "minimise": Grammar(text).automaton.minimised,
            "words": lambda text=text: list(Grammar(text).words()),
        }
        rows[f"{size} symbols"] = {name: timed(job)[1] for name, job in jobs.items()}
    print_table("Growth, ms", rows)


def first_call():
    program = (
        "import time; from keeneye.grammars import *; "
        "infer(['a'], ['b']).correct('b'); print(time.process_time())"
    )
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
        run = partial(subprocess.check_output, [sys.executable, "-c", program], env=environment)
        rows = {name: {"s": float(run())} for name in ("first ever", "later")}
    print_table("Process start to inferred, corrected and parsed", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("parts", nargs="*", help="by default, all")
    arguments = parser.parse_args()
    parts = {job.__name__: job for job in (tomita, parsing, classifying, growth, first_call)}
    parts |= {job.__name__: partial(job, arguments.data) for job in (abbadingo, stamina)}
    print(machine())
    compiling.expect(float("inf"))
    infer(["a"], ["b"]).correct("b")
    for part in arguments.parts or parts:
        parts[part]()
