"""Making strangers' text safe to show, and screening out what is offensive."""

import re
import unicodedata
from functools import cache

from badwords import Options, ProfanityFilter

MAX_NAME = 40
MAX_RAW = 200

# The list serves chat rooms too. In a coin's name these are ordinary words, or too mild to hide it for.
_HARMLESS = (
    "abortion", "balls", "big black", "bloody", "bugger", "bum", "butt", "cialis", "coq", "crap", "damn",
    "damned", "dink", "domination", "escort", "flange", "girl on", "hard core", "hardcore", "hell",
    "huge fat", "jelly donut", "mong", "poof", "poop", "retardo", "santorum", "shrimping", "snatch",
    "snowballing", "spac", "suck", "sucks", "taste my", "tied up", "twinkie", "wang",
)  # fmt: skip
# Tickers run words together, so long entries are also sought inside words, and so are these short ones.
_SHORT_STEMS = re.compile("FUCK|NIGGA(?!RD)|PORN|BITCH|WHORE|SLUT|PENIS|DILDO|PUSSY(?!CAT|FOOT)")
_INNOCENT_HOSTS = re.compile(
    "(?i)snigger|[tb]rimming|scrapp|therapist|woodpecker|thumping|[dcg]raping|swank|cummerbund|cummings"
    "|breaststroke|redbreast|retardant|sclerotic|pinprick|(un|cork)screwing|(a|bi|hetero|homo|trans)sexual"
)
_OPTIONS = Options(split_on_punctuation=True, leetspeak=True, match_mode="substring", min_substring_len=6)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])")
# A link, a host's name, a handle or a Solana address.
_POINTER = re.compile(r"://|\w[.\u3002][^\W\d_]{2}|@[^\W\d]|[1-9A-HJ-NP-Za-km-z]{32}")
_OUR_LAUNCHPAD = re.compile(r"(?i)(?<![\w.-])pump\.fun(?![\w/-]|\.\w)")


def clean_ticker(raw: str) -> str:
    folded = unicodedata.normalize("NFKD", raw[:MAX_RAW]).upper()
    return re.sub("[^A-Z0-9]", "", folded)[:10]


def stand_in_ticker(mint: str) -> str:
    """For a coin whose own ticker has no Latin letter or digit."""
    return "UNNAMED" if is_offensive(mint[:6], "") else clean_ticker(mint[:6]) or "UNNAMED"


def clean_name(raw: str) -> str:
    """Drops control, direction and invisible characters, and collapses white space."""
    text = " ".join(unicodedata.normalize("NFKC", raw[:MAX_RAW]).split())
    return " ".join("".join(filter(str.isprintable, text)).split())[:MAX_NAME].strip()


def is_offensive(symbol: str, name: str) -> bool:
    """Judges the text both as it was written and as it would be shown."""
    texts = {clean_name(symbol), clean_ticker(symbol), clean_name(name)} - {""}
    return _any_offends(texts)


def is_fit_to_show(prose: str) -> bool:
    """For a model's words, which a coin's dev can steer: nothing offensive, and nowhere to send a reader."""
    text = unicodedata.normalize("NFKC", prose)
    return not (_POINTER.search(_OUR_LAUNCHPAD.sub("", text)) or _any_offends({text}))


def _any_offends(texts: set[str]) -> bool:
    return any(map(_offends, texts | {_WORD_BREAK.sub(" ", text) for text in texts}))


def _offends(text: str) -> bool:
    matches = _word_list().find(_INNOCENT_HOSTS.sub("x", text), _OPTIONS)
    return any(match.word not in _HARMLESS for match in matches) or bool(_SHORT_STEMS.search(text.upper()))


@cache
def _word_list() -> ProfanityFilter:
    words = ProfanityFilter()
    words.init(["en"])
    return words
