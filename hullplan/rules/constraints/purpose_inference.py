"""Inference of a room's purpose from its name, and its equivalents in other kinds of site."""

import difflib
import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from hullplan.model.base import FrozenStruct
from hullplan.model.brief import Brief
from hullplan.rules.room_types import extract_stems, index_room_names
from hullplan.rules.tables import read_data_file
from hullplan.storage.files import normalize_key

GENERAL_PURPOSE = "general_room"
_MAX_PHRASE_LENGTH = 4  # tokens
_MIN_FUZZY_LENGTH = 6  # letters
_FUZZY_CUTOFF = 0.86
_COMPOUND_SUFFIX = re.compile(r"(?<=\w{3})(lab|room|bay|deck|store|shop|hall)s?\b")
_POSSESSIVE = re.compile(r"^.*\w(?:'s|s')\s")
# The head noun precedes these: "Hall of records" and "Office (by the lab)".
_CLAUSE_SEPARATOR = re.compile(r"[(,:/]|\s(?:of|for|with|to|by|near|under|behind|in|-)\s")

NameTokens = tuple[str, ...]


class InferredPurpose(NamedTuple):
    """A purpose, and whether it was guessed."""

    purpose: str
    is_guess: bool  # False if the name, apart from neutral words, is a known name of the purpose


class _RoomVocabulary(FrozenStruct, frozen=True):
    """The contents of room_synonyms.toml."""

    neutral_words: str
    whole_name_words: frozenset[str]
    literal_purposes: frozenset[str]
    fallbacks: dict[str, str]
    synonyms: dict[str, str]


@cache
def _load_vocabulary() -> _RoomVocabulary:
    return read_data_file("room_synonyms.toml", _RoomVocabulary)


def _index_phrases(phrases_by_purpose: dict[str, str]) -> dict[str, str]:
    """Return purposes by the joined tokens of each comma-separated phrase."""
    return {
        "".join(_tokenize_name(phrase)): purpose
        for purpose, phrases in phrases_by_purpose.items()
        for phrase in phrases.split(",")
    }


@cache
def _build_index() -> dict[str, str]:
    """Return purposes by the joined tokens of each known name."""
    names = {
        "".join(filter(None, stem)): room_type.purpose
        for stem, room_type in index_room_names().items()
    }
    return names | _index_phrases(_load_vocabulary().synonyms)


def list_known_names() -> list[str]:
    """Return the known room names, for spelling suggestions."""
    synonyms = ",".join(_load_vocabulary().synonyms.values()).split(",")
    return [
        *(room_type.title.lower() for room_type in index_room_names().values()),
        *map(str.strip, synonyms),
    ]


def _normalize_name(name: str) -> str:
    if not name.isascii():
        from anyascii import anyascii  # slow to import

        name = anyascii(name)
    return name.lower().replace("&", " and ")


def _tokenize_name(text: str) -> NameTokens:
    return tuple(filter(None, extract_stems(text)))


def _iter_phrase_spans(tokens: NameTokens) -> Iterator[tuple[int, int]]:
    """Yield (start, end) of each phrase: rightmost first, as English puts the head noun last."""
    for end in range(len(tokens), 0, -1):
        for start in range(max(0, end - _MAX_PHRASE_LENGTH), end):
            yield start, end


def find_named_purpose(name: str) -> str | None:
    """Return the purpose that `name` states, ignoring neutral words and a leading owner."""
    text, index = _normalize_name(name), _build_index()
    neutral = set(_tokenize_name(_load_vocabulary().neutral_words))
    for tokens in map(_tokenize_name, (text, _POSSESSIVE.sub("", text))):
        spans = [(start, end) for end in range(len(tokens), 0, -1) for start in range(end)]
        for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
            purpose = index.get("".join(tokens[start:end]))
            if purpose and neutral.issuperset(tokens[:start] + tokens[end:]):
                return purpose
    return None


def resolve_purpose_synonyms(brief: Brief, kit_names: Collection[str]) -> Brief:
    """Replace each room's `purpose` that is a synonym, unless a kit has that name."""
    rooms = (
        room
        if room.purpose is None or normalize_key(room.purpose) in kit_names
        else replace(room, purpose=find_named_purpose(room.purpose) or room.purpose)
        for room in brief.room
    )
    return replace(brief, room=tuple(rooms))


def infer_purpose(name: str) -> InferredPurpose:
    """Return a purpose for any `name`; GENERAL_PURPOSE if none of its words is known."""
    if purpose := find_named_purpose(name):
        return InferredPurpose(purpose, is_guess=False)
    return InferredPurpose(guess_purpose(name) or _find_fallback(name), is_guess=True)


def guess_purpose(name: str) -> str | None:
    """Return the purpose of the rightmost known phrase of `name`, or of a misspelt one."""
    text, vocabulary = _normalize_name(name), _load_vocabulary()
    excluded = set(_tokenize_name(" ".join(vocabulary.whole_name_words)))
    index = {key: purpose for key, purpose in _build_index().items() if key not in excluded}
    for variant in (text, _COMPOUND_SUFFIX.sub(r" \1", text)):
        for tokens in map(_tokenize_name, _CLAUSE_SEPARATOR.split(variant)):
            for start, end in _iter_phrase_spans(tokens):
                if purpose := index.get("".join(tokens[start:end])):
                    return purpose
    keys = [key for key, purpose in index.items() if purpose not in vocabulary.literal_purposes]
    for token in reversed(_tokenize_name(text)):
        candidates = [key for key in keys if key[0] == token[0]]
        if len(token) >= _MIN_FUZZY_LENGTH and (
            matches := difflib.get_close_matches(token, candidates, n=1, cutoff=_FUZZY_CUTOFF)
        ):
            return index[matches[0]]
    return None


def _find_fallback(name: str) -> str:
    """Return the fallback purpose of the rightmost token that has one, or GENERAL_PURPOSE."""
    fallbacks = _index_phrases(_load_vocabulary().fallbacks)
    tokens = reversed(_tokenize_name(_normalize_name(name)))
    return next((fallbacks[token] for token in tokens if token in fallbacks), GENERAL_PURPOSE)


class _PurposeMappings(FrozenStruct, frozen=True):
    """The contents of plot.toml, each keyed by purpose."""

    ground_purposes: dict[str, str] = msgspec.field(name="ashore")
    modules: dict[str, str]
    unhidden_descriptions: dict[str, str] = msgspec.field(name="unhidden")


@cache
def _load_purpose_mappings() -> _PurposeMappings:
    return read_data_file("plot.toml", _PurposeMappings)


def convert_to_ground_purpose(purpose: str) -> str:
    """Return the equivalent of a ship's `purpose` in a colony, station or facility."""
    return _load_purpose_mappings().ground_purposes.get(purpose, purpose)


def get_unhidden_description(purpose: str) -> str | None:
    """Return the key line for a visible room whose usual lines say that it is hidden."""
    return _load_purpose_mappings().unhidden_descriptions.get(purpose)


def find_default_module(purpose: str) -> str | None:
    """Return the marker of the module that has rooms of `purpose` besides its hall, if any."""
    return _load_purpose_mappings().modules.get(purpose)
