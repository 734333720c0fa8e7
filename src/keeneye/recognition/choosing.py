"""From examples to a recognizer: compare the methods that apply, and keep the best."""

import numpy as np

from keeneye.errors import SettingError
from keeneye.recognition.comparison import Score, Study, Trial
from keeneye.recognition.costs import Costs, cost_matrix
from keeneye.recognition.methods import METHODS
from keeneye.recognition.recognizer import Recognizer
from keeneye.recognition.rules import Rules
from keeneye.recognition.samples import Examples

_NO_CLASS = -2


def check_method(method: str | None, rules: Rules | None, is_table: bool) -> None:
    if method not in (None, *METHODS, "rules"):
        raise SettingError(f"the method must be {', '.join(METHODS)} or rules, not {method!r}")
    if method == "rules" and rules is None:
        raise SettingError("the method rules needs a file of rules (--rules)")
    if is_table and method in METHODS and METHODS[method].is_structural:
        raise SettingError(f"the method {method} needs pictures, not a table")


def choose(
    examples: Examples, method: str | None, loss: Costs | None, rules: Rules | None
) -> Recognizer:
    names = sorted(set(examples.labels))
    positions = {name: index for index, name in enumerate(names)}
    if rules:
        rules.check_labels(names)
    costs = None if loss is None else cost_matrix(loss, names)
    study = Study(examples, np.array([positions[label] for label in examples.labels]), costs)
    if method:
        candidates = ["distance" if method == "rules" else method]
    elif len(study.scored_rows):
        candidates = [n for n in METHODS if examples.samples.forms or not METHODS[n].is_structural]
    else:
        candidates = ["distance"]

    best, leader = candidates[0], study.trial(candidates[0], None)
    comparison = [study.score(best, leader)] if len(leader.rows) and method != "rules" else []
    for name in candidates[1:]:
        trial = study.trial(name, leader)
        comparison.append(score := study.score(name, trial))
        if len(trial.rows) == len(leader.rows) and score.cost < study.score(best, leader).cost:
            best, leader = name, trial
    if rules:
        comparison += _score_rules(
            rules, examples, positions, study, leader, None if method == "rules" else best
        )

    copies = study.sources[len(examples.names) :]
    return Recognizer(
        classes=names,
        sizes=study.sizes.tolist(),
        method=method or best,
        columns=list(examples.columns),
        examples=[*examples.names, *(examples.names[row] for row in copies)],
        comparison=comparison,
        metric=study.everything.metric,
        neighbours=study.neighbours,
        limits=study.limits,
        estimator=None if best == "distance" else study.fit(best, study.everything),
        sharpness=leader.sharpness,
        costs=costs,
        rules=rules,
    )


def _score_rules(
    rules: Rules,
    examples: Examples,
    positions: dict[str, int],
    study: Study,
    leader: Trial,
    fallback: str | None,
) -> list[Score]:
    """The rules alone, and then with the method that decides where none of them holds."""
    firings = rules.apply(examples.samples.measures)
    decisions = np.array([positions.get(f.label, _NO_CLASS) if f else -1 for f in firings])
    scores = [study.score("rules", Trial(np.arange(len(decisions)), decisions, 1))]
    if fallback and len(leader.rows):
        ruled = decisions[study.sources[leader.rows]]
        both = leader._replace(decisions=np.where(ruled == -1, leader.decisions, ruled))
        scores.append(study.score(f"rules, then {fallback}", both))
    return scores
