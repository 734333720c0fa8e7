"""Grammars as text, in and out."""

import re
from ast import literal_eval
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from keeneye.grammars.productions import GrammarError, Production, Symbols
from keeneye.text import printable

MAX_CHARACTERS = 1 << 24
NAME = re.compile(r"\w+'*|<\w[\w-]*>")
EMPTY = frozenset(["ε", "\N{GREEK LUNATE EPSILON SYMBOL}", "λ", "epsilon"])
_ESCAPE = r"""\\(?:[\\'"nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})"""
_TOKEN = re.compile(
    rf"""(?P<blank>[\s\ufeff]+|\#.*)
    |(?P<heading>(?i:start|(?:non-?)?terminals)\s*:(?!:))
    |(?P<arrow>--?>|→|::=)|(?P<bar>\|)|(?P<stop>[;,])
    |(?P<quoted>'(?:[^'\\\0]|{_ESCAPE})*'|"(?:[^"\\\0]|{_ESCAPE})*")
    |(?P<name>{NAME.pattern})|(?P<sign>.)""",
    re.VERBOSE,
)
_DECLARE = "if a left side has several symbols, list the non-terminals first: 'nonterminals: S A B'"


class _Token(NamedTuple):
    kind: str
    text: str
    line: int
    column: int

    def error(self, message: str) -> GrammarError:
        error = GrammarError(f"line {self.line}, column {self.column}: {printable(message)}")
        error.line, error.column = self.line, self.column
        return error


_Rule = tuple[list[_Token], list[list[_Token]]]


def read_notation(text: str) -> tuple[list[Production], str, list[str]]:
    """The productions, the start and the non-terminals."""
    if len(text) > MAX_CHARACTERS:
        raise GrammarError(f"a grammar may have up to {MAX_CHARACTERS:,} characters")
    rules, declared = _rules(text)
    if "nonterminals" in declared:
        heads = declared["nonterminals"]
    else:
        heads = [left[0] for left, _ in rules]
        for left, _ in rules:
            if len(left) > 1:
                raise left[1].error(f"expected '->'; {_DECLARE}")
    if not heads:
        raise _Token("", "", 1, 1).error("expected a production, such as 'S -> a S | b'")
    for head in heads:
        if head.kind != "name" or head.text in EMPTY:
            raise head.error(f"{head.text} cannot be a non-terminal")
    names = dict.fromkeys(head.text for head in heads)
    splitter = _Splitter(frozenset(names), declared.get("terminals"))
    productions = []
    for tokens, alternatives in rules:
        left_side = splitter.symbols(tokens)
        if not any(symbol in names for symbol in left_side):
            raise tokens[0].error("the left side has no non-terminal")
        productions += [Production(left_side, splitter.symbols(right)) for right in alternatives]
    first = declared.get("start") or (rules[0][0] if rules else heads[:1])
    if len(first) > 1 or first[0].text not in names:
        raise first[0].error("the start must be one non-terminal; name it with 'start: S'")
    if "nonterminals" not in declared:
        used = {first[0].text, *(symbol for p in productions for symbol in p.right)}
        for head in heads:
            if len(head.text) > 1 and head.text not in used:
                raise head.error(f"{head.text} is never used; {_DECLARE}")
    return productions, first[0].text, list(names)


def _statements(text: str) -> Iterator[list[_Token]]:
    for line, content in enumerate(re.split(r"\r\n?|\n", text), 1):
        tokens: list[_Token] = []
        for match in _TOKEN.finditer(content):
            token = _Token(str(match.lastgroup), match[0], line, match.start() + 1)
            if token.kind == "sign" and token.text in "'\"":
                raise token.error("this quote is not closed, or holds an unknown escape")
            if token.kind == "sign" and (
                token.text in "\u2018\u2019“”" or not token.text.isprintable()
            ):
                raise token.error(f"{token.text} is a terminal only inside straight quotes")
            if token.kind == "stop":
                if token.text == ";" or not tokens or tokens[0].kind != "heading":
                    yield tokens
                    tokens = []
            elif token.kind != "blank":
                tokens.append(token)
        yield tokens


