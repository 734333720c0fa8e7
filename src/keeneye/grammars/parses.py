"""What parsing gives: a derivation or the place of failure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from keeneye.grammars.productions import GrammarError, Production, Symbols, UndecidedError
from keeneye.text import printable

Step = tuple[int, Production]
_FORMS_SHOWN = 12
_SYMBOLS_SHOWN = 60


@dataclass(eq=False, slots=True)
class Node:
    """A node of a parse tree. The one child of a symbol that derives nothing is `ε`."""

    symbol: str
    children: Sequence["Node"] = field(default=(), repr=False)


@dataclass(frozen=True)
class Parse:
    """True if the word is accepted, false if it is rejected, and an error to test if undecided.

    Each of `steps` is an index into the form so far and the production applied there. A rejected
    word fails at the symbol of index `position`, where one of `expected` could have stood;
    "" is the end. For types 1 and 0, `position` is only as far as the search matched the word.
    """

    status: Literal["accepted", "rejected", "undecided"]
    word: Symbols = field(repr=False)
    steps: Sequence[Step] = field(default=(), repr=False)
    position: int | None = None
    expected: Symbols = ()

    def __bool__(self) -> bool:
        if self.status == "undecided":
            raise UndecidedError(f"{self}; raise max_forms, or look at .status")
        return self.status == "accepted"

    def forms(self) -> Iterator[Symbols]:
        """The derivation: every form from the start symbol to the word."""
        if self.steps:
            form = self.steps[0][1].left
            yield form
            for index, (left, right) in self.steps:
                form = form[:index] + right + form[index + len(left) :]
                yield form

    def tree(self) -> Node:
        if not self.steps:
            raise GrammarError(f"there is no parse tree: {self}")
        root = Node(self.steps[0][1].left[0])
        behind: list[Node] = []
        ahead, place = [root], 0
        for index, (left, right) in self.steps:
            if len(left) > 1:
                raise GrammarError(f"there is no parse tree: {' '.join(left)} is rewritten at once")
            while place < index:
                behind.append(ahead.pop())
                place += 1
            while place > index:
                ahead.append(behind.pop())
                place -= 1
            children = [*map(Node, right)]
            ahead.pop().children = children or [Node("ε")]
            ahead += children[::-1]
        return root

    def __str__(self) -> str:
        if self.status == "undecided":
            return "undecided: the search used up its budget"
        if self.position is None:
            forms = [_shown(f) for _, f in zip(range(_FORMS_SHOWN), self.forms(), strict=False)]
            if len(self.steps) >= _FORMS_SHOWN:
                forms[-2:] = "...", _shown(self.word)
            return " => ".join(forms)
        if not self.expected:
            return (
                f"rejected: nothing that was derived matches the word beyond index {self.position}"
            )
        symbols = "".join(self.word[self.position : self.position + 1]), *self.expected
        found, *wanted = (repr(symbol) if symbol else "the end" for symbol in symbols)
        return f"rejected at index {self.position}: found {found}, expected {' or '.join(wanted)}"


def _shown(form: Symbols) -> str:
    if len(form) > _SYMBOLS_SHOWN:
        form = (*form[: _SYMBOLS_SHOWN // 2], "...", *form[-_SYMBOLS_SHOWN // 2 :])
    return printable(" ".join(form)) or "ε"
