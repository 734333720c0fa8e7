"""Grammars to try: the worked examples of the manual, and Tomita's seven languages."""

MIRROR = """
S -> X E
X -> 0 X 1 | 1 X 0 | 0 1 | 1 0
"""

ODD_PARITY = """
S -> 0a | 1b
a -> 0c | 1d
b -> 1c | 0d
c -> 0e | 1f
d -> 1e | 0f
e -> 1
f -> 0
"""

ARITHMETIC = """
Sum -> Sum + Product | Product
Product -> Product * Factor | Factor
Factor -> ( Sum ) | x
"""

THREE_RUNS = """
nonterminals: S B
S -> aSBc | abc
cB -> Bc
bB -> bb
"""

TOMITA = {
    "only ones": "S -> 1S | ε",
    "repeats of 10": "S -> 10S | ε",
    "no odd run of ones, then of zeros": "S -> 0S | 1A | ε; A -> 1S | 00B | ε; B -> 00B | 1A | ε",
    "no 000": "S -> 1S | 01S | 001S | 0 | 00 | ε",
    "even counts of both": "S -> 0A | 1B | ε; A -> 0S | 1C; B -> 1S | 0C; C -> 1A | 0B",
    "counts differ by a multiple of 3": "S -> 0A | 1B | ε; A -> 0B | 1S; B -> 0S | 1A",
    "0*1*0*1*": "S -> 0S | A; A -> 1A | B; B -> 0B | C; C -> 1C | ε",
}
