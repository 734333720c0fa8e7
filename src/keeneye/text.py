"""Users' text, made safe to show."""


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that a name cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
