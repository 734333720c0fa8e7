"""The words of a context-free grammar, one at a time, by length and then in alphabetical order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from keeneye.grammars.automaton import reachable
from keeneye.grammars.productions import Production, Symbols, grounded, unused_name, useful

Rules = dict[str, set[Symbols]]
_MOST_VARIANTS = 8  # of a right side; each symbol that may vanish doubles them


def context_free_words(
    productions: Sequence[Production], terminals: frozenset[str], start: str, max_length: float
) -> Iterator[Symbols]:
    nullable = grounded(productions, ())
    if start in nullable:
        yield ()
    solid: list[Production] = []  # the same grammar, without empty right sides
    for left, right in productions:
        variants: set[Symbols] = {()}
        for symbol in right:
            longer = {(*variant, symbol) for variant in variants}
            variants = longer | variants if symbol in nullable else longer
            if len(variants) > _MOST_VARIANTS:
                name = unused_name(f"part {len(solid)}", terminals)
                solid += [Production((name,), variant) for variant in variants if variant]
                variants = {(name,)} | (variants & {()})
        solid += [Production(left, variant) for variant in variants if variant]
    rules = {name: {p.right for p in ps} for name, ps in useful(solid, terminals, start).items()}
    widest = max((len(right) for rights in rules.values() for right in rights), default=0)
    lengths = _Lengths(rules, 1)
    for length in count(1):
        if length > lengths.limit:
            lengths = _Lengths(rules, 2 * length)
        # A longer word would have a part, at least 1/widest of it, longer than any that is known.
        if length > min(max_length, widest * max(lengths.longest, 1)):
            return
        yield from _words_of_length(rules, lengths, start, length)


class _Lengths:
    """The lengths up to `limit` that symbols can derive, as the bits of an integer."""

    def __init__(self, rules: Rules, limit: int) -> None:
        self.limit = limit
        self._bits = dict.fromkeys(rules, 0)
        users = defaultdict(list)
        pending = [(name, right) for name, rights in rules.items() for right in rights]
        for rule in pending:
            for symbol in rule[1]:
                users[symbol].append(rule)
        while pending:
            name, right = pending.pop()
            if (bits := self.of(right)) & ~self._bits[name]:
                self._bits[name] |= bits
                pending += users[name]
        self.longest = max(bits.bit_length() for bits in self._bits.values()) - 1

    def of(self, symbols: Symbols) -> int:
        total, mask = 1, (2 << self.limit) - 1
        for symbol in symbols:
            few, many = sorted((total, self._bits.get(symbol, 0b10)), key=int.bit_count)
            total = 0
            while few:
                total |= many * (few & -few)
                few &= few - 1
            total &= mask
        return total


def _words_of_length(rules: Rules, lengths: _Lengths, start: str, length: int) -> Iterator[Symbols]:
    """Extends a prefix together with all that may follow it, so that no word comes twice."""
    pending: list[tuple[Symbols, list[Symbols]]] = [((), [(start,)])]

    def expansions(rest: Symbols) -> Iterator[Symbols]:
        longer = (right + rest[1:] for right in rules.get(rest[0], ()))
        return (form for form in longer if lengths.of(form) >> (length - len(prefix)) & 1)

    while pending:
        prefix, rests = pending.pop()
        if len(prefix) == length:
            yield prefix
            continue
        following = defaultdict(list)
        for rest in reachable(rests, expansions):
            if rest[0] not in rules:
                following[rest[0]].append(rest[1:])
        pending += [((*prefix, s), following[s]) for s in sorted(following, reverse=True)]
