"""What the text of a CSV cell spells, in SQL."""

from enum import IntFlag, auto

from oraclecb.logs._duckdb import literal


class Spelling(IntFlag):
    """A cell has one of these, or none if it is missing. A column has those of all its cells."""

    INTEGER = auto()
    POINT_OR_GROUP = auto()  # 1.234
    COMMA_OR_GROUP = auto()  # 1,234
    POINT = auto()
    COMMA = auto()
    BOOLEAN = auto()
    LONG_INTEGER = auto()  # too long for a float to hold
    PADDED = auto()  # 007
    FORMATTED = auto()  # 1,234.5 or $3 or 5%
    TEXT = auto()


POINTS = Spelling.POINT | Spelling.POINT_OR_GROUP
COMMAS = Spelling.COMMA | Spelling.COMMA_OR_GROUP
NUMBERS = Spelling.INTEGER | POINTS | COMMAS

_EXPONENT = r"([eE][-+]?\d+)?"
_MISSING = r"(?i)|na|n/a|#n/a|nan|null|none|\?|-|\\N"
# The first that matches counts.
_PATTERNS = {
    Spelling.INTEGER: r"[-+]?(0|[1-9]\d{0,14})",
    Spelling.LONG_INTEGER: r"-?[1-9]\d{15,17}",
    Spelling.PADDED: r"[-+]?\d+",
    Spelling.POINT_OR_GROUP: r"[-+]?[1-9]\d{0,2}\.\d{3}",
    Spelling.POINT: rf"[-+]?((\d+\.?\d*|\.\d+){_EXPONENT}|(?i:inf|infinity))",
    Spelling.COMMA_OR_GROUP: r"[-+]?[1-9]\d{0,2},\d{3}",
    Spelling.COMMA: rf"[-+]?\d*,\d+{_EXPONENT}",
    Spelling.BOOLEAN: r"(?i)true|false",
    Spelling(0): _MISSING,
    Spelling.FORMATTED: (
        r"[-+(']?\p{Sc}?\pZ?-?(\d{1,3}([.,'\x{2019}\pZ]\d{3})+|\d+)([.,]\d+)?\pZ?[%\p{Sc}]?[-)]?"
    ),
}


def _with_plain_minus(cell: str) -> str:
    return f"replace({cell}, '\N{MINUS SIGN}', '-')"


def spelling(cell: str) -> str:
    """The cell's `Spelling`."""
    cases = " ".join(
        f"WHEN regexp_full_match({_with_plain_minus(cell)}, {literal(pattern)}) THEN {kind.value}"
        for kind, pattern in _PATTERNS.items()
    )
    return f"CASE WHEN {cell} IS NULL THEN 0 {cases} ELSE {Spelling.TEXT.value} END"


def number(cell: str) -> str:
    """The cell as a float, or NULL."""
    plain = f"try_cast(replace(replace({_with_plain_minus(cell)}, ',', '.'), '_', '?') AS DOUBLE)"
    return f"CASE lower({cell}) WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {plain} END"


def typed(cell: str, spellings: Spelling, is_id: bool) -> str:
    """The cell as the type that suits all of its column."""
    if spellings in Spelling.INTEGER | (Spelling.LONG_INTEGER if is_id else Spelling(0)):
        return f"try_cast(nullif({_with_plain_minus(cell)}, '-') AS BIGINT)"
    if spellings == Spelling.BOOLEAN and not is_id:
        return f"try_cast({cell} AS BOOLEAN)"
    # Beside fractions, a long integer is a quantity and no id.
    quantities = NUMBERS | (Spelling.LONG_INTEGER if spellings & (POINTS | COMMAS) else NUMBERS)
    return number(cell) if spellings in quantities else cell