def _rules(text: str) -> tuple[list[_Rule], dict[str, list[_Token]]]:
    rules: list[_Rule] = []
    declared: dict[str, list[_Token]] = {}
    for tokens in filter(None, _statements(text)):
        first, kinds = tokens[0], [token.kind for token in tokens]
        if first.kind == "heading":
            if len(tokens) == 1:
                raise first.error(f"expected symbols after '{first.text}'")
            declared.setdefault(re.sub(r"\W", "", first.text.lower()), []).extend(tokens[1:])
            continue
        if first.kind == "bar" and rules:
            if not rules[-1][1][-1]:  # "a |" and then "| b" would hide an empty alternative
                raise first.error("an alternative is missing before this; write ε for an empty one")
        elif "arrow" not in kinds:
            raise first.error("expected 'left -> right'; as terminals, ',' and ';' need quotes")
        elif first.kind == "arrow":
            raise first.error("the left side is missing")
        else:
            arrow = kinds.index("arrow")
            rules.append((tokens[:arrow], [[]]))
            tokens = tokens[arrow + 1 :]
        for token in tokens:
            if token.kind == "bar":
                rules[-1][1].append([])
            else:
                rules[-1][1][-1].append(token)
    return rules, declared


class _Splitter:
    """Cuts names that are not declared into characters, so that `0a` is two symbols."""

    def __init__(self, names: frozenset[str], terminals: list[_Token] | None) -> None:
        self._names = names
        self._lengths = {1, *map(len, names)}
        self._terminals = {self._terminal(token) for token in terminals or ()}

    def symbols(self, tokens: Sequence[_Token]) -> Symbols:
        return tuple(symbol for token in tokens for symbol in self._split(token))

    def _terminal(self, token: _Token) -> str:
        symbol = literal_eval(token.text) if token.kind == "quoted" else token.text
        if symbol in self._names:
            raise token.error(f"{symbol} cannot be both a terminal and a non-terminal")
        return symbol

    def _holds_name(self, text: str) -> bool:
        return any(text[i : i + n] in self._names for n in self._lengths for i in range(len(text)))

    def _split(self, token: _Token) -> list[str]:
        text = token.text
        if token.kind in ("arrow", "bar", "heading"):
            raise token.error(f"unexpected '{text}'; start a new line, or quote it as a terminal")
        if text in EMPTY or text in ("''", '""'):
            return []
        if token.kind == "quoted":
            symbols = [self._terminal(token)]
        elif text in self._names or text in self._terminals:
            return [text]
        elif token.kind == "name" and (text[0] == "<" or text[-1] == "'"):
            raise token.error(f"{text} has no production; put spaces between symbols")
        elif len(self._lengths) > 1 and self._holds_name(text):
            raise token.error(
                f"{text} holds a non-terminal: put spaces around that, or quote {text}; {_DECLARE}"
            )
        else:
            symbols = list(text)
        for offset, symbol in enumerate(symbols):
            if self._terminals and symbol not in self._terminals and symbol not in self._names:
                raise token._replace(column=token.column + offset).error(
                    f"{symbol} is not declared"
                )
        return symbols


def write_notation(productions: Sequence[Production], start: str, names: frozenset[str]) -> str:
    def spelled(symbols: Symbols) -> str:
        return " ".join(s if s in names or _is_plain(s) else repr(s) for s in symbols) or "ε"

    sides: dict[Symbols, list[str]] = {(start,): []}
    for left, right in productions:
        sides.setdefault(left, []).append(spelled(right))
    lines = [f"{spelled(left)} -> {' | '.join(rights)}" for left, rights in sides.items() if rights]
    if not sides[start,]:
        lines.insert(0, f"start: {start}")
    used = {start, *(symbol for p in productions for symbol in p.right)}
    if {p.left for p in productions} != {(name,) for name in names} or not names <= used:
        lines.insert(0, f"nonterminals: {' '.join(sorted(names))}")
    return "\n".join(lines)


def _is_plain(terminal: str) -> bool:
    return (
        len(terminal) == 1
        and terminal.isascii()
        and (terminal.isalnum() or terminal in "+-*/()[]{}=")
    )
